//! The sentences for opcodes and modifiers, from the tables beside this file.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::access_bytes;
use crate::isa::{Class, Function, Instruction, Language, NumberKind, PtxType};

type Table = FxHashMap<&'static str, &'static str>;

fn table(texts: [&'static str; 2]) -> Table {
    let lines = texts.into_iter().flat_map(str::lines).filter(|line| !line.starts_with('#'));
    let entries = lines.filter_map(|line| line.split_once(" = "));
    entries.flat_map(|(names, text)| names.split(' ').map(move |name| (name, text))).collect()
}

// SASS is in upper case and PTX in lower, so the languages can share a table.
static OPCODES: LazyLock<Table> =
    LazyLock::new(|| table([include_str!("sass_opcodes.txt"), include_str!("ptx_opcodes.txt")]));
static MODIFIERS: LazyLock<Table> = LazyLock::new(|| {
    table([include_str!("sass_modifiers.txt"), include_str!("ptx_modifiers.txt")])
});

/// `shared::cta` counts as `shared`.
fn stem(modifier: &str) -> &str {
    modifier.split(':').next().unwrap_or(modifier)
}

fn sentence(mnemonic: &str) -> Option<String> {
    let (base, modifiers) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    let specific = modifiers
        .split('.')
        .find_map(|word| OPCODES.get(format!("{base}.{}", stem(word)).as_str()));
    if let Some(text) = specific.or_else(|| OPCODES.get(base)) {
        return Some(match text.strip_prefix('?') {
            Some(guess) => format!("{guess} (inferred; NVIDIA does not describe it)"),
            None => (*text).to_owned(),
        });
    }
    let plain = |base: &str| sentence(&format!("{base}.{modifiers}"));
    if let Some(base) = base.strip_suffix("32I") {
        return Some(plain(base.trim_end_matches('_'))? + ", with a 32-bit constant");
    }
    let short = base.strip_suffix("32").filter(|base| OPCODES.contains_key(base));
    let uniform = base.strip_prefix('U').filter(|base| OPCODES.contains_key(base));
    short.and_then(plain).or_else(|| Some(plain(uniform?)? + "; once for the whole warp"))
}

/// What an instruction does, in one line.
pub fn summary(function: &Function, instruction: &Instruction) -> String {
    match sentence(function.str(instruction.mnemonic)) {
        Some(text) => {
            text.replace("{bits}", &(8 * access_bytes(function, instruction)).to_string())
        }
        None => "an opcode that sasslens does not know".into(),
    }
}

/// What one of an instruction's modifiers means.
pub fn modifier(function: &Function, instruction: &Instruction, word: &str) -> Option<String> {
    let base = function.base(instruction);
    let specific = MODIFIERS.get(format!("{base}.{word}").as_str());
    let lower = word.to_ascii_lowercase();
    let is_matrix = instruction.opcode.class == Class::Tensor || function.language == Language::Ptx;
    (specific.map(|text| (*text).to_owned()))
        .or_else(|| is_matrix.then(|| shape(&lower)).flatten())
        .or_else(|| MODIFIERS.get(stem(word)).map(|text| (*text).to_owned()))
        .or_else(|| comparison(&lower))
        .or_else(|| number_type(&lower))
        .or_else(|| {
            OPCODES
                .contains_key(format!("{base}.{}", stem(word)).as_str())
                .then(|| "names the operation above".into())
        })
}

fn shape(word: &str) -> Option<String> {
    let sides: Vec<u32> = match word.strip_prefix('m') {
        Some(rest) => {
            rest.split(['n', 'k']).map(|side| side.parse().ok()).collect::<Option<_>>()?
        }
        None => crate::isa::sass_tensor::shape(word)?.into(),
    };
    match sides[..] {
        [m, n, k] => Some(format!("A is {m} × {k}, B is {k} × {n}, and the result is {m} × {n}")),
        [m, n] => Some(format!("{m} × {n} matrices")),
        _ => None,
    }
}

fn comparison(word: &str) -> Option<String> {
    let (test, or_nan) =
        word.strip_suffix('u').map_or((word, ""), |test| (test, ", or that either is NaN"));
    let test = match test {
        "eq" => "a = b",
        "ne" => "a ≠ b",
        "lt" => "a < b",
        "le" | "ls" => "a ≤ b",
        "gt" => "a > b",
        "ge" | "hs" => "a ≥ b",
        "num" => "neither is NaN",
        "nan" => "either is NaN",
        _ => return None,
    };
    Some(format!("tests that {test}{or_nan}"))
}

fn number_type(word: &str) -> Option<String> {
    let PtxType { kind, bits, lanes } = PtxType::named(word)?;
    let each = bits / lanes;
    let name = match (kind, word.as_bytes()) {
        (_, b"pred") => "predicate".into(),
        (_, [b'b', b'f', ..]) => "16-bit float with a float's range".into(),
        (_, [b't', b'f', ..]) => "float with a 10-bit mantissa".into(),
        (_, [b'e', exponent, b'm', mantissa, ..] | [b'u', b'e', exponent, b'm', mantissa, ..]) => {
            format!(
                "float with {} exponent and {} mantissa bits",
                *exponent as char, *mantissa as char
            )
        }
        (NumberKind::Bits, _) => format!("{each} untyped bits"),
        (NumberKind::Signed, _) => format!("signed {each}-bit integer"),
        (NumberKind::Unsigned, _) => format!("unsigned {each}-bit integer"),
        (NumberKind::Float, _) => format!("{each}-bit float"),
    };
    Some(if lanes > 1 { format!("{name}, {lanes} packed together") } else { name })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Opcode;

    #[test]
    fn every_opcode_that_has_a_class_has_a_sentence() {
        let sources = [
            (Language::Sass, include_str!("../sass_opcodes.rs")),
            (Language::Ptx, include_str!("../ptx_opcodes.rs")),
        ];
        for (language, source) in sources {
            let quoted = source.split('"').skip(1).step_by(2);
            let known: Vec<_> =
                quoted.filter(|word| Opcode::of(language, word).class != Class::Unknown).collect();
            let missing: Vec<_> = known.iter().filter(|word| sentence(word).is_none()).collect();
            assert!(known.len() > 100 && missing.is_empty(), "{missing:?}");
        }
    }
}
