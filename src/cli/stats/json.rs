//! One function's report as a row of JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::profile::ProfileReport;
use super::report::{Loop, Report};
use crate::align::Method;
use crate::cli::json::{self, Place};
use crate::cli::launches::LaunchField;
use crate::isa::{Cycles, Language, SourceLocation};
use crate::review::{Amount, Bytes, Finding, Kind, Mix, Occupancy, WarpRole};
use crate::workspace::analysis::{Resource, SpillBytes};

#[derive(Serialize)]
struct FunctionStats<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    language: Language,
    instructions: Option<u32>,
    padding: Option<usize>,
    #[serde(flatten)]
    exact: Amounts,
    at_least: Amounts,
    occupancy: Option<OccupancyField<'a>>,
    spill_bytes: Option<&'a SpillBytes>,
    roles: Option<Vec<RoleField>>,
    mix: Option<Mix>,
    loops: Option<Vec<LoopField<'a>>>,
    calls: Option<&'a [Arc<str>]>,
    findings: Option<Vec<FindingField<'a>>>,
    unchecked: Vec<Kind>,
    reasons: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    launch: Option<LaunchField<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<&'a ProfileReport<'a>>,
}

#[derive(Serialize)]
struct Amounts {
    registers: Option<u32>,
    stack: Option<u32>,
    shared: Option<u32>,
}

impl Amounts {
    fn of(report: &Report, number: fn(Amount) -> Option<u32>) -> Self {
        let [registers, stack, shared] =
            Resource::ALL.map(|resource| number(report.resource(resource)?.amount));
        Amounts { registers, stack, shared }
    }
}

#[derive(Serialize)]
struct LoopField<'a> {
    offset: Option<u32>,
    line: u64,
    depth: u32,
    instructions: u32,
    mix: &'a Mix,
    rank: usize,
    spins: bool,
    pipes: Option<Cycles>,
    bound: Option<&'static str>,
    longest_path: Option<Cycles>,
    stalls: Option<u64>,
    bytes: Bytes,
}

#[derive(Serialize)]
struct OccupancyField<'a> {
    #[serde(flatten)]
    occupancy: Occupancy,
    assumes: &'a [String],
}

#[derive(Serialize)]
struct RoleField {
    offset: Option<u32>,
    does: Vec<&'static str>,
    instructions: usize,
    registers: Option<u32>,
}

fn roles(report: &Report) -> Option<Vec<RoleField>> {
    let mut fields = Vec::new();
    for role in report.roles()? {
        let WarpRole { instructions, registers, .. } = *role;
        let (offset, does) = (report.offset(role.first), role.duties.names());
        fields.push(RoleField { offset, does, instructions, registers });
    }
    Some(fields)
}

#[derive(Serialize)]
struct FindingField<'a> {
    kind: Kind,
    offset: Option<u32>,
    callee: Option<CalleeField<'a>>,
    ptx_line: Option<u64>,
    method: Option<Method>,
    sure: Option<bool>,
    source: Option<&'a SourceLocation>,
    loop_depth: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    percent: Option<f64>,
    message: &'a str,
    advice: &'static str,
}

#[derive(Serialize)]
struct CalleeField<'a> {
    function: &'a str,
    offset: Option<u32>,
}

impl<'a> FindingField<'a> {
    fn of(report: &Report, finding: &'a Finding) -> Self {
        let callee = finding.callee.as_ref();
        FindingField {
            kind: finding.kind,
            offset: report.offset(finding.instruction),
            callee: callee
                .map(|callee| CalleeField { function: &callee.name, offset: callee.offset }),
            ptx_line: finding.ptx_line,
            method: finding.link.map(|link| link.method),
            sure: finding.link.map(|link| link.sure),
            source: finding.source.as_ref(),
            loop_depth: finding.loop_depth,
            percent: finding.percent,
            message: &finding.message,
            advice: finding.kind.advice(),
        }
    }
}

fn loops<'a>(report: &Report<'a>) -> Option<Vec<LoopField<'a>>> {
    let mut fields = Vec::new();
    for (rank, Loop { outline, trip, line }) in report.loops()?.into_iter().enumerate() {
        let cost = if trip.has_rates { Some(trip.cost) } else { None };
        fields.push(LoopField {
            offset: report.offset(outline.first),
            line,
            depth: outline.depth,
            instructions: outline.mix.total(),
            mix: &outline.mix,
            rank: rank + 1,
            spins: trip.is_spin,
            pipes: cost.map(|cost| cost.least),
            bound: cost.map(|cost| cost.least.bound().0.name()),
            longest_path: cost.map(|cost| cost.most),
            stalls: if trip.has_stalls { Some(trip.cost.stalls) } else { None },
            bytes: trip.cost.bytes,
        });
    }
    fields.sort_by_key(|each| (Reverse(each.depth), Reverse(each.instructions), each.line));
    Some(fields)
}

pub(super) fn write(report: &Report, out: &mut Vec<u8>) -> std::io::Result<()> {
    let (mut unchecked, mut reasons) = (Vec::new(), BTreeMap::new());
    for kind in Kind::all() {
        let doubt = if report.kinds.contains(&kind) {
            report.findings.doubt(kind)
        } else {
            Some("its code could not be disassembled")
        };
        if let Some(reason) = doubt {
            unchecked.push(kind);
            reasons.insert(kind.name(), reason);
        }
    }
    let figures = report.resources.iter().map(|(resource, figure)| (resource.name(), figure));
    for (name, figure) in figures.chain([("instructions", &report.instructions)]) {
        if let Some(reason) = &figure.doubt {
            reasons.insert(name, reason);
        }
    }
    let mut occupancy = None;
    match &report.residency {
        Some(Ok(known)) if known.has_block => {
            occupancy =
                Some(OccupancyField { occupancy: known.occupancy, assumes: &known.assumes });
        }
        Some(Ok(ceiling)) => reasons.extend(ceiling.doubt().map(|doubt| ("occupancy", doubt))),
        Some(Err(reason)) => reasons.extend([("occupancy", reason.as_str())]),
        None => {}
    }
    let (mut findings, mut calls) = (None, None);
    if report.entry.language == Language::Sass && report.review.is_some() {
        let all = report.findings.all.iter();
        findings = Some(all.map(|finding| FindingField::of(report, finding)).collect());
        calls = report.calls.as_ref().map(|calls| &calls.functions[..]);
    }
    let row = FunctionStats {
        place: Place::of(report.entry),
        language: report.entry.language,
        instructions: report.instructions.amount.least(),
        padding: report.padding(),
        exact: Amounts::of(report, Amount::stated),
        at_least: Amounts::of(report, Amount::least),
        occupancy,
        spill_bytes: report.spill_bytes.as_ref(),
        roles: roles(report),
        mix: report.mix(),
        loops: loops(report),
        calls,
        findings,
        unchecked,
        reasons,
        launch: LaunchField::of(report.entry),
        profile: report.profile.as_ref(),
    };
    json::write_line(out, &row)
}
