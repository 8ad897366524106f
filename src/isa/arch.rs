use std::fmt;
use std::str::FromStr;

/// A GPU architecture such as `sm_86` or `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch {
    pub number: u16,
    /// `a` for one chip's own features, `f` for a family's.
    pub suffix: Option<char>,
}

impl Arch {
    pub const fn new(number: u16) -> Self {
        Arch { number, suffix: None }
    }

    /// Whether asking for `self` selects `other`: `sm_90` takes in `sm_90a`, not the reverse.
    pub fn selects(self, other: Arch) -> bool {
        self.number == other.number && (self.suffix.is_none() || self.suffix == other.suffix)
    }
}

impl FromStr for Arch {
    type Err = String;

    /// Reads `sm_90a`, `SM90`, `compute_90` or `90`.
    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase();
        let rest = lower.strip_prefix("sm").or_else(|| lower.strip_prefix("compute"));
        let rest = rest.unwrap_or(&lower).trim_start_matches('_');
        let digits = rest.strip_suffix(['a', 'f']).unwrap_or(rest);
        match digits.parse() {
            Ok(number @ 10..=999) => {
                Ok(Arch { number, suffix: rest[digits.len()..].chars().next() })
            }
            _ => Err(format!("{text:?} is not an architecture such as sm_86")),
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "sm_{}", self.number)?;
        self.suffix.map_or(Ok(()), |suffix| write!(out, "{suffix}"))
    }
}

impl serde::Serialize for Arch {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_read_alike_and_a_plain_number_selects_its_suffixes() {
        let hopper: Arch = "sm_90a".parse().unwrap();
        assert_eq!("SM90A".parse(), Ok(hopper));
        assert_eq!("compute_90a".parse(), Ok(hopper));
        assert_eq!(hopper.to_string(), "sm_90a");
        assert!(Arch::new(90).selects(hopper));
        assert!(!hopper.selects(Arch::new(90)));
        assert!("sm_".parse::<Arch>().is_err());
    }
}
