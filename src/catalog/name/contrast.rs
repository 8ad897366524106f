//! A name as it is shown among others like it: with the parts that tell it from them.

use std::ops::Range;

use super::display::{bare_name, short_name};

/// A shortened name, and the ranges of it that its neighbours do not share.
pub(crate) struct Contrasted {
    pub text: String,
    pub differing: Vec<Range<usize>>,
}

/// Words, each with the marks that follow it.
fn words(name: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let (mut words, mut start) = (Vec::new(), 0);
    for run in name.as_bytes().chunk_by(|a, b| is_word(a) || !is_word(b)) {
        words.push(&name[start..start + run.len()]);
        start += run.len();
    }
    words
}

/// Marks the words of `own` that `other` lacks, and says whether the two are alike at all: one
/// template, or two generated names that are mostly the same.
fn mark_differences(own: &[&str], other: &[&str], marks: &mut [bool]) -> bool {
    /// Comparing takes quadratic time, so a longer stretch differs as a whole.
    const LONGEST_COMPARED: usize = 200;
    let start = own.iter().zip(other).take_while(|(a, b)| a == b).count();
    let is_instance = own[..start].iter().any(|word| word.contains(['<', '(']));
    if own == other || !is_instance && start < 3 {
        return false;
    }
    let ends = own[start..].iter().rev().zip(other[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    let (ours, theirs) = (&own[start..own.len() - end], &other[start..other.len() - end]);
    let last = marks.len() - 1;
    if ours.len() == theirs.len() {
        for (index, (a, b)) in ours.iter().zip(theirs).enumerate() {
            marks[start + index] |= a != b;
        }
    } else if ours.len().max(theirs.len()) > LONGEST_COMPARED {
        marks[start.min(last)..=(start + ours.len()).min(last)].fill(true);
    } else {
        for change in similar::capture_diff_slices(similar::Algorithm::Myers, ours, theirs) {
            if change.tag() != similar::DiffTag::Equal {
                let range = change.old_range();
                marks[start + range.start..start + range.end].fill(true);
                // Where only the other has words, the place is shown.
                marks[(start + range.start).min(last)] = true;
            }
        }
    }
    true
}

/// The name in at most `width` characters. What its neighbours share is given up first.
pub(crate) fn contrasted(name: &str, neighbours: &[&str], width: usize) -> Contrasted {
    let bare = bare_name(name);
    let own = words(&bare);
    let (mut marks, mut has_sibling) = (vec![false; own.len()], false);
    for neighbour in neighbours {
        has_sibling |= mark_differences(&own, &words(&bare_name(neighbour)), &mut marks);
    }
    if !has_sibling || width == 0 {
        return Contrasted { text: short_name(name, width), differing: Vec::new() };
    }
    // The start says what the function is, so it is kept, up to a third of the room.
    let (mut head, mut taken) = (0, 0);
    while head < own.len() && !own[..head].iter().any(|word| word.contains(['<', '('])) {
        taken += own[head].len();
        if head > 0 && taken > width / 3 {
            break;
        }
        head += 1;
    }
    let mut best = with_context(&own, &marks, head, 0);
    for context in [1, 2, 3, 5, 8, 13, own.len()] {
        let wider = with_context(&own, &marks, head, context);
        if wider.text.chars().count() <= width {
            best = wider;
        }
    }
    if best.text.chars().count() > width {
        best.text = best.text.chars().take(width - 1).collect();
        let end = best.text.len();
        best.differing.retain_mut(|range| {
            range.end = range.end.min(end);
            range.start < end
        });
        best.text.push('…');
    }
    best
}

/// Whether `contrasted` may have made this text of a name. Each `…` stands for anything.
pub(crate) fn may_be_contrasted(text: &str, name: &str) -> bool {
    let Some((head, rest)) = text.split_once('…') else { return false };
    let bare = bare_name(name);
    let Some(mut left) = bare.strip_prefix(head) else { return false };
    let (middle, tail) = rest.rsplit_once('…').unwrap_or(("", rest));
    for piece in middle.split('…') {
        let Some((_, after)) = left.split_once(piece) else { return false };
        left = after;
    }
    left.ends_with(tail)
}

/// The first `head` words, and the marked ones with so many on either side.
fn with_context(words: &[&str], marks: &[bool], head: usize, context: usize) -> Contrasted {
    let mut is_kept = vec![false; words.len()];
    is_kept[..head].fill(true);
    let mut filled = 0;
    for index in (0..words.len()).filter(|index| marks[*index]) {
        let end = words.len().min(index + context + 1);
        is_kept[index.saturating_sub(context).max(filled)..end].fill(true);
        filled = end;
    }
    let (mut text, mut differing) = (String::new(), Vec::new());
    for (index, word) in words.iter().enumerate() {
        if marks[index] {
            let length =
                word.trim_end_matches(|each: char| each.is_ascii_punctuation() || each == ' ');
            differing.push(text.len()..text.len() + length.len());
        }
        if is_kept[index] {
            text += word;
        } else if !text.ends_with('…') {
            text.push('…');
        }
    }
    Contrasted { text, differing }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_differs_stays_in_sight_however_late_it_comes() {
        let name =
            |last| format!("void a::gemm<{}a::Tile<{last}>, true>(float*)", "a::Same, ".repeat(40));
        let shown = contrasted(&name(128), &[&name(64), "other(int)"], 36);
        assert_eq!(shown.text, "gemm<…Same, Tile<128>, true>(float*)");
        assert_eq!(&shown.text[shown.differing[0].clone()], "128");
        assert!(contrasted("copy(int)", &["fill(int)", "copy(int)"], 36).differing.is_empty());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn any_names_fit(a in "(k<)?[ab1<>,_ é]{0,40}", b in "(k<)?[ab1<>,_ é]{0,40}", width in 0..50usize) {
            let shown = contrasted(&a, &[&b], width);
            assert!(shown.text.chars().count() <= width);
            if !shown.differing.is_empty() && shown.text.contains('…') {
                assert!(may_be_contrasted(&shown.text, &a));
            }
            assert!(shown.differing.into_iter().all(|range| shown.text.get(range).is_some()));
        }
    }
}
