//! How many registers a thread holds of each matrix of a tensor instruction.

use super::Operand;

/// Reads `16816` or `64x128x16`.
pub fn shape(word: &str) -> Option<[u32; 3]> {
    if word.contains('x') {
        let mut sides = word.split('x').map(|side| side.parse::<u16>().ok().map(u32::from));
        return Some([sides.next()??, sides.next()??, sides.next()??]);
    }
    let (rows, depth) =
        word.strip_prefix("168").map(|k| (16, k)).or(word.strip_prefix("88").map(|k| (8, k)))?;
    Some([rows, 8, depth.parse::<u16>().ok()?.into()])
}

/// `slot` counts the sources: A, B, then the accumulator.
pub fn width(
    base: &str,
    modifiers: &str,
    operands: &[Operand],
    is_write: bool,
    slot: usize,
) -> u16 {
    let words = || modifiers.split('.');
    let has = |wanted: &str| words().any(|word| word == wanted);
    if matches!(base, "LDTM" | "STTM") {
        let repeats = words().find_map(|word| word.strip_prefix('x')?.parse().ok()).unwrap_or(1u16);
        let each = if has("16dp256bit") { 4 } else { 1 + u16::from(has("16dp128bit")) };
        return repeats.saturating_mul(each).min(256);
    }
    let Some([rows, columns, depth]) = words().find_map(shape) else { return 1 };
    let element = match base.as_bytes().first() {
        Some(b'D') => 64,
        Some(b'B') => 1,
        Some(b'O') => 4,
        Some(b'I') if has("S4") || has("U4") => 4,
        Some(b'I' | b'Q') => 8,
        _ if has("TF32") => 32,
        _ => 16,
    };
    let halves = words().find(|word| matches!(*word, "F16" | "F32")) == Some("F16");
    let accumulator = if halves { 16 } else { element.max(32) };
    let registers = |elements: u32, bits: u32, threads: u32| {
        (u64::from(elements) * u64::from(bits) / 32 / u64::from(threads)).clamp(1, 256) as u16
    };
    if base.ends_with("GMMA") {
        // A is in registers only when it comes before the descriptor.
        let is_a =
            !is_write && slot == 0 && operands.get(1).is_some_and(|a| a.register().is_some());
        return if is_a { 4 } else { registers(rows * columns, accumulator, 128) };
    }
    match (is_write, slot) {
        // Volta does a product in steps, each on pairs.
        _ if base == "HMMA" && depth == 4 && rows == 8 => 2,
        (true, _) | (false, 2) => registers(rows * columns, accumulator, 32),
        (false, 0) => registers(rows * depth / if has("SP") { 2 } else { 1 }, element, 32),
        (false, 1) => registers(depth * columns, element, 32),
        _ => 1,
    }
}
