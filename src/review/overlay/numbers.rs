//! Numbers as profilers and spreadsheets write them.

/// What a table of measurements holds in one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Missing,
    /// Its value with each decimal mark that it can have. `1,036` has both.
    Number {
        point: Option<f64>,
        comma: Option<f64>,
    },
    Text,
}

#[derive(Clone, Copy)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

impl Cell {
    pub(super) fn read(text: &str) -> Self {
        let is = |word: &&str| text.eq_ignore_ascii_case(word);
        if ["", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"].iter().any(is) {
            return Cell::Missing;
        }
        let text = text.trim_start_matches('\'').trim_end_matches('%').trim_end();
        let whole = match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        };
        let (point, comma) = match whole {
            Some(whole) => (Some(whole as f64), Some(whole as f64)),
            None => (reading(text, '.', ','), reading(text, ',', '.')),
        };
        if point.is_none() && comma.is_none() { Cell::Text } else { Cell::Number { point, comma } }
    }

    pub(super) fn value(self, mark: DecimalMark) -> Option<f64> {
        match (self, mark) {
            (Cell::Number { point, .. }, DecimalMark::Point) => point,
            (Cell::Number { comma, .. }, DecimalMark::Comma) => comma,
            _ => None,
        }
    }
}

/// The value of a number, if it can have been written with these marks.
fn reading(text: &str, decimal: char, grouping: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    let groups: Vec<_> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let first = groups[0].trim_start_matches(['-', '+', '−']);
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !is_grouped {
        return None;
    }
    let point = if text.contains(decimal) { "." } else { "" };
    let plain = format!("{}{point}{fraction}", groups.concat()).replace('−', "-");
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether an offset without `0x` can only have been copied from a listing: `01a0`, `0040`.
pub(super) fn is_bare_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (text.bytes().any(|byte| byte.is_ascii_alphabetic())
            || text.len() > 3 && text.starts_with('0'))
}

/// A line number, an offset or an address.
pub(super) fn position(text: &str, is_hexadecimal: bool) -> Option<u64> {
    let text = text.trim_start_matches('\'');
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if is_hexadecimal => u64::from_str_radix(text, 16).ok(),
        None => {
            let Cell::Number { point, comma } = Cell::read(text) else { return None };
            // Of `1,040` as 1040 and as 1.04, only one is whole; of `1.000`, the larger is meant.
            let mut largest = None;
            for value in [point, comma].into_iter().flatten() {
                if value.fract() == 0.0 && value >= 0.0 {
                    largest = largest.max(Some(value as u64));
                }
            }
            largest
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_has_each_reading_that_its_marks_allow() {
        let number = |point, comma| Cell::Number { point, comma };
        assert_eq!(Cell::read("1,036"), number(Some(1036.0), Some(1.036)));
        assert_eq!(Cell::read("1.234,5"), number(None, Some(1234.5)));
        assert_eq!(Cell::read("0.125 %"), number(Some(0.125), None));
        assert_eq!(Cell::read("1e3"), number(Some(1000.0), Some(1000.0)));
        assert_eq!(Cell::read("N/A"), Cell::Missing);
        assert_eq!(Cell::read("inf"), Cell::Text);
        assert_eq!(position("1,040", false), Some(1040));
        assert_eq!(position("52.0", false), Some(52));
        assert_eq!(position("0040", true), Some(64));
    }
}
