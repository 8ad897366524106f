//! The cursor's instruction explained: briefly under the panes, or in full on a page.

use super::pages::{Terms, glossary, term};
use super::{Canvas, chain, profile};
use crate::catalog::{demangle, display_name};
use crate::isa::{Language, help};
use crate::render::links::{self, Band};
use crate::render::{InstructionRef, Line, Role, memory};
use crate::review::Mix;
use crate::tui::keys::Action;
use crate::tui::state::{App, Pane, Side, View, inside};

/// How many of its counterparts a brief explanation quotes.
const QUOTED: usize = 2;

/// The instruction under the cursor.
struct Subject<'a> {
    app: &'a App,
    view: &'a View,
    pane: &'a Pane,
    at: InstructionRef,
}

pub(super) fn draw(canvas: &mut Canvas, app: &App, view: &View) {
    let area = app.areas.details;
    if area.is_empty() {
        return;
    }
    let all = Line::of(Role::Faint, format!("more ({})", app.keymap.key(Action::Details)));
    let Some(subject) = Subject::new(app, view) else {
        canvas.title(area, &Line::of(Role::Faint, "The cursor is not on an instruction"), &all);
        return;
    };
    let Subject { pane, at, .. } = subject;
    let title = Line::of(Role::Accent, pane.listing().address(at)).with(Role::Plain, "  ");
    canvas.title(area, &title.then(&pane.brief(at)), &all);
    let (mut terms, width) = (subject.brief(), usize::from(area.width).saturating_sub(2));
    let indent = terms.iter().map(|(term, _)| term.width() + 2).max().unwrap_or(0).min(width / 4);
    // Where they do not all fit, the last ones, which matter least, keep to one row.
    for index in (0..terms.len()).rev() {
        if glossary(&terms, width).len() > inside(area).height.into() {
            terms[index].1 = terms[index].1.window(0, width - indent);
        }
    }
    canvas.lines(inside(area), &glossary(&terms, width));
}

/// All that is known of the cursor's instruction, and of its function.
pub(crate) fn all(app: &App, view: &View) -> Terms {
    let mut terms = Subject::new(app, view).map(|subject| subject.in_full()).unwrap_or_default();
    let entry = &view.entry;
    terms.push(term("function", display_name(&entry.name)));
    if demangle(&entry.name).is_some() {
        terms.push(term("symbol", &entry.name));
    }
    let mut files = Vec::new();
    for pane in view.panes.iter().flatten() {
        let module = &pane.code.entry().module;
        files.push(format!("{}  {}", module.file, module.name.as_deref().unwrap_or("")));
    }
    files.dedup();
    terms.extend(files.into_iter().map(|file| term("file", file)));
    if let Some(pane) = view.active() {
        terms.push(term("mix", Mix::of(pane.listing().main())));
    }
    terms
}

fn labelled(name: &str, meaning: Line) -> (Line, Line) {
    (Line::of(Role::Faint, name), meaning)
}

/// Parts of an instruction on one row, each with its meaning.
fn joined<'p>(parts: impl IntoIterator<Item = &'p (String, String)>) -> Line {
    let mut line = Line::default();
    for (name, meaning) in parts {
        line.join(&Line::of(Role::Accent, name).with(Role::Plain, format!(" {meaning}")));
    }
    line
}

impl<'a> Subject<'a> {
    fn new(app: &'a App, view: &'a View) -> Option<Self> {
        let pane = view.active()?;
        Some(Subject { app, view, pane, at: pane.instruction()? })
    }

    /// What matters most comes first, and what has nothing to say is left out.
    fn brief(&self) -> Terms {
        let (function, instruction) = self.pane.listing().get(self.at);
        let mut parts = self.parts();
        let base = parts.remove(0);
        let control = help::control_parts(instruction.control).len();
        parts.truncate(parts.len() - control);
        parts.retain(|(name, meaning)| !name.is_empty() && !help::is_unexplained(meaning));
        let (modifiers, operands): (Vec<_>, Vec<_>) =
            parts.iter().partition(|it| it.0.starts_with('.'));
        let mut terms = vec![(Line::of(Role::Accent, base.0), Line::of(Role::Plain, base.1))];
        terms.extend(self.finding());
        terms.push(labelled("memory", self.memory()));
        let mut modifiers = joined(modifiers);
        if function.language == Language::Sass && !modifiers.is_empty() {
            modifiers.push(Role::Faint, " (inferred)");
        }
        terms.push(labelled("modifiers", modifiers));
        terms.push(labelled("operands", joined(operands.into_iter().chain(&self.descriptors()))));
        let mut counterparts = self.counterparts();
        if counterparts.len() > QUOTED + 1 {
            let more = format!("{} more", counterparts.len() - QUOTED);
            counterparts.truncate(QUOTED);
            counterparts[QUOTED - 1].1.join(&Line::of(Role::Faint, more));
        }
        terms.extend(counterparts);
        let (chain, mut source) = (self.view.sources(self.view.side, self.at), Line::default());
        let shown = self.view.frame_of(&chain);
        if let Some(frame) = chain.get(shown) {
            source = chain::named(self.app, frame, Role::Plain);
        }
        if shown > 0 {
            source.push(Role::Faint, ", which inlines ");
            source.append(&chain::named(self.app, &chain[0], Role::Plain));
        }
        terms.push(labelled("source", source));
        terms.push(labelled("timing", self.timing()));
        terms.extend(self.live());
        terms.retain(|(_, meaning)| !meaning.is_empty());
        terms
    }

    fn in_full(&self) -> Terms {
        let Subject { view, pane, at, .. } = *self;
        let whole = &pane.whole.listing;
        let mut terms = vec![labelled(&whole.address(at), whole.code(whole.index_of(at)))];
        terms.push(Default::default());
        let cycles = self.cycles().map(|cycles| ("cycles".to_owned(), cycles));
        for (name, meaning) in self.parts().into_iter().chain(self.descriptors()).chain(cycles) {
            terms.push((Line::of(Role::Accent, name), Line::of(Role::Plain, meaning)));
        }
        terms.extend(self.finding());
        terms.push(Default::default());
        terms.extend(self.counterparts());
        terms.extend(self.link());
        for (depth, frame) in view.sources(view.side, at).iter().enumerate() {
            let name = if depth == 0 { "source" } else { "inlined in" };
            terms.push(term(name, format!("{}:{}", frame.file, frame.line)));
        }
        terms.extend(self.live());
        terms.extend(profile::terms(view, at));
        terms.extend(self.measurements());
        terms.push(Default::default());
        terms
    }

    /// The opcode, its modifiers and operands, and then its control code.
    fn parts(&self) -> Vec<(String, String)> {
        let (function, instruction) = self.pane.listing().get(self.at);
        let mut parts = help::explain(function, instruction, self.view.ptx());
        for (_, meaning) in &mut parts {
            *meaning = self.view.with_argument_names(meaning);
        }
        parts
    }

    fn descriptors(&self) -> Vec<(String, String)> {
        let Some(analysis) = self.pane.analysis.get() else { return Vec::new() };
        let (function, instruction) = self.pane.listing().get(self.at);
        let review = &analysis.reviews[self.at.function as usize];
        help::descriptors(function, instruction, &|register| {
            review.constant(self.at.index(), register)
        })
    }

    fn cycles(&self) -> Option<String> {
        let review = &self.pane.analysis.get()?.reviews[self.at.function as usize];
        Some(review.cycles(self.at.index())?.to_string())
    }

    /// Its cycles on each pipe, and its control code.
    fn timing(&self) -> Line {
        let mut line = Line::of(
            Role::Plain,
            self.cycles().map(|it| format!("cycles: {it}")).unwrap_or_default(),
        );
        let control = help::control_parts(self.pane.listing().get(self.at).1.control);
        let names: Vec<_> = control.into_iter().map(|(name, _)| name).collect();
        line.join(&Line::of(Role::Plain, names.join(", ")));
        line
    }

    fn finding(&self) -> Terms {
        let Some(finding) = self.view.finding_at(self.view.side, self.at) else {
            return Terms::new();
        };
        let message = Line::of(Role::Plain, self.view.with_argument_names(&finding.message));
        vec![
            (Line::of(Role::Warning, finding.kind.name()), message),
            term("try", finding.kind.advice()),
        ]
    }

    /// The pattern of a memory access, unless a finding on it has told that already.
    fn memory(&self) -> Line {
        let (view, mut line) = (self.view, Line::default());
        if let (Side::Right, None, Some(all)) =
            (view.side, view.finding_at(view.side, self.at), view.memory())
        {
            for access in all.at(self.at.index()) {
                line.join(&view.with_names(&memory::after_measured(
                    memory::summary(all, access),
                    view.traffic(access),
                )));
            }
        }
        line
    }

    /// What it became, or what it came from and the PTX that is folded into it.
    fn counterparts(&self) -> Terms {
        let (view, side) = (self.view, self.view.side.other());
        let Some((alignment, other)) = view.alignment.get().zip(view.pane(side)) else {
            return Terms::new();
        };
        let mut all = links::counterparts(alignment, self.pane.listing().language(), self.at);
        if let (Side::Left, Some(digest)) = (side, view.digest.get()) {
            all.extend(digest.folded_into.get(&self.at.instruction).into_iter().flatten());
        }
        let mut terms = Terms::new();
        for at in all {
            let address = other.listing().address(at);
            let name = format!("{} {}", view.side_name(side), address.trim_start_matches("line "));
            terms.push(labelled(&name, other.brief(at)));
        }
        terms
    }

    fn link(&self) -> Option<(Line, Line)> {
        let (alignment, language) = (self.view.alignment.get()?, self.pane.listing().language());
        let band = Band::of(alignment, language, self.at)?;
        let link = if language == Language::Sass { alignment.links[self.at.index()] } else { None };
        let certainty = match (band.disagrees, band.sure) {
            (true, _) => "but the SASS does something else than the PTX",
            (false, true) => "sure",
            (false, false) => "unsure",
        };
        let method = link.map_or(alignment.method, |link| link.method);
        Some(term("link", format!("{}, {certainty}", method.name())))
    }

    fn live(&self) -> Option<(Line, Line)> {
        let review = &self.pane.analysis.get()?.reviews[self.at.function as usize];
        let live = review.live().counts[self.at.index()];
        let (general, uniform, predicates) = (live.general, live.uniform, live.predicates);
        Some(term("live", format!("{general} general, {uniform} uniform, {predicates} predicate")))
    }

    fn measurements(&self) -> Terms {
        let mut terms = Terms::new();
        let Some(measurements) = self.view.measurements.get() else { return terms };
        for (index, column) in measurements.heat.columns().iter().enumerate() {
            // A profile has dozens of counters, and most are zero at any one instruction.
            if let Some(value) = measurements.value(self.view.side, self.at, index)
                && (value != 0.0 || measurements.profile.is_none())
            {
                let unit = column.metric.map(|it| format!(" {}", it.unit())).unwrap_or_default();
                terms.push(term(&column.name, format!("{value}{unit}")));
            }
        }
        terms
    }
}
