//! Which operands of a SASS instruction are results, and how many registers each spans.

use super::access::{Accesses, CARRY, Via};
use super::{
    Address, Arch, Class, Function, Instruction, Operand, OperandKind, Register, RegisterFile,
    sass_tensor,
};

pub(super) struct SassRoles<'f> {
    function: &'f Function,
    class: Class,
    base: &'f str,
    modifiers: &'f str,
    operands: &'f [Operand],
}

impl<'f> SassRoles<'f> {
    pub fn new(function: &'f Function, instruction: &Instruction) -> Self {
        let base = function.base(instruction);
        let modifiers = &function.str(instruction.mnemonic)[base.len()..];
        let operands = function.operands(instruction);
        SassRoles { function, class: instruction.opcode.class, base, modifiers, operands }
    }

    fn words(&self) -> impl DoubleEndedIterator<Item = &'f str> + use<'f> {
        self.modifiers.get(1..).into_iter().flat_map(|words| words.split(['.']))
    }

    fn has(&self, wanted: &str) -> bool {
        self.words().any(|word| word == wanted)
    }

    fn text(&self, operand: &Operand) -> &'f str {
        self.function.str(operand.span)
    }

    fn is_volta_or_later(&self) -> bool {
        self.function.arch.is_none_or(|arch| arch.number >= 70)
    }

    pub fn results(&self) -> usize {
        use Class::*;
        let operands = self.operands;
        let predicates =
            |from: usize| operands.iter().skip(from).take_while(|each| each.is_predicate()).count();
        let count = match (self.base, self.class) {
            ("BSSY" | "BMOV" | "R2P" | "UR2UP" | "FCHK" | "PSET" | "CSET" | "B2R", _) => {
                1 + usize::from(self.base == "B2R") * predicates(1)
            }
            ("VOTE" | "VOTEU", _) => operands.len().saturating_sub(1),
            // From sm_50 on, `B2R` fetches the result.
            ("BAR", _) if self.has("RED") && operands.len() > 3 && predicates(1) > 0 => 2,
            ("UTCATOMSWS", _) => operands.len().saturating_sub(1),
            ("SYNCS" | "USYNCS" | "USETMAXREG", _) => {
                let is_register = |each: &&Operand| each.register().is_some();
                operands.iter().take(2).take_while(is_register).count()
            }
            ("LDG", _) | ("LD", _) if self.has("256") => 2,
            ("SUST" | "SUSTGA" | "SURED" | "RED" | "REDG" | "R2B", _) => 0,
            ("TEXS" | "TLDS" | "TLD4S", _) => 2,
            ("TEX" | "TLD" | "TLD4" | "TXD" | "TXQ" | "TMML", _) if self.is_volta_or_later() => {
                predicates(0) + 2
            }
            (_, Branch | Call | Exit | Reconverge | Barrier | AsyncCopy | Nop | Other) => 0,
            (_, class) if class.is_store() => predicates(0),
            (_, Predicate) => 2,
            (base, _) if base.contains("SETP") => 2,
            _ => match operands.get(predicates(0)).map(|first| first.kind) {
                // Predicates right after the result are carries out; one at the end is a source.
                Some(OperandKind::Register(_)) => {
                    let register = predicates(0) + 1;
                    let carries = predicates(register);
                    register + if register + carries < operands.len() { carries } else { 0 }
                }
                _ => predicates(0),
            },
        };
        count.min(operands.len())
    }

    pub fn accesses(&self, found: &mut Accesses) {
        let results = self.results();
        // Counts the operands that are no predicates, results and sources apart.
        let mut slots = [0, 0];
        for (index, operand) in self.operands.iter().enumerate() {
            let (is_write, via) = (index < results, Via::Operand(index as u16));
            let slot = slots[usize::from(is_write)];
            slots[usize::from(is_write)] += usize::from(!operand.is_predicate());
            match operand.kind {
                OperandKind::Register(register) => {
                    let spans =
                        matches!(register.file, RegisterFile::General | RegisterFile::Uniform);
                    let count = if spans { self.width(operand, is_write, slot) } else { 1 };
                    found.add(register, count, is_write, via);
                    if is_write && self.text(operand).ends_with(".CC") {
                        found.add(CARRY, 1, true, Via::Implied);
                    }
                }
                OperandKind::Memory(address) | OperandKind::Constant { address, .. } => {
                    self.address(operand, address, via, found);
                }
                _ => self.named_state(operand, is_write, via, found),
            }
        }
        let has_carry_operand = || {
            self.operands.last().is_some_and(Operand::is_predicate) && !self.base.contains("SET")
        };
        if self.class == Class::Integer && self.has("X") && !has_carry_operand() {
            found.add(CARRY, 1, false, Via::Implied);
        }
    }

    /// `PR` is the predicates that the last operand's mask selects, and `CC.EQ` tests the carry.
    fn named_state(&self, operand: &Operand, is_write: bool, via: Via, found: &mut Accesses) {
        let file = match self.text(operand) {
            "PR" => RegisterFile::Predicate,
            "UPR" => RegisterFile::UniformPredicate,
            text if text.starts_with("CC") => return found.add(CARRY, 1, is_write, via),
            _ => return,
        };
        let mask = self.operands.last().and_then(Operand::integer).unwrap_or(0x7f);
        for index in (0..7).filter(|index| mask >> index & 1 == 1) {
            found.add(Register::new(file, index), 1, is_write, via);
        }
    }

    fn address(&self, operand: &Operand, address: Address, via: Via, found: &mut Accesses) {
        let text = self.text(operand);
        // `LDGSTS` has a shared address, then a global one.
        let is_shared_half = self.base == "LDGSTS" && via == Via::Operand(0);
        let is_wide = self.has("E") && !is_shared_half;
        if let Some(base) = address.base {
            let count = match self.class {
                Class::Texture => self.coordinates(),
                _ => 1 + u16::from(text.contains(".64") || is_wide && !text.contains(".U32")),
            };
            found.add(base, count, false, via);
        }
        if let Some(uniform) = address.uniform {
            let count = match self.base {
                "UTMALDG" | "UTMASTG" | "UTMAREDG" | "UTMAPF" if via == Via::Operand(0) => {
                    self.coordinates() + 1 + u16::from(self.base == "UTMALDG")
                }
                _ => 1 + u16::from(is_wide || self.class == Class::AsyncCopy && !is_shared_half),
            };
            found.add(uniform, count, false, via);
        }
        if let Some(descriptor) = address.descriptor {
            let count = match self.class {
                Class::Tensor if self.base.ends_with("GMMA") => 4,
                _ if text.starts_with("tmem") || text.starts_with("idesc") => 1,
                _ => 2,
            };
            found.add(descriptor, count, false, via);
        }
    }

    /// From `2D`, `ARRAY_2D` or `CUBE`, in a modifier or an operand.
    fn coordinates(&self) -> u16 {
        let mut words = self.words().chain(self.operands.iter().map(|each| self.text(each)));
        let count = words.find_map(|word| {
            let shape = word.trim_start_matches("ARRAY_");
            let axes = match shape.as_bytes() {
                [digit @ b'1'..=b'5', b'D', ..] => u16::from(digit - b'0'),
                b"CUBE" => 3,
                _ => return None,
            };
            Some(axes + u16::from(word.contains("ARRAY")))
        });
        count.unwrap_or(1)
    }

    /// Registers of the data that a size modifier describes.
    fn sized(&self) -> u16 {
        let size = self.words().find_map(|word| match word {
            "64" | "U64" | "S64" | "F64" | "F32x2" | "F16x4" | "BF16x4" => Some(2),
            "96" => Some(3),
            "128" | "256" | "F32x4" | "F16x8" | "BF16x8" => Some(4),
            _ => None,
        });
        size.unwrap_or(1)
    }

    fn width(&self, operand: &Operand, is_write: bool, slot: usize) -> u16 {
        let pair = |is_pair: bool| 1 + u16::from(is_pair);
        match (self.base, self.class) {
            (_, Class::Fp32) if !self.base.ends_with('2') || self.base.ends_with("32") => 1,
            (_, Class::Fp32) => pair(is_write || self.text(operand).contains("x2")),
            ("IMAD" | "UIMAD", _) if self.modifiers.is_empty() => 1,
            ("IMAD" | "UIMAD", _) => {
                let is_wide = self.has("WIDE");
                let adds_pair = is_wide || self.has("HI") && self.is_volta_or_later();
                pair(if is_write { is_wide } else { slot == 2 && adds_pair })
            }
            ("SHF" | "USHF" | "SHFL", _) => 1,
            ("DSET", _) => pair(!is_write),
            (_, Class::Fp64) => 2,
            ("CS2R" | "CS2UR", _) => pair(!self.has("32") && self.is_volta_or_later()),
            ("LEPC" | "ULEPC" | "GETLMEMBASE" | "SETLMEMBASE" | "MOV64IUR", _) => 2,
            ("MATCH", _) if is_write => 1,
            ("SYNCS" | "USYNCS", _) => pair(is_write || self.has("EXCH")),
            ("LDSM" | "STSM", _) => self
                .words()
                .next_back()
                .and_then(|count| count.parse().ok())
                .map_or(1, |count: u16| count.min(4)),
            (_, Class::Branch | Class::Call | Class::Exit) => {
                pair(self.is_volta_or_later() && !self.has("DIV") && !self.has("CONV"))
            }
            (_, Class::Convert) => pair(self.converts_pair(is_write)),
            (_, Class::Tensor) => {
                sass_tensor::width(self.base, self.modifiers, self.operands, is_write, slot)
            }
            (_, Class::Texture) if !self.base.starts_with("SU") => {
                self.texture_width(operand, is_write, slot)
            }
            (_, Class::Texture)
                if slot > 0
                    && operand.register().is_some_and(|it| it.file == RegisterFile::Uniform) =>
            {
                1
            }
            _ => self.sized(),
        }
    }

    /// The result's type comes first; a 32-bit type may be left out.
    fn converts_pair(&self, is_result: bool) -> bool {
        let is_type = |word: &&str| {
            matches!(word.as_bytes(), [b'F' | b'S' | b'U', b'0'..=b'9', ..] | b"BF16")
        };
        let mut types = self.words().filter(is_type);
        let wanted = match (self.base.trim_start_matches('U'), is_result) {
            ("I2F", true) | ("F2I", false) => types.find(|word| word.starts_with('F')),
            ("I2F", false) | ("F2I", true) => types.find(|word| !word.starts_with('F')),
            (_, true) => types.next(),
            (_, false) => types.next_back(),
        };
        wanted.is_some_and(|word| word.ends_with("64"))
    }

    /// Of two result operands, the second takes the first two channels.
    fn texture_width(&self, operand: &Operand, is_write: bool, slot: usize) -> u16 {
        let channels = match self.operands.last() {
            _ if self.base == "TLD4S" => 4,
            Some(Operand { kind: OperandKind::Integer(mask), .. }) => {
                (mask & 0xf).count_ones() as u16
            }
            Some(last) if self.text(last).bytes().all(|byte| b"RGBA".contains(&byte)) => {
                self.text(last).len().min(4) as u16
            }
            _ => 4,
        };
        let is_split = self.base.ends_with('S') || self.is_volta_or_later();
        let is_scattered = self.base.ends_with('S') || self.has("SCR");
        let extras = self.words().filter(|word| matches!(*word, "LL" | "LB" | "DC" | "AOFFI"));
        let extras = extras.count() as u16;
        let sources = self.coordinates() + extras;
        match (is_write, slot) {
            (true, _) if !is_split => channels,
            (true, 0) => channels.saturating_sub(2),
            (true, _) => channels.min(2),
            // The handle.
            _ if operand.register().is_some_and(|it| it.file == RegisterFile::Uniform) => {
                1 + u16::from(self.function.arch.is_some_and(|arch| arch.number >= 90))
            }
            (false, 0) if is_scattered => 1 + u16::from(sources > 2),
            (false, _) if is_scattered => 1 + u16::from(sources > 3),
            (false, 0) => self.coordinates(),
            (false, _) if self.base == "TXD" => 2 * self.coordinates(),
            (false, _) => 1,
        }
    }
}

/// Where the first arguments and results of a call to another function travel. A listing does
/// not say how many there are.
pub fn call_registers() -> impl Iterator<Item = Register> {
    (4..8).map(|index| Register::new(RegisterFile::General, index))
}

pub const STACK_POINTER: Register = Register::new(RegisterFile::General, 1);

/// Whether the calling convention has a callee leave a register as it found it.
pub fn is_callee_saved(register: Register) -> bool {
    register.file == RegisterFile::General
        && (matches!(register.index, 1 | 2 | 16..32)
            || register.index > 32 && register.index & 4 != 0)
}

/// How many registers a thread is given above the highest that its code names.
pub fn reserved_registers(arch: Option<Arch>) -> u32 {
    if arch.is_some_and(|arch| arch.number >= 70) { 2 } else { 0 }
}
