//! What logs, terminals and Markdown add around a listing.

use logos::Logos;
use memchr::{memchr, memchr_iter, memchr2};

use super::line_around;

/// The pieces that may stand before a line's own text, in any order.
#[derive(Logos, PartialEq)]
#[logos(utf8 = false)]
enum Piece {
    #[regex(r"[ \t]+")]
    Blank,
    /// ISO 8601 and its looser cousins, with GitLab's stream number.
    #[regex(r"([0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?(Z|[+-][0-9]{2}:?[0-9]{2})?( [0-9]{2}[OE]\+?)?")]
    #[regex(r"[A-Z][a-z]{2} [ 0-9][0-9] [0-9]{2}:[0-9]{2}:[0-9]{2}")]
    #[regex(r"\[[ 0-9][-0-9A-Za-z:.,/+ ]*[:.][-0-9A-Za-z:.,/+ ]*\]")]
    #[regex(r"[IWEF][0-9]{4} [0-9:.]+ +[0-9]+ [^ \]]+:[0-9]+\]")]
    Time,

    /// Markdown's quote, MSBuild's and CTest's job numbers, Docker's step.
    #[regex(r"[0-9]*>|[0-9]{1,3}: |#[0-9]+ [0-9]+\.[0-9]+ ")]
    Margin,
    /// The process in a parallel job: `[rank0]:`, `(Worker pid=12)`.
    #[regex(r"\[rank[0-9]+\]:|\([A-Za-z0-9_]+ pid=[0-9]+\)")]
    Process,
    #[regex(r"[1-9][0-9]{0,5}(\t|  |[.)] | ?\| )", priority = 9)]
    LineNumber,

    #[regex(r"\[(INFO|DEBUG|info|debug|build)\]|(INFO|DEBUG)[: ]")]
    Level,
    #[token(b"\xef\xbb\xbf")]
    ByteOrderMark,
}

/// How many bytes at the start of `line` are a log's and not the listing's.
pub(crate) fn log_prefix(line: &[u8]) -> usize {
    let start = github_columns(line);
    let mut pieces = Piece::lexer(&line[start..]);
    let mut end = 0;
    while let Some(Ok(piece)) = pieces.next() {
        if piece == Piece::LineNumber && may_be_address(pieces.slice(), pieces.remainder()) {
            break;
        }
        if piece != Piece::Blank {
            end = pieces.span().end;
        }
    }
    if end == 0 { 0 } else { start + end }
}

/// A number such as `1000` before SASS is left for the listing's reader to judge.
fn may_be_address(number: &[u8], rest: &[u8]) -> bool {
    matches!(number.trim_ascii_end(), [_, _, _, .., b'0' | b'8'])
        && matches!(
            rest.trim_ascii_start(),
            [b'@' | b'A'..=b'Z', b'!' | b'0'..=b'9' | b'A'..=b'Z', ..]
        )
}

/// `gh run view --log` puts a job and a step, each ended by a tab, before the time.
fn github_columns(line: &[u8]) -> usize {
    if !line.first().is_some_and(u8::is_ascii_alphanumeric) {
        return 0;
    }
    let after = memchr_iter(b'\t', line).nth(1).map_or(0, |tab| tab + 1);
    let is_date = matches!(line[after..], [b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
    if is_date { after } else { 0 }
}

/// Whether a byte can be part of what `remove_styling` removes.
#[inline(always)]
pub(super) fn is_styling(byte: u8) -> bool {
    (byte == 0x1b) | (byte == 0xa0)
}

#[inline]
pub(crate) fn has_styling(text: &[u8]) -> bool {
    memchr2(0x1b, 0xa0, text).is_some()
}

/// Removes colour escapes, and turns a web page's no-break spaces into blanks.
/// Every line keeps its place and its length, so that offsets hold.
pub(super) fn remove_styling(text: &mut [u8]) {
    let mut clean = 0;
    while let Some(found) = memchr2(0x1b, 0xa0, &text[clean..]) {
        let line = line_around(text, clean + found);
        clean = line.end;
        let line = &mut text[line];
        let (mut kept, mut next) = (0, 0);
        while next < line.len() {
            let (byte, length) = match &line[next..] {
                [0x1b, b'[', rest @ ..] => {
                    let digits = rest.iter().take_while(|byte| matches!(byte, b'0'..=b';')).count();
                    if matches!(rest.get(digits), Some(b'm' | b'K')) {
                        next += digits + 3;
                        continue;
                    }
                    (0x1b, 1)
                }
                [0xc2, 0xa0, ..] => (b' ', 2),
                other => (other[0], 1),
            };
            line[kept] = byte;
            (kept, next) = (kept + 1, next + length);
        }
        line[kept..].fill(b' ');
    }
}

/// Blanks out styling and log prefixes. Every line keeps its place and its length.
pub(crate) fn undecorate(text: &mut [u8]) {
    remove_styling(text);
    let mut start = 0;
    while start < text.len() {
        let end = memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
        // Only line numbers are indented, to align them.
        let is_numbered =
            || matches!(text[start..end.min(start + 7)].trim_ascii_start(), [b'1'..=b'9', ..]);
        if !text[start].is_ascii_whitespace() || text[start] == b' ' && is_numbered() {
            let prefix = log_prefix(&text[start..end]);
            text[start..start + prefix].fill(b' ');
        }
        start = end + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_prefixes_and_colour_go_and_code_stays() {
        for prefix in [
            "2026-03-01T10:00:07.1234567Z ",
            "build\tDump SASS\t2026-03-01T10:00:07.1Z ",
            "2026-03-01T10:00:07.123456Z 01O ",
            "[2026-03-01 10:00:07,120] [INFO] ",
            "[   12.500] ",
            "10:00:07 ",
            "#12 3.456 ",
            "> > ",
            "I0301 10:00:07.120000  4242 compiler.cc:88] ",
            "[rank3]: (Worker_0 pid=17) ",
            "  1204\t",
            "12 | ",
            "",
        ] {
            let mut line = format!("{prefix}\x1b[1;31mld\x1b[0m.u32 %r1, [p];").into_bytes();
            undecorate(&mut line);
            assert_eq!(line.trim_ascii(), b"ld.u32 %r1, [p];", "{prefix}");
        }
        for code in ["01:-:-:-:1 NOP;", "[B------:R-:W-:-:S06] NOP;", "--:--:-:-:Y:2 NOP;"] {
            assert_eq!(log_prefix(code.as_bytes()), 0);
        }
    }
}
