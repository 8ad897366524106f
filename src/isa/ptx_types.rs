#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    /// Untyped bits, and predicates.
    Bits,
    Signed,
    Unsigned,
    Float,
}

/// A type modifier such as `s32` or `f16x2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PtxType {
    pub kind: NumberKind,
    /// Of all lanes together.
    pub bits: u8,
    pub lanes: u8,
}

impl PtxType {
    pub fn named(name: &str) -> Option<Self> {
        use NumberKind::*;
        let (element, lanes) = match name.as_bytes() {
            [.., b'x', b'2'] => (&name[..name.len() - 2], 2),
            [.., b'x', b'4'] => (&name[..name.len() - 2], 4),
            _ => (name, 1),
        };
        let (kind, bits): (_, u8) = match element {
            "pred" => (Bits, 1),
            "bf16" => (Float, 16),
            "tf32" => (Float, 32),
            "e4m3" | "e5m2" | "e2m3" | "e3m2" | "ue8m0" => (Float, 8),
            "e2m1" => (Float, 4),
            _ => {
                let (letter, digits) = element.split_at_checked(1)?;
                let kind = match letter {
                    "b" => Bits,
                    "s" => Signed,
                    "u" => Unsigned,
                    "f" => Float,
                    _ => return None,
                };
                (kind, digits.parse().ok().filter(|bits: &u8| bits.is_power_of_two())?)
            }
        };
        Some(PtxType { kind, bits: bits.checked_mul(lanes)?, lanes })
    }
}
