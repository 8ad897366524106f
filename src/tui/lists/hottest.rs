//! The instructions with the greatest values in the overlay's column.

use super::Contents;
use crate::render::{InstructionRef, brief_source, figure, launch};
use crate::tui::columns::overlay;
use crate::tui::state::{App, MenuKind, MenuRow, View, ViewProfile};
use crate::tui::update::Outcome;

/// The list is for the few rows that matter.
const MOST_ROWS: usize = 1000;

pub(crate) fn list(app: &App) -> Outcome<Contents> {
    let (view, measurements) = (app.view()?, overlay::measurements(app)?);
    let name = &measurements.shown().ok_or("The overlay is hidden")?.name;
    let hottest = &measurements.hottest[view.side as usize];
    if hottest.is_empty() {
        return Err(format!("The overlay has no {name} for this code").into());
    }
    let mut title = match measurements.charged() {
        Some(_) => "Most samples, with each wait charged to its cause".to_owned(),
        None => format!("Most {name}"),
    };
    if hottest.len() > MOST_ROWS {
        title += &format!(": the first {MOST_ROWS} of {}", hottest.len());
    }
    let row = |&(at, value)| {
        let why = measurements.charged().and_then(|profile| share_and_reason(view, profile, at));
        MenuRow::Instruction(view.side, at, why.unwrap_or_else(|| figure(value)))
    };
    let rows = hottest.iter().take(MOST_ROWS).map(row).collect();
    Ok(Contents::Menu { title, kind: MenuKind::Places, rows, search: None })
}

/// ` 31%  mio_throttle      k.cu:12`
fn share_and_reason(view: &View, profile: &ViewProfile, at: InstructionRef) -> Option<String> {
    let samples = profile.charged(view.side, at)?;
    let (share, reason) = (launch::share(samples.total(), profile.whole), samples.main_reason()?);
    let mut text = format!("{share:>4}  {:<18}", reason.name());
    if let Some(source) = view.source_of(view.side, at) {
        text += &format!("  {}", brief_source(&source));
    }
    Some(text)
}
