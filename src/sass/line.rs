//! The one grammar for a line of any listing:
//! `[log prefix] [label:] [address] [encoding] [control] [{] [@guard] OPCODE operands [;] [}] [notes]`,
//! where the columns before the opcode come in any order.

use std::ops::Range;

use memchr::memchr;

use super::cursor::Cursor;
use super::statement::{self, Address, Statement};
use crate::text::log_prefix;

/// What a line is. Ranges are into the line, and leave out what surrounds the text.
#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    Blank,
    Instruction(Statement),
    /// Has an address, a control column or a guard, and no instruction to go with it.
    Unreadable(Range<usize>),
    /// A machine word alone; the range starts at its digits.
    Encoding(usize),
    /// The name, without its colon.
    Label(Range<usize>),
    Comment(Range<usize>),
    /// Starts with a dot.
    Directive(Range<usize>),
    Other(Range<usize>),
}

impl Line {
    /// Reads a line that has no line feed and no colour in it.
    #[inline]
    pub fn read(line: &[u8]) -> Line {
        let mut cursor = Cursor::new(line);
        cursor.skip_blanks();
        if let [b'/', b'*', b' ', b'0', b'x', digits @ .., b' ', b'*', b'/'] = cursor.rest()
            && digits.len() == 16
        {
            return Line::Encoding(cursor.at + 5);
        }
        if cursor.peek() != b'/' {
            cursor.at = cursor.at.max(log_prefix(line));
            cursor.skip_blanks();
        }
        read_from(cursor)
    }
}

/// Whether a label can be a function's name, and is no branch target or line of prose.
pub fn is_function_label(name: &[u8]) -> bool {
    let is_numbered = |prefix: &str| {
        name.strip_prefix(prefix.as_bytes())
            .is_some_and(|rest| rest.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'_')))
    };
    let is_word = name[0].is_ascii_uppercase() && name[1..].iter().all(u8::is_ascii_lowercase);
    !matches!(name[0], b'.' | b'$' | b'0'..=b'9')
        && !is_word
        && !["L", "BB", "LBB", "TARGET", "L_x"].into_iter().any(is_numbered)
}

fn read_from(start: Cursor) -> Line {
    if start.is_at_end() {
        return Line::Blank;
    }
    if let Some(line) = code(start, Statement::default()) {
        return line;
    }
    let text = start.trimmed_rest();
    if let Some((name, mut after)) = label(start) {
        after.skip_blanks();
        if after.is_at_end() || after.rest().starts_with(b"//") || after.peek() == b'#' {
            return Line::Label(name);
        }
        if let Some(line @ Line::Instruction(_)) =
            code(after, Statement { label: name, ..Statement::default() })
        {
            return line;
        }
    }
    match start.rest() {
        [b'/', b'/' | b'*', ..] | [b'#', ..] | [b';', b' ' | b';', ..] => Line::Comment(text),
        [b'.', ..] => Line::Directive(text),
        _ => after_foreign_margin(start)
            .or_else(|| in_later_field(start))
            .unwrap_or(Line::Other(text)),
    }
}

/// An address comment marks code whatever precedes it: a diff's sign, a file name, a line number.
fn after_foreign_margin(mut cursor: Cursor) -> Option<Line> {
    cursor.at += memchr(b'*', cursor.rest())?.checked_sub(1)?;
    let margin = &cursor.line[..cursor.at];
    let is_in_code = margin.iter().any(|byte| matches!(byte, b'"' | b';' | b'(' | b'`'));
    if cursor.peek() != b'/' || is_in_code || bstr::ByteSlice::contains_str(margin, "//") {
        return None;
    }
    code(cursor, Statement::default()).filter(|line| !matches!(line, Line::Unreadable(_)))
}

/// In a profiler's table, a row number or a source line may come before the address.
fn in_later_field(mut cursor: Cursor) -> Option<Line> {
    if !matches!(cursor.peek(), b'"' | b',' | b';' | b'0'..=b'9') {
        return None;
    }
    cursor.skip_past(b"0x").then_some(())?;
    cursor.at -= 2;
    let is_field = matches!(cursor.line[..cursor.at], [.., b',' | b';'] | [.., b',' | b';', b'"']);
    code(cursor, Statement::default())
        .filter(|line| is_field && matches!(line, Line::Instruction(_)))
}

/// `name:`, or a C++ signature and a colon as Compiler Explorer writes it.
fn label(mut cursor: Cursor) -> Option<(Range<usize>, Cursor)> {
    let text = cursor.trimmed_rest();
    let name = cursor.take_while(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
    if name.is_empty() {
        return None;
    }
    cursor.skip_blanks();
    if cursor.eat(b":") && cursor.peek() != b':' {
        return Some((name, cursor));
    }
    let is_signature = cursor.line[text.clone()].ends_with(b"):");
    is_signature.then(|| (text.start..text.end - 1, Cursor { at: text.end, ..cursor }))
}

/// Reads the columns before an instruction, then the instruction. `None` if the line is no code.
#[inline]
fn code(start: Cursor, mut found: Statement) -> Option<Line> {
    let mut cursor = start;
    loop {
        let is_column = match cursor.peek() {
            b'/' => comment_column(&mut cursor, &mut found),
            b'{' => cursor.eat(b"{"),
            b'=' => cursor.eat(b"=>"),
            b'*' => cursor.eat(b"*>"),
            b'[' | b'-' => control_column(&mut cursor, &mut found),
            // A profiler's source column, without the addresses beside it.
            b'"' if matches!(cursor.rest(), [_, b'@', ..] | [_, b' ', b' ', ..]) => {
                found.field_end = Some(b'"');
                cursor.eat(b"\"")
            }
            b'0'..=b'9' | b'"' => {
                control_column(&mut cursor, &mut found) || address_column(&mut cursor, &mut found)
            }
            _ => false,
        };
        if !is_column {
            break;
        }
        cursor.skip_blanks();
    }
    if statement::read(cursor, &mut found) {
        return Some(Line::Instruction(found));
    }
    let is_remark = cursor.is_at_end() || cursor.rest().starts_with(b"//");
    match (found.address, found.leading_word) {
        (_, Some(digits)) if is_remark => Some(Line::Encoding(digits)),
        // Data sections have addresses too.
        (Some(Address::Offset(_)), _) if cursor.peek() == b'.' => {
            Some(Line::Directive(cursor.trimmed_rest()))
        }
        _ if statement::looks_like_code(cursor, &found) => {
            Some(Line::Unreadable(start.trimmed_rest()))
        }
        _ => None,
    }
}

/// `/*01a0*/` or `/*0x00005de428004404*/`
#[inline]
fn comment_column(cursor: &mut Cursor, found: &mut Statement) -> bool {
    let mut next = *cursor;
    if !next.eat(b"/*") {
        return false;
    }
    next.skip_blanks();
    let is_word = next.eat(b"0x");
    let digits_start = next.at;
    let (value, digits) = next.hex();
    next.skip_blanks();
    if digits < 4 || !next.eat(b"*/") {
        return false;
    }
    if is_word && digits >= 8 {
        found.leading_word = Some(digits_start);
    } else {
        found.address = Some(Address::of(value));
    }
    *cursor = next;
    true
}

/// `[B0-----:R-:W1:Y:S04]` or `01:-:2:Y:4`
fn control_column(cursor: &mut Cursor, found: &mut Statement) -> bool {
    let mut next = *cursor;
    let is_bracketed = next.eat(b"[");
    let column = next.take_while(|byte| byte.is_ascii_alphanumeric() || b"-:".contains(&byte));
    let colons = next.line[column.clone()].iter().filter(|byte| **byte == b':').count();
    let is_whole = if is_bracketed { next.eat(b"]") } else { column.len() <= 16 };
    if !(4..=5).contains(&colons) || !is_whole {
        return false;
    }
    found.control = column;
    *cursor = next;
    true
}

/// cuda-gdb's `0x7f0010 <+16>:`, Nsight Compute's `"0x7f0010","`, or a plain `01a0:`.
fn address_column(cursor: &mut Cursor, found: &mut Statement) -> bool {
    let mut next = *cursor;
    let mut row_number = next;
    if row_number.decimal().is_some() && matches!(row_number.peek(), b' ' | b'\t') {
        row_number.skip_blanks();
        if row_number.rest().starts_with(b"0x") || row_number.rest().starts_with(b"0000") {
            next = row_number;
        }
    }
    next.eat(b"\"");
    let has_prefix = next.eat(b"0x");
    let (mut value, mut digits) = next.hex();
    // Nsight Compute's window copies an address as two groups of eight.
    let mut low = next;
    if digits == 8
        && low.eat(b" ")
        && let (half, 8) = low.hex()
    {
        (value, digits, next) = (value << 32 | half, 16, low);
    }
    let is_padded = digits == 16
        || digits >= 4 && (next.peek() == b':' || value % 8 == 0 && cursor.peek() == b'0');
    if digits == 0 || !has_prefix && !is_padded || found.address.is_some() {
        return false;
    }
    let mut address =
        if has_prefix && digits > 6 { Address::Absolute(value, None) } else { Address::of(value) };
    next.eat(b"\"");
    next.skip_blanks();
    if next.eat(b"<") {
        let start = next.at;
        if !next.skip_past(b">:") {
            return false;
        }
        let place = &next.line[start..next.at - 2];
        let plus = place.iter().rposition(|byte| *byte == b'+');
        let offset = plus.and_then(|plus| Cursor::new(&place[plus + 1..]).decimal());
        found.symbol = start..start + plus.filter(|_| offset.is_some()).unwrap_or(place.len());
        address = Address::Absolute(value, u32::try_from(offset.unwrap_or(0)).ok());
    } else if let separator @ (b',' | b';') = next.peek() {
        next.at += 1;
        next.skip_blanks();
        found.field_end = Some(if next.eat(b"\"") { b'"' } else { separator });
    } else if next.eat(b"\"") {
        found.field_end = Some(b'"');
    } else {
        next.eat(b":");
    }
    found.address = Some(address);
    found.has_plain_address = true;
    *cursor = next;
    true
}
