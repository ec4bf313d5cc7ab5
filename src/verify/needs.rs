//! Which of the values that an entry takes on trust it really needs to be fit, and how to say so.

use super::Context;
use super::attempt::Attempt;
use crate::base::{Budget, Span};
use crate::ir::Types;
use crate::logic::{Sort, Term};
use crate::prove::{Answer, Effort};
use crate::report;
use crate::vc::{Check, Conditions, Fitness, Need};

/// The questions are paid from a purse that is linear in the function. What it does not cover is listed as needed.
const STEPS: u64 = 40_000;
const STEPS_PER_TERM: u64 = 30;
const STEPS_PER_TERM_OF_ONE: u64 = 2;
const STEPS_PER_EXCERPT: u64 = 10_000;
const Z3_UNITS: u32 = 20_000;

#[derive(Debug, Default)]
pub struct Reliance {
    pub needs: Vec<report::Need>,
    /// It is proved to leave no pointer dangling, as far as callers that go by its contract assume that.
    pub keeps_promises: bool,
}

impl Reliance {
    pub fn absorb(&mut self, other: Self) {
        self.keeps_promises |= other.keeps_promises;
        other.needs.into_iter().for_each(|need| self.add(need));
    }

    pub fn add(&mut self, need: report::Need) {
        let is_same = |other: &report::Need| match need.acsl {
            Some(_) => other.acsl == need.acsl,
            None => (&other.acsl, other.site, other.what) == (&None, need.site, need.what),
        };
        if !self.needs.iter().any(is_same) {
            self.needs.push(need);
        }
    }
}

/// Of the `wanted` uses, those that fail in every run that gets to them, though some run does. No caller can meet such
/// a need.
pub fn hopeless(attempt: &mut Attempt, wanted: impl Fn(Span) -> bool) -> Vec<Span> {
    let Attempt {
        conditions,
        inquiry,
        ..
    } = attempt;
    let mut budget = Budget::new(10 * STEPS + STEPS_PER_TERM * inquiry.size());
    let mut sites = Vec::new();
    // A pointer can be fit for any number of uses, but one number may have to lie in two ranges.
    let mut needs = conditions.findings.needs.clone();
    needs.retain(|need| matches!(conditions.terms.sort(need.value), Sort::Int(_)));
    for need in needs.into_iter().skip(1).filter(|need| wanted(need.site)) {
        let effort = Effort {
            steps: STEPS,
            generations: 1,
            z3: Z3_UNITS,
            z3_takes_over: false,
        };
        let mut ask = |check| inquiry.ask(conditions, check, effort, &mut budget);
        let never_met = Check {
            formula: !need.is_met,
            ..need.check
        };
        if matches!(ask(never_met), Answer::Contradictory(_))
            && !matches!(ask(need.check), Answer::Contradictory(_))
        {
            sites.push(need.site);
        }
    }
    sites
}

pub fn examine(context: Context, entry: crate::ir::FunctionId, attempt: &mut Attempt) -> Reliance {
    let Attempt {
        conditions,
        inquiry,
        ..
    } = attempt;
    let (needs, promises) = (
        conditions.findings.needs.clone(),
        conditions.findings.promises.clone(),
    );
    let checks = needs
        .iter()
        .map(|need| need.check)
        .chain(promises.iter().copied());
    let mut formulas = conditions
        .paths
        .formulas(checks.clone().map(|check| check.path));
    formulas.extend(checks.map(|check| check.formula));
    let steps = if inquiry.has_excerpts() {
        STEPS_PER_EXCERPT * (needs.len() + promises.len()) as u64
    } else {
        inquiry.prover.include(&mut conditions.terms, &formulas);
        STEPS_PER_TERM * inquiry.size()
    };

    let mut budget = Budget::new(STEPS + steps);
    // A need that is real takes a whole model to confirm, and must leave steps for those that are not.
    let for_one = STEPS + STEPS_PER_TERM_OF_ONE * inquiry.size();
    let mut holds = |conditions: &mut Conditions, check: Check, most: u64| {
        let effort = Effort {
            steps: budget.left().min(most),
            generations: 1,
            z3: 0,
            z3_takes_over: false,
        };
        if inquiry.has_excerpts() && check.formula != Term::TRUE {
            let answer = inquiry.ask_nearby(conditions, check, effort, &mut budget);
            return matches!(answer, Answer::Contradictory(_));
        }
        check.formula == Term::TRUE
            || inquiry.holds_plainly(conditions, check)
            || effort.steps > 0
                && matches!(
                    inquiry.ask(conditions, check, effort, &mut budget),
                    Answer::Contradictory(_)
                )
    };
    let keeps_promises = promises.into_iter().all(|promise| {
        let is_likely = promise.formula != Term::FALSE;
        holds(
            conditions,
            promise,
            if is_likely { u64::MAX } else { for_one },
        )
    });
    let function = &context.program.functions[entry].name;
    let mut reliance = Reliance {
        needs: Vec::new(),
        keeps_promises,
    };
    let mut seen = rustc_hash::FxHashSet::default();
    for need in needs {
        let (acsl, what) = (
            acsl(&context.program.types, conditions, need),
            in_words(need.fitness),
        );
        let key = (
            need.is_on_entry.then(|| (need.value, what, acsl.clone())),
            (!need.is_on_entry).then_some(need.site),
        );
        if seen.contains(&key) || holds(conditions, need.check, for_one) {
            continue;
        }
        seen.insert(key);
        reliance.add(report::Need {
            function: function.clone(),
            acsl,
            what,
            site: need.site,
        });
    }
    reliance
}

fn acsl(types: &Types, conditions: &Conditions, need: Need) -> Option<String> {
    if !need.is_on_entry {
        return None;
    }
    let (base, offset) = conditions.terms.split_offset(need.value);
    let text = |value| conditions.show(value);
    let pointee = conditions.pointees.get(&base);
    let size = pointee.map_or(0, |&it| {
        if types.is_flexible(it) {
            u64::MAX / 2
        } else {
            types.size(it)
        }
    });
    match need.fitness {
        Fitness::Valid if offset < size.max(1) => Some(format!("\\valid({})", text(base))),
        Fitness::Valid if offset as i64 > 0 && size > 0 => Some(format!(
            "\\valid({} + (0 .. {}))",
            text(base),
            offset / size
        )),
        Fitness::Index { length } => Some(format!("0 <= {} < {length}", text(need.value))),
        Fitness::Divisor => Some(format!("{} != 0", text(need.value))),
        _ => None,
    }
    .filter(|text| ["bytes", "...", "0x"].iter().all(|it| !text.contains(it)))
}

fn in_words(fitness: Fitness) -> &'static str {
    match fitness {
        Fitness::Valid => "is valid",
        Fitness::Extends(_) | Fitness::Count => "stays within its buffers",
        Fitness::Freeable => "frees a block that is its own",
        Fitness::Intact => "hands out nothing that lies in a block which it frees",
        Fitness::Index { .. } | Fitness::Offset { .. } => "is in bounds",
        Fitness::LeftAlone => "uses nothing that unseen code changes by pointers of its own",
        Fitness::Divisor => "has a divisor that is not 0",
    }
}
