//! What people otherwise work out by hand from an instruction's operands.

use super::constants::{bank_zero, famous, float, half_bits, moved_float};
use super::logic::{Input, expression, permutation};
use crate::isa::{Class, Function, Instruction, Language, Operand, OperandKind, result_count};

/// Each decoding, with the text that it explains.
pub fn decodings(
    function: &Function,
    instruction: &Instruction,
    ptx: Option<&Function>,
) -> Vec<(String, String)> {
    let decoder = Decoder { function, instruction, operands: function.operands(instruction) };
    let whole = decoder.operation().or_else(|| moved_float(function, instruction));
    let mut found = Vec::from_iter(whole.map(|text| ("value".to_owned(), text)));
    for operand in decoder.operands {
        let text = function.str(operand.span);
        let meaning = match (operand.kind, function.language) {
            (OperandKind::Constant { bank: 0, address }, _) => {
                bank_zero(function, instruction, address, ptx)
            }
            (OperandKind::Float(value), Language::Ptx)
                if text.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("0f")) =>
            {
                Some(float(value, true))
            }
            (OperandKind::Float(value), Language::Ptx) if !text.contains('.') => {
                Some(float(value, false))
            }
            (OperandKind::Float(value), _) if instruction.opcode.class != Class::Fp16 => {
                famous(value)
            }
            (OperandKind::Special, _) => special(text),
            _ => None,
        };
        found.extend(meaning.map(|meaning| (text.to_owned(), meaning)));
    }
    found
}

fn special(text: &str) -> Option<String> {
    let lower = text.to_ascii_lowercase();
    let (name, axis) = lower.trim_start_matches('%').trim_start_matches("sr_").split_once('.')?;
    let name = match name {
        "tid" => "threadIdx",
        "ctaid" => "blockIdx",
        "ntid" => "blockDim",
        "nctaid" => "gridDim",
        _ => return None,
    };
    Some(format!("{name}.{axis}"))
}

fn is_zero(operand: &Operand) -> bool {
    operand.integer() == Some(0)
        || operand.register().is_some_and(|it| it.is_fixed() && !it.is_predicate())
}

struct Decoder<'a> {
    function: &'a Function,
    instruction: &'a Instruction,
    operands: &'a [Operand],
}

impl<'a> Decoder<'a> {
    fn name(&self, operand: &Operand) -> &'a str {
        self.function.str(operand.span).trim_end_matches(".reuse")
    }

    fn has(&self, modifier: &str) -> bool {
        self.function.has_modifier(self.instruction, modifier)
    }

    /// A shift count reads better in decimal.
    fn count(&self, operand: &Operand) -> String {
        operand.integer().map_or_else(|| self.name(operand).to_owned(), |count| count.to_string())
    }

    fn logic(&self, table: &Operand, inputs: [&Operand; 3]) -> Option<String> {
        let input = |operand: &Operand| match operand.register() {
            Some(register) if register.is_fixed() => {
                Input::Constant(register.is_predicate() != operand.inverted)
            }
            _ => Input::Named {
                name: self.name(operand).trim_start_matches(['!', '~']),
                inverted: operand.inverted,
            },
        };
        let not = if inputs[0].is_predicate() { '!' } else { '~' };
        Some(expression(u8::try_from(table.integer()?).ok()?, inputs.map(input), not))
    }

    fn bytes(&self, selector: &Operand, words: [&Operand; 2]) -> Option<String> {
        let words = words.map(|word| (!is_zero(word)).then(|| self.name(word)));
        Some(permutation(selector.integer()? as u16, words))
    }

    /// What the instruction computes, where its opcode hides that.
    fn operation(&self) -> Option<String> {
        let mnemonic = self.function.str(self.instruction.mnemonic);
        let base = self.function.base(self.instruction).trim_start_matches('U');
        let (results, sources) =
            self.operands.split_at(result_count(self.function, self.instruction));
        let name = |operand| self.name(operand);
        match (base, sources) {
            ("LOP3" | "lop3", [a, b, c, table, ..]) => {
                let value = self.logic(table, [a, b, c])?;
                let only_tests = results.len() == 2 && is_zero(&results[1]) && !self.has("Z");
                Some(if only_tests { format!("({value}) != 0") } else { value })
            }
            ("PLOP3", [a, b, c, table, second])
                if [a, b, c].iter().all(|each| each.is_predicate()) =>
            {
                let used = results
                    .iter()
                    .zip([table, second])
                    .filter(|(result, _)| result.register().is_some_and(|it| !it.is_fixed()));
                let values: Option<Vec<_>> =
                    used.map(|(_, table)| self.logic(table, [a, b, c])).collect();
                values.filter(|values| !values.is_empty()).map(|values| values.join("; "))
            }
            ("PRMT", [a, selector, b]) if !mnemonic.contains('.') => self.bytes(selector, [a, b]),
            ("prmt", [a, b, selector]) if mnemonic == "prmt.b32" => self.bytes(selector, [a, b]),
            ("IMAD", [a, b, c]) if !self.has("WIDE") && !self.has("HI") && !self.has("X") => {
                match b.integer() {
                    _ if is_zero(a) && c.negated => Some("negate".into()),
                    _ if is_zero(a) => {
                        moved_float(self.function, self.instruction).or(Some("move".into()))
                    }
                    Some(1) if c.negated => {
                        Some(format!("{} - {}", name(a), name(c).trim_start_matches('-')))
                    }
                    Some(1) => Some(format!("{} + {}", name(a), name(c))),
                    Some(factor) if is_zero(c) && (factor as u32).is_power_of_two() => {
                        Some(format!("{} << {}", name(a), factor.trailing_zeros()))
                    }
                    _ => None,
                }
            }
            ("LEA" | "ISCADD", [a, b, shift]) if !mnemonic.contains('.') => {
                Some(format!("({} << {}) + {}", name(a), self.count(shift), name(b)))
            }
            ("SHF", [low, shift, high]) => {
                let (is_left, is_high) = (self.has("L"), self.has("HI"));
                let sign = if is_left { "<<" } else { ">>" };
                match () {
                    _ if self.has("U64") || self.has("S64") => None,
                    _ if is_left && !is_high => {
                        Some(format!("{} << {}", name(low), self.count(shift)))
                    }
                    _ if !is_left && is_high => {
                        Some(format!("{} >> {}", name(high), self.count(shift)))
                    }
                    _ if self.has("W") && name(low) == name(high) => {
                        Some(format!("rotate {} {sign} {}", name(low), self.count(shift)))
                    }
                    _ => None,
                }
            }
            ("HFMA2", [a, b, high, low]) if is_zero(a) && is_zero(b) && !self.has("BF16_V2") => {
                let bits = |half: &Operand| match half.kind {
                    OperandKind::Float(value) => half_bits(value),
                    _ => half_bits(half.integer()? as f64),
                };
                Some(format!("move {:#x}", u32::from(bits(high)?) << 16 | u32::from(bits(low)?)))
            }
            _ => None,
        }
    }
}
