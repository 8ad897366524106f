//! Lays an overlay, or a launch's own counters, on a view.

use std::sync::Arc;

use anyhow::Result;

use crate::align::Alignment;
use crate::flow::Flow;
use crate::render::InstructionRef;
use crate::review::overlay::{Heat, Metric, Overlay, Profile};
use crate::tui::state::{Code, Measurements, Side, ViewProfile};
use crate::workspace::analysis;

fn profile(heat: &Heat, main: &Code) -> Option<Profile> {
    if !heat.columns().iter().any(|column| column.metric.is_some()) {
        return None;
    }
    Profile::of(heat, main.listing.main(), &Flow::of(main.listing.main()))
}

/// Where a launch opens.
pub(crate) fn hottest_instruction(sass: &Code) -> Option<InstructionRef> {
    let heat = analysis::heat(sass.entry(), sass.listing.main(), None, None).ok()??;
    Some(InstructionRef::main(*profile(&heat, sass)?.hottest().first()?))
}

/// `functions` says how many functions each of the view's panes lists.
pub(crate) fn measurements(
    overlay: Option<&Overlay>,
    column: usize,
    main: &Code,
    alignment: Option<&Alignment>,
    functions: [usize; 2],
) -> Result<Option<Measurements>> {
    let Some(heat) = analysis::heat(main.entry(), main.listing.main(), alignment, overlay)? else {
        return Ok(None);
    };
    let profile = profile(&heat, main).map(|profile| {
        let whole = profile.whole(main.entry());
        Arc::new(ViewProfile::new(profile, whole, main.listing.main(), alignment))
    });
    let is_samples =
        heat.columns().get(column).is_some_and(|it| it.metric == Some(Metric::Samples));
    let is_charged = is_samples && profile.as_ref().is_some_and(|it| it.sass.has_reasons());
    let mut hottest = [Vec::new(), Vec::new()];
    for side in Side::BOTH {
        let rows = &mut hottest[side as usize];
        match &profile {
            Some(profile) if is_charged => *rows = profile.counts(side),
            _ => {
                for function in 0..functions[side as usize] as u32 {
                    for (index, value) in
                        heat.of(side.language(), function as usize).hottest(column)
                    {
                        rows.push((InstructionRef { function, instruction: index as u32 }, value));
                    }
                }
            }
        }
        rows.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
    Ok(Some(Measurements { heat, column, hottest, profile, is_charged }))
}
