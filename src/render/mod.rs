//! Rows of role-tagged text and the themes that colour them, for the explorer and the commands.

mod colour;
mod highlight;
mod line;
mod painter;
mod role;
mod theme;

pub use colour::{Depth, Rgb};
pub use highlight::highlight;
pub use line::Line;
pub use painter::{Painter, wants_colour};
pub use role::{Backdrop, Mark, Role};
pub use theme::Theme;
