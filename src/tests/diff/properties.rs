//! Random edits to real listings. What an edit means is judged from the text alone.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use regex::{Captures, Regex};

use super::{sass, verdict};
use crate::diff::{Change, DiffRows, Verdict};
use crate::isa::{Function, RowKind};
use crate::tests::files::project;

/// The sample kernels, by cuobjdump and by nvdisasm.
static KERNELS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let mut kernels = Vec::new();
    for name in ["basics", "control", "numeric", "tensor"] {
        let read = |path: String| std::fs::read_to_string(project(&path)).unwrap();
        let dump = read(format!("samples/{name}.sass"));
        for module in dump.split("code for sm_").skip(1) {
            let (arch, functions) =
                (module[..2].parse().unwrap(), module.split("Function :").skip(1));
            kernels.extend(functions.map(|it| sass(&format!("Function :{it}"), arch)));
        }
        for arch in [90, 120] {
            let listing = read(format!("tests/fixtures/samples/{name}.sm_{arch}.gp.sass"));
            let sections = listing.split("//--------------------- ");
            kernels.extend(sections.filter(|it| it.starts_with(".text")).map(|it| sass(it, arch)));
        }
    }
    kernels
});

static REGISTER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b(U?[RP])(\d+)\b").unwrap());

fn kernel(index: Index, fits: impl Fn(&Function) -> bool) -> &'static Function {
    let fitting: Vec<_> = KERNELS.iter().filter(|it| fits(it)).collect();
    fitting[index.index(fitting.len())]
}

fn text(function: &Function, index: usize) -> &str {
    function.str(function.instructions[index].span)
}

/// Parses the listing again with other text for some instructions, given in order.
fn edited(
    function: &Function,
    edits: impl DoubleEndedIterator<Item = (usize, String)>,
) -> Function {
    let mut listing = function.text.clone();
    for (index, text) in edits.rev() {
        listing.replace_range(function.instructions[index].span.range(), &text);
    }
    sass(&listing, function.arch.unwrap().number)
}

/// cuobjdump does not list a jump table, so there any instruction might be a target.
fn shows_all_targets(function: &Function) -> bool {
    !function.text.contains("BRX") || function.text.contains("BRANCH_TARGETS")
}

/// Whether the next instruction can be reached from this one only.
fn runs_into_next(function: &Function, index: usize) -> bool {
    let next = &function.instructions[index + 1];
    function.rows[next.row as usize - 1].kind != RowKind::Label
        && !function
            .instructions
            .iter()
            .any(|it| function.local_targets(it).any(|to| to == index + 1))
}

/// The registers that an instruction may touch, if it is plain arithmetic.
fn arithmetic_registers(text: &str) -> Option<Vec<(String, u32)>> {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(@\S+ )?(F(ADD|MUL|FMA|SETP)|I(ADD3|MAD|SETP)|LOP3|SHF|LEA|MOV|SEL)\b")
            .unwrap()
    });
    let pair = |found: Captures| {
        let number: u32 = found[2].parse().unwrap();
        [number, number + u32::from(found[1].ends_with('R'))].map(|it| (found[1].to_owned(), it))
    };
    PLAIN.is_match(text).then(|| REGISTER.captures_iter(text).flat_map(pair).collect())
}

/// Patterns that change what an instruction does, with their replacements.
const CHANGES: [(&str, &str); 14] = [
    (r", (-?0x[0-9a-f]+)\b", ", ${1}0f"),
    (r"\[0x0\]\[0x", "[0x0][0x1"),
    (r"(\[R\d+(\.64)?)\]", "$1+0x4]"),
    (r"^@(U?P\d)", "@!$1"),
    (r"^@!?U?P\d ", ""),
    (r"^([A-Z])", "@P6 $1"),
    (r"\.(GE|GT|LT|NE)\b", ".EQ"),
    (r"^(FADD|FMUL|FFMA) ", "$1.RZ "),
    (r"^FADD", "FMUL"),
    (r"^(FFMA R\d+, )(R\d+)", "$1-$2"),
    (r"^((?:FFMA|IMAD) R\d+, R\d+, )(R\d+), (R\d+)$", "$1$3, $2"),
    (r"^(ISETP\.[GL]\S+ P\d, PT, )(R\d+), (R\d+)", "$1$3, $2"),
    (r"^(ST[GS]\S* \S+, R)(\d+)", "${1}2$2"),
    (r"^((?:FADD|FMUL|FFMA|LOP3.LUT) R\d+, R)(\d)\b", "${1}20$2"),
];

proptest! {
    #![proptest_config(crate::tests::seeded(64))]

    #[test]
    fn a_consistent_renaming_gives_registers(
        which: Index,
        quads in Just(Vec::from_iter(0..40_u32)).prop_shuffle(),
        predicates in Just(Vec::from_iter(0..7_u32)).prop_shuffle(),
    ) {
        let old = kernel(which, |_| true);
        let rename = |found: &Captures| {
            let number: usize = found[2].parse().unwrap();
            let number = match &found[1] {
                "R" => (quads[number / 4] + 1) * 4 + number as u32 % 4,
                "UR" => number as u32 + 8,
                _ => predicates[number],
            };
            format!("{}{number}", &found[1])
        };
        let renamed = |index| (index, REGISTER.replace_all(text(old, index), rename).into_owned());
        let new = edited(old, (0..old.instructions.len()).map(renamed));
        prop_assert_eq!(verdict(old, &new), Verdict::Registers, "{}", old.name);
    }

    #[test]
    fn one_flipped_yield_bit_gives_scheduling(which: Index, place: Index) {
        let old = kernel(which, |it| it.instructions[0].encoding.is_some());
        let index = place.index(old.padding_start());
        let [_, high] = old.instructions[index].encoding.unwrap();
        let (before, after) = old.text.split_at(old.instructions[index].span.end as usize);
        let [from, to] = [high, high ^ 1 << 45].map(|word| format!("{word:016x}"));
        let new = sass(&(before.to_owned() + &after.replacen(&from, &to, 1)), old.arch.unwrap().number);
        prop_assert_eq!(verdict(old, &new), Verdict::Scheduling);
        let rows = DiffRows::of([Some(old), Some(&new)], None);
        prop_assert_eq!(rows.hunks(rows.notable, 0), vec![index..index + 1]);
    }

    #[test]
    fn swapping_two_independent_instructions_gives_reordered(which: Index, place: Index) {
        let old = kernel(which, shows_all_targets);
        let is_swappable = |&index: &usize| {
            let [first, second] = [index, index + 1].map(|it| arithmetic_registers(text(old, it)));
            first.zip(second).is_some_and(|(first, second)| first.iter().all(|it| !second.contains(it)))
                && runs_into_next(old, index)
        };
        let places: Vec<_> = (0..old.padding_start() - 1).filter(is_swappable).collect();
        prop_assume!(!places.is_empty());
        let index = *place.get(&places);
        let swapped = [(index, index + 1), (index + 1, index)];
        let new = edited(old, swapped.into_iter().map(|(at, from)| (at, text(old, from).to_owned())));
        prop_assert_eq!(verdict(old, &new), Verdict::Reordered, "{}", text(old, index));
        let rows = DiffRows::of([Some(old), Some(&new)], None).rows;
        prop_assert_eq!(rows.iter().filter(|row| row.change == Change::Moved).count(), 2);
    }

    #[test]
    fn a_change_of_meaning_gives_changed_and_is_shown(which: Index, place: Index) {
        static PATTERNS: LazyLock<Vec<Regex>> =
            LazyLock::new(|| CHANGES.iter().map(|(from, _)| Regex::new(from).unwrap()).collect());
        let old = kernel(which, |_| true);
        for (pattern, (_, to)) in PATTERNS.iter().zip(CHANGES) {
            let edit = |index| (index, pattern.replace(text(old, index), to).into_owned());
            let edits = (0..old.padding_start()).map(edit).filter(|(at, it)| it != text(old, *at));
            let edits: Vec<_> = edits.collect();
            if !edits.is_empty() {
                let edit = place.get(&edits);
                let new = edited(old, [edit.clone()].into_iter());
                prop_assert_eq!(verdict(old, &new), Verdict::Changed, "{:?}", edit);
                let rows = DiffRows::of([Some(old), Some(&new)], None);
                let shown = rows.hunks(rows.notable, 0).into_iter().flatten();
                let mut shown = shown.map(|row| rows.rows[row].instructions);
                prop_assert!(shown.any(|it| it.contains(&Some(edit.0))), "{:?} is hidden", edit);
            }
        }
    }

    #[test]
    fn a_cut_anywhere_in_the_code_gives_unknown(which: Index, place: Index) {
        let old = kernel(which, |it| it.text.starts_with("Function") && shows_all_targets(it));
        let row = old.instructions[place.index(old.padding_start())].span.start as usize;
        let line = old.text[..row].rfind('\n').unwrap();
        let cut = sass(&old.text[..=line], old.arch.unwrap().number);
        prop_assert_eq!(verdict(old, &cut), Verdict::Unknown, "{}", cut.text);
    }

    #[test]
    fn another_branch_target_gives_changed(which: Index, place: Index, target: Index) {
        let is_branch = |it: &Function, index: usize| text(it, index).contains("BRA 0x");
        let branches = |it: &Function| Vec::from_iter((0..it.padding_start()).filter(|at| is_branch(it, *at)));
        let old = kernel(which, |it| !branches(it).is_empty());
        let index = *place.get(&branches(old));
        let guard = text(old, index).split("0x").next().unwrap();
        let edit = format!("{guard}{:#x}", target.index(old.padding_start()) * 16);
        prop_assume!(edit != text(old, index));
        prop_assert_eq!(verdict(old, &edited(old, [(index, edit)].into_iter())), Verdict::Changed);
    }
}
