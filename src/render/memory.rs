//! What an access to memory costs: in a word, in a line, and as a picture of the warp's lanes.

use std::collections::BTreeMap;

use super::{Line, Role};
use crate::isa::Space;
use crate::review::memory::{Access, LINE, Memory, Request, SECTOR, Width};
use crate::review::overlay::Traffic;
use crate::warp::lanes_in;

const BANKS: u32 = 32;

/// With one decimal where it has any.
fn number(value: f64) -> String {
    format!("{}", (value * 10.0).round() / 10.0)
}

fn role(excess: f64) -> Role {
    match excess {
        4.0.. => Role::Error,
        1.5.. => Role::Warning,
        _ => Role::Good,
    }
}

/// `32×`: the worse of an instruction's accesses against its ideal.
pub(crate) fn excess(accesses: &[Access]) -> Option<Line> {
    let mut worst = None;
    for access in accesses.iter().filter(|it| it.space() != Space::Local) {
        let Some(figures) = access.figures() else { return Some(Line::of(Role::Faint, "   ?")) };
        worst = Some(figures.excess().max(worst.unwrap_or(0.0)));
    }
    worst.map(times)
}

/// The same, as a profiler measured it.
pub(crate) fn measured_excess(traffic: &[Traffic]) -> Option<Line> {
    traffic.iter().map(|each| each.transactions / each.ideal).reduce(f64::max).map(times)
}

fn times(excess: f64) -> Line {
    let shown = if excess < 9.95 { number(excess) } else { format!("{excess:.0}") };
    Line::of(role(excess), format!("{shown:>3}×"))
}

/// What was measured comes first and keeps its colour, and what the code says is put beside it.
pub(crate) fn after_measured(from_code: Line, traffic: Option<&Traffic>) -> Line {
    let Some(traffic) = traffic else { return from_code };
    Line::of(role(traffic.transactions / traffic.ideal), format!("measured {traffic}"))
        .with(Role::Faint, format!("; from the code, {}", from_code.text()))
}

/// `32 wavefronts (ideal 1)`, after a `≈` if that takes something for granted.
pub(crate) fn cost(memory: &Memory, access: &Access) -> Line {
    let sign = if memory.description(access).assumes.is_empty() { "" } else { "≈" };
    count(memory, access, sign)
}

fn count(memory: &Memory, access: &Access, sign: &str) -> Line {
    let noun = match access.space() {
        Space::Local => return Line::of(Role::Faint, "local memory"),
        Space::Shared => "wavefront",
        _ => "sector",
    };
    let Some(figures) = access.figures() else {
        return Line::of(
            Role::Faint,
            format!("the address is {}", memory.description(access).address),
        );
    };
    let count = number(figures.transactions);
    let plural = if count == "1" { "" } else { "s" };
    Line::of(role(figures.excess()), format!("{sign}{count} {noun}{plural}"))
        .with(Role::Faint, format!(" (ideal {})", number(figures.ideal)))
}

/// `32 wavefronts (ideal 1) at 128 * threadIdx.x`
pub(crate) fn summary(memory: &Memory, access: &Access) -> Line {
    let line = count(memory, access, "");
    if access.figures().is_none() {
        return line;
    }
    line.with(Role::Faint, " at ").with(Role::Plain, &memory.description(access).address)
}

/// The lanes of the costliest request, on their banks or sectors.
pub(crate) fn picture(access: &Access) -> Vec<Line> {
    match access.worst() {
        Some((request, _)) if access.space() == Space::Shared => banks(request, access.width),
        Some((request, _)) => sectors(request, access.width),
        None => Vec::new(),
    }
}

/// A column for each bank and a row for each wavefront. A cell has the first lane that it serves.
fn banks(request: &Request, width: Width) -> Vec<Line> {
    let mut heading = Line::of(Role::Faint, "bank ");
    for bank in 0..BANKS {
        heading.push(Role::Faint, &if bank % 4 == 0 { format!("{bank:>2}") } else { "  ".into() });
    }
    let mut lines = vec![heading];
    for phase in request.phases(width) {
        let mut by_bank = vec![Vec::<(u32, usize)>::new(); BANKS as usize];
        for lane in lanes_in(phase) {
            for word in 0..width.unit() / 4 {
                let word = request.addresses[lane] / 4 + word;
                let queue = &mut by_bank[(word % BANKS) as usize];
                if queue.iter().all(|(other, _)| *other != word) {
                    queue.push((word, lane));
                }
            }
        }
        for turn in 0..by_bank.iter().map(Vec::len).max().unwrap_or(0) {
            let role = if turn == 0 { Role::Faint } else { Role::Warning };
            let mut line = Line::of(role, format!("{:>4} ", lines.len()));
            for queue in &by_bank {
                line.append(&match queue.get(turn) {
                    Some((_, lane)) => lane_cell(*lane),
                    None => Line::of(Role::Rule, " ·"),
                });
            }
            lines.push(line);
        }
    }
    lines.push(Line::of(Role::Faint, "A row is a wavefront, and a number is a lane."));
    lines
}

/// Neighbouring lanes differ in colour, since their numbers touch.
fn lane_cell(lane: usize) -> Line {
    Line::of(Role::Band(lane as u32), format!("{lane:>2}"))
}

/// A row for each cache line that is touched, with its four sectors in words of 4 bytes.
fn sectors(request: &Request, width: Width) -> Vec<Line> {
    let mut rows = BTreeMap::<u32, [Option<usize>; BANKS as usize]>::new();
    for lane in lanes_in(request.lanes) {
        for word in 0..width.unit() / 4 {
            let word = request.addresses[lane] / 4 + word;
            rows.entry(word / BANKS).or_default()[(word % BANKS) as usize].get_or_insert(lane);
        }
    }
    let first = rows.keys().next().copied().unwrap_or(0);
    let mut lines = Vec::new();
    for (row, words) in rows {
        let start = u64::from(row - first) * u64::from(LINE);
        let mut line = Line::of(Role::Faint, format!("{:>9}", format!("+{start}")));
        for sector in words.chunks((SECTOR / 4) as usize) {
            line.push(Role::Rule, "│");
            let unused = if sector.iter().any(Option::is_some) { " ░" } else { "  " };
            for word in sector {
                line.append(&word.map_or(Line::of(Role::Warning, unused), lane_cell));
            }
        }
        lines.push(line.with(Role::Rule, "│"));
    }
    lines.push(Line::of(
        Role::Faint,
        "A box is a sector, a number is a lane, and ░ is moved for nothing.",
    ));
    lines
}

/// For each access of an instruction, its summary and what that assumes.
pub(crate) fn lines(memory: &Memory, instruction: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for access in memory.at(instruction) {
        lines.push(summary(memory, access));
        let assumes = &memory.description(access).assumes;
        if !assumes.is_empty() {
            lines.push(Line::of(Role::Faint, format!("assumes {}", assumes.join("; "))));
        }
    }
    lines
}
