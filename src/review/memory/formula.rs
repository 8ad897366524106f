//! An address as a sum of products, and how a person would write that.

use std::rc::Rc;

/// Past these, a name for the register reads better than its formula.
const MOST_TERMS: usize = 16;
const LONGEST_FACTOR: usize = 72;

/// Factors are written in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nature {
    /// The index of a block or a thread, a loop's trip, or bits of those.
    Index,
    /// The size of a block or of the grid.
    Shape,
    /// A register whose value has no formula.
    Opaque,
    /// An argument, or what is loaded.
    Argument,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Factor {
    pub nature: Nature,
    pub text: Rc<str>,
}

/// Sorted factors, and a coefficient that is not 0.
type Term = (Vec<Factor>, i32);

/// A polynomial in 32-bit arithmetic. Its terms are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Formula(Vec<Term>);

impl Formula {
    pub(super) fn number(value: u32) -> Self {
        Formula::of_terms(vec![(Vec::new(), value as i32)])
    }

    pub(super) fn name(nature: Nature, text: impl Into<Rc<str>>) -> Self {
        Formula(vec![(vec![Factor { nature, text: text.into() }], 1)])
    }

    /// `(a OPERATOR b)`, unless that is too long to read.
    pub(super) fn operation(operator: &str, operands: &[Formula]) -> Option<Self> {
        let texts: Vec<_> = operands.iter().map(|it| it.operand()).collect();
        let text = format!("({})", texts.join(&format!(" {operator} ")));
        let factors = operands.iter().flat_map(|it| &it.0).flat_map(|(factors, _)| factors);
        let nature = factors.map(|factor| factor.nature).max().unwrap_or(Nature::Index);
        if text.len() > LONGEST_FACTOR { None } else { Some(Formula::name(nature, text)) }
    }

    fn operand(&self) -> String {
        match (self.constant(), &self.0[..]) {
            (Some(mask @ 64..), _) => format!("{mask:#x}"),
            (Some(_), _) => self.to_string(),
            (None, [(factors, 1)]) if factors.len() == 1 => self.to_string(),
            _ => format!("({self})"),
        }
    }

    fn of_terms(mut terms: Vec<Term>) -> Self {
        terms.sort();
        terms.dedup_by(|later, earlier| {
            let is_alike = later.0 == earlier.0;
            if is_alike {
                earlier.1 = earlier.1.wrapping_add(later.1);
            }
            is_alike
        });
        terms.retain(|(_, coefficient)| *coefficient != 0);
        Formula(terms)
    }

    pub(super) fn constant(&self) -> Option<u32> {
        match &self.0[..] {
            [] => Some(0),
            [(factors, value)] if factors.is_empty() => Some(*value as u32),
            _ => None,
        }
    }

    pub(super) fn is_readable(&self) -> bool {
        self.0.len() <= MOST_TERMS && self.0.iter().all(|(factors, _)| factors.len() <= 5)
    }

    pub(super) fn plus(&self, other: &Formula) -> Self {
        Formula::of_terms([&self.0[..], &other.0].concat())
    }

    pub(super) fn scaled(&self, by: u32) -> Self {
        self.times(&Formula::number(by))
    }

    pub(super) fn times(&self, other: &Formula) -> Self {
        let mut terms = Vec::new();
        for (own, own_coefficient) in &self.0 {
            for (others, coefficient) in &other.0 {
                let mut factors = [&own[..], others].concat();
                factors.sort();
                terms.push((factors, coefficient.wrapping_mul(*own_coefficient)));
            }
        }
        Formula::of_terms(terms)
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        self.0.iter().flat_map(|(factors, _)| factors).any(|factor| factor.text.contains(text))
    }

    /// Whether some index counts single elements. An argument that multiplies another index is
    /// then the pitch of a row, and cannot be 1.
    pub(super) fn has_column_index(&self) -> bool {
        self.0.iter().any(|(factors, _)| {
            factors.first().is_some_and(|first| first.nature == Nature::Index)
                && factors.iter().all(|factor| factor.nature <= Nature::Shape)
        })
    }

    /// The argument that is added as it is, and so is the pointer, if there is just one.
    pub(super) fn pointer(&self) -> Option<&str> {
        let mut added = self.0.iter().filter_map(|(factors, coefficient)| match &factors[..] {
            [only] if *coefficient == 1 && only.nature == Nature::Argument => Some(&*only.text),
            _ => None,
        });
        let first = added.next();
        if added.next().is_none() { first } else { None }
    }
}

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// Joins products, each with its sign.
fn sum(parts: Vec<(bool, String)>) -> String {
    let mut text = String::new();
    for (is_negative, part) in parts {
        text += match (text.is_empty(), is_negative) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        text += &part;
    }
    text
}

fn product((factors, coefficient): &Term) -> (bool, String) {
    let mut words: Vec<_> = factors.iter().map(|factor| factor.text.to_string()).collect();
    if coefficient.unsigned_abs() != 1 || factors.is_empty() {
        words.insert(0, coefficient.unsigned_abs().to_string());
    }
    (*coefficient < 0, words.join(" * "))
}

/// The rows, each argument with all that it multiplies, and then the columns and the constant.
fn by_pitch(mut terms: Vec<Term>) -> Vec<(bool, String)> {
    let mut parts = Vec::new();
    let pitch_of = |(factors, _): &Term| match factors.last() {
        Some(last) if last.nature == Nature::Argument && factors.len() > 1 => Some(last.clone()),
        _ => None,
    };
    while let Some(pitch) = terms.iter().find_map(pitch_of) {
        let mut rows: Vec<_> = terms.extract_if(.., |it| it.0.last() == Some(&pitch)).collect();
        if let [only] = &rows[..] {
            parts.push(product(only));
            continue;
        }
        for (factors, _) in &mut rows {
            factors.pop();
        }
        parts.push((false, format!("({}) * {}", sum(by_pitch(rows)), pitch.text)));
    }
    terms.sort_by_key(|(factors, size)| {
        (factors.is_empty(), std::cmp::Reverse((factors.len(), size.unsigned_abs())))
    });
    parts.extend(terms.iter().map(product));
    parts
}

impl std::fmt::Display for Formula {
    /// The pointer, and then the size of an element times its index.
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(value) = self.constant() {
            return write!(out, "{}", value as i32);
        }
        let (mut parts, mut terms) = (Vec::new(), self.0.clone());
        let is_base = |(factors, size): &Term| {
            *size == 1 && matches!(&factors[..], [only] if only.nature >= Nature::Opaque)
        };
        parts.extend(terms.extract_if(.., |term| is_base(term)).map(|term| product(&term)));
        let varying = terms.iter().filter(|(factors, _)| !factors.is_empty());
        let divisor = varying.clone().fold(0, |all, it| common_divisor(all, it.1.unsigned_abs()));
        if varying.count() > 1 && (2..1 << 30).contains(&divisor) {
            let constant = terms.extract_if(.., |term| term.0.is_empty()).next();
            for term in &mut terms {
                term.1 /= divisor as i32;
            }
            parts.push((false, format!("{divisor} * ({})", sum(by_pitch(terms)))));
            parts.extend(constant.as_ref().map(product));
        } else {
            parts.extend(by_pitch(terms));
        }
        out.write_str(&sum(parts))
    }
}
