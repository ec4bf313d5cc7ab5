//! A contract on a pointer to a function, moved to a function that stands for all its targets.

use rucc_lex::Punct;

use super::comments::{CLOSE, OPEN};
use crate::lower::front::tokens::{Code, Token, Writer, skip, skip_pragmas, starts_members};

const CONTRACT_WORDS: [&str; 10] = [
    "requires",
    "ensures",
    "assigns",
    "frees",
    "allocates",
    "behavior",
    "terminates",
    "exits",
    "check",
    "admit",
];

/// What a contract may stand on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hook<'a> {
    Type(&'a str),
    /// The tag of its struct, which may be empty, and its name.
    Field(&'a str, &'a str),
    Variable(&'a str),
}

impl Hook<'_> {
    pub const PREFIX: &'static str = "__kb_hook_";

    /// The name of the function that has the contract. It is the same in each file.
    pub fn function(self) -> String {
        match self {
            Hook::Type(name) => format!("{}type_{name}", Self::PREFIX),
            Hook::Field(tag, name) => format!("{}field_{tag}__{name}", Self::PREFIX),
            Hook::Variable(name) => format!("{}variable_{name}", Self::PREFIX),
        }
    }

    /// The name of the typedef, field or variable behind such a function.
    pub fn shown(function: &str) -> Option<&str> {
        let (kind, name) = function.strip_prefix(Self::PREFIX)?.split_once('_')?;
        Some(
            name.split_once("__")
                .filter(|_| kind == "field")
                .map_or(name, |(_, field)| field),
        )
    }
}

/// Each such contract goes, with a declaration of its function, to the end of the outermost declaration round it.
pub fn detach(tokens: Code, writer: &mut Writer) -> Code {
    let (Some(open), close) = (writer.names.find(OPEN), writer.names.find(CLOSE)) else {
        return tokens;
    };
    // For each open brace: the tag of its struct, or nothing if it opens anything else.
    let (mut braces, mut at) = (Vec::<Option<String>>::new(), 0);
    let (mut code, mut moved) = (Code::with_capacity(tokens.len()), Code::new());
    while let Some(&token) = tokens.get(at) {
        if token.name() == Some(open) {
            let mut end = at;
            while tokens
                .get(end)
                .is_some_and(|token| token.name() == Some(open))
            {
                let length = tokens[end..].iter().position(|token| token.name() == close);
                end = length.map_or(tokens.len(), |length| end + length + 1);
            }
            let is_contract = tokens
                .get(at + 1)
                .is_some_and(|&first| CONTRACT_WORDS.contains(&writer.word(first)));
            let may_be_hook = is_contract && braces.iter().all(Option::is_some);
            let tag = braces.last().and_then(Option::as_deref);
            match may_be_hook
                .then(|| declaration(&tokens[end..], tag, writer))
                .flatten()
            {
                Some(declaration) => {
                    moved.extend(tokens[at..end].iter().copied().chain(declaration))
                }
                None => code.extend(&tokens[at..end]),
            }
            at = end;
            continue;
        }
        // A field is known by its struct's tag, so a struct that has none gets one.
        let mut tag = String::new();
        if token.is(Punct::LBrace) && starts_members(&tokens[..at], writer) {
            tag = writer.word(tokens[at - 1]).to_owned();
            if matches!(&*tag, "struct" | "union") {
                let outer = braces.last().and_then(Option::as_deref).unwrap_or("");
                let name = name_with_contracts(&tokens[at..], writer);
                tag = name.map_or(String::new(), |name| format!("{outer}{name}_"));
                code.extend(writer.write(token, &tag, []));
            }
        }
        code.push(token);
        // The type checker keeps the name of a typedef only if it has an attribute, and this one means nothing to us.
        if !moved.is_empty() && writer.word(token) == "typedef" {
            code.extend(writer.write(token, "__attribute__((may_alias))", []));
        }
        match token.pp.punct() {
            Some(Punct::LBrace) => {
                braces.push(starts_members(&tokens[..at], writer).then_some(tag))
            }
            Some(Punct::RBrace) => _ = braces.pop(),
            Some(Punct::Semi) if braces.is_empty() => code.append(&mut moved),
            _ => {}
        }
        at += 1;
    }
    code.append(&mut moved);
    code
}

/// If these tokens start with the members of a struct, and one has a contract: the first name that is declared with it.
fn name_with_contracts(tokens: &[Token], writer: &Writer) -> Option<String> {
    let mut at = skip(tokens, 0);
    let opens_contract = |pair: &[Token]| {
        writer.word(pair[0]) == OPEN && CONTRACT_WORDS.contains(&writer.word(pair[1]))
    };
    tokens[..at].windows(2).any(opens_contract).then_some(())?;
    loop {
        let token = *tokens.get(at).filter(|token| !token.is(Punct::Semi))?;
        match writer.word(token) {
            "" | "const" | "volatile" | "__attribute__" => at = skip(tokens, at),
            name => return Some(name.into()),
        }
    }
}

/// Where the declarations start of the typedefs, fields and globals of this name that can have a contract.
pub fn declarations_of(name: &str, tokens: &[Token], writer: &mut Writer) -> Vec<usize> {
    let (mut found, mut braces, mut start) = (Vec::new(), Vec::new(), 0);
    for (at, is_annotation) in Vec::from_iter(super::zones(tokens, writer)) {
        match tokens[at].pp.punct() {
            _ if is_annotation => {}
            Some(Punct::LBrace) => braces.push(starts_members(&tokens[..at], writer)),
            Some(Punct::RBrace) => _ = braces.pop(),
            Some(Punct::Semi) => {}
            _ => {
                if writer.word(tokens[at]) == name
                    && !braces.contains(&false)
                    && let Some(declared) = declaration(&tokens[start..], None, writer)
                    && (declared.iter()).any(|&word| Hook::shown(writer.word(word)) == Some(name))
                    && found.last() != Some(&start)
                {
                    found.push(start);
                }
                continue;
            }
        }
        start = skip_pragmas(tokens, at + 1);
    }
    found
}

/// If these tokens start by declaring a pointer to a function, or a type of functions: a function of that type.
fn declaration(tokens: &[Token], tag: Option<&str>, writer: &mut Writer) -> Option<Code> {
    let is = |at: usize, punct| tokens.get(at).is_some_and(|token| token.is(punct));
    let (mut result, mut is_type, mut at) = (Code::new(), false, 0);
    while !is(at, Punct::LParen) {
        let token = *tokens
            .get(at)
            .filter(|token| token.name().is_some() || token.is(Punct::Star))?;
        match writer.word(token) {
            "typedef" => is_type = true,
            "static" | "extern" | "__extension__" => {}
            _ => result.push(token),
        }
        at += 1;
    }
    let after = skip(tokens, at);
    let (name, parameters) = if is(after, Punct::LParen) && (is_type || is(at + 1, Punct::Star)) {
        let inner = tokens[at + 1..after - 1]
            .split(|token| token.is(Punct::LBracket))
            .next()?;
        let is_plain = inner.iter().all(|token| !token.opens())
            && inner.iter().filter(|token| token.is(Punct::Star)).count() <= 1;
        (*inner.last().filter(|_| is_plain)?, after)
    } else {
        (result.pop().filter(|_| is_type)?, at)
    };
    let word = writer.word(name);
    let hook = match tag {
        _ if word.is_empty() => return None,
        Some(tag) => Hook::Field(tag, word),
        None if is_type => Hook::Type(word),
        None => Hook::Variable(word),
    };
    let parameters = tokens[parameters..skip(tokens, parameters)].to_vec();
    Some(writer.write(
        name,
        &format!("# {} #;", hook.function()),
        [result, parameters],
    ))
}
