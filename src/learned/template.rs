//! The text of a form, with holes for the operands that vary.

use serde::{Deserialize, Serialize};

use super::layout::Field;
use super::numbers::{Kind, numbers_in, push_hex, push_number};
use super::{Answer, Word};

/// A number that is a constant, plus a field if there is one, plus the address if it is a target.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Hole {
    /// Where it goes in the text.
    at: u16,
    field: Option<u8>,
    is_target: bool,
    /// It is negative, and prints as 64 bits without a sign.
    is_unsigned: bool,
    constant: i64,
}

impl Hole {
    #[inline]
    fn value(&self, fields: &[Field], word: Word, address: i64) -> i64 {
        let field = self.field.map_or(0, |field| fields[usize::from(field)].read(word) as i64);
        self.constant.wrapping_add(field + if self.is_target { address } else { 0 })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Template {
    text: Box<str>,
    holes: Box<[Hole]>,
}

impl Template {
    /// The one template that prints every witness exactly as nvdisasm has, if there is one.
    pub(super) fn fit(
        fields: &[Field],
        words: &[Word],
        answers: &[Option<Answer>],
    ) -> Option<Self> {
        let answers: Vec<&Answer> = answers.iter().map(Option::as_ref).collect::<Option<_>>()?;
        let numbers: Vec<_> = answers.iter().map(|answer| numbers_in(&answer.text)).collect();
        let (first, mut copied) = (&answers[0].text, 0);
        let (mut text, mut holes) = (String::new(), Vec::new());
        for (index, number) in numbers[0].iter().enumerate() {
            if number.value.is_none() {
                continue;
            }
            let mut sightings = Vec::new();
            for ((&word, answer), numbers) in words.iter().zip(&answers).zip(&numbers) {
                let value = numbers.get(index)?.value?;
                sightings.push(Sighting { word, address: answer.address, value });
            }
            if sightings.iter().all(|sighting| Some(sighting.value) == number.value) {
                continue;
            }
            text.push_str(&first[copied..number.span.start]);
            copied = number.span.end;
            let hole = only_explanation(fields, u16::try_from(text.len()).ok()?, &sightings)?;
            let has_sign = first[number.span.clone()].starts_with('-');
            holes.push(Hole { is_unsigned: sightings[0].value < 0 && !has_sign, ..hole });
        }
        text.push_str(&first[copied..]);
        // Only a target at the end is understood by the layout and by the listing's labels.
        if holes.iter().rev().skip(1).any(|hole| hole.is_target) {
            return None;
        }

        // Bits that vary and show nowhere may be a modifier, which only some of their values print.
        for (field, index) in fields.iter().zip(0..) {
            if field.is_ordinary(words[0]) && !holes.iter().any(|hole| hole.field == Some(index)) {
                return None;
            }
        }

        let template = Template { text: text.into(), holes: holes.into() };
        for (&word, answer) in words.iter().zip(answers) {
            let mut printed = String::new();
            template.print(fields, word, &mut printed, |out| {
                let target = template.target(fields, word, answer.address).unwrap_or_default();
                push_number(out, Kind::Integer, target);
            });
            if printed != answer.text {
                return None;
            }
        }
        Some(template)
    }

    /// What all words of the form have in common.
    pub(super) fn fixed_text(&self) -> &str {
        &self.text
    }

    /// The address that the instruction names, if it names one.
    #[inline]
    pub(super) fn target(&self, fields: &[Field], word: Word, address: i64) -> Option<i64> {
        let hole = self.holes.last()?;
        if hole.is_target { Some(hole.value(fields, word, address)) } else { None }
    }

    #[inline]
    pub(super) fn print(
        &self,
        fields: &[Field],
        word: Word,
        out: &mut String,
        mut push_target: impl FnMut(&mut String),
    ) {
        let mut copied = 0;
        for hole in &self.holes {
            out.push_str(&self.text[copied..hole.at.into()]);
            copied = hole.at.into();
            match hole.field {
                Some(_) if hole.is_unsigned && !hole.is_target => {
                    out.push_str("0x");
                    push_hex(out, hole.value(fields, word, 0) as u64, 1);
                }
                Some(field) if !hole.is_target => {
                    push_number(out, fields[usize::from(field)].kind, hole.value(fields, word, 0))
                }
                _ => push_target(out),
            }
        }
        out.push_str(&self.text[copied..]);
    }
}

/// What nvdisasm has printed for one operand of one witness.
struct Sighting {
    word: Word,
    address: i64,
    value: i64,
}

/// The hole that gives all of an operand's values. With two that do, neither is confirmed.
fn only_explanation(fields: &[Field], at: u16, sightings: &[Sighting]) -> Option<Hole> {
    let mut candidates = vec![(None, true)];
    for (field, index) in fields.iter().zip(0..) {
        if field.is_ordinary(sightings[0].word) {
            candidates.extend([(Some(index), false), (Some(index), true)]);
        }
    }
    let mut explanations = Vec::new();
    for (field, is_target) in candidates {
        let mut hole = Hole { at, field, is_target, is_unsigned: false, constant: 0 };
        let Sighting { word, address, value } = sightings[0];
        hole.constant = value.wrapping_sub(hole.value(fields, word, address));
        if sightings.iter().all(|seen| hole.value(fields, seen.word, seen.address) == seen.value) {
            explanations.push(hole);
        }
    }
    if let [only] = explanations[..] { Some(only) } else { None }
}
