//! From two functions to a verdict.

use super::body::{Body, instructions, lead_alike, statements};
use super::module::Module;
use super::proof::{Unproven, prove};
use super::reach;
use super::references::Reference;
use super::steps::Steps;
use super::{Aspect, NEW, Note, OLD, Verdict};
use crate::isa::{Control, Function, Language, Register, Transfer, ordering};
use crate::review::stops_early;

#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub verdict: Verdict,
    pub notes: Vec<Note>,
    /// The old and the new name of each function that the code or its data refers to.
    pub callees: Vec<[String; 2]>,
}

impl Judgement {
    pub(crate) fn identical() -> Self {
        Judgement { verdict: Verdict::Identical, notes: Vec::new(), callees: Vec::new() }
    }
}

/// Compares the instructions and, given the modules, the data that they can reach.
pub(crate) fn judge(functions: [&Function; 2], modules: Option<[&Module; 2]>) -> Judgement {
    Comparison::of(functions, modules).judge()
}

/// Two functions, ready to compare.
pub(super) struct Comparison<'f> {
    pub bodies: [Body<'f>; 2],
    modules: Option<[&'f Module; 2]>,
    /// Both have encodings for one architecture, which belong to the text beside them.
    trusts_encodings: bool,
    skips_relocations: bool,
}

impl<'f> Comparison<'f> {
    pub(super) fn of(functions: [&'f Function; 2], modules: Option<[&'f Module; 2]>) -> Self {
        let mut bodies =
            [OLD, NEW].map(|side| Body::of(functions[side], modules.map(|it| it[side])));
        let is_same_chip = match (functions[OLD].arch, functions[NEW].arch) {
            (Some(old), Some(new)) => old.plain() == new.plain(),
            _ => true,
        };
        let comparable =
            is_same_chip && bodies.iter().flat_map(Body::code).all(|it| it.encoding.is_some());
        let skips_relocations = comparable && modules.is_none() && blank_relocations(&mut bodies);
        let mut comparison =
            Comparison { bodies, modules, trusts_encodings: false, skips_relocations };
        comparison.trusts_encodings = comparable && !comparison.is_edited_by_hand();
        comparison
    }

    /// Editing a listing leaves the old encodings beside the new text.
    fn is_edited_by_hand(&self) -> bool {
        let [old, new] = &self.bodies;
        for index in 0..old.len().min(new.len()) {
            if has_same_bits(&self.bodies, [index; 2])
                && !self.reads_alike([index; 2])
                && old.statements[index].references.is_empty()
            {
                return true;
            }
        }
        false
    }

    pub(super) fn steps(&self) -> [Steps; 2] {
        self.bodies.each_ref().map(|body| Steps::of(body, self.trusts_encodings))
    }

    pub(super) fn judge(&self) -> Judgement {
        let [old, new] = &self.bodies;
        let mut judgement = Judgement::identical();
        let notes = &mut judgement.notes;
        let lines = old.function.problems.len() + new.function.problems.len();
        if lines > 0 {
            notes.push(Note::Unreadable { lines });
        }
        let has_cut_module = self.modules.iter().flatten().any(|module| module.is_cut);
        if stops_early(old.function) || stops_early(new.function) || has_cut_module {
            notes.push(Note::Cut);
        }
        if let Some(modules) = self.modules
            && modules[OLD].directives != modules[NEW].directives
        {
            let listed = modules.map(|module| format!("({})", module.directives.join(", ")));
            notes.push(Note::ModuleDirectives(listed));
        }
        let has_same_pragmas =
            old.declarations.places == new.declarations.places || old.len() != new.len();
        if old.declarations.tokens != new.declarations.tokens || !has_same_pragmas {
            notes.push(Note::Declarations);
        }

        let reached = match self.proof() {
            Ok((verdict, partners)) => {
                judgement.verdict = verdict;
                let pairs = partners.into_iter().enumerate().map(|(old, new)| [old, new]);
                reach::compare(&self.bodies, self.modules, pairs)
            }
            Err(note) => {
                judgement.verdict = Verdict::Changed;
                notes.extend(note);
                // Where the text is the same, only the data can say what has changed.
                let pairs = (0..self.equal_length()).map(|index| [index; 2]);
                reach::compare(&self.bodies, self.modules, pairs)
            }
        };
        notes.extend(reached.notes);
        judgement.callees = reached.callees;

        let mut code = old.code().iter().chain(new.code());
        if old.function.language == Language::Sass && code.any(|it| it.control.is_none()) {
            notes.push(Note::NotCompared(Aspect::ControlBits));
        }
        if self.skips_relocations {
            notes.push(Note::NotCompared(Aspect::Relocations));
        }
        for note in notes.iter() {
            judgement.verdict = judgement.verdict.max(note.least_verdict());
        }
        judgement
    }

    /// All of the length if the instructions are spelled alike, and else none of it.
    fn equal_length(&self) -> usize {
        let [old, new] = &self.bodies;
        if old.len() != new.len() {
            return 0;
        }
        for index in 0..old.len() {
            let old_text = old.function.str(old.instruction(index).span);
            let new_text = new.function.str(new.instruction(index).span);
            if old_text != new_text && !self.reads_alike([index; 2]) {
                return 0;
            }
        }
        old.len()
    }

    /// A mild verdict on the instructions and, for each old one, the new one that does its work.
    pub(super) fn proof(&self) -> Result<(Verdict, Vec<usize>), Option<Note>> {
        let [old, new] = &self.bodies;
        if old.len() != new.len() || old.fingerprint() != new.fingerprint() {
            return Err(None);
        }
        self.prove().map_err(Some)
    }

    fn prove(&self) -> Result<(Verdict, Vec<usize>), Note> {
        let old = &self.bodies[OLD];
        let (verdict, partners) = match self.verdict_in_place() {
            Some(verdict) => (verdict, (0..old.len()).collect()),
            None => match prove(&self.bodies, &self.steps()) {
                Ok(partners) if partners.is_sorted() => (Verdict::Registers, partners),
                Ok(partners) => (Verdict::Reordered, partners),
                Err(Unproven(index)) => {
                    return Err(Note::Unproven { line: old.function.line(old.instruction(index)) });
                }
            },
        };
        for (old, &new) in partners.iter().enumerate() {
            if self.hides_other_bits([old, new]) {
                return Err(Note::UnprintedBits);
            }
        }
        Ok((verdict, partners))
    }

    /// The verdict if every instruction has kept its place and its registers, which needs no proof.
    fn verdict_in_place(&self) -> Option<Verdict> {
        let mut verdict = Verdict::Identical;
        for index in 0..self.bodies[OLD].len() {
            let pair = [index; 2];
            let [old, new] = statements(&self.bodies, pair);
            let is_same = self.reads_alike(pair)
                && old.registers == new.registers
                && lead_alike(&self.bodies, pair)
                && !self.hides_other_registers(pair);
            if !is_same {
                return None;
            }
            if !self.is_scheduled_alike(pair) {
                verdict = Verdict::Scheduling;
            }
        }
        Some(verdict)
    }

    /// Whether the text is the same, apart from `.reuse` and places in the function.
    pub(super) fn reads_alike(&self, pair: [usize; 2]) -> bool {
        let [old, new] = statements(&self.bodies, pair);
        old.shape == new.shape && old.parts == new.parts && self.is_guarded_alike(pair)
    }

    pub(super) fn is_guarded_alike(&self, pair: [usize; 2]) -> bool {
        guard_spelling(&self.bodies[OLD], pair[OLD]) == guard_spelling(&self.bodies[NEW], pair[NEW])
    }

    pub(super) fn is_scheduled_alike(&self, pair: [usize; 2]) -> bool {
        let [old, new] = statements(&self.bodies, pair);
        if old.reuse != new.reuse {
            return false;
        }
        let [old, new] = instructions(&self.bodies, pair);
        let (Some(old_control), Some(new_control)) = (old.control, new.control) else {
            return true;
        };
        if old.encoding.is_some() && new.encoding.is_some() {
            return old_control == new_control;
        }
        // A column of control codes has no reuse bits; the flags in the text stand for them.
        Control { reuse_mask: 0, ..old_control } == Control { reuse_mask: 0, ..new_control }
    }

    pub(super) fn hides_other_registers(&self, pair: [usize; 2]) -> bool {
        let [old, new] = instructions(&self.bodies, pair);
        self.trusts_encodings
            && ordering::encoded_descriptor(old) != ordering::encoded_descriptor(new)
            && ordering::hides_descriptor(self.bodies[OLD].function, old)
    }

    /// Whether two instructions read a constant at other offsets.
    fn has_moved_constant(&self, pair: [usize; 2]) -> bool {
        let constants = |side: usize| {
            let references = self.bodies[side].statements[pair[side]].references.iter();
            references.filter(|it| !matches!(it, Reference::Symbol(_)))
        };
        constants(OLD).ne(constants(NEW))
    }

    /// Whether the encodings of two instructions of one shape show a difference that the text hides.
    pub(super) fn hides_other_bits(&self, pair: [usize; 2]) -> bool {
        if !self.trusts_encodings {
            return false;
        }
        let [old_function, new_function] = [self.bodies[OLD].function, self.bodies[NEW].function];
        // A relative address is encoded differently in another place.
        let [old, new] = instructions(&self.bodies, pair);
        let is_relative = !self.bodies[OLD].statements[pair[OLD]].places.is_empty()
            || old.opcode.transfer != Transfer::None && old.offset != new.offset
            || self.has_moved_constant(pair);
        if self.reads_alike(pair) && !is_relative {
            ordering::bits_apart_from_descriptor(old_function, old)
                != ordering::bits_apart_from_descriptor(new_function, new)
        } else {
            ordering::nan_payload(old_function, old) != ordering::nan_payload(new_function, new)
        }
    }
}

/// Whether a guard is negated, and its register: by number in SASS, and by name in PTX.
fn guard_spelling<'f>(body: &Body<'f>, index: usize) -> Option<(bool, Option<Register>, &'f str)> {
    let guard = body.statements[index].guard?;
    if body.function.language == Language::Sass {
        return Some((guard.negated, Some(guard.register), ""));
    }
    let declared = body.function.registers[guard.register.index as usize];
    Some((guard.negated, None, body.function.str(declared.name)))
}

fn has_same_bits(bodies: &[Body; 2], pair: [usize; 2]) -> bool {
    let [old, new] = instructions(bodies, pair);
    ordering::operation_bits(old) == ordering::operation_bits(new)
}

/// nvdisasm names the symbol of a relocation, and cuobjdump prints the blank that the linker will
/// fill. Where one side is of each kind, equal encodings decide. Returns whether there were any.
fn blank_relocations(bodies: &mut [Body; 2]) -> bool {
    let names_symbol = |function: &Function, index: usize| {
        let operands = function.operands(&function.instructions[index]);
        operands.iter().any(|it| function.str(it.span).contains(['`', '@']))
    };
    let is_symbolic =
        |side: usize| memchr::memchr(b'`', bodies[side].function.text.as_bytes()).is_some();
    let (symbolic, plain) = match [OLD, NEW].map(is_symbolic) {
        [true, false] => (OLD, NEW),
        [false, true] => (NEW, OLD),
        _ => return false,
    };
    let mut found = false;
    for index in 0..bodies[OLD].len().min(bodies[NEW].len()) {
        let named = &bodies[symbolic].statements[index];
        let blank = &bodies[plain].statements[index];
        if named.shape != blank.shape
            && (named.head, &named.registers) == (blank.head, &blank.registers)
            && names_symbol(bodies[symbolic].function, index)
            && has_same_bits(bodies, [index; 2])
        {
            bodies[symbolic].statements[index] = blank.clone();
            found = true;
        }
    }
    found
}
