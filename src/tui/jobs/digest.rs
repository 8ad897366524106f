//! Sums up a view's code by source line and by region.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::open::Resumed;
use crate::align::{Alignment, Fate};
use crate::cancel::Cancel;
use crate::isa::{Language, SourceLocation};
use crate::render::{InstructionRef, brief_text};
use crate::review::overlay::Profile;
use crate::review::{Finding, RegionKind};
use crate::tui::state::{
    Analysis, Costs, Digest, Findings, LineWork, RegionFacts, Side, View, ViewProfile,
};
use crate::workspace::analysis::{ByLine, Inlining};

/// What the job takes with it.
pub(crate) struct Request {
    sides: [Option<Resumed>; 2],
    main: Side,
    findings: Option<Arc<Findings>>,
    profile: Option<Arc<ViewProfile>>,
}

impl Request {
    pub(crate) fn new(view: &View) -> Self {
        Request {
            sides: Side::BOTH.map(|side| Resumed::new(view, side)),
            main: view.main_side(),
            findings: view.findings.get().cloned(),
            profile: view.measurements.get().and_then(|it| it.profile.clone()),
        }
    }

    pub(crate) fn digest(&self, cancel: &Cancel) -> Digest {
        let mut digest = Digest::default();
        for side in Side::BOTH {
            let Some(resumed) = &self.sides[side as usize] else { continue };
            let (mut findings, mut profile) = (&[][..], None);
            if side == Side::Right {
                findings = self.findings.as_ref().map_or(findings, |it| &it.found.all);
                profile = self.profile.as_ref().map(|it| &it.sass);
            }
            let costs = costs(resumed, findings, profile, &mut digest.longest_chain, cancel);
            digest.sides[side as usize] = Some(costs);
        }
        if let Some(main) = &self.sides[self.main as usize] {
            digest.arguments = main.ask(cancel, |analysis| analysis.argument_names());
            digest.folded_into = main.alignment.as_deref().map(folded_into).unwrap_or_default();
        }
        digest
    }
}

fn costs(
    resumed: &Resumed,
    findings: &[Finding],
    profile: Option<&Profile>,
    longest_chain: &mut usize,
    cancel: &Cancel,
) -> Costs {
    let review = &resumed.analysis.reviews[0];
    let is_sass = review.function().language == Language::Sass;
    let alignment = if is_sass { resumed.alignment.as_deref() } else { None };
    let inlining = Arc::new(Inlining::of(review, alignment));
    let by_line = ByLine::new(review.clone(), inlining.clone(), findings, profile);
    let mut paths = FxHashSet::default();
    for index in 0..review.function().padding_start() {
        paths.extend(inlining.chain(index).map(|frame| &frame.file));
        *longest_chain = inlining.chain(index).count().max(*longest_chain);
    }
    let mut files = FxHashMap::default();
    for path in paths {
        if cancel.is_cancelled() {
            break;
        }
        let mut lines = BTreeMap::new();
        for ((line, cost), tint) in by_line.in_file(path).into_iter().zip(0..) {
            lines.insert(line, LineWork { cost, tint });
        }
        files.insert(path.clone(), lines);
    }
    let mut regions = region_facts(&resumed.analysis, &inlining, findings, profile);
    resumed.ask(cancel, |analysis| {
        let mut texts = analysis.source_lines();
        for facts in &mut regions {
            let text = facts.source.as_ref().and_then(|source| texts.text(source));
            facts.text = text.map(|text| brief_text(text).text().to_owned());
        }
    });
    Costs { by_line, inlining, files, regions }
}

fn region_facts(
    analysis: &Analysis,
    inlining: &Inlining,
    findings: &[Finding],
    profile: Option<&Profile>,
) -> Vec<RegionFacts> {
    let (review, regions) = (&analysis.reviews[0], &analysis.regions);
    let mut facts = vec![RegionFacts::default(); regions.all.len()];
    for finding in findings {
        for region in regions.around(finding.instruction) {
            facts[region].findings += 1;
        }
    }
    // For each region and line: its instructions, and the first of them.
    let mut lines = vec![FxHashMap::<&SourceLocation, (usize, usize)>::default(); facts.len()];
    for index in 0..review.function().padding_start() {
        for region in regions.around(index) {
            facts[region].samples += profile.map_or(0, |it| it.instructions[index].charged.total());
            if let Some(line) = inlining.line_of(index) {
                lines[region].entry(line).or_insert((0, index)).0 += 1;
            }
        }
    }
    for ((region, facts), lines) in regions.all.iter().zip(&mut facts).zip(lines) {
        let largest = lines.into_iter().max_by_key(|(_, size)| *size).map(|(line, _)| line);
        let own = match region.kind {
            RegionKind::Loop(index) => inlining.line_of_loop(review, &review.loops()[index]),
            _ => None,
        };
        facts.source = own.or(largest).cloned();
    }
    facts
}

fn folded_into(alignment: &Alignment) -> FxHashMap<u32, Vec<InstructionRef>> {
    let mut folded = FxHashMap::<_, Vec<_>>::default();
    for (fates, function) in alignment.fates.iter().zip(0..) {
        for (fate, instruction) in fates.iter().zip(0..) {
            if let Fate::Folded(sass) = fate {
                folded.entry(*sass).or_default().push(InstructionRef { function, instruction });
            }
        }
    }
    folded
}
