//! Refuses input so deep that walking its tree would overflow the stack.

use rucc_base::Interner;
use rucc_lex::Punct;

use super::tokens::{Fault, Token};

/// How many brackets may be open at once. The parser has the same limit.
pub const MOST_BRACKETS: usize = rucc_parse::MAX_NESTING;
/// How many operators, `else`s and labels one statement may string together.
const LONGEST_CHAIN: usize = 20_000;

/// An open bracket.
#[derive(Default)]
struct Level {
    /// The length of the chains that it lies in.
    outer: usize,
    /// Operators since the last comma or statement.
    operators: usize,
    /// Keywords and `else`s since the last statement that had no `else` after it.
    statements: usize,
    /// Commas since the last statement. They make no chain in an initialiser, which no `;` ends.
    commas: usize,
}

pub fn check(tokens: &[Token], names: &Interner) -> Result<(), Fault> {
    let otherwise = names.find("else");
    let mut enclosing = Vec::new();
    let mut level = Level::default();
    for (at, &token) in tokens.iter().enumerate() {
        let Some(punct) = token.pp.punct() else { continue };
        let is_continued = || tokens.get(at + 1).is_some_and(|next| next.name() == otherwise);
        let mut length = level.outer + level.operators + level.statements;
        match punct {
            _ if token.opens() => {
                level.operators += 1;
                enclosing.push(std::mem::replace(&mut level, Level { outer: length, ..Level::default() }));
            }
            Punct::RParen | Punct::RBracket => {
                length += level.commas;
                level = enclosing.pop().unwrap_or_default();
            }
            Punct::RBrace | Punct::Semi => {
                match punct {
                    Punct::RBrace => level = enclosing.pop().unwrap_or_default(),
                    _ => length += std::mem::take(&mut level.commas),
                }
                level.statements = if is_continued() { level.statements + 1 } else { 0 };
                level.operators = 0;
            }
            Punct::Comma => (level.commas, level.operators) = (level.commas + 1, 0),
            _ => level.operators += 1,
        }
        if enclosing.len() > MOST_BRACKETS {
            return Err(token.fault(format!("brackets are nested more than {MOST_BRACKETS} deep")));
        }
        if length > LONGEST_CHAIN {
            return Err(token.fault(format!("this statement chains more than {LONGEST_CHAIN} operators or branches")));
        }
    }
    Ok(())
}
