//! ACSL's formulas. Each rule returns C for what it has read.
//!
//! Only the connectives, the binders and chains of comparisons are parsed. Below them a term is C already, and passes
//! through with its backslash words and its brackets translated, so nothing here needs to know what names a type.

use rucc_base::Symbol;
use rucc_lex::Punct;
use rustc_hash::FxHashMap;

use super::Mark;
use super::spatial::Vocabulary;

use crate::lower::front::MOST_BRACKETS;
use crate::lower::front::tokens::{Code, Fault, Token, Writer, skip};

/// The connectives, the loosest first: spelling, translation, and whether it groups to the right.
const CONNECTIVES: [(&str, &str, bool); 5] = [
    ("$iff", "(!(#) == !(#))", false),
    ("$implies", "(!(#) || (#))", true),
    ("||", "# || #", false),
    ("$xor", "(!(#) != !(#))", false),
    ("&&", "# && #", false),
];
const RELATIONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
/// How many tokens the middle of `a < b < c` may have. It is written twice, so chains within chains double.
const LONGEST_REPEATED: usize = 10_000;
/// What else ends a term.
const SEPARATORS: [&str; 11] = [
    "", ")", "]", "}", ",", ";", "?", ":", "$dots", "$from", "for",
];

/// Backslash words of ACSL that have no translation. Any other is a mistake.
const UNSUPPORTED: &str = "abs allocable allocation automatic base_addr block_length ceil concat dangling dynamic empty \
    exit_status floor freeable ghost in initialized inter is_finite is_infinite is_NaN lambda length max min \
    nothing nth numof object_pointer offset pow product register sqrt static subset sum type typeof unallocated union \
    valid_function valid_index valid_range valid_string with";
/// Frama-C's headers declare these, so its users write them without a declaration of their own.
const STRING_LOGIC: [&str; 7] = [
    "valid_string",
    "valid_read_string",
    "valid_read_nstring",
    "strlen",
    "strcmp",
    "strncmp",
    "memcmp",
];
const SUPPORTED: &str = "at detached emp exists false forall fresh let none null old own read write result separated true valid valid_read";

/// A `predicate` or a `logic` function that annotations may name.
pub struct Logic {
    /// The C function that holds its body. Without one, it cannot be unfolded.
    pub holder: Option<String>,
    pub has_parameters: bool,
}

pub struct Parser<'a> {
    pub writer: &'a mut Writer,
    pub logic: &'a mut FxHashMap<Symbol, Logic>,
    pub vocabulary: &'a mut Vocabulary,
    /// The variables in scope, which hide the definitions of their names.
    pub shadows: Vec<Symbol>,
    /// Ends with the token that closes the annotation.
    pub tokens: &'a [Token],
    pub at: usize,
    /// The function whose type `\result` has, in a contract.
    pub result: Option<&'a str>,
    /// A construct that has been passed over. The nearest formula around it has no translation.
    pub unsupported: Option<String>,
    pub depth: usize,
}

impl Parser<'_> {
    pub fn token(&self) -> Token {
        self.tokens[self.at.min(self.tokens.len() - 1)]
    }

    /// The spelling of a token further on. It is empty at the end, and a literal's is `0`.
    pub fn ahead(&self, distance: usize) -> &str {
        match self.tokens[..self.tokens.len() - 1].get(self.at + distance) {
            Some(&token) if token.name().is_some() => self.writer.word(token),
            Some(token) => token.pp.punct().map_or("0", Punct::as_str),
            None => "",
        }
    }

    pub fn peek(&self) -> &str {
        self.ahead(0)
    }

    pub fn bump(&mut self) -> Token {
        let token = self.token();
        self.at += 1;
        token
    }

    pub fn eat(&mut self, spelling: &str) -> Option<Token> {
        (self.peek() == spelling).then(|| self.bump())
    }

    pub fn expect(&mut self, spelling: &str) -> Result<Token, Fault> {
        self.eat(spelling)
            .ok_or_else(|| self.expected(&format!("`{spelling}`")))
    }

    pub fn expected(&self, what: &str) -> Fault {
        let found = match self.peek() {
            "" => "the end of the annotation".into(),
            "0" => "this".into(),
            "$iff" => "`<==>`".into(),
            "$implies" => "`==>`".into(),
            "$dots" => "`..`".into(),
            other => format!("`{}`", other.replace('$', "\\").replace("__kb_", "")),
        };
        self.token()
            .fault(format!("in an annotation: expected {what}, found {found}"))
    }

    /// Passes an identifier, and returns it.
    pub fn word(&mut self, what: &str) -> Result<String, Fault> {
        let word = self.writer.word(self.token()).to_owned();
        if word.is_empty() || self.peek().is_empty() {
            return Err(self.expected(what));
        }
        self.at += 1;
        Ok(word)
    }

    /// A mark that stands for all the text from `first` to the last token that has been read.
    pub fn marked(
        &mut self,
        first: Token,
        mark: Mark,
        arguments: impl IntoIterator<Item = Code>,
    ) -> Code {
        let mut code = self.writer.mark(first, mark, arguments);
        let last = code.last_mut().expect("a mark is a call");
        last.pp.span = self.tokens[self.at.min(self.tokens.len()) - 1].pp.span;
        code
    }

    /// A formula with no translation, in place of all that has been read from `first` on.
    pub fn unsupported_since(&mut self, first: Token, construct: &str) -> Code {
        self.marked(first, Mark::Unsupported(construct.into()), [])
    }

    /// Passes over a token, or the group that it opens.
    pub fn skip(&mut self) {
        self.at = skip(&self.tokens[..self.tokens.len() - 1], self.at);
    }

    /// A whole formula, which is a mark if it cannot be translated.
    pub fn condition(&mut self) -> Result<Code, Fault> {
        let code = self.formula()?;
        Ok(self.settle(code))
    }

    pub fn formula(&mut self) -> Result<Code, Fault> {
        while self.ahead(1) == ":" && !SEPARATORS.contains(&self.peek()) && !self.token().opens() {
            self.at += 2;
        }
        self.conditional()
    }

    /// Replaces a formula in which something was passed over.
    pub fn settle(&mut self, code: Code) -> Code {
        let Some(construct) = self.unsupported.take() else {
            return code;
        };
        self.unsupported_since(code.first().copied().unwrap_or(self.token()), &construct)
    }

    /// Notes a construct that has no translation, and returns something to stand where it did.
    fn pass_over(&mut self, at: Token, construct: impl Into<String>) -> Code {
        self.unsupported.get_or_insert(construct.into());
        vec![at]
    }

    fn too_deep(&self) -> Fault {
        self.token().fault(format!(
            "this annotation is nested more than {MOST_BRACKETS} deep"
        ))
    }

    pub fn nested(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<Code, Fault>,
    ) -> Result<Code, Fault> {
        if self.depth > MOST_BRACKETS {
            return Err(self.too_deep());
        }
        let outer = self.unsupported.take();
        self.depth += 1;
        let code = rule(self);
        self.depth -= 1;
        self.unsupported = outer.or(self.unsupported.take());
        code
    }

    fn conditional(&mut self) -> Result<Code, Fault> {
        let test = self.connected(0)?;
        if self.eat("?").is_none() {
            return Ok(test);
        }
        let then = self.nested(Self::conditional)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        Ok(self
            .writer
            .write(test[0], "(# ? # : #)", [test, then, otherwise]))
    }

    fn connected(&mut self, level: usize) -> Result<Code, Fault> {
        let Some(&(spelling, template, to_the_right)) = CONNECTIVES.get(level) else {
            return self.wand();
        };
        let mut left = self.connected(level + 1)?;
        let mut length = 0;
        while self.peek() == spelling {
            // Each of these translations holds the last in brackets.
            length += usize::from(template.starts_with('('));
            if length > MOST_BRACKETS {
                return Err(self.too_deep());
            }
            left = self.settle(left);
            self.at += 1;
            let right =
                self.nested(|it| it.connected(if to_the_right { level } else { level + 1 }))?;
            let right = self.settle(right);
            left = self.writer.write(left[0], template, [left, right]);
        }
        Ok(left)
    }

    /// `a < b <= c` is `a < b && b <= c`.
    pub fn relation(&mut self) -> Result<Code, Fault> {
        let mut code = self.term()?;
        let mut previous: Option<(Code, Token)> = None;
        while RELATIONS.contains(&self.peek()) {
            let relation = self.bump();
            let right = self.term()?;
            // `a == b & c == d` is no chain, since the bitwise operators bind less tightly.
            if let Some((middle, before)) =
                previous.filter(|(middle, _)| !has_bitwise_operator(middle))
            {
                let has = |puncts: &[Punct]| {
                    puncts
                        .iter()
                        .any(|&punct| before.is(punct) || relation.is(punct))
                };
                if has(&[Punct::Ne]) || has(&[Punct::Lt, Punct::Le]) && has(&[Punct::Gt, Punct::Ge])
                {
                    return Err(relation.fault(
                        "in an annotation: chained comparisons must all point the same way",
                    ));
                }
                if middle.len() > LONGEST_REPEATED {
                    return Err(relation.fault(
                        "in an annotation: too much stands between these chained comparisons",
                    ));
                }
                code = self.writer.write(relation, "# && #", [code, middle]);
            }
            code.push(relation);
            code.extend_from_slice(&right);
            previous = Some((right, relation));
        }
        Ok(code)
    }

    pub fn term(&mut self) -> Result<Code, Fault> {
        let mut code = Code::new();
        loop {
            let word = self.peek();
            let last = code.last().copied();
            let follows_operand =
                last.is_some_and(|last| last.pp.punct().is_none() || last.closes());
            // A clause's keyword here shows that the `;` before it is missing.
            let is_clause = matches!(
                word,
                "requires" | "ensures" | "assigns" | "loop" | "__kb_assert"
            );
            if self.ends_term(0) || follows_operand && (is_clause || self.at_spatial_connective()) {
                return if code.is_empty() {
                    Err(self.expected("an expression"))
                } else {
                    Ok(code)
                };
            }
            let is_field = last.is_some_and(|last| last.is(Punct::Dot) || last.is(Punct::Arrow));
            let token = self.token();
            let part = match word {
                _ if self.spatial_word(self.at).is_some() => self.nested(Self::spatial_atom)?,
                // Arithmetic in annotations is exact already.
                "(" if (self.ahead(1), self.ahead(2)) == ("integer", ")") && !self.ends_term(3) => {
                    self.at += 3;
                    continue;
                }
                "(" if (self.ahead(1), self.ahead(2)) == ("real", ")") && !self.ends_term(3) => {
                    self.at += 3;
                    self.pass_over(token, "a real number")
                }
                "(" | "[" => self.nested(Self::group)?,
                "{" => {
                    self.skip();
                    self.pass_over(token, "a set, a label or an update in braces")
                }
                "=" => {
                    return Err(token.fault("in an annotation: `=` assigns; write `==` to compare"));
                }
                "NULL" => {
                    self.at += 1;
                    self.writer.write(token, "((void *)0)", [])
                }
                _ if word.starts_with('$') => self.nested(Self::backslash_word)?,
                _ if !is_field
                    && token.name().is_some_and(|name| {
                        self.logic
                            .get(&name)
                            .is_some_and(|it| it.has_parameters || !self.shadows.contains(&name))
                    }) =>
                {
                    self.nested(Self::logic_name)?
                }
                _ if !is_field && STRING_LOGIC.contains(&word) && self.ahead(1) == "(" => {
                    let construct = format!("`{word}`");
                    self.at += 1;
                    self.skip();
                    self.pass_over(token, construct)
                }
                _ => vec![self.bump()],
            };
            code.extend(part);
        }
    }

    fn ends_term(&self, distance: usize) -> bool {
        let word = self.ahead(distance);
        RELATIONS.contains(&word)
            || SEPARATORS.contains(&word)
            || CONNECTIVES.iter().any(|it| it.0 == word)
    }

    fn group(&mut self) -> Result<Code, Fault> {
        let open = self.bump();
        let close = if open.is(Punct::LParen) { ")" } else { "]" };
        let mut code = vec![open];
        while self.peek() != close {
            code.extend(self.nested(Self::range)?);
            match self.eat(",") {
                Some(comma) => code.push(comma),
                None => break,
            }
        }
        code.push(self.expect(close)?);
        Ok(code)
    }

    /// A formula, or `first .. last`.
    fn range(&mut self) -> Result<Code, Fault> {
        let first = if self.peek() == "$dots" {
            None
        } else {
            Some(self.formula()?)
        };
        let Some(dots) = self.eat("$dots") else {
            return Ok(first.unwrap_or_default());
        };
        let last = if matches!(self.peek(), ")" | "]") {
            None
        } else {
            Some(self.nested(Self::formula)?)
        };
        let [first, last] = [first, last]
            .map(|end| end.unwrap_or_else(|| self.writer.mark(dots, Mark::OpenEnd, [])));
        Ok(self.writer.mark(first[0], Mark::Range, [first, last]))
    }

    pub fn arguments(&mut self) -> Result<Vec<Code>, Fault> {
        self.expect("(")?;
        let mut arguments = vec![self.nested(Self::formula)?];
        while self.eat(",").is_some() {
            arguments.push(self.nested(Self::formula)?);
        }
        self.expect(")")?;
        Ok(arguments)
    }

    /// The `{K, L}` after a predicate's name, if there is one.
    pub fn labels(&mut self) -> Result<Vec<String>, Fault> {
        let mut labels = Vec::new();
        if self.eat("{").is_some() {
            while labels.is_empty() || self.eat(",").is_some() {
                labels.push(self.word("a label")?);
            }
            self.expect("}")?;
        }
        Ok(labels)
    }

    fn with_labels(&mut self, at: Token, labels: Vec<String>, call: Code) -> Code {
        if labels.is_empty() {
            return call;
        }
        let mark = self.writer.mark(at, Mark::Labels(labels), []);
        self.writer.write(at, "(#, #)", [mark, call])
    }

    fn logic_name(&mut self) -> Result<Code, Fault> {
        let token = self.bump();
        let labels = self.labels()?;
        let Some(logic) = token.name().and_then(|name| self.logic.get(&name)) else {
            return Ok(vec![token]);
        };
        let call = match (logic.holder.clone(), self.peek() == "(") {
            (_, false) if logic.has_parameters => return Ok(vec![token]),
            (Some(holder), true) => [self.writer.write(token, &holder, []), self.group()?].concat(),
            (Some(holder), false) => self.writer.write(token, &format!("{holder}()"), []),
            (None, _) => {
                let construct = format!("`{}`, which cannot be unfolded", self.writer.word(token));
                return Ok(self.pass_over(token, construct));
            }
        };
        Ok(self.with_labels(token, labels, call))
    }

    fn backslash_word(&mut self) -> Result<Code, Fault> {
        let word = self.peek()[1..].to_owned();
        let token = self.bump();
        let mut call = |mark| {
            let (labels, arguments) = (self.labels()?, self.arguments()?);
            let call = self.marked(token, mark, arguments);
            Ok(self.with_labels(token, labels, call))
        };
        match word.as_str() {
            "fresh" => call(Mark::Fresh),
            "valid" | "valid_read" => call(Mark::Valid),
            "separated" => call(Mark::Separated),
            "detached" => call(Mark::Detached),
            "null" => Ok(self.writer.write(token, "((void *)0)", [])),
            "true" => Ok(self.writer.write(token, "1", [])),
            "false" => Ok(self.writer.write(token, "0", [])),
            "result" => {
                let function = self
                    .result
                    .ok_or_else(|| token.fault("`\\result` can be used only in a contract"))?;
                let mark = self.writer.mark(token, Mark::Result, []);
                Ok(self
                    .writer
                    .write(token, &format!("(#, {function}())"), [mark]))
            }
            "old" | "at" => self.earlier(token, word == "at"),
            "forall" | "exists" => {
                let (mut variables, outer) = (Code::new(), self.shadows.len());
                for variable in self.variables()? {
                    variables = self.writer.write(token, "# #;", [variables, variable]);
                }
                self.expect(";")?;
                let body = self.nested(Self::formula)?;
                self.shadows.truncate(outer);
                let body = self.writer.mark(
                    token,
                    if word == "forall" {
                        Mark::ForAll
                    } else {
                        Mark::Exists
                    },
                    [body],
                );
                Ok(self.writer.write(token, "({ # #; })", [variables, body]))
            }
            "let" => {
                let name = vec![self.bump()];
                self.expect("=")?;
                let value = self.nested(Self::formula)?;
                self.expect(";")?;
                let outer = self.shadows.len();
                self.shadows.extend(name[0].name());
                let body = self.nested(Self::formula)?;
                self.shadows.truncate(outer);
                Ok(self
                    .writer
                    .write(token, "({ __auto_type # = #; #; })", [name, value, body]))
            }
            _ if UNSUPPORTED.split_whitespace().any(|known| known == word) => {
                self.labels()?;
                if self.peek() == "(" {
                    self.skip();
                }
                Ok(self.pass_over(token, format!("`\\{word}`")))
            }
            _ => {
                let near = crate::lower::nearest(&word, SUPPORTED.split(' ')).unwrap_or_default();
                Err(token.fault(format!(
                    "`\\{word}` is not a word of ACSL; the nearest is `\\{near}`"
                )))
            }
        }
    }

    /// The rest of `\old(e)` or `\at(e, label)`.
    fn earlier(&mut self, token: Token, has_label: bool) -> Result<Code, Fault> {
        self.expect("(")?;
        let value = self.nested(Self::formula)?;
        let mut label = "Old".into();
        if has_label {
            self.expect(",")?;
            label = self.word("a label")?;
        }
        self.expect(")")?;
        let mark = self.writer.mark(token, Mark::At(label), []);
        Ok(self.writer.write(token, "(#, #)", [mark, value]))
    }

    /// `int i, j, struct node *p`: a declaration in C for each variable.
    pub fn variables(&mut self) -> Result<Vec<Code>, Fault> {
        let mut declarations = Vec::new();
        let mut ty = Code::new();
        loop {
            let mut part = Code::new();
            while !matches!(self.peek(), "," | ";" | ")" | "") {
                part.extend(self.type_word());
            }
            let is_word = |token: &Token| token.name().is_some();
            let Some(name) = part.iter().rposition(is_word) else {
                return Err(self.expected("a variable"));
            };
            self.shadows.extend(part[name].name());
            let type_length = part[..name]
                .iter()
                .take_while(|token| is_word(token))
                .count();
            if type_length > 0 {
                ty = part.drain(..type_length).collect();
            } else if ty.is_empty() {
                return Err(part[name].fault("in an annotation: this variable needs a type"));
            }
            declarations.push(ty.iter().copied().chain(part).collect());
            if self.eat(",").is_none() {
                return Ok(declarations);
            }
        }
    }

    /// The next token of a type, with ACSL's own types as C's.
    pub fn type_word(&mut self) -> Code {
        let token = self.bump();
        let is_type = !matches!(self.peek(), "," | ";" | ")");
        match self.writer.word(token) {
            "integer" if is_type => self.writer.write(token, "__kb_integer", []),
            "boolean" if is_type => self.writer.write(token, "_Bool", []),
            "real" if is_type => self.writer.write(token, "double", []),
            _ if token.is(Punct::Lt) => self.pass_over(token, "a polymorphic type"),
            _ => vec![token],
        }
    }
}

/// Whether a term has `&`, `|` or `^` between two operands, outside all brackets.
fn has_bitwise_operator(term: &[Token]) -> bool {
    let mut at = 0;
    while at < term.len() {
        let follows_cast = at >= 2 && term[at - 1].closes() && term[at - 2].is(Punct::Star);
        let is_binary =
            at > 0 && !follows_cast && (term[at - 1].closes() || term[at - 1].pp.punct().is_none());
        if is_binary
            && matches!(
                term[at].pp.punct(),
                Some(Punct::Amp | Punct::Pipe | Punct::Caret)
            )
        {
            return true;
        }
        at = skip(term, at);
    }
    false
}
