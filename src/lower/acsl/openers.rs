//! Tells annotations from other comments, such as Doxygen's `@{`, Splint's `@null@` and prose.
//!
//! Whatever is plainly meant as an annotation counts as one, and the parser then reads it or refuses it. Passing over it
//! would switch its checks off unnoticed.

use std::ops::Range;

/// Words that make a comment an annotation.
const KEYWORDS: [&str; 10] = [
    "requires",
    "ensures",
    "assigns",
    "assert",
    "ghost",
    "behavior",
    "predicate",
    "axiomatic",
    "frees",
    "assumes",
];
/// Words that also start prose, and make an annotation only of a comment with a `;`.
const COMMON_KEYWORDS: [&str; 23] = [
    "loop",
    "logic",
    "lemma",
    "axiom",
    "inductive",
    "type",
    "global",
    "check",
    "admit",
    "assume",
    "for",
    "invariant",
    "terminates",
    "decreases",
    "allocates",
    "exits",
    "complete",
    "disjoint",
    "breaks",
    "continues",
    "returns",
    "calls",
    "strong",
];
/// Those of them that no documentation tool has a tag for, and that seldom start a sentence.
const RARE_KEYWORDS: [&str; 8] = [
    "loop",
    "lemma",
    "logic",
    "check",
    "admit",
    "terminates",
    "decreases",
    "allocates",
];

pub fn word_length(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        .count()
}

/// The text from its first word on.
fn undecorated(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|letter: char| {
            letter.is_whitespace() || matches!(letter, '@' | '*')
        });
        let Some(comment) = text.strip_prefix("//") else {
            return text;
        };
        text = comment.split_once('\n').map_or("", |(_, next)| next);
    }
}

fn first_word(text: &str) -> &str {
    let text = undecorated(text);
    &text[..word_length(text.as_bytes())]
}

pub fn starts_with_clause(text: &str) -> bool {
    let word = first_word(text);
    KEYWORDS.contains(&word) || COMMON_KEYWORDS.contains(&word)
}

/// The length of what leads up to a comment's `@`, with that, if it is only decoration. A second opener, as in `// //@`,
/// is how an annotation is switched off.
pub fn opener_length(comment: &str) -> Option<usize> {
    let rest = comment.strip_prefix(['/', '!']).unwrap_or(comment);
    let rest = rest
        .trim_start_matches(|letter: char| letter.is_whitespace() || matches!(letter, '*' | '<'))
        .strip_prefix('@')?;
    Some(comment.len() - rest.len())
}

/// Whether a keyword starts the text, and the line or a `;` then ends as a clause does and a sentence does not.
fn is_plain_clause(text: &str) -> bool {
    let (word, text) = (first_word(text), undecorated(text));
    let ends_line = |line: &str| {
        line.split("//")
            .next()
            .unwrap_or_default()
            .trim_end_matches(['*', '@', ' ', '\t', '\r'])
            .ends_with(';')
    };
    (KEYWORDS.contains(&word) || RARE_KEYWORDS.contains(&word)) && text.lines().any(ends_line)
}

/// Whether a comment is ACSL, by its text up to the `@` and after it.
pub fn is_annotation(opener: &str, body: &str) -> bool {
    let (word, has_semicolon) = (first_word(body), body.contains(';'));
    let is_loop_clause = || {
        word == "loop"
            && matches!(
                first_word(&undecorated(body)[word.len()..]),
                "invariant" | "variant" | "assigns"
            )
    };
    if opener != "@" {
        // A tag of Doxygen touches its `@`.
        let is_tag = !body.starts_with(char::is_whitespace) && word != "assert";
        return is_plain_clause(body)
            || !is_tag
                && (KEYWORDS.contains(&word)
                    || is_loop_clause()
                    || has_semicolon && (starts_with_clause(body) || has_later_clause(body)));
    }
    let is_splint = !has_semicolon && body.ends_with('@') && !body.starts_with(char::is_whitespace);
    let is_like = |keyword: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), keyword) <= 1;
    let is_misspelt = || KEYWORDS.iter().any(is_like);
    // Whatever word it starts with, only a sentence, a banner or a brace of Doxygen is no annotation.
    let is_formula = || {
        let text =
            undecorated(body).trim_end_matches(|it: char| it.is_whitespace() || "@*".contains(it));
        let is_meant = is_misspelt() || COMMON_KEYWORDS.iter().any(is_like) || !is_prose(text);
        text.contains(char::is_alphanumeric)
            && (text.contains('\\')
                || text.ends_with(';')
                || is_meant && (text.contains(['<', '=', '>']) || text.ends_with(')')))
    };
    !is_splint
        && (KEYWORDS.contains(&word)
            || body.starts_with(char::is_whitespace) && is_formula()
            || is_loop_clause()
            || has_semicolon
                && (starts_with_clause(body) || is_misspelt() || has_later_clause(body)))
}

/// Whether the text starts with three plain words, or has no comparison and no call. `<a@b.org>` and `(later)` are neither.
fn is_prose(text: &str) -> bool {
    let is_plain = |word: &&str| word.len() > 1 && word.chars().all(char::is_alphabetic);
    let is_code = |word: &str| {
        let is_bracketed = word.len() > 2 && word.starts_with('<') && word.ends_with('>');
        !is_bracketed && word.replace("->", "").contains(['<', '=', '>'])
            || word.trim_start_matches('(').contains('(')
    };
    let mut words = text.split_whitespace();
    words.clone().take_while(is_plain).count() >= 3 || !words.any(is_code)
}

/// Whether a clause follows prose, or a clause that we do not know.
fn has_later_clause(body: &str) -> bool {
    body.match_indices(['\n', ';', '.', ':'])
        .any(|(at, _)| is_plain_clause(&body[at + 1..]))
}

/// Where the clauses start in the text between `/*` and `*/`, if it is an annotation.
pub fn block_annotation(comment: &str) -> Option<usize> {
    if let Some(length) = opener_length(comment)
        .filter(|&length| is_annotation(&comment[..length], &comment[length..]))
    {
        return Some(length);
    }
    // Documentation may lead up to lines such as `* @ensures x > 0;`.
    let is_clause = |(at, _): (usize, &str)| {
        opener_length(&comment[at..]).is_some_and(|length| {
            is_plain_clause(comment[at + length..].lines().next().unwrap_or_default())
        })
    };
    (!comment.contains("/*@") && comment.match_indices('\n').any(is_clause)).then_some(0)
}

/// The stars that only decorate the lines of a block annotation, in order. Elsewhere a star multiplies or dereferences.
pub fn decorations(body: &str) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    for (at, _) in body.match_indices('\n') {
        let line = body[at + 1..].split('\n').next().unwrap_or_default();
        let start = at + 1 + line.len() - line.trim_start().len();
        let rest = line.trim_start().trim_start_matches('*');
        if !line.trim().is_empty() {
            lines.push((start..start + line.trim_start().len() - rest.len(), rest));
        }
    }
    let is_plain = |rest: &str| {
        rest.trim().is_empty() || rest.starts_with([' ', '\t', '@']) && starts_with_clause(rest)
    };
    let style = lines
        .iter()
        .filter(|(_, rest)| is_plain(rest) && !rest.trim().is_empty())
        .map(|(stars, _)| stars.len())
        .min();
    let style = style.filter(|&count| {
        lines
            .iter()
            .all(|(stars, rest)| stars.len() >= count || rest.is_empty())
    });
    let mut found = Vec::new();
    for (stars, rest) in lines {
        let count = if is_plain(rest) {
            stars.len()
        } else {
            style.unwrap_or(0)
        };
        if count > 0 {
            found.push(stars.start..stars.start + count);
        }
    }
    // As in `**/`.
    let closing = body.trim_end_matches('*').len()..body.len();
    if !closing.is_empty() && found.last().is_none_or(|last| last.end <= closing.start) {
        found.push(closing);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_meant_as_an_annotation_is_one() {
        for comment in [
            "@ requires p;",
            "*@ ensures p; ",
            " @ assert p ",
            "!@ loop variant n; ",
            "@\n * requires p;\n ",
            "@ Sets the key. ensures p; ",
            "@ taints x; ensures p; ",
            "@ loop_invariant x > 0; ",
            "@ check x == 1 ",
            "@ variant n; @",
            "@ \\assert p ",
            "@ asserts(p) ",
            "*\n * @requires p;\n ",
            "* Sets the key.\n * @ensures p;\n ",
        ] {
            assert!(block_annotation(comment).is_some(), "{comment}");
        }
    }

    #[test]
    fn documentation_is_not() {
        for comment in [
            "@{",
            "@null@",
            "@ ====== ",
            " //@ assert p; ",
            " f();\n //@ assert p;\n ",
            " /*@ requires p;\n @ ensures q; ",
            "* @brief Frees the list; the caller\n * ensures that it is empty;\n ",
            "* @returns the key; or 0. ",
            "* @requires the lock to be held ",
            "* @invariant size >= 0; ",
            " mail a@b.org; requires nothing; ",
            "@ see the manual; it is long ",
        ] {
            assert!(block_annotation(comment).is_none(), "{comment}");
        }
    }

    #[test]
    fn only_stars_that_decorate_are_dropped() {
        let count = |body| decorations(body).len();
        assert_eq!(count("\n * requires a ==\n *   *p;\n "), 2);
        assert_eq!(count(" requires a ==\n *p;\n "), 0);
        assert_eq!(count(" ensures a\n * b == 0;\n ensures c; **"), 1);
    }
}
