//! Z3, for what normal forms leave open. It is asked only quantifier-free questions about bit-vectors.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use z3::ast::{BV, Bool, Dynamic};
use z3::{Config, Context, FuncDecl, SatResult, Solver, StatisticsValue, Tactic};

use super::linear::Linear;
use crate::base::{Id, z3_parameters};
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Node, Sort, Symbol, Term, Terms};

pub enum Reply {
    /// The positions of formulas that contradict one another.
    Contradictory(Vec<usize>),
    /// As a [`Model`](crate::logic::Model) has them.
    Satisfiable(FxHashMap<(Symbol, u128), u128>),
    OutOfBudget,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Whole,
    /// A few atoms. It is worth knowing which of them clash, and not worth making a solver for them.
    Atoms,
}

/// Z3's answers depend on all that its context has seen, so each prover has its own. It is made on first use.
#[derive(Debug, Default)]
pub struct Smt {
    /// For [`Question::Atoms`], with the limit that it has been given. To set one takes longer than most answers.
    solver: Option<(Solver, u32)>,
    context: Option<Context>,
    /// Z3 counts its work by context.
    units: u64,
    pub prefers_integers: bool,
}

impl Smt {
    pub fn has_started(&self) -> bool {
        self.context.is_some()
    }

    /// `limit` is in Z3's own units of work, which do not depend on the clock. Also returns how many it took.
    pub fn check(
        &mut self,
        question: Question,
        terms: &Terms,
        formulas: &[Term],
        limit: u32,
    ) -> (Reply, u64) {
        let mut spent = 0;
        if self.prefers_integers || question == Question::Atoms {
            match self.check_as(true, question, terms, formulas, limit) {
                (Reply::OutOfBudget, units) => spent = units,
                answered => return answered,
            }
        }
        let (reply, units) = self.check_as(false, question, terms, formulas, limit);
        (reply, spent + units)
    }

    fn check_as(
        &mut self,
        as_integers: bool,
        question: Question,
        terms: &Terms,
        formulas: &[Term],
        limit: u32,
    ) -> (Reply, u64) {
        let subterms = terms.subterms(formulas.iter().copied(), |_| true);
        let gates: u64 = subterms
            .iter()
            .filter(|_| !as_integers)
            .map(|&term| gates(terms, term))
            .sum();
        if gates > limit.into() {
            return (Reply::OutOfBudget, 0);
        }
        let (context, spent) = (self.context.get_or_insert_with(new_context), self.units);
        // The crate lets no object of Z3's into the closure, lest it be of another context.
        thread_local!(static KEPT: RefCell<Option<(Solver, u32)>> = const { RefCell::new(None) });
        KEPT.set(self.solver.take());
        let (reply, units) = z3::with_z3_context(context, || {
            let translation = Translation::new(terms, &subterms, as_integers);
            let configure = |solver: &Solver| {
                let mut parameters = z3_parameters(limit.into());
                // With relevancy, Z3 is slow to see that arguments with the same bits are equal.
                parameters.set_u32("relevancy", 0);
                // Left to choose, Z3 takes a solver for differences, which gives up on the rest.
                parameters.set_bool("auto_config", !as_integers);
                solver.set_params(&parameters);
            };
            let ask = |solver: &Solver| {
                let reply = translation.ask(solver, question, formulas, &subterms);
                match solver.get_statistics().value("rlimit count") {
                    Some(StatisticsValue::UInt(units)) => (reply, units.into()),
                    _ => (reply, spent),
                }
            };
            match question {
                Question::Whole => {
                    let solver = Tactic::new("simplify")
                        .and_then(&Tactic::new("smt"))
                        .solver();
                    configure(&solver);
                    ask(&solver)
                }
                Question::Atoms => KEPT.with_borrow_mut(|kept| {
                    let (solver, given) = kept.get_or_insert_with(|| (Solver::new(), 0));
                    if std::mem::replace(given, limit) != limit {
                        configure(solver);
                    }
                    solver.push();
                    let answer = ask(solver);
                    solver.pop(1);
                    answer
                }),
            }
        });
        self.solver = KEPT.take();
        self.units = units;
        (reply, gates + units.saturating_sub(spent))
    }
}

/// About how large a circuit Z3 builds for a term. Its own count of work leaves most of that out.
fn gates(terms: &Terms, term: Term) -> u64 {
    let width = u64::from(terms.sort(term).width());
    match terms.node(term) {
        Node::Binary(Operator::Divide(_) | Operator::Remainder(_), _, b)
            if !terms.value(b).is_some_and(u128::is_power_of_two) =>
        {
            8 * width * width
        }
        Node::Binary(Operator::Multiply, _, b) => {
            2 * width * terms.value(b).map_or(width, |it| it.count_ones().into())
        }
        _ => width,
    }
}

/// The crate hands out a new context only as a thread's first, or for the length of a closure.
fn new_context() -> Context {
    thread_local! {
        static FIRST_IS_TAKEN: Cell<bool> = const { Cell::new(false) };
        static NEWEST: RefCell<Option<Context>> = const { RefCell::new(None) };
    }
    if FIRST_IS_TAKEN.replace(true) {
        z3::with_z3_config(&Config::new(), || NEWEST.set(Some(Context::thread_local())));
    }
    NEWEST.take().unwrap_or_else(Context::thread_local)
}

struct Translation<'a> {
    terms: &'a Terms,
    made: FxHashMap<Term, Dynamic>,
    functions: FxHashMap<Symbol, FuncDecl>,
    /// What a translation into integers takes for granted, and whether its models are those of the terms.
    ranges: Vec<Bool>,
    is_exact: bool,
}

fn z3_sort(sort: Sort) -> z3::Sort {
    if sort == Sort::Bool {
        z3::Sort::bool()
    } else {
        z3::Sort::bitvector(sort.width())
    }
}

fn numeral(value: u128, width: u32) -> BV {
    let low = BV::from_u64(value as u64, width.min(64));
    if width <= 64 {
        low
    } else {
        BV::from_u64((value >> 64) as u64, width - 64).concat(low)
    }
}

impl<'a> Translation<'a> {
    fn new(terms: &'a Terms, subterms: &[Term], as_integers: bool) -> Self {
        let (made, functions, ranges) = Default::default();
        let mut this = Self {
            terms,
            made,
            functions,
            ranges,
            is_exact: true,
        };
        if as_integers {
            let mut linear = Linear::new(terms, subterms);
            (this.ranges, this.is_exact) = (std::mem::take(&mut linear.ranges), linear.is_exact);
            this.made = linear.into_bits();
        } else {
            subterms.iter().for_each(|&term| this.add(term));
        }
        this
    }

    fn ask(
        &self,
        solver: &Solver,
        question: Question,
        formulas: &[Term],
        subterms: &[Term],
    ) -> Reply {
        self.ranges.iter().for_each(|range| solver.assert(range));
        let mut labels = Vec::new();
        for (position, &formula) in formulas.iter().enumerate() {
            if question == Question::Whole {
                solver.assert(self.formula(formula));
                continue;
            }
            labels.push(Bool::new_const(format!("atom {position}")));
            solver.assert(labels[position].implies(self.formula(formula)));
        }
        let result = match question {
            Question::Whole => solver.check(),
            Question::Atoms => solver.check_assumptions(&labels),
        };
        match result {
            SatResult::Unsat if question == Question::Whole => {
                Reply::Contradictory((0..formulas.len()).collect())
            }
            SatResult::Unsat => {
                let core = solver.get_unsat_core();
                Reply::Contradictory(
                    (0..labels.len())
                        .filter(|&it| core.contains(&labels[it]))
                        .collect(),
                )
            }
            SatResult::Sat if self.is_exact => (solver.get_model())
                .and_then(|model| self.values(&model, subterms))
                .map_or(Reply::OutOfBudget, Reply::Satisfiable),
            _ => Reply::OutOfBudget,
        }
    }

    fn formula(&self, term: Term) -> Bool {
        let positive = self.made[&term.positive()]
            .as_bool()
            .expect("it is a formula");
        if term.is_negated() {
            positive.not()
        } else {
            positive
        }
    }

    fn bits(&self, term: Term) -> BV {
        self.made[&term]
            .as_bv()
            .expect("it is a pointer or an integer")
    }

    fn add(&mut self, term: Term) {
        let (terms, sort) = (self.terms, self.terms.sort(term));
        let made: Dynamic = match terms.node(term) {
            Node::Constant(_) if sort == Sort::Bool => Bool::from_bool(true).into(),
            Node::Constant(value) => numeral(value, sort.width()).into(),
            Node::Bound => unreachable!("universals are instantiated first"),
            Node::Variable(symbol) => Dynamic::new_const(symbol.index() as u32, &z3_sort(sort)),
            Node::Apply(function, argument) => {
                let declare = || {
                    FuncDecl::new(
                        function.index() as u32,
                        &[&z3_sort(terms.sort(argument))],
                        &z3_sort(sort),
                    )
                };
                self.functions
                    .entry(function)
                    .or_insert_with(declare)
                    .apply(&[&self.made[&argument]])
            }
            Node::Offset(base, offset) => self
                .bits(base)
                .bvadd(numeral(offset.into(), sort.width()))
                .into(),
            Node::Ite(a, b, c) if sort == Sort::Bool => self
                .formula(a)
                .ite(&self.formula(b), &self.formula(c))
                .into(),
            Node::Ite(a, b, c) => self.formula(a).ite(&self.made[&b], &self.made[&c]),
            Node::And(a, b) => Bool::and(&[self.formula(a), self.formula(b)]).into(),
            Node::Equal(a, b) => self.bits(a).eq(self.bits(b)).into(),
            Node::Less(Sign::Signed, a, b) => self.bits(a).bvslt(self.bits(b)).into(),
            Node::Less(Sign::Unsigned, a, b) => self.bits(a).bvult(self.bits(b)).into(),
            Node::Binary(operator, a, b) => binary(operator, &self.bits(a), self.bits(b)).into(),
            Node::Resize(sign, a) => {
                match (sort.width().checked_sub(terms.sort(a).width()), sign) {
                    (None, _) => self.bits(a).extract(sort.width() - 1, 0).into(),
                    (Some(extra), Sign::Signed) => self.bits(a).sign_ext(extra).into(),
                    (Some(extra), Sign::Unsigned) => self.bits(a).zero_ext(extra).into(),
                }
            }
        };
        self.made.insert(term, made);
    }

    fn values(
        &self,
        model: &z3::Model,
        subterms: &[Term],
    ) -> Option<FxHashMap<(Symbol, u128), u128>> {
        let value = |term: Term| -> Option<u128> {
            let part = |bits: BV| model.eval(&bits, true)?.as_u64().map(u128::from);
            match self.terms.sort(term) {
                Sort::Bool => model
                    .eval(&self.formula(term), true)?
                    .as_bool()
                    .map(u128::from),
                Sort::Int(width @ 65..) => Some(
                    part(self.bits(term).extract(width - 1, 64))? << 64
                        | part(self.bits(term).extract(63, 0))?,
                ),
                _ => part(self.bits(term)),
            }
        };
        let mut values = FxHashMap::default();
        for &term in subterms {
            match self.terms.node(term) {
                Node::Variable(symbol) => values.insert((symbol, 0), value(term)?),
                Node::Apply(function, argument) => {
                    values.insert((function, value(argument)?), value(term)?)
                }
                _ => None,
            };
        }
        Some(values)
    }
}

fn binary(operator: Operator, a: &BV, b: BV) -> BV {
    match operator {
        Operator::Add => a.bvadd(b),
        Operator::Subtract => a.bvsub(b),
        Operator::Multiply => a.bvmul(b),
        Operator::Divide(Sign::Signed) => a.bvsdiv(b),
        Operator::Divide(Sign::Unsigned) => a.bvudiv(b),
        Operator::Remainder(Sign::Signed) => a.bvsrem(b),
        Operator::Remainder(Sign::Unsigned) => a.bvurem(b),
        Operator::And => a.bvand(b),
        Operator::Or => a.bvor(b),
        Operator::Xor => a.bvxor(b),
        Operator::ShiftLeft => a.bvshl(b),
        Operator::ShiftRight(Sign::Signed) => a.bvashr(b),
        Operator::ShiftRight(Sign::Unsigned) => a.bvlshr(b),
    }
}
