//! Truth tables as expressions, and byte selectors as bytes.

use std::sync::LazyLock;

/// The columns of the three inputs in a truth table.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

#[derive(Clone, Copy)]
enum Formula {
    Input(usize),
    Not(u8),
    Join(char, u8, u8),
}

/// For each table, its shortest formula in terms of other tables.
static SHORTEST: LazyLock<[Option<Formula>; 256]> = LazyLock::new(|| {
    let mut found = [None; 256];
    for (input, table) in INPUTS.into_iter().enumerate() {
        found[usize::from(table)] = Some(Formula::Input(input));
    }
    // An operator costs 2 and a negation 1; `by_cost[n]` has the tables that cost n.
    let mut by_cost = vec![INPUTS.to_vec()];
    while found.iter().any(Option::is_none) {
        let cost = by_cost.len();
        let mut candidates = Vec::new();
        for (left, right) in (0..cost - 1).map(|left| (left, cost - 2 - left)) {
            for (&a, &b) in
                by_cost[left].iter().flat_map(|a| by_cost[right].iter().map(move |b| (a, b)))
            {
                let joins = [('&', a & b), ('|', a | b), ('^', a ^ b)];
                candidates.extend(joins.map(|(sign, table)| (table, Formula::Join(sign, a, b))));
            }
        }
        candidates.extend(by_cost[cost - 1].iter().map(|table| (!table, Formula::Not(*table))));
        candidates.retain(|(table, formula)| {
            let slot = &mut found[usize::from(*table)];
            slot.is_none() && slot.replace(*formula).is_none()
        });
        by_cost.push(candidates.into_iter().map(|(table, _)| table).collect());
    }
    found
});

/// An operand of a logical operation.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    Constant(bool),
    Named { name: &'a str, inverted: bool },
}

/// The shortest expression for a table, with constant inputs worked in. `not` is `~` or `!`.
pub(super) fn expression(table: u8, inputs: [Input; 3], not: char) -> String {
    let bit = |row: u8, input: usize| match inputs[input] {
        Input::Constant(value) => value,
        Input::Named { inverted, .. } => (INPUTS[input] >> row & 1 == 1) != inverted,
    };
    let source = |row: u8| (0..3).fold(0, |source, input| source << 1 | u8::from(bit(row, input)));
    match (0..8).fold(0, |folded, row| folded | (table >> source(row) & 1) << row) {
        0 => if not == '!' { "false" } else { "0" }.into(),
        0xff => if not == '!' { "true" } else { "~0" }.into(),
        table => spell(table, &inputs, not, None),
    }
}

/// `around` is the operator that this is an operand of.
fn spell(table: u8, inputs: &[Input; 3], not: char, around: Option<char>) -> String {
    match SHORTEST[usize::from(table)].expect("every table has a formula") {
        Formula::Input(input) => match inputs[input] {
            Input::Named { name, .. } => name.to_owned(),
            Input::Constant(value) => u8::from(value).to_string(),
        },
        Formula::Not(inner) => format!("{not}{}", spell(inner, inputs, not, Some(not))),
        Formula::Join(sign, a, b) => {
            let [a, b] = [a, b].map(|side| spell(side, inputs, not, Some(sign)));
            let joined = format!("{a} {sign} {b}");
            if around.is_none_or(|around| around == sign) { joined } else { format!("({joined})") }
        }
    }
}

/// The bytes that a selector picks from two words, highest first. `None` names a word of zeros.
pub(super) fn permutation(selector: u16, words: [Option<&str>; 2]) -> String {
    let nibble = |place: u16| selector >> (4 * place) & 0xf;
    let word = |nibble: u16| words[usize::from(nibble >> 2 & 1)];
    let byte = |nibble: u16| match word(nibble) {
        None => "0".to_owned(),
        Some(_)
            if nibble >= 8 && (0..4).any(|place| selector >> (4 * place) & 0xf == nibble & 7) =>
        {
            "sign".into()
        }
        Some(name) if nibble >= 8 => format!("sign({name}.b{})", nibble & 3),
        Some(name) => format!("{name}.b{}", nibble & 3),
    };
    let half = |(high, low): (u16, u16)| match word(low) {
        Some(name) if low < 8 && low % 2 == 0 && high == low + 1 => {
            format!("{name}.h{}", low >> 1 & 1)
        }
        _ => format!("{} {}", byte(high), byte(low)),
    };
    format!("[{} {}]", half((nibble(3), nibble(2))), half((nibble(1), nibble(0))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named() -> [Input<'static>; 3] {
        ["a", "b", "c"].map(|name| Input::Named { name, inverted: false })
    }

    /// Operators group from the left, since only equal ones go without brackets.
    fn evaluate(text: &mut std::str::Chars) -> u8 {
        fn operand(text: &mut std::str::Chars) -> u8 {
            match text.find(|letter| *letter != ' ').unwrap() {
                '~' => !operand(text),
                '(' => evaluate(text),
                '0' => 0,
                letter => INPUTS[letter as usize - 'a' as usize],
            }
        }
        let mut value = operand(text);
        loop {
            match text.find(|letter| *letter != ' ') {
                Some('&') => value &= operand(text),
                Some('|') => value |= operand(text),
                Some('^') => value ^= operand(text),
                _ => return value,
            }
        }
    }

    #[test]
    fn every_expression_evaluates_to_its_table() {
        for table in 0..=255 {
            assert_eq!(evaluate(&mut expression(table, named(), '~').chars()), table);
        }
        assert_eq!(expression(0x96, named(), '~'), "a ^ b ^ c");
    }

    #[test]
    fn constants_and_inversions_are_worked_in() {
        let [a, b, _] = named();
        assert_eq!(expression(0xfe, [a, b, Input::Constant(false)], '~'), "a | b");
        let inverted = Input::Named { name: "p", inverted: true };
        assert_eq!(
            expression(0x80, [inverted, Input::Constant(true), Input::Constant(true)], '!'),
            "!p"
        );
    }

    #[test]
    fn selectors_name_bytes_halves_and_signs() {
        assert_eq!(permutation(0x5410, [Some("a"), Some("b")]), "[b.h0 a.h0]");
        assert_eq!(permutation(0x7771, [Some("a"), None]), "[0 0 0 a.b1]");
        assert_eq!(permutation(0x9910, [Some("a"), None]), "[sign sign a.h0]");
    }
}
