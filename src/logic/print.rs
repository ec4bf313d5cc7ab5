//! Terms as C expressions, and sequents as SMT-LIB.

use std::fmt::Write;

use super::bits::{Operator, Sign, to_signed};
use super::{Node, Sort, Symbol, Term, Terms};
use crate::base::Id;

/// Terms share their parts, so one printed in full can be exponentially long.
const MOST_NODES_SHOWN: u32 = 60;

impl Terms {
    /// The term as C would spell it. `resolve` may replace any subterm, and `name` may then name it.
    pub fn show(
        &self,
        term: Term,
        resolve: &dyn Fn(Term) -> Term,
        name: &dyn Fn(Term) -> Option<String>,
    ) -> String {
        Printer {
            terms: self,
            resolve,
            name,
            left: MOST_NODES_SHOWN,
        }
        .show(term)
        .0
    }

    /// An SMT-LIB script that is unsatisfiable when the formulas contradict one another. Open ones are quantified.
    pub fn smt_lib(&self, formulas: &[Term]) -> String {
        let open = formulas.iter().any(|&formula| self.has_bound(formula));
        let mut script = format!("(set-logic {})\n", if open { "UFBV" } else { "QF_UFBV" });
        let mut declared = rustc_hash::FxHashSet::default();
        for term in self.subterms(formulas.iter().copied(), |_| true) {
            let (node, sort) = (self.node(term), smt_sort(self.sort(term)));
            if let Node::Variable(symbol) | Node::Apply(symbol, _) = node
                && declared.insert(symbol)
            {
                let argument = node
                    .children()
                    .map(|argument| smt_sort(self.sort(argument)))
                    .collect::<String>();
                writeln!(
                    script,
                    "(declare-fun {} ({argument}) {sort})",
                    self.smt_name(symbol)
                )
                .unwrap();
            }
            if node.children().next().is_some() {
                let parameter = if self.has_bound(term) {
                    "(p (_ BitVec 64))"
                } else {
                    ""
                };
                let (index, body) = (term.node_index(), self.smt_definition(term));
                writeln!(script, "(define-fun t{index} ({parameter}) {sort} {body})").unwrap();
            }
        }
        for &formula in formulas {
            let text = self.smt_use(formula);
            match self.has_bound(formula) {
                true => writeln!(script, "(assert (forall ((p (_ BitVec 64))) {text}))").unwrap(),
                false => writeln!(script, "(assert {text})").unwrap(),
            }
        }
        script + "(check-sat)\n"
    }

    fn smt_name(&self, symbol: Symbol) -> String {
        let words: String = self[symbol]
            .name
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '_')
            .collect();
        format!("s{}_{words}", symbol.index())
    }

    fn smt_use(&self, term: Term) -> String {
        match self.node(term) {
            _ if term.is_negated() => format!("(not {})", self.smt_use(!term)),
            _ if term == Term::TRUE => "true".into(),
            Node::Constant(value) => format!("(_ bv{value} {})", self.sort(term).width()),
            Node::Bound => "p".into(),
            Node::Variable(symbol) => self.smt_name(symbol),
            _ if self.has_bound(term) => format!("(t{} p)", term.node_index()),
            _ => format!("t{}", term.node_index()),
        }
    }

    fn smt_definition(&self, term: Term) -> String {
        let (node, width) = (self.node(term), self.sort(term).width());
        let signed = |sign, signed: &str, unsigned: &str| {
            if sign == Sign::Signed {
                signed
            } else {
                unsigned
            }
            .to_owned()
        };
        let head = match node {
            Node::Constant(_) | Node::Bound | Node::Variable(_) => {
                unreachable!("leaves are written where they are used")
            }
            Node::Apply(function, _) => self.smt_name(function),
            Node::Offset(_, offset) => format!("bvadd (_ bv{offset} {width})"),
            Node::Ite(..) => "ite".into(),
            Node::And(..) => "and".into(),
            Node::Equal(..) => "=".into(),
            Node::Less(sign, ..) => signed(sign, "bvslt", "bvult"),
            Node::Binary(operator, ..) => match operator {
                Operator::Add => "bvadd".into(),
                Operator::Subtract => "bvsub".into(),
                Operator::Multiply => "bvmul".into(),
                Operator::Divide(sign) => signed(sign, "bvsdiv", "bvudiv"),
                Operator::Remainder(sign) => signed(sign, "bvsrem", "bvurem"),
                Operator::And => "bvand".into(),
                Operator::Or => "bvor".into(),
                Operator::Xor => "bvxor".into(),
                Operator::ShiftLeft => "bvshl".into(),
                Operator::ShiftRight(sign) => signed(sign, "bvashr", "bvlshr"),
            },
            Node::Resize(sign, inner) => match width.checked_sub(self.sort(inner).width()) {
                Some(extra) => format!("(_ {}_extend {extra})", signed(sign, "sign", "zero")),
                None => format!("(_ extract {} 0)", width - 1),
            },
        };
        format!(
            "({head} {})",
            node.children()
                .map(|child| self.smt_use(child))
                .collect::<Vec<_>>()
                .join(" ")
        )
    }
}

fn smt_sort(sort: Sort) -> String {
    if sort == Sort::Bool {
        "Bool".into()
    } else {
        format!("(_ BitVec {})", sort.width())
    }
}

struct Printer<'a> {
    terms: &'a Terms,
    resolve: &'a dyn Fn(Term) -> Term,
    name: &'a dyn Fn(Term) -> Option<String>,
    left: u32,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Arithmetic,
    Tight,
}

impl Printer<'_> {
    fn operand(&mut self, term: Term, at_least: Binding) -> String {
        let (text, binding) = self.show(term);
        if binding < at_least {
            format!("({text})")
        } else {
            text
        }
    }

    fn infix(
        &mut self,
        a: Term,
        operator: &str,
        b: Term,
        binding: Binding,
        operands: Binding,
    ) -> (String, Binding) {
        (
            format!(
                "{} {operator} {}",
                self.operand(a, operands),
                self.operand(b, operands)
            ),
            binding,
        )
    }

    fn show(&mut self, term: Term) -> (String, Binding) {
        let term = (self.resolve)(term);
        if let Some(name) = (self.name)(term) {
            let binding = if name.starts_with(['&', '*']) {
                Binding::Arithmetic
            } else {
                Binding::Tight
            };
            return (name, binding);
        }
        let Some(left) = self.left.checked_sub(1) else {
            return ("...".into(), Binding::Tight);
        };
        self.left = left;
        let (negated, width) = (term.is_negated(), self.terms.sort(term).width());
        let comparison = |this: &mut Self, a: Term, spellings: [&str; 2], b: Term| {
            this.infix(
                a,
                spellings[usize::from(negated)],
                b,
                Binding::Comparison,
                Binding::Arithmetic,
            )
        };
        let text = match self.terms.node(term) {
            Node::Constant(_) if term.as_bool().is_some() => (!negated).to_string(),
            Node::And(a, b) if negated => {
                return self.infix(!a, "||", !b, Binding::Or, Binding::Or);
            }
            Node::And(a, b) => return self.infix(a, "&&", b, Binding::And, Binding::And),
            Node::Equal(a, b) if self.terms.value(a).is_some() => {
                return comparison(self, b, ["==", "!="], a);
            }
            Node::Equal(a, b) => return comparison(self, a, ["==", "!="], b),
            Node::Less(_, a, b)
                if self.terms.sort(b) == Sort::Pointer && self.terms.value(b).is_some() =>
            {
                format!(
                    "{} is {}older than the allocation",
                    self.operand(a, Binding::Tight),
                    if negated { "not " } else { "" }
                )
            }
            Node::Less(_, a, b) => return comparison(self, a, ["<", ">="], b),
            _ if negated => format!("!{}", self.operand(!term, Binding::Tight)),
            Node::Constant(_) if term == Term::NULL => "NULL".into(),
            Node::Constant(value) if self.terms.sort(term) == Sort::Pointer => {
                format!("{value:#x}")
            }
            Node::Constant(value) if width < 32 => value.to_string(),
            Node::Constant(value) => to_signed(value, width).to_string(),
            Node::Bound => "p".into(),
            Node::Variable(symbol) => self.terms[symbol].name.clone(),
            Node::Apply(function, argument) => {
                let pattern = &self.terms[function].name;
                if pattern == "(*%)"
                    && self.terms.value(argument).is_some()
                    && let Some(name) = self.operand(argument, Binding::Choice).strip_prefix('&')
                    && !name.contains(' ')
                {
                    return (name.into(), Binding::Tight);
                }
                let binding = if pattern.contains("(%") {
                    Binding::Choice
                } else {
                    Binding::Tight
                };
                pattern.replace('%', &self.operand(argument, binding))
            }
            Node::Offset(base, offset) => {
                let step = to_signed(offset.into(), width);
                let (base, sign) = (
                    self.operand(base, Binding::Tight),
                    if step < 0 { '-' } else { '+' },
                );
                let unit = if self.terms.sort(term) == Sort::Pointer {
                    " bytes"
                } else {
                    ""
                };
                return (
                    format!("{base} {sign} {}{unit}", step.abs()),
                    Binding::Arithmetic,
                );
            }
            Node::Ite(condition, a, b) => {
                let [condition, a, b] =
                    [condition, a, b].map(|part| self.operand(part, Binding::Or));
                return (format!("{condition} ? {a} : {b}"), Binding::Choice);
            }
            Node::Binary(operator, a, b) => {
                return self.infix(
                    a,
                    operator.spelling(),
                    b,
                    Binding::Arithmetic,
                    Binding::Tight,
                );
            }
            Node::Resize(_, inner) => return self.show(inner),
        };
        (text, Binding::Tight)
    }
}
