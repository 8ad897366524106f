//! What `stats` says of a profiled function: where its time goes, and why.

use std::cmp::Reverse;

use anyhow::Result;
use indicatif::HumanCount;
use serde::Serialize;

use crate::binary::report::ProfiledLaunch;
use crate::cli::labels::statement;
use crate::cli::part::Part;
use crate::isa::SourceLocation;
use crate::render::{brief_source, brief_text, figure, launch};
use crate::review::overlay::{Profile, Samples, Traffic};
use crate::workspace::analysis::Analysis;

/// How many stall reasons, loops, lines and instructions the text shows unless all are asked for.
const FEW: usize = 5;

/// Samples, with each wait charged to the instruction that caused it.
#[derive(Serialize)]
struct Charge {
    samples: u64,
    /// Of the whole launch's samples.
    percent: Option<f64>,
    stalls: Samples,
}

impl Charge {
    fn new(stalls: Samples, whole: u64) -> Self {
        let samples = stalls.total();
        let percent = if whole > 0 { Some(100.0 * samples as f64 / whole as f64) } else { None };
        Charge { samples, percent, stalls }
    }

    fn share(&self) -> String {
        format!("{:>4}", self.percent.map_or("-".into(), launch::percent))
    }

    fn why(&self) -> String {
        match self.samples {
            0 => String::new(),
            _ => format!(" ({})", launch::reasons(&self.stalls, 2)),
        }
    }
}

#[derive(Serialize)]
struct HotLoop<'a> {
    offset: Option<u32>,
    depth: u32,
    source: Option<&'a SourceLocation>,
    trips: Option<f64>,
    warp_trips: Option<u64>,
    #[serde(flatten)]
    charge: Charge,
}

#[derive(Serialize)]
struct HotLine {
    source: SourceLocation,
    /// The line's own text, if its file is at hand.
    text: Option<String>,
    #[serde(flatten)]
    charge: Charge,
}

#[derive(Serialize)]
struct HotInstruction<'a> {
    offset: Option<u32>,
    text: String,
    source: Option<&'a SourceLocation>,
    executed: Option<u64>,
    /// Before any wait was moved.
    sampled: u64,
    memory: &'a [Traffic],
    #[serde(flatten)]
    charge: Charge,
}

/// Each list has the most samples first.
#[derive(Serialize)]
pub(super) struct ProfileReport<'a> {
    #[serde(flatten)]
    charge: Charge,
    /// How many instructions no warp ran, without the padding.
    never_ran: Option<usize>,
    loops: Vec<HotLoop<'a>>,
    lines: Vec<HotLine>,
    instructions: Vec<HotInstruction<'a>>,
}

impl<'a> ProfileReport<'a> {
    /// `None` unless a report has counters for the function.
    pub(super) fn of(analysis: &'a Analysis, part: Option<&Part>) -> Result<Option<Self>> {
        let Some(profile) = analysis.profile()? else { return Ok(None) };
        let (review, whole) = (analysis.review()?, profile.whole(analysis.entry()));
        let (sass, inlining) = (review.function(), analysis.inlining()?);
        let is_taken = |index: &usize| part.is_none_or(|part| part.has(*index));
        let mut loops = Vec::new();
        for (outline, measured) in review.loops().iter().zip(&profile.loops) {
            if !is_taken(&outline.first) {
                continue;
            }
            loops.push(HotLoop {
                offset: sass.instructions[outline.first].offset,
                depth: outline.depth,
                source: inlining.line_of_loop(review, outline),
                trips: measured.trips,
                warp_trips: measured.warp_trips,
                charge: Charge::new(measured.samples, whole),
            });
        }
        loops.sort_by_key(|each| (Reverse(each.charge.samples), Reverse(each.warp_trips)));
        let (mut instructions, mut samples) = (Vec::new(), Samples::default());
        let hottest: Vec<_> = profile.hottest().into_iter().filter(is_taken).collect();
        for &index in &hottest {
            let measured = &profile.instructions[index];
            samples.add(&measured.charged);
            instructions.push(HotInstruction {
                offset: sass.instructions[index].offset,
                text: statement(sass, &sass.instructions[index]),
                source: inlining.line_of(index),
                executed: measured.executed,
                sampled: measured.sampled.total(),
                memory: &measured.traffic,
                charge: Charge::new(measured.charged, whole),
            });
        }
        let mut never_ran = None;
        if profile.instructions.iter().any(|each| each.executed.is_some()) {
            let code = (0..sass.padding_start()).filter(is_taken);
            never_ran = Some(code.filter(|&it| profile.never_ran(it)).count());
        }
        let (charge, lines) = (Charge::new(samples, whole), lines(analysis, profile, hottest)?);
        Ok(Some(ProfileReport { charge, never_ran, loops, lines, instructions }))
    }

    fn add_rows(&self, rows: &mut Vec<(&'static str, String)>, most: usize) {
        let Charge { samples, percent, stalls } = &self.charge;
        let mut total = HumanCount(*samples).to_string();
        if percent.is_some_and(|percent| percent < 100.0) {
            total += &format!(", {} of the launch's", self.charge.share().trim());
        }
        if percent.is_some() {
            rows.push((
                "samples",
                total + "; below, a wait counts for the instruction that caused it",
            ));
        }
        for (stall, count) in stalls.ranked().into_iter().take(most) {
            let share = launch::share(count, *samples);
            rows.push(("stall", format!("{share:>4}  {}: {}", stall.name(), stall.meaning())));
        }
        for HotLoop { offset, depth, source, trips, warp_trips, charge } in
            self.loops.iter().take(most)
        {
            let trips = match (trips, warp_trips) {
                (_, Some(0)) => ", never entered".to_owned(),
                (Some(trips), _) => format!(", {} trips", figure(*trips)),
                (None, Some(all)) => format!(", {} trips by all warps", figure(*all as f64)),
                (None, None) => String::new(),
            };
            let (share, place, why) = (charge.share(), place(*offset, *source), charge.why());
            rows.push(("hot loop", format!("{share}  {place}, depth {depth}{trips}{why}")));
        }
        for HotLine { source, text, charge } in self.lines.iter().take(most) {
            let text = text
                .as_ref()
                .map(|text| format!("  {}", brief_text(text).text()))
                .unwrap_or_default();
            let (share, place, why) = (charge.share(), place(None, Some(source)), charge.why());
            rows.push(("hot line", format!("{share}  {place}{why}{text}")));
        }
        if self.lines.is_empty() && *samples > 0 {
            rows.push(("hot line", "unknown; compiling with -lineinfo records lines".into()));
        }
        for HotInstruction { offset, text, source, charge, .. } in
            self.instructions.iter().take(most)
        {
            let (share, place, why) = (charge.share(), place(*offset, *source), charge.why());
            rows.push(("hot instruction", format!("{share}  {place}{why}  {text}")));
        }
        if let Some(count @ 1..) = self.never_ran {
            rows.push(("never ran", crate::render::counted(count, "instruction")));
        }
    }
}

fn lines(analysis: &Analysis, profile: &Profile, mut sampled: Vec<usize>) -> Result<Vec<HotLine>> {
    sampled.sort_unstable();
    let (mut lines, mut texts) = (Vec::new(), analysis.source_lines());
    for cost in analysis.by_line(&[])?.ranked_among(sampled.into_iter()) {
        let Some(source) = cost.source else { continue };
        let mut samples = Samples::default();
        for index in cost.instructions {
            samples.add(&profile.instructions[index].charged);
        }
        let text = texts.text(&source).map(str::to_owned);
        lines.push(HotLine {
            source,
            text,
            charge: Charge::new(samples, profile.whole(analysis.entry())),
        });
    }
    Ok(lines)
}

/// `01a0 k.cu:12`
fn place(offset: Option<u32>, source: Option<&SourceLocation>) -> String {
    let mut parts = Vec::from_iter(offset.map(|offset| format!("{offset:04x}")));
    parts.extend(source.map(brief_source));
    parts.join(" ")
}

/// The rows of text on a launch, each with its label.
pub(super) fn rows(
    profiled: &ProfiledLaunch,
    profile: Option<&ProfileReport>,
    shows_all: bool,
) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    for (label, line) in
        [("launch", launch::shape(profiled)), ("measured", launch::figures(profiled))]
    {
        if !line.is_empty() {
            rows.push((label, line.text().to_owned()));
        }
    }
    if let Some(profile) = profile {
        profile.add_rows(&mut rows, if shows_all { usize::MAX } else { FEW });
    }
    if let Some(lack) = profiled.lack() {
        rows.push(("not measured", format!("the report has {lack}")));
    }
    rows
}
