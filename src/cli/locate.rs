//! `locate`: the instructions at an offset, an address or a source line.

use std::io::Write;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::Outcome;
use super::map::json::JsonRows;
use super::map::text::{Extras, Standing, TextRows};
use super::names::Names;
use super::options::{Format, Inputs, Linking};
use super::session::{self, Session};
use crate::catalog::{FileLine, Location, Pair, nearest_names};
use crate::config::Config;
use crate::render::{Line, Role};
use crate::workspace::Effort;
use crate::workspace::analysis::{Analysis, Wanted, pairs_named};

/// Up to this many instructions are disassembled to look for a subroutine by its name.
const SUBROUTINE_SEARCH: u64 = 200_000;
/// The rows on each side of an offset, for a person at a terminal.
const USUAL_CONTEXT: usize = 4;

#[derive(clap::Args)]
pub(super) struct Args {
    /// 0x1a0, NAME+0x1a0, an address, FILE:LINE, or a line from compute-sanitizer or cuda-gdb
    #[arg(value_name = "WHERE")]
    location: Location,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    linking: Linking,
    #[command(flatten)]
    format: Format,
    /// Rows to print around each one that is found; on a terminal, 4 around an offset
    #[arg(short = 'C', long, value_name = "ROWS")]
    context: Option<usize>,
    /// Print the inline chains of a source line's rows too, one frame a line
    #[arg(long)]
    chain: bool,
}

impl Args {
    /// `found` has the indices of a function's instructions, in order.
    fn write(
        &self,
        session: &Session,
        analysis: &Analysis,
        (wanted, found): (Wanted, &[usize]),
        names: &Names,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let is_offset = !matches!(wanted, Wanted::Line(_));
        let is_for_person = !self.format.json && session::terminal_width().is_some();
        let usual = if is_offset && is_for_person { USUAL_CONTEXT } else { 0 };
        let context = self.context.unwrap_or(usual);
        let shown = with_context(found, context, analysis.function()?.padding_start());
        let standing = |index: &usize| match found.binary_search(index) {
            _ if context == 0 => None,
            Ok(_) => Some(Standing::Found),
            Err(_) => Some(Standing::Context),
        };
        if self.format.json {
            let rows = JsonRows::of(session, analysis)?;
            for index in &shown {
                rows.write(*index, standing(index).map(|it| it == Standing::Context), out)?;
            }
            return Ok(());
        }
        let extras = Extras { chains: self.chain || is_offset, ..Extras::default() };
        let mut rows = TextRows::of(session, analysis, &self.format, extras)?;
        rows.write_heading(names, out)?;
        for (number, run) in shown.chunk_by(|a, b| a + 1 == *b).enumerate() {
            if number > 0 && context > 0 {
                self.format.color.painter()?.write(out, &Line::of(Role::Rule, "--"))?;
            }
            for index in run {
                rows.write(*index, standing(index), out)?;
            }
        }
        Ok(())
    }
}

/// The instructions that were found and those around them, but no padding for context.
fn with_context(found: &[usize], context: usize, padding_start: usize) -> Vec<usize> {
    let mut shown = Vec::new();
    for &index in found {
        let next = shown.last().map_or(0, |last| last + 1);
        let end = index.saturating_add(context).saturating_add(1).min(padding_start).max(index + 1);
        shown.extend(index.saturating_sub(context).max(next)..end);
    }
    shown
}

struct Search<'a> {
    session: &'a Session,
    location: &'a Location,
}

impl<'a> Search<'a> {
    /// The pairs that have the location's name, or all if it has none.
    fn named(&self, pairs: &[Pair]) -> Vec<Pair> {
        let Some(name) = &self.location.function else { return pairs.to_vec() };
        pairs_named(&self.session.catalog, name, pairs).unwrap_or_default()
    }

    /// The functions that can hold the location, by what the catalogue knows.
    fn candidates(&self, all: &[Pair], named: &[Pair]) -> Vec<(Pair, Wanted<'a>)> {
        let (catalog, location) = (&self.session.catalog, self.location);
        let mut candidates = Vec::new();
        for &pair in named {
            if let Some(offset) = location.offset_in(catalog, pair.main()) {
                candidates.push((pair, Wanted::Offset(offset)));
            }
        }
        if !candidates.is_empty() {
            return candidates;
        }
        if let Some(name) = &location.function
            && named.is_empty()
            && self.may_search_subroutines(all)
        {
            for &pair in all {
                if let Some(offset) = location.offset_in(catalog, pair.main()) {
                    candidates.push((pair, Wanted::InSubroutine(name, offset)));
                }
            }
        }
        if let Some(line) = &location.line
            && candidates.is_empty()
        {
            if let Some(address) = location.address
                && !named.is_empty()
            {
                let FileLine { file, line } = line;
                let why = format!("the inputs do not say what is loaded at {address:#x}");
                session::tell(&format!("{why}; showing all that comes from {file}:{line}"));
            }
            candidates.extend(named.iter().map(|&pair| (pair, Wanted::Line(line))));
        }
        candidates
    }

    fn may_search_subroutines(&self, pairs: &[Pair]) -> bool {
        let sizes = pairs.iter().map(|pair| self.session.catalog.entry(pair.main()).instructions);
        pairs.len() == 1 || sizes.flatten().map(u64::from).sum::<u64>() <= SUBROUTINE_SEARCH
    }

    fn why_nothing(&self, all: &[Pair], named: &[Pair], first: Option<Wanted>) -> String {
        if let Some(name) = &self.location.function
            && named.is_empty()
        {
            let nearest = nearest_names(name.text(), self.session.catalog.symbols());
            let mut hint = "";
            if !self.may_search_subroutines(all) {
                hint = "; for a device function inside a kernel, name the kernel with -k";
            }
            return format!("no function is named {}; the nearest: {nearest}{hint}", name.text());
        }
        let address = self.location.address.unwrap_or(0);
        match first {
            Some(Wanted::Line(FileLine { file, line })) => format!(
                "no instruction comes from {file}:{line}; source lines need a build with -lineinfo"
            ),
            Some(_) => format!("no instruction starts at {address:#x}"),
            None => format!(
                "no instruction starts at {address:#x}, as far as the inputs give addresses; \
                 cuda-gdb's `x/i` turns an address into NAME+OFFSET"
            ),
        }
    }
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let settings = args.linking.apply(args.inputs.settings(&Config::load()?)?);
    let session = Session::open(args.inputs.workspace(settings));
    let mut all = session.pairs()?;
    let Some(first) = all.first().map(|pair| session.catalog.entry(pair.main())) else {
        return Ok(Outcome::Failure);
    };
    all.retain(|pair| pair.sass.is_some());
    ensure!(!all.is_empty(), "{}: there is PTX and no SASS to look in", first.module.file);
    let search = Search { session: &session, location: &args.location };
    let named = search.named(&all);
    let candidates = search.candidates(&all, &named);
    let pairs: Vec<_> = candidates.iter().map(|(pair, _)| *pair).collect();
    let wanted: FxHashMap<_, _> = candidates.iter().copied().collect();
    let names = args.format.names(&session.catalog, &pairs);
    // Few of the candidates have any rows, so none is rebuilt ahead.
    let analyst = session.analyst(Effort::Exact);
    let work = |pair| {
        let analysis = analyst.analysis(pair);
        let found = analysis.instructions_at(wanted[&pair])?;
        let mut text = Vec::new();
        if !found.is_empty() {
            args.write(&session, &analysis, (wanted[&pair], &found), &names, &mut text)?;
        }
        Ok(text)
    };
    let (mut out, mut is_found) = (session::stdout(), false);
    session.run(&session.batch(&pairs), work, |_, text| {
        is_found |= !text.is_empty();
        Ok(out.write_all(&text)?)
    })?;
    out.flush()?;
    if is_found {
        return Ok(session.outcome_of_showing());
    }
    if session.outcome_of_showing() == Outcome::Success {
        let first = candidates.first().map(|(_, wanted)| *wanted);
        session::tell(&search.why_nothing(&all, &named, first));
    }
    Ok(Outcome::Negative.max(session.outcome()))
}
