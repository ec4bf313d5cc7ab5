//! Takes annotations out of their comments, and respells them so that C's lexer finds their tokens.

use std::ops::Range;

use memchr::memmem;

use super::openers::{self, word_length};
use crate::logic::axiom::Passage;

pub const OPEN: &str = "$open";
pub const CLOSE: &str = "$close";

/// Operators that C's lexer would take apart. A backslash becomes `$`, so `\valid` is the identifier `$valid`.
const OPERATORS: [(&str, &str); 17] = [
    ("...", "..."),
    ("<==>", " $iff "),
    ("==>", " $implies "),
    ("^^", " $xor "),
    ("..", " $dots "),
    ("⇔", " $iff "),
    ("⇒", " $implies "),
    ("∀", "$forall "),
    ("∃", "$exists "),
    ("∧", " && "),
    ("∨", " || "),
    ("¬", "! "),
    ("≡", " == "),
    ("≢", " != "),
    ("≤", " <= "),
    ("≥", " >= "),
    ("ℤ", " integer "),
];

/// Pairs of offsets, in the exposed text and in the original, at both ends of each replacement.
#[derive(Debug, Default)]
pub struct Shifts(Vec<(u32, u32)>);

impl Shifts {
    pub fn original(&self, exposed: u32) -> u32 {
        let next = self.0.partition_point(|shift| shift.0 <= exposed);
        let (from, to) = next.checked_sub(1).map_or((0, 0), |last| self.0[last]);
        (to + (exposed - from)).min(self.0.get(next).map_or(u32::MAX, |shift| shift.1))
    }
}

/// The text with each annotation between the identifiers [`OPEN`] and [`CLOSE`]. Nothing if it has none.
/// What is not respelled is copied from `original`, which is the text before it was made UTF-8.
pub fn expose(text: &str, original: &[u8]) -> Option<(Vec<u8>, Shifts)> {
    let bytes = text.as_bytes();
    memchr::memchr(b'@', bytes)?;
    let mut editor = Editor {
        text,
        original,
        copied: 0,
        exposed: Vec::new(),
        shifts: Shifts::default(),
    };
    let (mut at, mut starts_line, mut directive) = (0, true, None);
    while let Some(&byte) = bytes.get(at) {
        at = match &bytes[at..] {
            [b'/', b'*', ..] => {
                let Some(length) = memmem::find(&bytes[at + 2..], b"*/") else {
                    break;
                };
                let end = at + 2 + length;
                if let Some(start) = openers::block_annotation(&text[at + 2..end]) {
                    editor.block_annotation(at, at + 2 + start..end, Setting::of(directive));
                }
                end + 2
            }
            [b'/', b'/', ..] => editor.line_annotation(at, Setting::of(directive)),
            [b'\\', b'\n', ..] => at + 2,
            [b'\\', b'\r', b'\n', ..] => at + 3,
            [b'"' | b'\'', ..] => literal_end(bytes, at),
            _ => at + 1,
        };
        match byte {
            b'\n' => (starts_line, directive) = (true, None),
            b'#' if starts_line => {
                (starts_line, directive) = (false, Some(text[at..].trim_start()))
            }
            b' ' | b'\t' | b'/' => {}
            _ => starts_line = false,
        }
    }
    editor.replace(text.len()..text.len(), "");
    Some((editor.exposed, editor.shifts))
}

/// One passage of an axiom file as an annotation, with its words renamed and nothing of the rest of the file.
pub fn expose_passage(text: &str, passage: &Passage) -> (Vec<u8>, Shifts) {
    let whole = passage.span.range();
    let mut editor = Editor {
        text,
        original: text.as_bytes(),
        copied: 0,
        exposed: Vec::new(),
        shifts: Shifts::default(),
    };
    editor.replace(0..whole.start, &format!("{OPEN} "));
    let mut at = whole.start;
    for (span, _, word) in &passage.words {
        editor.respell(at..span.range().start, Setting::AxiomFile);
        editor.replace(span.range(), word);
        at = span.range().end;
    }
    editor.respell(at..whole.end, Setting::AxiomFile);
    editor.replace(whole.end..whole.end, &format!(" {CLOSE}"));
    (editor.exposed, editor.shifts)
}

fn line_length(bytes: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())
}

/// Where the line ends, with those that backslashes join to it.
fn line_end(text: &str, mut at: usize) -> usize {
    loop {
        let newline = text[at..]
            .find('\n')
            .map_or(text.len(), |length| at + length);
        let line = text[..newline].trim_end_matches('\r');
        if !line.ends_with('\\') || newline == text.len() {
            return line.len().max(at);
        }
        at = newline + 1;
    }
}

/// Where a `//` comment ends, with the further lines of a block annotation that it switches off.
fn comment_end(text: &str, start: usize) -> usize {
    let mut end = line_end(text, start);
    while text[start..end].rfind("/*@") > text[start..end].rfind("*/")
        && text[end..].trim_start().starts_with("//")
    {
        end = line_end(text, text.len() - text[end..].trim_start().len());
    }
    end
}

fn literal_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    loop {
        match &bytes[at..] {
            [] | [b'\n', ..] => return at,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', _, ..] => at += 2,
            [byte, ..] if *byte == bytes[start] => return at + 1,
            _ => at += 1,
        }
    }
}

/// What an annotation stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Code,
    /// It is part of the macro.
    Macro,
    /// It comes after the directive, on a line of its own.
    Directive,
    AxiomFile,
}

impl Setting {
    fn of(directive: Option<&str>) -> Self {
        match directive {
            None => Self::Code,
            Some(name) if name.starts_with("define") => Self::Macro,
            Some(_) => Self::Directive,
        }
    }

    fn opening(self) -> String {
        let gap = if self == Self::Directive { '\n' } else { ' ' };
        format!("{gap}{OPEN} ")
    }
}

struct Editor<'a> {
    text: &'a str,
    original: &'a [u8],
    /// How much of `text` has been dealt with.
    copied: usize,
    exposed: Vec<u8>,
    shifts: Shifts,
}

impl Editor<'_> {
    fn replace(&mut self, range: Range<usize>, with: &str) {
        self.exposed
            .extend_from_slice(&self.original[self.copied..range.start]);
        self.shifts
            .0
            .push((self.exposed.len() as u32, range.start as u32));
        self.exposed.extend_from_slice(with.as_bytes());
        self.shifts
            .0
            .push((self.exposed.len() as u32, range.end as u32));
        self.copied = range.end;
    }

    /// Deals with the comment that opens at `start`, and whose clauses are `body`.
    fn block_annotation(&mut self, start: usize, body: Range<usize>, setting: Setting) {
        self.replace(start..body.start, &setting.opening());
        let mut at = body.start;
        for stars in openers::decorations(&self.text[body.clone()]) {
            self.respell(at..body.start + stars.start, setting);
            at = body.start + stars.end;
            self.replace(body.start + stars.start..at, " ");
        }
        self.respell(at..body.end, setting);
        self.replace(body.end..body.end + 2, &format!(" {CLOSE} "));
    }

    /// Deals with the `//` at `start` and, if it is an annotation, the lines that continue it. Returns where they end.
    fn line_annotation(&mut self, start: usize, setting: Setting) -> usize {
        let text = self.text;
        // Where the comment at a position opens, and what follows its `@`.
        let line_at = |at: usize| {
            let end = line_end(text, at);
            Some((
                at,
                at + 2 + openers::opener_length(text[at..end].strip_prefix("//")?)?..end,
            ))
        };
        let code = |line: &Range<usize>| {
            text[line.clone()]
                .split("//")
                .next()
                .unwrap_or_default()
                .trim_end()
        };
        let Some(mut line) = line_at(start) else {
            return comment_end(text, start);
        };
        let (opener, first_end) = (&text[start + 2..line.1.start], line.1.end);
        let starts_as_one = openers::is_annotation(opener, &format!("{};", &text[line.1.clone()]));
        let (mut lines, mut whole, mut braces, mut in_behavior) =
            (Vec::new(), String::new(), 0, false);
        loop {
            let own = code(&line.1);
            whole += &text[line.1.clone()];
            whole.push('\n');
            braces += own.matches('{').count() as isize - own.matches('}').count() as isize;
            in_behavior |= own.trim_start().starts_with("behavior");
            let after = |end: usize| text.len() - text[end..].trim_start().len();
            let mut following = after(line.1.end);
            // A remark does not end a behavior.
            while in_behavior
                && text[following..].starts_with("//")
                && line_at(following).is_none_or(|next| code(&next.1).is_empty())
            {
                following = after(line_end(text, following));
            }
            lines.push(line);
            let Some(next) =
                line_at(following).filter(|_| starts_as_one && setting != Setting::Macro)
            else {
                break;
            };
            let is_finished = braces <= 0 && own.ends_with([';', '}']);
            let goes_on = match openers::starts_with_clause(code(&next.1)) {
                true => in_behavior,
                false => code(&next.1).ends_with([';', '&', '|', '>']),
            };
            if is_finished && !goes_on {
                break;
            }
            line = next;
        }
        if !openers::is_annotation(opener, &whole) {
            return first_end;
        }
        let end = lines[lines.len() - 1].1.end;
        for (opening, body) in lines {
            self.replace(
                opening..body.start,
                &if opening == start {
                    setting.opening()
                } else {
                    " ".into()
                },
            );
            self.respell(body, setting);
        }
        self.replace(end..end, &format!(" {CLOSE}"));
        end
    }

    fn respell(&mut self, body: Range<usize>, setting: Setting) {
        let in_macro = setting == Setting::Macro;
        let bytes = &self.text.as_bytes()[..body.end];
        let mut at = body.start;
        while at < body.end {
            let rest = &bytes[at..];
            let operator = || {
                OPERATORS
                    .iter()
                    .find(|(spelling, _)| rest.starts_with(spelling.as_bytes()))
            };
            let (length, with) = match rest {
                [b'@', ..] => (1, Some(" ")),
                [b'/', b'/', ..] => (line_length(rest), Some(" ")),
                [b'#', ..] if setting == Setting::AxiomFile => (line_length(rest), Some(" ")),
                [b'/', b'*', ..] => (
                    memmem::find(rest, b"*/").map_or(rest.len(), |end| end + 2),
                    Some(" "),
                ),
                [b'\\', b'\n', ..] => (2, None),
                [b'\\', b'\r', b'\n', ..] => (3, None),
                [b'\r', b'\n', ..] if in_macro => (2, Some("\\\n")),
                [b'\n', ..] if in_macro => (1, Some("\\\n")),
                [b'\\', ..] => (
                    1,
                    Some(if word_length(&bytes[at - 1..at]) == 0 {
                        "$"
                    } else {
                        " $"
                    }),
                ),
                // It would start a directive, and swallow the end of the annotation.
                [b'#', ..] if !in_macro => (1, Some("`")),
                [b'"' | b'\'', ..] => (literal_end(bytes, at) - at, None),
                _ => match word_length(rest) {
                    0 => operator()
                        .map_or((1, None), |(spelling, with)| (spelling.len(), Some(*with))),
                    // The keyword must not be taken for the macro of <assert.h>.
                    6 if rest.starts_with(b"assert") => (6, Some("__kb_assert")),
                    length => (length, None),
                },
            };
            if let Some(with) = with {
                self.replace(at..at + length, with);
            }
            at += length;
        }
    }
}
