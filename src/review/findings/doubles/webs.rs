//! Groups the instructions that work on doubles by the values that they pass to each other.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::flow::RegisterAccess;
use crate::isa::{
    Class, Flag, FloatFormat, Function, Operand, OperandKind, Transfer, Via, argument_word,
    conversion_types,
};
use crate::review::calls::reads_address_bank;
use crate::review::trace::is_data;
use crate::review::{Callee, Review};

/// How many instructions may lie between the address of a table and a load from it.
const ADDRESS_STEPS: usize = 6;

/// How many producers each of those steps follows, which bounds the search.
const MOST_PRODUCERS: usize = 64;

/// What an instruction does with doubles.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Makes one from a float, a half or an integer.
    Widens,
    /// Makes one of those from it.
    Narrows,
    Arithmetic,
    /// Copies, selects, rounds or spills it, or starts its reciprocal.
    Carries,
    /// Calls another function, as a debug build does for `exp` or `sqrt`.
    Calls,
    Other,
}

impl Role {
    fn of(review: &Review, index: usize) -> Self {
        let sass = review.function();
        let instruction = &sass.instructions[index];
        match instruction.opcode.class {
            Class::Fp64 => Role::Arithmetic,
            Class::Move | Class::SpecialFunction | Class::Warp => Role::Carries,
            Class::LocalLoad | Class::LocalStore if review.spills().contains(index) => {
                Role::Carries
            }
            Class::Call if calls_function(review, index) => Role::Calls,
            Class::Convert => {
                let (to, from) = conversion_types(&instruction.opcode);
                match [to, from].map(|number| number.float_format() == Some(FloatFormat::F64)) {
                    [true, true] => Role::Carries,
                    [true, false] => Role::Widens,
                    [false, true] => Role::Narrows,
                    [false, false] => Role::Other,
                }
            }
            _ => Role::Other,
        }
    }
}

fn calls_function(review: &Review, index: usize) -> bool {
    matches!(review.callee_at(index), Some(Callee::Function(_))) && !review.may_call_driver(index)
}

/// Instructions on doubles that are connected by def-use.
#[derive(Default)]
pub(super) struct Web {
    pub widenings: Vec<usize>,
    pub arithmetic: Vec<usize>,
    pub calls: Vec<usize>,
    /// It ends in a narrower number or a comparison.
    pub narrows: bool,
    /// A double comes from memory or a caller or goes there, so the code means to use doubles.
    pub has_double_data: bool,
}

/// Whether FP64 arithmetic gives a predicate.
fn compares(sass: &Function, index: usize) -> bool {
    sass.operands(&sass.instructions[index]).first().is_some_and(Operand::is_predicate)
}

/// The webs that grow from each widening, along the uses and definitions of doubles.
pub(super) fn webs(review: &Review) -> Vec<Web> {
    let count = review.function().instructions.len();
    let widens = |index: &usize| {
        review.function().instructions[*index].opcode.class == Class::Convert
            && Role::of(review, *index) == Role::Widens
    };
    let mut members: Vec<_> = (0..count).filter(widens).collect();
    if members.is_empty() {
        return Vec::new();
    }
    let roles: Vec<_> = (0..count).map(|index| Role::of(review, index)).collect();
    // Def-use is costly, and most code that means to use doubles never narrows or compares one.
    let may_end_web = |index: usize| match roles[index] {
        Role::Narrows | Role::Calls => true,
        Role::Arithmetic => compares(review.function(), index),
        _ => false,
    };
    if !(0..count).any(may_end_web) {
        return Vec::new();
    }
    let (mut joined, mut is_member) = (UnionFind::new(count), vec![false; count]);
    for &index in &members {
        is_member[index] = true;
    }
    let (mut with_double_data, mut next) = (Vec::new(), 0);
    let followed = vec![None; review.trace().ssa.values.len()];
    let mut growth =
        Growth { review, roles: &roles, followed, neighbours: Vec::new(), has_double_data: false };
    while let Some(&index) = members.get(next) {
        next += 1;
        growth.has_double_data = false;
        growth.add_users(index);
        growth.add_producers(index);
        if growth.has_double_data {
            with_double_data.push(index);
        }
        for neighbour in growth.neighbours.drain(..) {
            joined.union(index, neighbour);
            if !is_member[neighbour] {
                is_member[neighbour] = true;
                members.push(neighbour);
            }
        }
    }
    let mut webs = BTreeMap::<usize, Web>::new();
    for index in members {
        let web = webs.entry(joined.find_mut(index)).or_default();
        match roles[index] {
            Role::Widens => web.widenings.push(index),
            Role::Narrows => web.narrows = true,
            Role::Calls => web.calls.push(index),
            Role::Arithmetic => {
                web.arithmetic.push(index);
                web.narrows |= compares(review.function(), index);
            }
            Role::Carries | Role::Other => {}
        }
    }
    for index in with_double_data {
        webs.entry(joined.find_mut(index)).or_default().has_double_data = true;
    }
    webs.into_values().collect()
}

#[derive(Clone, Copy)]
struct Followed {
    /// One of the producers that joined the web, which stands for them all.
    member: Option<usize>,
    has_double_data: bool,
}

/// From one member of a web to the next ones.
struct Growth<'a> {
    review: &'a Review,
    roles: &'a [Role],
    /// For each value whose producers were followed, what came of that. In a loop many
    /// instructions read one phi, which many others feed.
    followed: Vec<Option<Followed>>,
    neighbours: Vec<usize>,
    has_double_data: bool,
}

impl Growth<'_> {
    fn add_users(&mut self, index: usize) {
        let (review, sass) = (self.review, self.review.function());
        let role = self.roles[index];
        if role == Role::Narrows {
            return;
        }
        let users = review.trace().consumers_of(index, is_data);
        if users.is_empty() && self.may_be_returned(index) {
            self.has_double_data = true;
        }
        for user in users {
            let instruction = &sass.instructions[user];
            let class = instruction.opcode.class;
            match self.roles[user] {
                // An exponent that is taken out as an integer is another number.
                Role::Widens => {}
                // Signs and exponents are changed with integer instructions.
                Role::Other if class == Class::Integer => self.neighbours.push(user),
                Role::Other if class == Class::Atomic => self.has_double_data = true,
                Role::Other if class.is_store() => {
                    self.has_double_data |= instruction.opcode.access_bytes() >= 8;
                }
                Role::Other => {}
                // A call is taken to read every argument register, though some hold leftovers.
                Role::Calls if !self.is_first_argument(index, user) => {}
                _ => self.neighbours.push(user),
            }
        }
        self.neighbours.extend(review.spills().partners(sass, &review.flow().cfg, index));
    }

    fn add_producers(&mut self, index: usize) {
        let (review, sass) = (self.review, self.review.function());
        let role = self.roles[index];
        if !matches!(role, Role::Arithmetic | Role::Carries | Role::Calls) {
            return;
        }
        if review.spills().contains(index) && sass.instructions[index].opcode.class.is_load() {
            return;
        }
        let trace = review.trace();
        let operands = sass.operands(&sass.instructions[index]);
        let is_value = |read: &RegisterAccess| match read.via {
            Via::Implied if role == Role::Calls => argument_word(read.register) == Some(0),
            Via::Operand(at) => matches!(operands[usize::from(at)].kind, OperandKind::Register(_)),
            _ => false,
        };
        for read in trace.ssa.reads(index).iter().filter(|read| is_data(read) && is_value(read)) {
            let followed = match self.followed[read.value.index()] {
                Some(followed) => followed,
                None => self.follow(trace.producers(index, |other| other == read)),
            };
            self.followed[read.value.index()] = Some(followed);
            self.neighbours.extend(followed.member);
            self.has_double_data |= followed.has_double_data;
        }
    }

    /// Adds those producers of one value that work on doubles.
    fn follow(&mut self, producers: Vec<usize>) -> Followed {
        let (review, sass) = (self.review, self.review.function());
        // A value that nothing made is an argument.
        let mut followed = Followed { member: None, has_double_data: producers.is_empty() };
        for producer in producers {
            let opcode = &sass.instructions[producer].opcode;
            match self.roles[producer] {
                // Unrelated work shares its constants, which must not join it.
                Role::Carries if !review.trace().ssa.reads(producer).iter().any(is_data) => {}
                Role::Widens | Role::Arithmetic | Role::Carries | Role::Calls => {
                    self.neighbours.push(producer);
                    followed.member = Some(producer);
                }
                _ if opcode.class == Class::Atomic => followed.has_double_data = true,
                _ if opcode.class.is_load() && opcode.class != Class::ConstantLoad => {
                    followed.has_double_data |=
                        opcode.access_bytes() >= 8 && !reads_table(review, producer);
                }
                _ => {}
            }
        }
        followed
    }

    fn is_first_argument(&self, producer: usize, call: usize) -> bool {
        let is_first = |read: &RegisterAccess| argument_word(read.register) == Some(0);
        producer != call && self.review.trace().producers(call, is_first).contains(&producer)
    }

    /// A result that nothing reads, just before a return, is the function's own.
    fn may_be_returned(&self, index: usize) -> bool {
        let (sass, cfg) = (self.review.function(), &self.review.flow().cfg);
        let last = cfg.blocks[cfg.block_of(index)].instructions.end - 1;
        sass.instructions[last].opcode.transfer == Transfer::Return
            && self.review.trace().ssa.writes(index).iter().any(is_data)
    }
}

/// Whether a load is from a constant global, as `sin` and `cos` load their coefficients.
fn reads_table(review: &Review, load: usize) -> bool {
    let sass = review.function();
    if !sass.instructions[load].opcode.has(Flag::ReadOnly) {
        return false;
    }
    let mut producers = vec![load];
    for _ in 0..ADDRESS_STEPS {
        let mut earlier = Vec::new();
        for producer in producers {
            let instruction = &sass.instructions[producer];
            let names_symbol =
                sass.operands(instruction).iter().any(|each| each.kind == OperandKind::Symbol);
            if names_symbol || reads_address_bank(sass, instruction) {
                return true;
            }
            if producer == load || matches!(instruction.opcode.class, Class::Move | Class::Integer)
            {
                earlier.extend(review.trace().producers(producer, is_data));
            }
        }
        earlier.truncate(MOST_PRODUCERS);
        producers = earlier;
    }
    false
}
