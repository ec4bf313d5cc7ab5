//! Drops the functions of system headers that the program never names, which are most of what those headers hold.

use std::ops::Range;

use rucc_base::{Interner, Symbol};
use rucc_diag::SourceMap;
use rucc_lex::{Keywords, Punct};
use rustc_hash::FxHashMap;

use super::tokens::{Code, Token, skip};

/// `wanted` are names that count as used.
pub fn drop_functions(
    mut tokens: Code,
    wanted: impl Iterator<Item = Symbol>,
    keywords: &Keywords,
    names: &Interner,
    map: &SourceMap,
) -> Code {
    let mut unused: FxHashMap<Symbol, Vec<Range<usize>>> = FxHashMap::default();
    let mut used = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let start = at;
        match function_at(&tokens, start, keywords, names)
            .filter(|_| map.is_system(tokens[start].pp.span.lo))
        {
            Some((name, end)) => {
                at = end;
                unused.entry(name).or_default().push(start..end);
            }
            None => {
                while at < tokens.len() && (at == start || !is_end(tokens[at - 1])) {
                    at = skip(&tokens, at);
                }
                used.push(start..at);
            }
        }
    }
    used.extend(wanted.filter_map(|name| unused.remove(&name)).flatten());
    while let Some(range) = used.pop().filter(|_| !unused.is_empty()) {
        used.extend(
            tokens[range]
                .iter()
                .filter_map(|token| unused.remove(&token.name()?))
                .flatten(),
        );
    }
    let mut is_kept = vec![true; tokens.len()];
    unused
        .into_values()
        .flatten()
        .for_each(|range| is_kept[range].fill(false));
    let mut is_kept = is_kept.into_iter();
    tokens.retain(|_| is_kept.next() == Some(true));
    tokens
}

fn is_end(token: Token) -> bool {
    token.is(Punct::Semi) || token.is(Punct::RBrace)
}

/// The name and the end of the declaration that starts here, if it plainly declares one function and nothing else.
fn function_at(
    tokens: &[Token],
    mut at: usize,
    keywords: &Keywords,
    names: &Interner,
) -> Option<(Symbol, usize)> {
    let word = |at: usize| {
        tokens
            .get(at)
            .and_then(|token| token.name())
            .map_or("", |name| names.resolve(name))
    };
    let is = |at: usize, punct| tokens.get(at).is_some_and(|token| token.is(punct));
    at += usize::from(word(at) == "__extension__");
    matches!(word(at), "extern" | "static").then_some(())?;
    let mut name = None;
    loop {
        let token = *tokens.get(at)?;
        at = match word(at) {
            "__attribute__" | "__asm__" if is(at + 1, Punct::LParen) => {
                // Constructors and destructors run without being named.
                let end = skip(tokens, at + 1);
                (at..end)
                    .all(|at| !word(at).contains("structor"))
                    .then_some(end)?
            }
            "" if token.is(Punct::Semi) || token.is(Punct::LBrace) => {
                return Some((name?, skip(tokens, at)));
            }
            _ if name.is_some() => return None,
            // The result's type may be what first declares a tag.
            "struct" | "union" | "enum" => return None,
            "" if !token.is(Punct::Star) => return None,
            _ if is(at + 1, Punct::LParen) => {
                name = Some(
                    token
                        .name()
                        .filter(|&name| !keywords.contains(name) && !is(at + 2, Punct::Star))?,
                );
                skip(tokens, at + 1)
            }
            _ => at + 1,
        };
    }
}
