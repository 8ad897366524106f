//! Colour arithmetic, and what the terminal can show.

use std::time::Duration;

use anstyle::{Ansi256Color, RgbColor};
use terminal_colorsaurus::QueryOptions;

/// How many colours there are to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColourDepth {
    None,
    Sixteen,
    Indexed,
    True,
}

impl ColourDepth {
    /// What the environment says of the terminal.
    pub(crate) fn of_terminal() -> Self {
        match crossterm::style::available_color_count() {
            ..256 => ColourDepth::Sixteen,
            256 => ColourDepth::Indexed,
            _ => ColourDepth::True,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rgb(pub [u8; 3]);

/// What came of asking the terminal for its background.
pub(crate) enum Background {
    Known(Rgb),
    /// The terminal cannot tell, and has said so or was not asked.
    Unknown,
    /// The answer may still arrive, among the keys.
    Late,
}

impl Background {
    /// How long an answer may take. Almost every terminal answers at once, if only with a refusal.
    pub(crate) const PATIENCE: Duration = Duration::from_secs(1);

    pub(crate) fn ask(timeout: Duration) -> Self {
        let mut options = QueryOptions::default();
        options.timeout = timeout;
        match terminal_colorsaurus::background_color(options) {
            Ok(colour) => Background::Known(Rgb(colour.scale_to_8bit().into())),
            Err(terminal_colorsaurus::Error::Timeout(_)) => Background::Late,
            Err(_) => Background::Unknown,
        }
    }

    pub(crate) fn colour(&self) -> Option<Rgb> {
        match self {
            Background::Known(colour) => Some(*colour),
            Background::Unknown | Background::Late => None,
        }
    }
}

impl Rgb {
    /// This colour, moved `share` of the way to `other`.
    pub(crate) fn blend(self, other: Rgb, share: f32) -> Rgb {
        Rgb(std::array::from_fn(|n| {
            (f32::from(self.0[n]) * (1.0 - share) + f32::from(other.0[n]) * share).round() as u8
        }))
    }

    /// The hue in degrees from red; `None` for what is nearly grey.
    pub(crate) fn hue(self) -> Option<f32> {
        let [red, green, blue] = self.0.map(f32::from);
        let (x, y) = (red - (green + blue) / 2.0, (green - blue) * 0.866);
        let is_nearly_grey = x.hypot(y) <= 44.0;
        if is_nearly_grey { None } else { Some(y.atan2(x).to_degrees().rem_euclid(360.0)) }
    }

    /// The same hue at its brightest and nearly pure. Pale or dark colours make grey tints.
    pub(crate) fn vivid(self) -> Rgb {
        let [red, green, blue] = self.0.map(u32::from);
        let (least, most) = (red.min(green).min(blue), red.max(green).max(blue));
        Rgb([red, green, blue].map(|it| (50 + (it - least) * 205 / (most - least).max(1)) as u8))
    }

    /// This background, with just enough of `colour` to have `contrast` against itself.
    pub(crate) fn tinted(self, colour: Rgb, contrast: f32) -> Rgb {
        // Green and yellow hardly darken white, and would be garish long before they did.
        let most = if self.is_dark() { contrast - 0.95 } else { (contrast - 1.0) * 1.2 };
        let mut steps = (1..=25).map(|step| self.blend(colour, most * step as f32 / 25.0));
        steps.find(|tint| tint.contrast(self) >= contrast).unwrap_or(self.blend(colour, most))
    }

    fn luminance(self) -> f32 {
        let [red, green, blue] = self.0.map(|channel| (f32::from(channel) / 255.0).powf(2.2));
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }

    pub(crate) fn is_dark(self) -> bool {
        self.luminance() < 0.18
    }

    /// The contrast ratio that WCAG defines: from 1, the same, to 21.
    pub(crate) fn contrast(self, other: Rgb) -> f32 {
        let ratio = (self.luminance() + 0.05) / (other.luminance() + 0.05);
        ratio.max(ratio.recip())
    }

    /// Lightened or darkened until it has `contrast` against `background`.
    pub(crate) fn legible_on(self, background: Rgb, contrast: f32) -> Rgb {
        let extreme = Rgb([if background.is_dark() { 255 } else { 0 }; 3]);
        let mut steps = (0..25).map(|step| self.blend(extreme, step as f32 / 25.0));
        steps.find(|colour| colour.contrast(background) >= contrast).unwrap_or(extreme)
    }

    /// The nearest colour that a terminal of 256 or more colours has.
    pub(crate) fn at(self, depth: ColourDepth) -> anstyle::Color {
        const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
        if depth == ColourDepth::True {
            return RgbColor(self.0[0], self.0[1], self.0[2]).into();
        }
        let distance = |index: &u8| {
            let channels = match usize::from(index - 16) {
                cube @ ..216 => [cube / 36, cube / 6 % 6, cube % 6].map(|level| LEVELS[level]),
                _ => [8 + 10 * (index - 232); 3],
            };
            let apart = channels.into_iter().zip(self.0).map(|(a, b)| u32::from(a.abs_diff(b)));
            apart.map(|apart| apart * apart).sum::<u32>()
        };
        Ansi256Color((16..=255).min_by_key(distance).unwrap_or(16)).into()
    }
}

impl From<syntect::highlighting::Color> for Rgb {
    fn from(colour: syntect::highlighting::Color) -> Self {
        Rgb([colour.r, colour.g, colour.b])
    }
}
