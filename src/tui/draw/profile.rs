//! What was measured: a line on the launch, and one on the cursor's instruction or source line.

use super::Canvas;
use crate::binary::report::ProfiledLaunch;
use crate::render::{Backdrop, InstructionRef, Line, Role, brief_source, figure, launch};
use crate::review::overlay::Samples;
use crate::tui::keys::Action;
use crate::tui::state::{App, Side, Subject, Subjects, View, ViewProfile};

pub(super) fn draw(canvas: &mut Canvas, app: &App, view: &View) {
    if let Some(profiled) = view.entry.launch() {
        let line = Line::blank(1).then(&about_launch(app, view, profiled));
        canvas.row(app.areas.launch, 0, &line, Backdrop::Bar);
    }
    if let Some(line) = about_hottest_finding(app, view) {
        canvas.row(app.areas.launch, 1, &line, Backdrop::Bar);
    }
    if let Some(profile) = view.profile() {
        let line = about_cursor(app, view, profile).unwrap_or_default();
        canvas.row(app.areas.profile, 0, &Line::blank(1).then(&line), Backdrop::Bar);
    }
}

fn about_launch(app: &App, view: &View, profiled: &ProfiledLaunch) -> Line {
    let mut line = Line::of(Role::Special, format!("launch {}", profiled.number));
    if let (Subjects::Comparisons(builds, _), Subject::Comparison(ids)) =
        (&app.index.subjects, view.subject)
        && let Some(both) = builds.launches(ids)
    {
        line.join(&launch::change(both));
        return line;
    }
    line.join(&launch::figures(profiled));
    if profiled.lack().is_some() {
        line.join(&Line::of(
            Role::Warning,
            format!("no samples ({})", app.keymap.key(Action::Problems)),
        ));
    }
    line.join(&launch::shape(profiled));
    line
}

/// The hottest instruction is often a bystander, so the likeliest thing to mend is always in sight.
fn about_hottest_finding(app: &App, view: &View) -> Option<Line> {
    let finding = view.hottest_finding()?;
    let at = InstructionRef::main(finding.instruction);
    let listing = view.pane(Side::Right)?.listing();
    let (function, instruction) = listing.get(at);
    let key = app.keymap.key(Action::Findings);
    let mut line = Line::of(Role::Warning, format!(" {} ({key})", finding.kind.name()));
    let place = format!(" {} at {}", function.str(instruction.mnemonic), listing.address(at));
    line.push(Role::Plain, &place);
    if let Some(source) = view.source_of(Side::Right, at) {
        line.push(Role::Path, &format!(" {}", brief_source(&source)));
    }
    line.join(&Line::of(Role::Plain, view.with_argument_names(&finding.message)));
    Some(line)
}

/// `12% of samples`, and the main reason with its meaning.
fn share_and_reason(samples: &Samples, profile: &ViewProfile) -> [Line; 2] {
    let Some(stall) = samples.main_reason() else { return Default::default() };
    let share = Line::of(Role::Accent, launch::share(samples.total(), profile.whole));
    let reason =
        Line::of(Role::Title, stall.name()).with(Role::Plain, format!(": {}", stall.meaning()));
    [share.with(Role::Faint, " of samples"), reason]
}

fn about_cursor(app: &App, view: &View, profile: &ViewProfile) -> Option<Line> {
    if view.in_source {
        let [mut line, reason] =
            share_and_reason(profile.of_line(&view.source.location()?)?, profile);
        line.join(&reason);
        return Some(line);
    }
    let pane = view.active()?;
    let at = pane.instruction()?;
    if profile.never_ran(view.side, at) {
        return Some(Line::of(Role::Faint, "never ran"));
    }
    let [mut line, reason] = share_and_reason(profile.charged(view.side, at)?, profile);
    if view.side == Side::Right {
        let measured = &profile.sass.instructions[at.index()];
        for traffic in &measured.traffic {
            line.join(&launch::traffic(traffic));
        }
        if let Some(cause) = measured.waits_for {
            let address = pane.listing().address(at.sibling(cause));
            let mut text = format!("waits for {address}");
            if pane.listing().get(at).1.control.is_some_and(|control| control.wait_mask != 0) {
                text += &format!(" ({})", app.keymap.key(Action::Wait));
            }
            line.join(&Line::of(Role::Special, text));
        }
    }
    line.join(&reason);
    Some(line)
}

/// Terms for the page that explains an instruction.
pub(super) fn terms(view: &View, at: InstructionRef) -> Vec<(Line, Line)> {
    let mut terms = Vec::new();
    let Some(profile) = view.profile() else { return terms };
    let label = |name: &str| Line::of(Role::Faint, name);
    if let Some(samples) = profile.charged(view.side, at) {
        for (stall, count) in samples.ranked() {
            let share = launch::share(count, profile.whole);
            let text = format!("{count} samples ({share}): {}", stall.meaning());
            terms.push((Line::of(Role::Accent, stall.name()), Line::of(Role::Plain, text)));
        }
    }
    let (Side::Right, Some(pane)) = (view.side, view.active()) else { return terms };
    for traffic in &profile.sass.instructions[at.index()].traffic {
        terms.push((label("measured"), launch::traffic(traffic)));
    }
    let Some(analysis) = pane.analysis.get() else { return terms };
    let (review, flow) = (&analysis.reviews[0], analysis.reviews[0].flow());
    for index in flow.loops.around(flow.cfg.block_of(at.index())) {
        let measured = &profile.sass.loops[index];
        let mut text =
            format!("{} of samples", launch::share(measured.samples.total(), profile.whole));
        if let Some(trips) = measured.trips {
            text += &format!(", {} trips", figure(trips));
        }
        let start = pane.listing().address(at.sibling(review.loops()[index].first));
        terms.push((label(&format!("loop {start}")), Line::of(Role::Plain, text)));
    }
    terms
}
