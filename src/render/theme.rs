//! From roles to styles. Colours come from a syntect theme, or from the terminal's own
//! sixteen; what matters also shows with none.

use anstyle::{AnsiColor, Color, Effects, Style};
use anyhow::{Result, anyhow};
use syntect::highlighting::Highlighter;
use two_face::theme::{EmbeddedLazyThemeSet, EmbeddedThemeName};

use super::colour::{ColourDepth, Rgb};
use super::{Backdrop, Mark, Role};

/// The few colours that roles share.
#[derive(Clone, Copy)]
enum Ink {
    Text,
    Faint,
    Rule,
    Blue,
    Purple,
    Green,
    Orange,
    Yellow,
    Teal,
    Red,
    Pink,
}

/// For each ink in order: the hue in degrees that a theme's colours are searched for, and the
/// nearest of sixteen. Scopes would not do, since an error must be red in every theme.
const INKS: [Option<(f32, AnsiColor)>; 11] = [
    None,
    None,
    None,
    // In most palettes the plain blue cannot be read on black.
    Some((216.0, AnsiColor::BrightBlue)),
    Some((270.0, AnsiColor::Magenta)),
    Some((110.0, AnsiColor::Green)),
    Some((24.0, AnsiColor::Yellow)),
    Some((45.0, AnsiColor::Yellow)),
    Some((175.0, AnsiColor::Cyan)),
    Some((346.0, AnsiColor::Red)),
    Some((315.0, AnsiColor::Magenta)),
];

const BANDS: [Ink; 6] = [Ink::Blue, Ink::Orange, Ink::Teal, Ink::Purple, Ink::Green, Ink::Red];

/// How far a faint and a strong tint stand out from the background, whatever their hue.
const TINT_CONTRASTS: [f32; 2] = [1.07, 1.24];

/// The colours of a theme, fitted to a background.
#[derive(Clone, Debug)]
struct Palette {
    inks: [Color; INKS.len()],
    /// The theme's own background, where the terminal's is unknown or does not suit it.
    canvas: Option<Color>,
    /// The background that the inks are fitted to.
    paper: Color,
    cursor: Color,
    related: Color,
    /// Backgrounds of a diff: a faint one for a row, and a strong one for what differs in it.
    red: [Color; 2],
    green: [Color; 2],
    blue: Color,
    selected: Color,
    /// For each of `BANDS`, a faint background and a strong one. Only true colour has them.
    tints: Option<[[Color; 2]; BANDS.len()]>,
}

impl Palette {
    fn new(name: EmbeddedThemeName, terminal: Option<Rgb>, depth: ColourDepth) -> Self {
        let themes = two_face::theme::extra();
        let theme = themes.get(name);
        let usual = Highlighter::new(theme).get_default();
        let (own_paper, text) = (Rgb::from(usual.background), Rgb::from(usual.foreground));
        let colours = theme.scopes.iter().filter_map(|item| item.style.foreground).map(Rgb::from);
        let by_hue: Vec<_> = colours.filter_map(|colour| Some((colour.hue()?, colour))).collect();
        let terminal = terminal.filter(|terminal| terminal.is_dark() == own_paper.is_dark());
        let paper = terminal.unwrap_or(own_paper);
        let mut inks = INKS.map(|ink| {
            let nearest = ink.and_then(|(hue, _)| nearest_in_hue(&by_hue, hue));
            nearest.unwrap_or(text).legible_on(paper, 4.5)
        });
        inks[Ink::Faint as usize] = paper.blend(inks[0], 0.5).legible_on(paper, 4.2);
        inks[Ink::Rule as usize] = paper.blend(inks[0], 0.3);
        let tint = |colour: Rgb, share| paper.blend(colour, share).at(depth);
        // The 256 have few faint colours, so a tint must be strong not to turn grey.
        let strong = if depth == ColourDepth::True { 0.33 } else { 0.45 };
        let both = |colour| [tint(colour, 0.12), tint(colour, strong)];
        let tints = BANDS.map(|ink| {
            TINT_CONTRASTS.map(|it| paper.tinted(inks[ink as usize].vivid(), it).at(depth))
        });
        Palette {
            tints: if depth == ColourDepth::True { Some(tints) } else { None },
            selected: tint(
                Rgb([70, 130, 250]),
                if depth == ColourDepth::True { 0.26 } else { strong },
            ),
            inks: inks.map(|ink| ink.at(depth)),
            canvas: if terminal.is_none() { Some(own_paper.at(depth)) } else { None },
            paper: paper.at(depth),
            cursor: tint(inks[0], 0.2),
            related: tint(inks[0], 0.1),
            red: both(Rgb([240, 60, 60])),
            green: both(Rgb([40, 190, 80])),
            blue: tint(Rgb([70, 130, 250]), strong),
        }
    }
}

/// `colours` come with their hues, in degrees.
fn nearest_in_hue(colours: &[(f32, Rgb)], wanted: f32) -> Option<Rgb> {
    let angle_to = |hue: f32| 180.0 - ((hue - wanted).abs() - 180.0).abs();
    let (_, colour) = colours.iter().min_by(|a, b| angle_to(a.0).total_cmp(&angle_to(b.0)))?;
    Some(*colour)
}

#[derive(Clone, Debug)]
pub(crate) struct Theme {
    /// `None` with sixteen colours or none.
    palette: Option<Palette>,
    coloured: bool,
}

impl Theme {
    /// Bold, faint, underlined and reversed text only.
    pub(crate) const MONOCHROME: Theme = Theme { palette: None, coloured: false };
    pub(crate) const SIXTEEN: Theme = Theme { palette: None, coloured: true };

    /// The names that [`Theme::new`] takes, besides `dark`, `light` and `terminal`.
    pub(crate) fn names() -> impl Iterator<Item = (String, EmbeddedThemeName)> {
        use EmbeddedThemeName::{Ansi, Base16, Base16_256};
        let names = EmbeddedLazyThemeSet::theme_names().iter();
        // These three hold palette numbers in place of colours.
        names.filter(|name| !matches!(name, Ansi | Base16 | Base16_256)).map(|name| {
            let spelling = name.as_name().to_lowercase().replace(['(', ')'], "");
            (spelling.replace([' ', '.'], "-"), *name)
        })
    }

    /// The named theme or, without a name, one that suits `background`, which is called only when
    /// the answer matters.
    pub(crate) fn new(
        name: Option<&str>,
        depth: ColourDepth,
        background: impl FnOnce() -> Option<Rgb>,
    ) -> Result<Self> {
        use EmbeddedThemeName::{CatppuccinLatte, CatppuccinMocha};
        let chosen = match name {
            None | Some("terminal") => None,
            Some("dark") => Some(CatppuccinMocha),
            Some("light") => Some(CatppuccinLatte),
            Some(name) => Some(Self::find(name)?),
        };
        if depth == ColourDepth::None {
            return Ok(Theme::MONOCHROME);
        } else if depth == ColourDepth::Sixteen || name == Some("terminal") {
            return Ok(Theme::SIXTEEN);
        }
        let background = background();
        let suited =
            if background.is_none_or(Rgb::is_dark) { CatppuccinMocha } else { CatppuccinLatte };
        let palette = Palette::new(chosen.unwrap_or(suited), background, depth);
        Ok(Theme { palette: Some(palette), coloured: true })
    }

    /// An error unless [`Theme::new`] takes the name.
    pub(crate) fn check_name(name: Option<&str>) -> Result<()> {
        Theme::new(name, ColourDepth::None, || None).map(drop)
    }

    fn find(wanted: &str) -> Result<EmbeddedThemeName> {
        let found = Self::names().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(_, theme)| theme).ok_or_else(|| {
            let names: Vec<_> = Self::names().map(|(name, _)| name).collect();
            anyhow!("no theme {wanted:?}; there are dark, light, terminal, {}", names.join(", "))
        })
    }

    /// The style of an empty cell, for a front end that owns the whole screen.
    pub(crate) fn canvas(&self) -> Style {
        let canvas = self.palette.as_ref().and_then(|palette| palette.canvas);
        Style::new().bg_color(canvas)
    }

    pub(crate) fn style(&self, role: Role, mark: Option<Mark>, backdrop: Backdrop) -> Style {
        let (ink, effects) = look(role);
        let style = Style::new().effects(effects);
        match &self.palette {
            Some(palette) => {
                let style = style.fg_color(Some(palette.inks[ink as usize]));
                palette.emphasise(style, mark, backdrop)
            }
            None => self.emphasise_plainly(style, ink, mark, backdrop),
        }
    }

    /// Emphasises without background colours: none is safe while the terminal's own is unknown.
    fn emphasise_plainly(
        &self,
        style: Style,
        ink: Ink,
        mark: Option<Mark>,
        backdrop: Backdrop,
    ) -> Style {
        let colour = |ink: Ink| match INKS[ink as usize] {
            Some((_, named)) if self.coloured => Some(Color::from(named)),
            _ => None,
        };
        let style = if matches!(ink, Ink::Faint | Ink::Rule) { style.dimmed() } else { style };
        let style = style.fg_color(colour(ink));
        let reversed = |ink| Style::new().fg_color(colour(ink)).invert();
        match (mark, backdrop) {
            (None, Backdrop::Cursor) => Style::new().invert(),
            (Some(_), Backdrop::Cursor) => Style::new().bold().underline(),
            (None, Backdrop::Related | Backdrop::StrongTint(_)) => style.bold(),
            (None, Backdrop::Selected) => style.underline(),
            (None, _) => style,
            (Some(Mark::Match), _) => reversed(Ink::Yellow),
            (Some(Mark::Selected), _) => reversed(Ink::Teal),
            (Some(Mark::Read), _) => style.underline(),
            (Some(Mark::Written), _) => style.underline().bold(),
            (Some(Mark::Removed), _) => reversed(Ink::Red),
            (Some(Mark::Added), _) => reversed(Ink::Green),
        }
    }
}

impl Palette {
    fn tint(&self, tint: u32, strength: usize) -> Option<Color> {
        Some(self.tints?[tint as usize % BANDS.len()][strength])
    }

    fn emphasise(&self, style: Style, mark: Option<Mark>, backdrop: Backdrop) -> Style {
        let ink = |ink: Ink| self.inks[ink as usize];
        match (mark, backdrop) {
            (Some(Mark::Match), _) => self.paper.on(ink(Ink::Yellow)),
            (Some(Mark::Selected), _) => self.paper.on(ink(Ink::Blue)).bold(),
            (Some(Mark::Read), _) => ink(Ink::Text).on(self.blue),
            (Some(Mark::Written), _) => ink(Ink::Text).on(self.blue).bold().underline(),
            (Some(Mark::Removed), _) => ink(Ink::Text).on(self.red[1]).bold(),
            (Some(Mark::Added), _) => ink(Ink::Text).on(self.green[1]).bold(),
            (None, Backdrop::None) => style,
            (None, Backdrop::Cursor) => style.bg_color(Some(self.cursor)),
            (None, Backdrop::Related | Backdrop::Bar) => style.bg_color(Some(self.related)),
            (None, Backdrop::Tint(tint)) => style.bg_color(self.tint(tint, 0)),
            (None, Backdrop::StrongTint(tint)) => {
                style.bg_color(self.tint(tint, 1).or(Some(self.related)))
            }
            (None, Backdrop::Selected) => style.bg_color(Some(self.selected)),
            (None, Backdrop::Removed) => style.bg_color(Some(self.red[0])),
            (None, Backdrop::Added) => style.bg_color(Some(self.green[0])),
        }
    }
}

fn look(role: Role) -> (Ink, Effects) {
    let (plain, bold) = (Effects::new(), Effects::BOLD);
    match role {
        Role::Plain | Role::Register => (Ink::Text, plain),
        Role::Faint | Role::Directive => (Ink::Faint, plain),
        Role::Comment => (Ink::Faint, Effects::ITALIC),
        Role::Rule => (Ink::Rule, plain),
        Role::Title => (Ink::Text, bold),
        Role::Accent => (Ink::Blue, bold),
        Role::Opcode => (Ink::Blue, plain),
        Role::Memory => (Ink::Green, bold),
        Role::Control => (Ink::Purple, bold),
        Role::Tensor | Role::Error => (Ink::Red, bold),
        Role::Barrier => (Ink::Yellow, bold),
        Role::Good | Role::Text => (Ink::Green, plain),
        Role::Warning | Role::Type | Role::Constant => (Ink::Yellow, plain),
        Role::Uniform | Role::Special => (Ink::Teal, plain),
        Role::Predicate => (Ink::Pink, plain),
        Role::Number => (Ink::Orange, plain),
        Role::Label | Role::Keyword | Role::Path => (Ink::Purple, plain),
        Role::Band(number) => (BANDS[number as usize % BANDS.len()], plain),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_theme_is_legible_on_black_and_on_white() {
        let rgb = |colour| match colour {
            Color::Rgb(colour) => Rgb([colour.0, colour.1, colour.2]),
            other => panic!("{other:?} is not true colour"),
        };
        for (name, theme) in Theme::names() {
            for terminal in [Rgb([0; 3]), Rgb([255; 3])] {
                let palette = Palette::new(theme, Some(terminal), ColourDepth::True);
                let behind = palette.canvas.map_or(terminal, rgb);
                for ink in BANDS.into_iter().chain([Ink::Text, Ink::Faint]) {
                    assert!(rgb(palette.inks[ink as usize]).contrast(behind) >= 3.5, "{name}");
                }
            }
        }
    }
}
