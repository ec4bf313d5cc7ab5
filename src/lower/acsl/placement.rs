//! Finds the annotations among a file's tokens, and puts their C where it sees the names that they do.

use std::ops::Range;

use rucc_base::Symbol;
use rucc_lex::{Keywords, Punct, TokenFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Mark;
use super::clauses::Clauses;
use super::comments::{CLOSE, OPEN};
use super::grammar::{Logic, Parser};
use super::outside::{self, CONTRACT_OF};
use super::spatial::Vocabulary;
use crate::lower::front::tokens::{
    Code, Fault, Token, Writer, Zone, skip, skip_pragmas, starts_members,
};

/// Words of a declaration that say nothing of its type, without and with a group after them.
const STORAGE_WORDS: [&str; 7] = [
    "static",
    "extern",
    "inline",
    "__inline",
    "__inline__",
    "_Noreturn",
    "__extension__",
];
const GROUP_WORDS: [&str; 5] = ["__attribute__", "__attribute", "asm", "__asm", "__asm__"];

/// The tokens with C in place of each annotation. `predicates` are those that are defined after their uses.
pub fn translate(
    tokens: Code,
    predicates: FxHashSet<Symbol>,
    keywords: &Keywords,
    writer: &mut Writer,
    warnings: &mut Vec<Fault>,
) -> Result<Code, Fault> {
    let Some(open) = writer.names.find(OPEN) else {
        return Ok(tokens);
    };
    let (close, tokens) = (
        writer.names.find(CLOSE),
        super::hooks::detach(tokens, writer),
    );
    let opens = |at: usize| {
        tokens
            .get(at)
            .is_some_and(|token| token.name() == Some(open))
    };
    let mut logic = FxHashMap::default();
    let mut vocabulary = Vocabulary::new(&tokens, predicates, writer);
    let mut placer = Placer {
        tokens: &tokens,
        keywords,
        code: Code::with_capacity(tokens.len()),
        later: Vec::new(),
    };
    // For each open brace, whether it starts the members of a struct.
    let mut braces = Vec::new();
    let mut functions = None;
    // Where in the output the present declaration of file scope starts.
    let (mut at, mut declaration) = (0, 0);
    while let Some(&token) = tokens.get(at) {
        if let Some(position) = placer.later.iter().position(|later| later.0 == at) {
            placer.code.extend(placer.later.swap_remove(position).1);
        }
        // A contract from the axiom file stands at the end, after the name of its function.
        let mut subject = None;
        if writer.word(token) == CONTRACT_OF {
            let functions =
                functions.get_or_insert_with(|| outside::functions(&tokens, keywords, writer));
            subject = tokens[at + 1].name().map(|name| functions[&name].start);
            at += 2;
        }
        if !opens(at) {
            match token.pp.punct() {
                Some(Punct::LBrace) => braces.push(starts_members(&tokens[..at], writer)),
                Some(Punct::RBrace) => _ = braces.pop(),
                _ => {}
            }
            let mut token = token;
            // The annotation before it may be what has ended a `#pragma` line.
            if at > 0 && tokens[at - 1].name() == close {
                token.pp.flags = TokenFlags::START_OF_LINE;
            }
            placer.code.push(token);
            if braces.is_empty() && (token.is(Punct::Semi) || token.is(Punct::RBrace)) {
                declaration = placer.code.len();
            }
            at += 1;
            continue;
        }
        if braces.last() == Some(&true) {
            return Err(token.fault(
                "a struct holds no annotation but the contract of a pointer to a function; declare ghost fields in the axiom file",
            ));
        }
        let in_function = !braces.is_empty();
        let result = format!("__kb_result_{at}");
        let mut clauses = Clauses::default();
        let variables = if !in_function {
            let mut start = subject.unwrap_or(at);
            while opens(start) {
                start += 1 + tokens[start..]
                    .iter()
                    .take_while(|it| it.name() != close)
                    .count();
            }
            let rest = tokens.get(start..).unwrap_or_default();
            let mut parts = rest.split(|it| it.is(Punct::Semi) || it.is(Punct::LBrace));
            variables_in(parts.next().unwrap_or_default())
        } else if logic.values().any(|it: &Logic| !it.has_parameters) {
            variables_in(&placer.code[declaration..])
        } else {
            Vec::new()
        };
        while opens(at) {
            let length = tokens[at..].iter().position(|token| token.name() == close);
            let end = at
                + 1
                + length
                    .ok_or_else(|| token.fault("a macro's arguments cut this annotation short"))?;
            let body: Code = tokens[at + 1..end]
                .iter()
                .map(|&it| Token {
                    zone: Zone::Annotation,
                    ..it
                })
                .collect();
            let (body, result) = (super::macros::respell(&body, writer), Some(result.as_str()));
            let mut parser = Parser {
                writer,
                shadows: Vec::new(),
                logic: &mut logic,
                vocabulary: &mut vocabulary,
                tokens: &body,
                at: 0,
                result,
                unsupported: None,
                depth: 0,
            };
            clauses.read(&mut parser, in_function, &variables)?;
            if let Some(keyword) = clauses.contract_start.take_if(|_| in_function) {
                clauses.unsupported_statement(&mut parser, keyword, "a contract on a statement");
            }
            at = end;
        }
        warnings.append(&mut clauses.warnings);
        placer.in_place(clauses.in_place, in_function, writer);
        if !clauses.of_loop.is_empty() {
            placer.invariants(clauses.of_loop, at, writer)?;
        }
        if let Some(keyword) = clauses.contract_start {
            placer.contract(
                clauses.contract,
                keyword,
                &result,
                subject.unwrap_or(at),
                writer,
            )?;
        }
    }
    Ok(placer.code)
}

/// The names in the code that may be those of variables in scope at its end.
fn variables_in(code: &[Token]) -> Vec<Symbol> {
    let (mut names, mut blocks) = (Vec::new(), Vec::new());
    for (at, token) in code.iter().enumerate().skip(1) {
        let before = code[at - 1];
        let is_member = before.is(Punct::Dot) || before.is(Punct::Arrow);
        let is_label = code.get(at + 1).is_some_and(|it| it.is(Punct::Colon));
        match token.pp.punct() {
            Some(Punct::LBrace) => blocks.push(names.len()),
            Some(Punct::RBrace) => names.truncate(blocks.pop().unwrap_or(names.len())),
            _ => names.extend(token.name().filter(|_| !is_member && !is_label)),
        }
    }
    names
}

/// The code without the labels and pragmas at its end, which belong to the statement that follows.
fn before_labels(code: &[Token]) -> &[Token] {
    let line = (code.iter()).rposition(|it| it.pp.flags.has(TokenFlags::START_OF_LINE));
    match (code, line) {
        (_, Some(line)) if code[line].is(Punct::Hash) => before_labels(&code[..line]),
        ([rest @ .., label, colon], _) if colon.is(Punct::Colon) && label.name().is_some() => {
            before_labels(rest)
        }
        _ => code,
    }
}

struct Placer<'a> {
    tokens: &'a [Token],
    keywords: &'a Keywords,
    code: Code,
    /// What to write before the token at a position that is still to come.
    later: Vec<(usize, Code)>,
}

/// The start of a function's declaration, without what says nothing of its type.
pub(super) struct Header {
    tokens: Code,
    name: usize,
    /// Where the body opens among the file's tokens, in a definition.
    pub body: Option<usize>,
    parameters: Range<usize>,
    /// Where the declarator ends. The parameter declarations of an old-style definition follow.
    end: usize,
}

impl Placer<'_> {
    fn in_place(&mut self, code: Code, in_function: bool, writer: &mut Writer) {
        let Some(&first) = code.first() else { return };
        // After `if (c)` there is room for one statement only, so ours and the user's are made into one.
        let is_alone =
            |&last: &Token| last.is(Punct::RParen) || matches!(writer.word(last), "else" | "do");
        match in_function && before_labels(&self.code).last().is_some_and(is_alone) {
            true => self.code.extend(writer.write(
                Token {
                    zone: Zone::Code,
                    ..first
                },
                "if (({ # 0; })); else",
                [code],
            )),
            false => self.code.extend(code),
        }
    }

    /// Makes the invariants the first thing that each turn of the loop at `at` evaluates.
    fn invariants(
        &mut self,
        invariants: Vec<Code>,
        at: usize,
        writer: &mut Writer,
    ) -> Result<(), Fault> {
        let (tokens, mut at) = (self.tokens, skip_pragmas(self.tokens, at));
        let misplaced = invariants[0][0].fault(
            "a loop invariant, or any other clause of a loop, must stand just before its loop",
        );
        let is = |at: usize, punct| tokens.get(at).is_some_and(|token| token.is(punct));
        let word = |at: usize| tokens.get(at).map_or("", |&token| writer.word(token));
        if is(at + 1, Punct::Colon) && matches!(word(at + 2), "while" | "for" | "do") {
            at += 2;
        }
        let (position, template) = match word(at) {
            "while" => (at + 2, "#,"),
            "do" => (at + 1, "if (#); else"),
            "for" => {
                let mut end = at + 2;
                while end < tokens.len() && !is(end, Punct::Semi) {
                    end = skip(tokens, end);
                }
                (
                    end + 1,
                    if is(end + 1, Punct::Semi) {
                        "#, 1"
                    } else {
                        "#,"
                    },
                )
            }
            // The label of a loop that `goto` closes.
            _ if is(at + 1, Punct::Colon) => (at + 2, "if (#); else"),
            _ => return Err(misplaced),
        };
        let mark = writer.mark(tokens[at], Mark::Invariant, invariants);
        self.later
            .push((position, writer.write(tokens[at], template, [mark])));
        Ok(())
    }

    /// Writes a function with the parameters of the one declared at `at`, and the clauses for its body.
    fn contract(
        &mut self,
        clauses: Code,
        keyword: Token,
        result: &str,
        at: usize,
        writer: &mut Writer,
    ) -> Result<(), Fault> {
        let header = Header::at(self.tokens, at, self.keywords, writer);
        let header = header.ok_or_else(|| {
            keyword.fault("a contract must stand just before a function's declaration")
        })?;
        let part = |range: Range<usize>| header.tokens[range].to_vec();
        let (name, before) = (header.tokens[header.name], part(0..header.name));
        if writer.names.find(result).is_some() {
            let parts = [
                before.clone(),
                part(header.name + 1..header.parameters.start),
                part(header.parameters.end..header.end),
            ];
            self.code
                .extend(writer.write(name, &format!("# {result} # (void) #;"), parts));
        }
        let template = format!("# {}{} # {{ #; # }}", Mark::HOLDER, writer.marks.len());
        let opening = writer.mark(
            keyword,
            Mark::Contract(name.name().expect("the header has a name")),
            [],
        );
        let after = part(header.name + 1..header.tokens.len());
        self.code
            .extend(writer.write(name, &template, [before, after, opening, clauses]));
        Ok(())
    }
}

impl Header {
    pub fn name(&self) -> Token {
        self.tokens[self.name]
    }

    pub fn at(
        source: &[Token],
        mut at: usize,
        keywords: &Keywords,
        writer: &Writer,
    ) -> Option<Self> {
        let is = |at: usize, punct| source.get(at).is_some_and(|token| token.is(punct));
        let mut header = Header {
            tokens: Code::new(),
            name: 0,
            body: None,
            parameters: 0..0,
            end: 0,
        };
        let mut is_old_style = false;
        loop {
            at = skip_pragmas(source, at);
            let token = *source.get(at)?;
            let (word, is_named) = (writer.word(token), !header.parameters.is_empty());
            let is_name = token.name().is_some_and(|name| !keywords.contains(name));
            let open = at
                + 1
                + source[at + 1..]
                    .iter()
                    .take_while(|token| token.is(Punct::RParen))
                    .count();
            let mut next = at + 1;
            match token.pp.punct() {
                _ if word == OPEN || word == "typedef" => return None,
                _ if STORAGE_WORDS.contains(&word) => {}
                _ if GROUP_WORDS.contains(&word) && is(at + 1, Punct::LParen) => {
                    next = skip(source, at + 1)
                }
                Some(Punct::LBracket) if is(at + 1, Punct::LBracket) => next = skip(source, at),
                // The members of a struct that the result's type defines.
                Some(Punct::LBrace) if !is_named && starts_members(&source[..at], writer) => {
                    next = skip(source, at)
                }
                Some(Punct::LBrace) => {
                    header.body = Some(at);
                    return is_named.then_some(header);
                }
                Some(Punct::Semi | Punct::Comma | Punct::Eq) if !is_old_style => {
                    return is_named.then_some(header);
                }
                // In `T (*f(int))(int)` and in `T (f)(int)`, the first name before a group is a type.
                _ if !is_named
                    && is_name
                    && is(open, Punct::LParen)
                    && !is(open + 1, Punct::Star) =>
                {
                    let end = skip(source, open);
                    if !is(end, Punct::LParen) {
                        header.name = header.tokens.len();
                        header.parameters = header.name + (open - at)..header.name + (end - at);
                        next = end;
                    }
                    header.tokens.extend_from_slice(&source[at..next]);
                }
                _ => {
                    is_old_style |= is_named && !word.is_empty();
                    if token.opens()
                        && (is_named
                            || writer.word(source[at.saturating_sub(1)]).contains("typeof"))
                    {
                        next = skip(source, at);
                    }
                    header.tokens.extend_from_slice(&source[at..next]);
                }
            }
            if !is_old_style {
                header.end = header.tokens.len();
            }
            at = next;
        }
    }
}
