//! Finds the formula of one instruction's result by trying it out.
//!
//! The 32 lanes are 32 experiments on the exact semantics. The first ones set one or two inputs to
//! 1 or to all ones, which gives the coefficients or masks of a candidate. The others are random,
//! and the candidate must fit them all. So no opcode is described here a second time.

use std::cell::RefCell;
use std::sync::LazyLock;

use super::formula::Formula;
use crate::isa::semantics::Domain;
use crate::warp::{Arena, Lanes};

const MOST_INPUTS: usize = 5;

/// Lane 0 has every input at 0, and these have some at 1, or at all ones.
fn with_one(input: usize) -> usize {
    1 + input
}

fn with_all_ones(input: usize) -> usize {
    1 + MOST_INPUTS + input
}

fn with_both(first: usize, second: usize) -> usize {
    1 + 2 * MOST_INPUTS + second * (second - 1) / 2 + first
}

const FIRST_RANDOM: usize = 21;

static EXPERIMENTS: LazyLock<[[u32; 32]; MOST_INPUTS]> =
    LazyLock::new(|| std::array::from_fn(experiments));

fn experiments(input: usize) -> [u32; 32] {
    let mut values = [0; 32];
    values[with_one(input)] = 1;
    values[with_all_ones(input)] = u32::MAX;
    for other in (0..MOST_INPUTS).filter(|other| *other != input) {
        values[with_both(input.min(other), input.max(other))] = 1;
    }
    for (lane, value) in values.iter_mut().enumerate().skip(FIRST_RANDOM) {
        *value = xxhash_rust::xxh3::xxh3_64(&[input as u8, lane as u8]) as u32;
    }
    values
}

/// The inputs that an instruction has asked for.
pub(super) struct Probe<'a> {
    inputs: RefCell<Vec<(Formula, &'static [u32; 32])>>,
    arena: &'a Arena,
}

impl<'a> Probe<'a> {
    pub(super) fn new(arena: &'a Arena) -> Self {
        Probe { inputs: RefCell::default(), arena }
    }

    /// What to give the instruction for an input with this formula.
    pub(super) fn input(&self, formula: Formula) -> Lanes<'a> {
        if let Some(value) = formula.constant() {
            return Lanes::of(value);
        }
        let mut inputs = self.inputs.borrow_mut();
        let place = inputs.iter().position(|(known, _)| *known == formula).unwrap_or(inputs.len());
        if place == MOST_INPUTS {
            return Lanes::UNKNOWN;
        }
        if place == inputs.len() {
            inputs.push((formula, &EXPERIMENTS[place]));
        }
        self.arena.lanes(|lane| Some(inputs[place].1[lane]))
    }

    pub(super) fn formula_of(&self, result: Lanes<'a>) -> Option<Formula> {
        if result.known() != u32::MAX {
            return None;
        }
        let fit = Fit { inputs: &self.inputs.borrow(), result: result.values() };
        let formula = fit.polynomial().or_else(|| fit.shifted()).or_else(|| fit.bitwise())?;
        if formula.is_readable() { Some(formula) } else { None }
    }
}

struct Fit<'a> {
    inputs: &'a [(Formula, &'static [u32; 32])],
    result: [u32; 32],
}

impl Fit<'_> {
    fn matches(&self, candidate: impl Fn(usize) -> u32) -> bool {
        // The random lanes come last, and refute a wrong candidate at once.
        (0..32).rev().all(|lane| candidate(lane) == self.result[lane])
    }

    /// A sum of inputs and of products of two, as `IMAD`, `LEA` and `IADD3` give.
    fn polynomial(&self) -> Option<Formula> {
        let constant = self.result[0];
        let slope = |input: usize| self.result[with_one(input)].wrapping_sub(constant);
        let mut terms = Vec::new();
        for second in 0..self.inputs.len() {
            terms.push((slope(second), second, None));
            for first in 0..second {
                let linear = constant.wrapping_add(slope(first)).wrapping_add(slope(second));
                terms.push((
                    self.result[with_both(first, second)].wrapping_sub(linear),
                    second,
                    Some(first),
                ));
            }
        }
        terms.retain(|(coefficient, ..)| *coefficient != 0);
        let candidate = |lane: usize| {
            let mut sum = constant;
            for &(coefficient, input, other) in &terms {
                let other = other.map_or(1, |other| self.inputs[other].1[lane]);
                sum = sum.wrapping_add(
                    coefficient.wrapping_mul(self.inputs[input].1[lane]).wrapping_mul(other),
                );
            }
            sum
        };
        if !self.matches(candidate) {
            return None;
        }
        let mut formula = Formula::number(constant);
        for (coefficient, input, other) in terms {
            let mut term = self.inputs[input].0.scaled(coefficient);
            if let Some(other) = other {
                term = term.times(&self.inputs[other].0);
            }
            formula = formula.plus(&term);
        }
        Some(formula)
    }

    /// One input shifted right, and maybe another added, as `SHF.R` and `LEA.HI` give.
    fn shifted(&self) -> Option<Formula> {
        let constant = self.result[0];
        let addends = std::iter::once(None).chain(self.inputs.iter().map(Some));
        for addend in addends {
            let rest = |lane: usize| constant.wrapping_add(addend.map_or(0, |it| it.1[lane]));
            for (formula, values) in self.inputs {
                for count in 1..32 {
                    let unsigned = |lane: usize| (values[lane] >> count).wrapping_add(rest(lane));
                    let signed = |lane: usize| {
                        ((values[lane] as i32 >> count) as u32).wrapping_add(rest(lane))
                    };
                    if !self.matches(unsigned) && !self.matches(signed) {
                        continue;
                    }
                    // A sign only corrects divisions of negative numbers, which no index is.
                    let mut shifted = Formula::default();
                    if count < 31 {
                        shifted =
                            Formula::operation(">>", &[formula.clone(), Formula::number(count)])?;
                    }
                    let sum = shifted.plus(&Formula::number(constant));
                    return Some(addend.map_or(sum.clone(), |it| sum.plus(&it.0)));
                }
            }
        }
        None
    }

    /// Masked inputs, joined by `|` or `^`, as `LOP3` gives.
    fn bitwise(&self) -> Option<Formula> {
        let constant = self.result[0];
        let mask = |input: usize| self.result[with_all_ones(input)] ^ constant;
        let used: Vec<_> = (0..self.inputs.len()).filter(|input| mask(*input) != 0).collect();
        let masked = |lane: usize| used.iter().map(move |&at| self.inputs[at].1[lane] & mask(at));
        let operator = if self.matches(|lane| masked(lane).fold(constant, |all, it| all | it)) {
            "|"
        } else if self.matches(|lane| masked(lane).fold(constant, |all, it| all ^ it)) {
            "^"
        } else {
            return None;
        };
        let mut operands = Vec::new();
        for &input in &used {
            let whole = self.inputs[input].0.clone();
            operands.push(
                if mask(input) | if operator == "|" { constant } else { 0 } == u32::MAX {
                    whole
                } else {
                    Formula::operation("&", &[whole, Formula::number(mask(input))])?
                },
            );
        }
        if constant != 0 {
            operands.push(Formula::number(constant));
        }
        if operands.len() == 1 { operands.pop() } else { Formula::operation(operator, &operands) }
    }
}
