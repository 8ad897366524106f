//! The tree of a function's inlined calls, and the frame of each inline chain that tells the most.
//!
//! Neither end of a chain will do. In a CUTLASS kernel the outermost frame of every instruction is
//! `op(params, smem);`, and the innermost is a wrapper around one `asm` statement. People look for
//! the innermost line of their own code or, in a library's kernel, of a function with a real body.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Analysis;
use super::libraries::is_library;
use crate::align::Alignment;
use crate::isa::{Class, Function, SourceLocation};
use crate::review::{Callee, LoopOutline, Review};

/// A library's function is worth entering only if it has code on this many lines.
const LINES_OF_A_BODY: usize = 5;
/// Such a function must also make this share of the instructions.
const SHARE_OF_A_BODY: f64 = 0.03;
/// A line that makes this share of the instructions only hands the work on.
const SHARE_OF_A_TRAMPOLINE: f64 = 0.9;
/// A function of one line only wraps an instruction if this share of its work is of one class.
const SHARE_OF_A_WRAPPED: f64 = 0.75;
/// How many of a loop's instructions tell which function it is in.
const SAMPLES_OF_A_LOOP: usize = 32;

/// A source line, as it is reached through one chain of inlined calls.
#[derive(Debug)]
struct Frame {
    location: SourceLocation,
    caller: Option<usize>,
    is_library: bool,
    /// The instructions of what is inlined into it count too.
    instructions: usize,
    /// An index into the bodies.
    body: usize,
    /// This frame or one of its callers.
    telling: usize,
}

/// What one line has inlined from one file. A line table does not say where functions end, so this
/// stands for a function.
#[derive(Debug, Default)]
struct Body {
    /// How many of its lines have code.
    lines: usize,
    instructions: usize,
    /// Without copies, and only while it has one line.
    classes: FxHashMap<Class, usize>,
}

/// One of ptxas's own subroutines, such as the slow path of a division.
#[derive(Debug)]
struct Helper {
    instructions: Range<usize>,
    first_call: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Inlining {
    /// A caller comes before what it calls.
    frames: Vec<Frame>,
    by_caller: FxHashMap<(Option<usize>, SourceLocation), usize>,
    bodies: Vec<Body>,
    body_by_caller: FxHashMap<(Option<usize>, Arc<str>), usize>,
    /// In the order of their instructions.
    helpers: Vec<Helper>,
    /// For each instruction before the padding.
    innermost: Vec<Option<usize>>,
}

impl Inlining {
    pub(crate) fn of(review: &Review, alignment: Option<&Alignment>) -> Self {
        let function = review.function();
        let mut tree = Inlining { helpers: helpers(review, alignment), ..Inlining::default() };
        let (mut previous_chain, mut innermost) = (&[][..], None);
        for index in 0..function.padding_start() {
            let placed = tree.call_of_helper(index).unwrap_or(index);
            let chain = match alignment {
                Some(alignment) => alignment.sources(function, placed),
                None => function.sources(&function.instructions[placed]),
            };
            if !std::ptr::eq(chain, previous_chain) {
                (previous_chain, innermost) = (chain, tree.insert(chain));
            }
            tree.innermost.push(innermost);
            tree.count(innermost, function.instructions[index].opcode.class);
        }
        let placed = tree.innermost.iter().flatten().count();
        for index in 0..tree.frames.len() {
            tree.frames[index].telling = tree.choose(index, placed);
        }
        tree
    }

    fn insert(&mut self, chain: &[SourceLocation]) -> Option<usize> {
        let mut caller = None;
        for location in chain.iter().rev() {
            let next = self.frames.len();
            let index = *self.by_caller.entry((caller, location.clone())).or_insert(next);
            if index == next {
                let body = self.body(caller, &location.file);
                self.bodies[body].lines += 1;
                self.frames.push(Frame {
                    location: location.clone(),
                    caller,
                    is_library: is_library(&location.file, &chain[chain.len() - 1].file),
                    instructions: 0,
                    body,
                    telling: index,
                });
            }
            caller = Some(index);
        }
        caller
    }

    fn body(&mut self, caller: Option<usize>, file: &Arc<str>) -> usize {
        let index = *self.body_by_caller.entry((caller, file.clone())).or_insert(self.bodies.len());
        if index == self.bodies.len() {
            self.bodies.push(Body::default());
        }
        index
    }

    fn count(&mut self, innermost: Option<usize>, class: Class) {
        let mut next = innermost;
        while let Some(index) = next {
            let frame = &mut self.frames[index];
            let body = &mut self.bodies[frame.body];
            frame.instructions += 1;
            body.instructions += 1;
            if body.lines == 1 && class != Class::Move {
                *body.classes.entry(class).or_default() += 1;
            }
            next = frame.caller;
        }
    }

    /// A frame, if it tells more than the choice for its caller; otherwise that choice.
    fn choose(&self, index: usize, placed: usize) -> usize {
        let frame = &self.frames[index];
        let Some(caller) = frame.caller else { return index };
        let (body, so_far) = (&self.bodies[frame.body], &self.frames[self.frames[caller].telling]);
        let share = |instructions: usize| instructions as f64 / placed as f64;
        let tells_more = if frame.is_library {
            let may_leave =
                so_far.is_library || share(so_far.instructions) >= SHARE_OF_A_TRAMPOLINE;
            may_leave
                && body.lines >= LINES_OF_A_BODY
                && share(body.instructions) >= SHARE_OF_A_BODY
        } else if body.lines > 1 {
            true
        } else {
            // One line of another header is an accessor, but a library calls one as its functor.
            let is_near = frame.location.file == so_far.location.file || so_far.is_library;
            is_near && !body.wraps_an_instruction()
        };
        if tells_more { index } else { so_far.telling }
    }

    /// The first call of the subroutine of ptxas's own that holds an instruction.
    pub(super) fn call_of_helper(&self, instruction: usize) -> Option<usize> {
        let later = self.helpers.partition_point(|it| it.instructions.end <= instruction);
        let helper = self.helpers.get(later)?;
        if helper.instructions.contains(&instruction) { Some(helper.first_call) } else { None }
    }

    fn outward(&self, innermost: Option<usize>) -> impl Iterator<Item = &Frame> {
        let first = innermost.map(|index| &self.frames[index]);
        std::iter::successors(first, |frame| Some(&self.frames[frame.caller?]))
    }

    /// The inline chain of an instruction, innermost first.
    pub(crate) fn chain(&self, instruction: usize) -> impl Iterator<Item = &SourceLocation> {
        let innermost = self.innermost.get(instruction).copied().flatten();
        self.outward(innermost).map(|frame| &frame.location)
    }

    /// The one line that an instruction is counted under.
    pub(crate) fn line_of(&self, instruction: usize) -> Option<&SourceLocation> {
        let innermost = (*self.innermost.get(instruction)?)?;
        Some(&self.frames[self.frames[innermost].telling].location)
    }

    /// An instruction's chain with one's own code first. Within that and within a library's, the
    /// most telling frame comes first, then its callers, and then what it calls. The function's
    /// first line is the last resort.
    pub(crate) fn lines_by_preference(&self, instruction: usize) -> Vec<SourceLocation> {
        let Some(&Some(innermost)) = self.innermost.get(instruction) else {
            return self.first_line().into_iter().cloned().collect();
        };
        let mut frames: Vec<_> = self.outward(Some(innermost)).collect();
        let callees = frames.len() - self.outward(Some(self.frames[innermost].telling)).count();
        frames[..callees].reverse();
        frames.rotate_left(callees);
        frames.sort_by_key(|frame| frame.is_library);
        // ptxas sometimes leaves out the callers of a library's line.
        frames.into_iter().map(|frame| &frame.location).chain(self.first_line()).cloned().collect()
    }

    /// The first of the function's own lines that has code.
    pub(crate) fn first_line(&self) -> Option<&SourceLocation> {
        let own = self.frames.iter().filter(|frame| frame.caller.is_none() && frame.body == 0);
        own.map(|frame| &frame.location).min_by_key(|location| location.line)
    }

    /// The line of a loop's own statement. The branch back belongs to that, unless it only repeats
    /// a neighbour's row; so the line must be one of a function that holds most of the loop.
    /// Failing that, it is the line with the most of the loop's instructions.
    pub(crate) fn line_of_loop(
        &self,
        review: &Review,
        of: &LoopOutline,
    ) -> Option<&SourceLocation> {
        let (cfg, dominators) = (&review.flow().cfg, &review.flow().dominators);
        let mut latches = cfg.blocks[of.header].predecessors.clone();
        latches.retain(|block| dominators.dominates(of.header, *block));
        let branch = cfg.blocks[*latches.first()?].instructions.end - 1;
        let span = of.first.min(branch)..=of.first.max(branch);
        let step = span.clone().count().div_ceil(SAMPLES_OF_A_LOOP);
        let innermost = |index: usize| self.innermost.get(index).copied().flatten();
        let samples: Vec<_> = span.step_by(step).filter_map(innermost).collect();
        let holds_most = |frame: &&Frame| {
            let is_inside = |at: &&usize| self.outward(Some(**at)).any(|it| it.body == frame.body);
            2 * samples.iter().filter(is_inside).count() > samples.len()
        };
        let telling = |frame: &usize| self.frames[*frame].telling;
        if let Some(frame) = self.outward(innermost(branch).as_ref().map(telling)).find(holds_most)
        {
            return Some(&frame.location);
        }
        let mut lines: Vec<_> = samples.iter().map(telling).collect();
        lines.sort_unstable();
        let commonest = lines.chunk_by(usize::eq).max_by_key(|run| run.len())?;
        Some(&self.frames[commonest[0]].location)
    }

    /// The index of the most telling frame in a chain, innermost first. It may be the chain of a
    /// PTX instruction that has no SASS.
    pub(crate) fn telling_frame(&self, chain: &[SourceLocation]) -> usize {
        let mut known = None;
        for location in chain.iter().rev() {
            let Some(&index) = self.by_caller.get(&(known, location.clone())) else { break };
            known = Some(index);
        }
        let telling = known.map(|index| self.frames[index].telling);
        chain.len().saturating_sub(self.outward(telling).count().max(1))
    }
}

impl Body {
    fn wraps_an_instruction(&self) -> bool {
        let all: usize = self.classes.values().sum();
        let commonest = self.classes.values().copied().max().unwrap_or(0);
        commonest as f64 >= SHARE_OF_A_WRAPPED * all as f64
    }
}

/// A line table has no rows for ptxas's own subroutines, so they seem to come from the kernel's
/// closing brace. They count for the line that calls them first.
fn helpers(review: &Review, alignment: Option<&Alignment>) -> Vec<Helper> {
    let (function, cfg) = (review.function(), &review.flow().cfg);
    let mut helpers = Vec::new();
    for call in review.calls() {
        if let Callee::Subroutine(first @ 1..) = call.callee {
            let next = cfg.entries.get(cfg.routine_of(first) + 1);
            let end =
                next.map_or(function.padding_start(), |it| cfg.blocks[*it].instructions.start);
            helpers
                .push(Helper { instructions: first..end.max(first), first_call: call.instruction });
        }
    }
    helpers.sort_by_key(|helper| helper.instructions.start);
    helpers.dedup_by_key(|helper| helper.instructions.start);
    // A device function that was not inlined has rows, or else PTX of its own.
    let has_own_ptx = |index: usize| {
        alignment.and_then(|it| it.links[index]).is_some_and(|link| link.function > 0)
    };
    helpers.retain(|Helper { instructions, first_call }| {
        let is_device_function = !has_own_ptx(*first_call) && instructions.clone().any(has_own_ptx);
        !is_device_function && has_no_rows(function, instructions.clone())
    });
    helpers
}

/// Whether some instructions only repeat the source line of the one before them.
fn has_no_rows(function: &Function, instructions: Range<usize>) -> bool {
    let before = function.sources(&function.instructions[instructions.start - 1]);
    function.instructions[instructions].iter().all(|each| function.sources(each) == before)
}

impl Analysis<'_> {
    /// Whether the function or its PTX names any source line.
    pub(super) fn has_lines(&self) -> Result<bool> {
        let has_lines = |function: &Arc<Function>| !function.sources.is_empty();
        Ok(has_lines(self.function()?)
            || self.ptx().is_ok_and(|it| it.functions.iter().any(has_lines)))
    }

    /// It aligns the function only if that can place an instruction on a line.
    pub(crate) fn inlining(&self) -> Result<&Arc<Inlining>> {
        if let Some(known) = self.facts.inlining.get() {
            return Ok(known);
        }
        let review = self.review()?;
        let alignment = if self.has_lines()? { self.alignment()?.map(Arc::as_ref) } else { None };
        Ok(self.facts.inlining.get_or_init(|| Arc::new(Inlining::of(review, alignment))))
    }
}
