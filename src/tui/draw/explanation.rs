//! Under the panes: the plot of live registers, and a line on the cursor's instruction.

use super::outline::Outline;
use super::{Canvas, comparison};
use crate::align::Fate;
use crate::isa::{Language, help};
use crate::render::links::{self, Band};
use crate::render::{Backdrop, InstructionRef, Item, Line, Mark, Role, memory};
use crate::review::Regions;
use crate::tui::columns::heat_role;
use crate::tui::keys::Action;
use crate::tui::state::{App, Pane, Side, View};

const LEVELS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub(super) fn draw(canvas: &mut Canvas, app: &App, view: &View) {
    let line = match view.active() {
        Some(_) if view.in_source => about_source_line(view),
        Some(pane) => match pane.instruction() {
            Some(at) => about_instruction(view, pane, at),
            None => about_other_row(app, view, pane),
        },
        None => Line::default(),
    };
    canvas.row(app.areas.explanation, 0, &Line::blank(1).then(&line), Backdrop::Bar);
    if app.options.shows(Action::Live)
        && let Some(pane) = view.active()
        && let Some(plot) = plot(app, pane, app.areas.plot.width.into())
    {
        canvas.row(app.areas.plot, 0, &plot, Backdrop::None);
    }
}

fn about_source_line(view: &View) -> Line {
    let mut counts = Vec::new();
    for side in Side::BOTH {
        if let Some(pane) = view.pane(side)
            && !view.follows(side)
        {
            counts.push(format!("{} {}", pane.related.len(), view.side_name(side)));
        }
    }
    let mut line =
        Line::of(Role::Plain, format!("Instructions from this line: {}", counts.join(", ")));
    if let Some(work) =
        view.source_costs().zip(view.current_line()).and_then(|(all, line)| all.get(&line))
    {
        for (kind, count) in &work.cost.findings {
            line.join(&Line::of(Role::Warning, format!("{count} {}", kind.name())));
        }
    }
    line
}

/// For an unreadable line, a fold, or a gap in a diff.
fn about_other_row(app: &App, view: &View, pane: &Pane) -> Line {
    let (listing, cursor) = (pane.listing(), pane.viewport.cursor);
    if let Some((function, row)) = listing.row(cursor)
        && let Some(problem) =
            function.problems.iter().find(|it| it.line == function.rows[row].line)
    {
        return Line::of(Role::Error, format!("Line {}: {}", problem.line, problem.message));
    }
    match (listing.items()[cursor], view.differences()) {
        (Item::Fold(1.., _), _) => {
            Line::of(Role::Faint, format!("{} unfolds", app.keymap.key(Action::Follow)))
        }
        (Item::Region(region), _) => {
            Outline::new(view, view.side).map(|it| it.about(region)).unwrap_or_default()
        }
        (Item::Gap, Some(differences)) => {
            let mut line = comparison::meaning(differences, cursor);
            let other = view.side_name(view.side.other());
            line.join(&Line::of(Role::Plain, format!("only {other} has it here")));
            line
        }
        _ => Line::default(),
    }
}

fn about_instruction(view: &View, pane: &Pane, at: InstructionRef) -> Line {
    let (listing, cursor) = (pane.listing(), pane.viewport.cursor);
    let (function, instruction) = listing.get(at);
    let mut line = match view.differences() {
        Some(differences) => comparison::meaning(differences, cursor),
        None => link(view, function.language, at),
    };
    if let Some(mention) = pane.highlighted_on(at) {
        let verb = if mention.access.is_write { "writes" } else { "reads" };
        line.join(&Line::of(Role::Accent, format!("{verb} {}", mention.name(function))));
    }
    if view.side == Side::Right
        && view.finding_at(view.side, at).is_none()
        && let Some(all) = view.memory()
    {
        for access in all.at(at.index()) {
            let cost = view.with_names(&memory::cost(all, access));
            // The row above has what was measured.
            line.join(&match view.traffic(access) {
                Some(_) => Line::of(Role::Faint, format!("from the code, {}", cost.text())),
                None => cost,
            });
        }
    }
    match view.finding_at(view.side, at) {
        Some(finding) => {
            line.join(&Line::of(Role::Warning, view.with_argument_names(&finding.message)))
        }
        None => line.join(&Line::of(Role::Plain, help::summary(function, instruction))),
    }
    let review = pane.analysis.get().map(|analysis| &analysis.reviews[at.function as usize]);
    if instruction.opcode.class.is_load()
        && let Some(review) = review
    {
        let consumers = review.trace().consumers(at.index());
        if let Some(&first) =
            consumers.iter().find(|&&index| index > at.index()).or(consumers.first())
        {
            let address = listing.address(at.sibling(first));
            line.join(&Line::of(Role::Faint, format!("first used at {address}")));
        }
    }
    if let Some(review) = review
        && let depth @ 1.. = review.flow().loop_depth(at.index())
    {
        let is_in_main = |it: &Regions| it.main_loop.is_some_and(|main| it.holds(main, at.index()));
        let which = if at.function == 0 && pane.regions().is_some_and(is_in_main) {
            "main loop,"
        } else {
            "loop"
        };
        line.join(&Line::of(Role::Faint, format!("{which} depth {depth}")));
    }
    if let Some(role) = review.and_then(|review| review.role_at(at.index())) {
        line.join(&Line::of(Role::Accent, format!("{} warps", role.duties.names().join(" and "))));
    }
    line
}

/// Whatever about an instruction's link is out of the ordinary.
fn link(view: &View, language: Language, at: InstructionRef) -> Line {
    let Some((alignment, sass)) = view.alignment.get().zip(view.pane(Side::Right)) else {
        return Line::default();
    };
    match Band::of(alignment, language, at) {
        Some(Band { sure: true, .. }) => Line::default(),
        Some(_) => Line::of(Role::Warning, "unsure link"),
        None if language == Language::Sass => Line::default(),
        None if *links::fate(alignment, at) == Fate::Unknown => {
            Line::of(Role::Faint, "no SASS found")
        }
        None => Line::of(
            Role::Special,
            links::fate_note(alignment, sass.listing().main(), at).unwrap_or_default(),
        ),
    }
}

/// Live registers over the whole function, each cell the most among its instructions.
fn plot(app: &App, pane: &Pane, width: usize) -> Option<Line> {
    let at = pane.instruction_near_cursor().ok()?;
    let live = pane.analysis.get()?.reviews[at.function as usize].live();
    let counts = &live.counts[..pane.listing().get(at).0.padding_start()];
    let peak = live.counts[live.peak?].general;
    let right = Line::of(Role::Faint, " peak ")
        .with(Role::Plain, peak)
        .with(Role::Faint, format!(" ({}) ", app.keymap.key(Action::Peak)));
    let mut line = Line::of(Role::Faint, " live registers ");
    let cells = width.checked_sub(line.width() + right.width())?;
    for cell in 0..cells {
        let start = cell * counts.len() / cells;
        let instructions = start..((cell + 1) * counts.len() / cells).max(start + 1);
        let most = counts.get(instructions.clone())?.iter().map(|live| live.general).max()?;
        let share = f64::from(most) / f64::from(peak.max(1));
        let from = line.text().len();
        line.push(heat_role(share), LEVELS[(share.min(1.0) * 7.0).round() as usize]);
        if instructions.contains(&at.index()) {
            line.mark(from..line.text().len(), Mark::Read);
        }
    }
    Some(line.then(&right))
}
