//! The clauses of annotations, sorted by where their C has to go.

use rucc_base::Symbol;
use rucc_lex::Punct;

use super::Mark;
use super::grammar::{Logic, Parser};
use crate::ir::Trust;
use crate::lower::front::tokens::{Code, Fault, Token, Zone};

const CLAUSES: &str = "requires ensures assigns frees allocates terminates decreases behavior assumes assert loop \
    ghost predicate logic lemma";

/// What a run of annotations with no code between them says.
#[derive(Default)]
pub struct Clauses {
    /// Statements or declarations that stand where the annotations did.
    pub in_place: Code,
    /// For the loop that follows.
    pub of_loop: Vec<Code>,
    /// For the function that follows: statements, and the first clause's keyword.
    pub contract: Code,
    pub contract_start: Option<Token>,
    pub warnings: Vec<Fault>,
}

impl Clauses {
    /// Reads one annotation. `variables` are those of the function that it lies in or precedes.
    pub fn read(
        &mut self,
        parser: &mut Parser,
        in_function: bool,
        variables: &[Symbol],
    ) -> Result<(), Fault> {
        while !parser.peek().is_empty() {
            let (start, is_prefix) = (
                parser.token(),
                matches!(
                    parser.ahead(1),
                    "requires" | "ensures" | "exits" | "loop" | "lemma" | "invariant"
                ),
            );
            let trust = match parser.peek() {
                "check" if is_prefix => Trust::Withheld,
                "admit" if is_prefix => Trust::Given,
                _ => Trust::Earned,
            };
            parser.at += usize::from(trust != Trust::Earned);
            let word = parser.peek().to_owned();
            parser.at += 1;
            parser.shadows = match word.as_str() {
                "predicate" | "logic" | "inductive" | "lemma" => Vec::new(),
                _ => variables.to_vec(),
            };
            match word.as_str() {
                ";" => {}
                "ghost" => self.ghost(parser, start)?,
                "__kb_assert" | "check" | "admit" | "assume" | "invariant" | "for" | "loop"
                | "calls" | "breaks" | "continues" | "returns"
                    if !in_function =>
                {
                    return Err(start.fault("this annotation belongs inside a function"));
                }
                "__kb_assert" | "invariant" => self.statement(parser, start, trust)?,
                "check" => self.statement(parser, start, Trust::Withheld)?,
                "admit" | "assume" => self.statement(parser, start, Trust::Given)?,
                "calls" => {
                    let targets = locations(parser)?;
                    let mark = parser.marked(start, Mark::Calls, targets);
                    parser.expect(";")?;
                    self.in_place
                        .extend(parser.writer.write(start, "(void)#;", [mark]));
                }
                "loop" => self.loop_clause(parser, start, trust)?,
                "for" => {
                    skip_clause(parser)?;
                    self.unsupported_statement(
                        parser,
                        start,
                        "an annotation for some behaviors only",
                    );
                }
                "requires" | "ensures" | "assigns" | "frees" | "allocates" | "behavior"
                | "assumes" | "complete" | "disjoint" | "terminates" | "decreases" | "exits"
                | "breaks" | "continues" | "returns" => {
                    self.contract_start.get_or_insert(start);
                    self.contract_clause(parser, start, &word, trust)?;
                }
                "predicate" if !in_function && parser.in_spatial_clause() => {
                    self.in_place.extend(parser.spatial_definition(start)?);
                }
                "predicate" | "logic" | "inductive" if !in_function => {
                    self.definition(parser, start, &word)?
                }
                "axiomatic" if !in_function => {
                    parser.at += 1;
                    parser.expect("{")?;
                }
                "}" if !in_function => {}
                "lemma" if !in_function && trust.is_checked() => self.lemma(parser, start)?,
                "global" | "type" | "weak" | "strong"
                    if !in_function && [parser.peek(), parser.ahead(1)].contains(&"invariant") =>
                {
                    skip_clause(parser)?;
                    let unknown = parser.unsupported_since(start, "a data invariant");
                    self.hold_lemma(parser, start, "invariant".into(), Vec::new(), unknown);
                }
                // It claims nothing, and a formula that uses it has no translation.
                "type" if !in_function => skip_clause(parser)?,
                "axiom" | "lemma" if !in_function => {
                    self.warnings.push(start.fault("no proof uses this axiom"));
                    skip_clause(parser)?;
                }
                _ => {
                    parser.at -= 1;
                    let near = crate::lower::nearest(&word, CLAUSES.split_whitespace())
                        .unwrap_or_default();
                    return Err(parser.expected(&format!("a clause such as `{near}`")));
                }
            }
        }
        // A behavior ends with its comment.
        if let Some(start) = self.contract_start {
            self.add_to_contract(parser, start, Mark::Behavior(None), []);
        }
        Ok(())
    }

    fn statement(
        &mut self,
        parser: &mut Parser,
        keyword: Token,
        trust: Trust,
    ) -> Result<(), Fault> {
        let mut condition = parser.condition()?;
        if trust == Trust::Withheld {
            condition = parser.marked(keyword, Mark::Check, [condition]);
        }
        let mark = if trust.is_checked() {
            Mark::Assert
        } else {
            Mark::Assume
        };
        let mark = parser.marked(keyword, mark, [condition]);
        parser.expect(";")?;
        self.in_place
            .extend(parser.writer.write(keyword, "(void)#;", [mark]));
        Ok(())
    }

    /// An assertion that nothing can decide.
    pub fn unsupported_statement(&mut self, parser: &mut Parser, at: Token, construct: &str) {
        let condition = parser
            .writer
            .mark(at, Mark::Unsupported(construct.into()), []);
        let mark = parser.writer.mark(at, Mark::Assert, [condition]);
        self.in_place
            .extend(parser.writer.write(at, "(void)#;", [mark]));
    }

    /// What follows `loop`.
    fn loop_clause(
        &mut self,
        parser: &mut Parser,
        keyword: Token,
        trust: Trust,
    ) -> Result<(), Fault> {
        let word = parser.peek().to_owned();
        parser.at += 1;
        let (mark, arguments) = match word.as_str() {
            // An invariant is assumed only once it is proved, so `check` changes nothing.
            "invariant" if trust.is_checked() => {
                self.of_loop.push(parser.condition()?);
                return parser.expect(";").map(drop);
            }
            "invariant" => (Mark::Assume, vec![parser.condition()?]),
            "assigns" => (Mark::Assigns, assigned(parser)?),
            "frees" => (Mark::Frees, locations(parser)?),
            "allocates" => (Mark::Allocates, locations(parser)?),
            "variant" => (Mark::Variant, vec![measure(parser)?]),
            // These advise other tools, and claim nothing.
            "pragma" | "unroll" | "unfold" => return skip_clause(parser),
            _ => {
                parser.at -= 1;
                return Err(parser.expected("`invariant`, `assigns` or `variant`"));
            }
        };
        self.of_loop.push(parser.marked(keyword, mark, arguments));
        self.of_loop.extend(dependencies(parser, false)?);
        parser.expect(";").map(drop)
    }

    /// The rest of the annotation is C.
    fn ghost(&mut self, parser: &mut Parser, keyword: Token) -> Result<(), Fault> {
        // Either would attach itself to real code.
        let rest = &parser.tokens[parser.at.min(parser.tokens.len() - 1)..parser.tokens.len() - 1];
        if parser.peek() == "else"
            || rest
                .last()
                .is_none_or(|last| !last.is(Punct::Semi) && !last.is(Punct::RBrace))
        {
            return Err(keyword
                .fault("ghost code must be whole statements or declarations, each with its `;`"));
        }
        let mut depth = 0;
        while !parser.peek().is_empty() && depth >= 0 {
            let token = Token {
                zone: Zone::Ghost,
                ..parser.token()
            };
            depth += i32::from(token.opens()) - i32::from(token.closes());
            match parser.peek() {
                "$null" | "NULL" => {
                    self.in_place
                        .extend(parser.writer.write(token, "((void *)0)", []))
                }
                "$true" => self.in_place.extend(parser.writer.write(token, "1", [])),
                "$false" => self.in_place.extend(parser.writer.write(token, "0", [])),
                "$ghost" => {}
                word if word.starts_with('$') => {
                    return Err(parser.expected("C, since this is ghost code"));
                }
                _ => self.in_place.push(token),
            }
            parser.at += 1;
        }
        if depth == 0 {
            Ok(())
        } else {
            Err(keyword.fault("the brackets of this ghost code do not match"))
        }
    }

    fn contract_clause(
        &mut self,
        parser: &mut Parser,
        keyword: Token,
        word: &str,
        trust: Trust,
    ) -> Result<(), Fault> {
        let is_of_result = (parser.peek(), parser.ahead(1)) == ("$result", "$from");
        let (mark, arguments) = match word {
            "behavior" => {
                let name = parser.word("the behavior's name")?;
                self.add_to_contract(parser, keyword, Mark::Behavior(Some(name)), []);
                return parser.expect(":").map(drop);
            }
            "complete" | "disjoint" => {
                parser.expect("behaviors")?;
                let mut names = Vec::new();
                while parser.peek() != ";" && (names.is_empty() || parser.eat(",").is_some()) {
                    names.push(parser.word("the name of a behavior")?);
                }
                (
                    if word == "complete" {
                        Mark::Complete(names)
                    } else {
                        Mark::Disjoint(names)
                    },
                    Vec::new(),
                )
            }
            "assumes" => (Mark::Assumes, vec![parser.condition()?]),
            "requires" => (Mark::Requires(trust), vec![parser.condition()?]),
            "ensures" => (Mark::Ensures(trust), vec![parser.condition()?]),
            "terminates" => (Mark::Terminates, vec![parser.condition()?]),
            "decreases" => (Mark::Decreases, vec![measure(parser)?]),
            "assigns" => (Mark::Assigns, assigned(parser)?),
            "frees" => (Mark::Frees, locations(parser)?),
            "allocates" => (Mark::Allocates, locations(parser)?),
            _ => (Mark::Exits, vec![parser.condition()?]),
        };
        self.add_to_contract(parser, keyword, mark, arguments);
        if word == "assigns"
            && let Some(claim) = dependencies(parser, is_of_result)?
        {
            self.add_to_contract(parser, keyword, Mark::Ensures(Trust::Withheld), [claim]);
        }
        parser.expect(";").map(drop)
    }

    fn add_to_contract(
        &mut self,
        parser: &mut Parser,
        keyword: Token,
        mark: Mark,
        arguments: impl IntoIterator<Item = Code>,
    ) {
        let mark = parser.marked(keyword, mark, arguments);
        self.contract
            .extend(parser.writer.write(keyword, "#;", [mark]));
    }

    /// The rest of `lemma name{L}: P;`.
    fn lemma(&mut self, parser: &mut Parser, keyword: Token) -> Result<(), Fault> {
        let name = parser.word("the lemma's name")?;
        let labels = parser.labels()?;
        parser.expect(":")?;
        let mut formula = parser.condition()?;
        if labels.len() > 1 {
            formula = parser.unsupported_since(formula[0], "a lemma about several states");
        }
        self.hold_lemma(parser, keyword, name, labels, formula);
        parser.expect(";").map(drop)
    }

    fn hold_lemma(
        &mut self,
        parser: &mut Parser,
        keyword: Token,
        name: String,
        labels: Vec<String>,
        formula: Code,
    ) {
        let template = format!(
            "void {}{}(void) {{ #; }}",
            Mark::HOLDER,
            parser.writer.marks.len()
        );
        let mark = parser
            .writer
            .mark(keyword, Mark::Lemma { name, labels }, [formula]);
        self.in_place
            .extend(parser.writer.write(keyword, &template, [mark]));
    }

    /// `predicate name(parameters) = body;`, `logic type name(parameters) = body;`, or an `inductive`.
    fn definition(&mut self, parser: &mut Parser, keyword: Token, word: &str) -> Result<(), Fault> {
        let mut ty = if word == "logic" {
            Code::new()
        } else {
            parser.writer.write(keyword, "int", [])
        };
        while !matches!(parser.ahead(1), "(" | "{" | "=" | ";" | "") {
            ty.extend(parser.type_word());
        }
        let name = parser
            .token()
            .name()
            .ok_or_else(|| parser.expected("a name"))?;
        parser.at += 1;
        let has_cases = word == "inductive" && matches!(parser.ahead(1), "case" | "}");
        let mut labels = if has_cases {
            Vec::new()
        } else {
            parser.labels()?
        };
        let mut parameters = Code::new();
        if parser.eat("(").is_some() {
            for parameter in if parser.peek() == ")" {
                Vec::new()
            } else {
                parser.variables()?
            } {
                let template = if parameters.is_empty() { "# #" } else { "#, #" };
                parameters = parser
                    .writer
                    .write(keyword, template, [parameters, parameter]);
            }
            parser.expect(")")?;
        }
        let has_parameters = !parameters.is_empty();
        // A second overload is unsupported. So is a use in its own body, but of a predicate about one state.
        let is_supported = parser.unsupported.take().is_none() && !parser.logic.contains_key(&name);
        let may_recur = is_supported && word != "logic" && labels.len() <= 1;
        let holder = format!("{}{}", Mark::HOLDER, parser.writer.marks.len());
        let declare = |parser: &mut Parser, has_holder: bool| {
            let holder = has_holder.then(|| holder.clone());
            parser.logic.insert(
                name,
                Logic {
                    holder,
                    has_parameters,
                },
            );
        };
        let is_inductive = word == "inductive";
        let has_body = if is_inductive {
            may_recur
        } else {
            is_supported && parser.eat("=").is_some()
        };
        declare(parser, has_body && may_recur);
        if !has_body && is_inductive {
            parser.expect("{")?;
            parser.at -= 1;
            parser.skip();
            return Ok(());
        } else if !has_body {
            return skip_clause(parser);
        }
        let start = parser.at;
        let formulas = if is_inductive {
            cases(parser, &mut labels)?
        } else {
            let body = parser.formula()?;
            parser.expect(";")?;
            vec![body]
        };
        let is_translated = parser.unsupported.take().is_none();
        declare(parser, is_translated);
        if is_translated {
            let is_use = |pair: &[Token]| {
                pair[1].name() == Some(name) && !pair[0].is(Punct::Dot) && !pair[0].is(Punct::Arrow)
            };
            let recurs = parser.tokens[start - 1..parser.at].windows(2).any(is_use);
            let mark = if is_inductive || may_recur && recurs {
                Mark::Recursive {
                    name,
                    labels,
                    is_inductive,
                }
            } else {
                Mark::Definition(labels)
            };
            let body = parser.writer.mark(keyword, mark, formulas);
            let parameters = if has_parameters {
                parameters
            } else {
                parser.writer.write(keyword, "void", [])
            };
            self.in_place.extend(parser.writer.write(
                keyword,
                &format!("static # {holder}(#) {{ #; }}"),
                [ty, parameters, body],
            ));
        }
        Ok(())
    }
}

/// The locations of an `assigns`, in which `\result` is none.
fn assigned(parser: &mut Parser) -> Result<Vec<Code>, Fault> {
    list(parser, &["$nothing", "$result"])
}

fn locations(parser: &mut Parser) -> Result<Vec<Code>, Fault> {
    list(parser, &["$nothing"])
}

fn list(parser: &mut Parser, omitted: &[&str]) -> Result<Vec<Code>, Fault> {
    let mut items = Vec::new();
    loop {
        if omitted.contains(&parser.peek()) && matches!(parser.ahead(1), "," | ";" | "$from") {
            parser.at += 1;
        } else {
            items.push(parser.condition()?);
        }
        if parser.eat(",").is_none() {
            return Ok(items);
        }
    }
}

/// A `\from`, as a formula. Only that of `\result` has a translation.
fn dependencies(parser: &mut Parser, is_of_result: bool) -> Result<Option<Code>, Fault> {
    let Some(from) = parser.eat("$from") else {
        return Ok(None);
    };
    let sources = locations(parser)?;
    Ok(Some(if is_of_result {
        parser.marked(from, Mark::From, sources)
    } else {
        parser.unsupported_since(from, "`\\from`")
    }))
}

/// The rest of `inductive name(parameters) { case name{L}: formula; ... }`. Adds the labels of the cases to `labels`.
fn cases(parser: &mut Parser, labels: &mut Vec<String>) -> Result<Vec<Code>, Fault> {
    let mut cases = Vec::new();
    parser.expect("{")?;
    while parser.eat("}").is_none() {
        parser.expect("case")?;
        parser.word("the name of the case")?;
        let own = parser.labels()?;
        parser.expect(":")?;
        let mut case = parser.condition()?;
        if own.len() > 1 {
            case = parser.unsupported_since(case[0], "a case about several states");
        }
        parser.expect(";")?;
        labels.extend(own);
        cases.push(case);
    }
    Ok(cases)
}

/// The expression of a `loop variant` or a `decreases`.
fn measure(parser: &mut Parser) -> Result<Code, Fault> {
    let measure = parser.condition()?;
    if parser.eat("for").is_none() {
        return Ok(measure);
    }
    parser.word("the name of a relation")?;
    Ok(parser.unsupported_since(measure[0], "a measure with a relation of its own"))
}

/// Passes over the `;` that ends the clause, and those of any binders before it.
fn skip_clause(parser: &mut Parser) -> Result<(), Fault> {
    let mut wanted = 1;
    while wanted > 0 {
        match parser.peek() {
            "" => return Err(parser.expected("`;`")),
            "$forall" | "$exists" | "$let" | "$lambda" => wanted += 1,
            ";" => wanted -= 1,
            _ => {}
        }
        parser.skip();
    }
    Ok(())
}
