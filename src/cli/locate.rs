use std::io::Write;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Outcome;
use super::map::Mapped;
use super::options::{Format, Inputs, Linking};
use super::session::{self, Session};
use crate::catalog::Pair;
use crate::config::Config;
use crate::isa::{Function, SourceLocation};
use crate::review::Names;
use crate::workspace::Effort;

#[derive(clap::Args)]
pub struct Args {
    /// 0x1a0, NAME+0x1a0, NAME+416, an absolute address, or FILE:LINE in the source or the PTX
    #[arg(value_name = "WHERE")]
    spot: Spot,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    linking: Linking,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Spot {
    /// An offset in any function, or an absolute address.
    Number(u64),
    Offset {
        function: String,
        offset: u64,
    },
    Line {
        file: String,
        line: u32,
    },
}

fn number(text: &str) -> Option<u64> {
    match text.trim().strip_prefix("0x").or(text.trim().strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        // Listings pad their hexadecimal offsets with zeros, and nobody does that to a decimal.
        None if text.len() >= 4 && text.starts_with('0') => u64::from_str_radix(text, 16).ok(),
        None => text.trim().parse().ok(),
    }
}

impl FromStr for Spot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A debugger prints `<kernel+416>`, and a listing `/*01a0*/`.
        let text = text.trim();
        let text = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(text);
        let listed = || u64::from_str_radix(text.strip_prefix("/*")?.strip_suffix("*/")?, 16).ok();
        let offset = || {
            let (function, offset) = text.rsplit_once('+')?;
            let (function, offset) = (function.trim().to_owned(), number(offset)?);
            Some(if function.is_empty() {
                Spot::Number(offset)
            } else {
                Spot::Offset { function, offset }
            })
        };
        let line = || {
            let (rest, last) = text.rsplit_once(':')?;
            let last = last.parse().ok()?;
            let with_column =
                rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
            let (file, line) = with_column.unwrap_or((rest, last));
            Some(Spot::Line { file: file.to_owned(), line })
        };
        (number(text).or_else(listed).map(Spot::Number).or_else(offset).or_else(line))
            .ok_or("expected 0x1a0, NAME+0x1a0, NAME+416, an address or FILE:LINE")
    }
}

/// Whether one path ends with the other: a build records paths that the user need not repeat.
fn is_same_file(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|path| path.replace('\\', "/"));
    let [a, b] =
        [&a, &b].map(|path| Path::new(path.trim_start_matches("./").trim_start_matches("../")));
    a.file_name().is_some() && b.file_name().is_some() && (a.ends_with(b) || b.ends_with(a))
}

struct Search<'a> {
    session: &'a Session,
    spot: &'a Spot,
}

impl Search<'_> {
    /// Narrows the pairs by what the catalogue knows, and gives each the offset to look at.
    fn candidates(&self, pairs: Vec<Pair>) -> Vec<(Pair, Option<u64>)> {
        let catalog = &self.session.catalog;
        let pairs = pairs.into_iter();
        match self.spot {
            Spot::Number(number) => {
                let holders: Vec<_> = catalog.at_address(*number).collect();
                let offset = |pair: Pair| match holders.is_empty() {
                    true => u32::try_from(*number).ok().map(u64::from),
                    false => holders.iter().find(|holder| holder.entry == pair.main())?.offset,
                };
                pairs.filter_map(|pair| Some((pair, Some(offset(pair)?)))).collect()
            }
            Spot::Offset { function, offset } => {
                let names = Names::of(catalog).matching(function);
                let named = pairs.filter(|pair| names.contains(&catalog.entry(pair.main()).name));
                named.map(|pair| (pair, Some(*offset))).collect()
            }
            Spot::Line { .. } => pairs.map(|pair| (pair, None)).collect(),
        }
    }

    /// The rows of one function, which is aligned only if it can have any.
    fn rows(&self, pair: Pair, offset: Option<u64>) -> Result<Option<(Mapped<'_>, Vec<usize>)>> {
        let Session { workspace, catalog, cancel, .. } = self.session;
        let sass = workspace.load(catalog, pair.main(), cancel)?;
        let Spot::Line { file, line } = self.spot else {
            let Some(index) = offset.and_then(|offset| sass.at_offset(offset)) else {
                return Ok(None);
            };
            return Ok(Some((Mapped::load(self.session, pair)?, vec![index])));
        };
        let is_it = |at: &SourceLocation| at.line == *line && is_same_file(&at.file, file);
        let mentions = |function: &Arc<Function>| function.sources.iter().any(is_it);
        let in_ptx =
            pair.ptx.is_some_and(|ptx| is_same_file(&catalog.entry(ptx).module.file, file));
        let ptx = pair
            .ptx
            .map(|ptx| workspace.callees(catalog, ptx, cancel))
            .transpose()?
            .unwrap_or_default();
        let holds =
            |ptx: &Function| in_ptx && ptx.rows.iter().any(|row| row.line == u64::from(*line));
        if !mentions(&sass) && !ptx.iter().any(|(_, ptx)| mentions(ptx) || holds(ptx)) {
            return Ok(None);
        }
        let mapped = Mapped::load(self.session, pair)?;
        let ptx_line = |index: usize| mapped.alignment.as_ref()?.ptx_line(index).filter(|_| in_ptx);
        let fits = |index: &usize| {
            mapped.source(*index).iter().any(is_it) || ptx_line(*index) == Some((*line).into())
        };
        let rows = (0..sass.padding_start()).filter(fits).collect();
        Ok(Some((mapped, rows)))
    }

    fn why_nothing(&self, candidates: usize) -> String {
        match self.spot {
            Spot::Offset { function, .. } if candidates == 0 => {
                format!("no function is named {function}")
            }
            Spot::Number(at) | Spot::Offset { offset: at, .. } => {
                format!("no instruction starts at {at:#x}")
            }
            Spot::Line { file, line } => {
                format!(
                    "no instruction comes from {file}:{line}; source lines need a build with -lineinfo"
                )
            }
        }
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    let session = Session::open(args.linking.apply(args.inputs.workspace(&Config::load()?)?));
    let mut pairs = session.pairs()?;
    let Some(first) = pairs.first().map(|pair| session.catalog.entry(pair.main())) else {
        return Ok(Outcome::Failure);
    };
    pairs.retain(|pair| pair.sass.is_some());
    ensure!(!pairs.is_empty(), "{}: there is PTX and no SASS to look in", first.module.file);
    let search = Search { session: &session, spot: &args.spot };
    let candidates = search.candidates(pairs);
    let pairs: Vec<_> = candidates.iter().map(|(pair, _)| *pair).collect();
    let offsets: rustc_hash::FxHashMap<_, _> = candidates.into_iter().collect();
    let work = |pair| {
        let mut text = Vec::new();
        if let Some((mapped, rows)) = search.rows(pair, offsets[&pair])? {
            mapped.write(rows, &args.format, &mut text)?;
        }
        Ok(text)
    };
    let (mut out, mut outcome) = (session::stdout(), Outcome::Negative);
    session.for_each(&pairs, Effort::Instant, work, |_, text| {
        if !text.is_empty() {
            outcome = Outcome::Success;
        }
        Ok(out.write_all(&text)?)
    })?;
    out.flush()?;
    if outcome == Outcome::Negative && session.outcome() == Outcome::Success {
        session::tell(&search.why_nothing(pairs.len()));
    }
    Ok(outcome.max(session.outcome()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_read_as_tools_print_them() {
        for text in ["0x1a0", "416", "01a0", "/*01a0*/", "<+416>"] {
            assert_eq!(text.parse(), Ok(Spot::Number(416)), "{text}");
        }
        let offset = Spot::Offset { function: "a::b<1>(int)".into(), offset: 416 };
        assert_eq!("<a::b<1>(int)+416>".parse(), Ok(offset));
        assert_eq!(
            r"C:\c++\k.cu:42:7".parse(),
            Ok(Spot::Line { file: r"C:\c++\k.cu".into(), line: 42 })
        );
        assert!("kernel".parse::<Spot>().is_err());
        assert!(is_same_file("/src/lib/k.cu", "lib/k.cu") && !is_same_file("/src/walk.cu", "k.cu"));
    }
}
