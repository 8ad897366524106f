//! One column of the overlay's measurements, as a figure and a bar.

use super::{Column, Context, Switch, heat_role};
use crate::isa::SourceLocation;
use crate::render::{InstructionRef, Line, Role, figure, launch};
use crate::tui::state::{App, Measurements, Side, View};
use crate::tui::update::{Outcome, Refusal};

pub(crate) const COLUMN: Column =
    Column { position: 10, switch: Switch::Custom(show_next), width, cell };

const BAR_CELLS: usize = 3;
const EIGHTHS: [&str; 9] = [" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"];

/// Five cells of figure, a blank, and a blank at the end.
const FIGURE_CELLS: usize = 7;
const REASON_CELLS: usize = 9;

/// The measurements on the view, once they are there.
pub(crate) fn measurements(app: &App) -> Outcome<&Measurements> {
    let view = app.view()?;
    match (view.measurements.get(), view.entry.launch()) {
        (Some(measurements), _) if measurements.column == app.options.overlay_column => {
            Ok(measurements)
        }
        _ if !app.overlay.is_final() => Err(Refusal::NotYet),
        _ if !view.measurements.is_due() && !view.measurements.is_final() => Err(Refusal::NotYet),
        (_, Some(launch)) => {
            Err(format!("This launch has {}", launch.lack().unwrap_or("no counters here")).into())
        }
        (_, None) => Err("There is no overlay: give one with --overlay".into()),
    }
}

/// Goes on to the overlay's next column, and after the last hides it.
fn show_next(app: &mut App) -> Outcome {
    let Measurements { heat, column, profile, .. } = measurements(app)?;
    // A profile has dozens of counters, and many are zero throughout a function.
    let is_worth_it =
        |&next: &usize| next == 0 || profile.is_none() || !heat.sass().hottest(next).is_empty();
    let first = if *column < heat.columns().len() { column + 1 } else { 0 };
    let next = (first..heat.columns().len()).find(is_worth_it).unwrap_or(usize::MAX);
    let name = heat.columns().get(next).map_or("hidden", |column| &column.name);
    app.say(format!("Overlay: {name}"));
    app.options.overlay_column = next;
    Ok(())
}

fn width(context: &Context) -> Option<usize> {
    let measurements = context.view.measurements.get()?;
    measurements.shown()?;
    // The SASS on the same row has the figure.
    if context.side == Side::Left && context.view.follows(context.side) {
        return None;
    }
    let has_reason = measurements.is_charged && context.side == Side::Right;
    Some(FIGURE_CELLS + BAR_CELLS + if has_reason { REASON_CELLS } else { 0 })
}

fn cell(context: &Context, at: InstructionRef) -> Option<Line> {
    let measurements = context.view.measurements.get()?;
    let (_, greatest) = measurements.hottest[context.side as usize].first()?;
    let Some(profile) = measurements.charged() else {
        return Some(figure_and_bar(
            measurements.value(context.side, at, measurements.column)?,
            *greatest,
        ));
    };
    let samples = profile.charged(context.side, at)?;
    let (reason, mut line) =
        (samples.main_reason()?, figure_and_bar(samples.total() as f64, *greatest));
    if context.side == Side::Right {
        line.push(Role::Faint, &format!(" {}", reason.short_name()));
    }
    Some(line)
}

/// The share of the samples that a row of the source pane has, and their main reason.
pub(crate) fn source_cell(view: &View, row: usize) -> Line {
    let profile = view.measurements.get().and_then(Measurements::charged);
    let Some((profile, file)) = profile.zip(view.source.file.clone()) else {
        return Line::default();
    };
    let mut line = Line::default();
    if let Some(samples) = profile.of_line(&SourceLocation { file, line: row as u32 + 1 })
        && let Some(reason) = samples.main_reason()
    {
        /// A line with this share of all samples is as hot as can be shown.
        const HOTTEST: f64 = 0.25;
        let role = heat_role(samples.total() as f64 / profile.whole as f64 / HOTTEST);
        line.push(role, &format!("{:>4} ", launch::share(samples.total(), profile.whole)));
        line.push(Role::Faint, reason.short_name());
    }
    line.fit(5 + REASON_CELLS)
}

fn figure_and_bar(value: f64, greatest: f64) -> Line {
    let share = value / greatest;
    let role = if share > 0.0 { heat_role(share) } else { Role::Faint };
    Line::of(role, format!("{:>5} {}", figure(value), bar(share)))
}

/// A bar that is filled to `share`; anything above nothing shows.
fn bar(share: f64) -> String {
    let eighths = (share.clamp(0.0, 1.0) * (BAR_CELLS * 8) as f64).ceil() as usize;
    (0..BAR_CELLS).map(|cell| EIGHTHS[eighths.saturating_sub(cell * 8).min(8)]).collect()
}
