//! Whether every behaviour of one function is a behaviour of another.
//!
//! That is "for all inputs there are choices". The prover finds an input that the choices tried so far do not cover,
//! then choices that cover it, and these are added in terms of the input. If there are none, the input is a witness.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::inquiry::Inquiry;
use super::{Options, doubt, on_threads, summary};
use crate::base::{Budget, Diagnostic, Sources};
use crate::ir::{Claim, ClaimKind, FunctionId, Program};
use crate::kernel::replay;
use crate::logic::{Hypotheses, Model, Node, Origin, Sort, Term, Terms, Universal};
use crate::lower;
use crate::prove::{Answer, Effort, Prover};
use crate::report::{Concern, Doubt, Engine, Finding, Obligation, Report, Warning};
use crate::rewrite::Theory;
use crate::vc::{
    self, Behaviour, Check, Comparison, FiniteHeap, Guessing, Mode, Outline, PathId, Settings,
    Strategy,
};

const STEPS: u64 = 60_000_000;
const EFFORT: Effort = Effort {
    steps: 2_000_000,
    generations: 3,
    z3: 2_000_000,
    z3_takes_over: true,
};
/// How often the specification's loops may turn, and how many objects of a type a witness may have.
const TURNS: [u32; 3] = [3, 8, 20];
const SIZES: [usize; 4] = [1, 2, 3, 5];
const MOST_ROUNDS: usize = 64;

/// A report with one obligation: that `names[0]` refines `names[1]`.
pub fn refines(
    axioms: &Path,
    files: &[PathBuf],
    names: [&str; 2],
    options: &Options,
    sources: &mut Sources,
) -> Result<Report, Diagnostic> {
    let theory = Theory::load(axioms, sources)?;
    let source = lower::Options {
        functions: names.map(String::from).into(),
        ..options.source.clone()
    };
    on_threads(options, || {
        let mut lowered = lower::lower(files, &source, &theory.axioms, sources)?;
        options.apply_to(&mut lowered.program);
        // What a block that is left behind comes to is a part of the behaviour that is compared.
        lowered.program.safety.skipped.push(ClaimKind::Leak);
        let (program, outline) = (&lowered.program, Outline::new(&lowered.program));
        let functions = pair(program, names)?;
        let budget = Budget::new(STEPS * u64::from(options.effort.map_or(1, u32::from)));
        let mut refiner = Refiner {
            program,
            outline: &outline,
            functions,
            options,
            budget,
            engine: Engine::NormalForm,
            warnings: Vec::new(),
        };
        let finding = refiner.decide();
        let (claim, engine, warnings) = (refiner.claim(), refiner.engine, refiner.warnings);
        let statement = format!("each behaviour is one of `{}`", names[1]);
        let obligation = Obligation {
            cure: None,
            function: names[0].into(),
            claim,
            statement,
            finding,
            engine,
            smt_lib: None,
        };
        Ok(summary::of_one(lowered, obligation, warnings, options))
    })
}

fn pair(program: &Program, names: [&str; 2]) -> Result<[FunctionId; 2], Diagnostic> {
    let find = |name| {
        program
            .entries
            .iter()
            .copied()
            .find(|&entry| program.functions[entry].name == name)
    };
    let [Some(a), Some(b)] = names.map(find) else {
        return Err(Diagnostic::new(
            "both functions must be defined in the files",
        ));
    };
    let signature = |function: FunctionId| {
        let function = &program.functions[function];
        let parameters: Vec<_> = function
            .parameters
            .iter()
            .map(|&local| function.locals[local].ty)
            .collect();
        (
            parameters,
            function.result.map(|local| function.locals[local].ty),
        )
    };
    if signature(a) != signature(b) {
        let message = format!(
            "`{}` and `{}` must have the same types of parameters and result",
            names[0], names[1]
        );
        return Err(Diagnostic::at(program.functions[b].span, message));
    }
    Ok([a, b])
}

struct Refiner<'a> {
    program: &'a Program,
    outline: &'a Outline<'a>,
    functions: [FunctionId; 2],
    options: &'a Options,
    budget: Budget,
    engine: Engine,
    warnings: Vec<Warning>,
}

enum Coverage {
    Complete,
    /// No run of the specification covers the model, in which the implementation fails this claim or else returns.
    Gap(Model, Option<Claim>),
    /// Runs beyond the bound might cover the rest.
    NeedsMoreTurns,
    Unsettled,
}

impl Refiner<'_> {
    fn claim(&self) -> Claim {
        Claim::new(
            ClaimKind::Refines,
            self.program.functions[self.functions[0]].span,
        )
    }

    fn compare(&mut self, mode: Mode, turns: u32) -> Option<Comparison> {
        let settings = Settings {
            supposed: None,
            mode,
            needy: &[],
            opened: &[],
            unexcused: &[],
            distrusted: &[],
            stepped: &[],
            inlining: u64::MAX,
            recall: u64::MAX,
        };
        let mut allowance = Budget::new(self.budget.left() / 50);
        vc::compare(
            self.outline,
            self.functions,
            settings,
            turns,
            &mut allowance,
        )
        .ok()
    }

    fn decide(&mut self) -> Finding {
        let strategy = Strategy {
            guesses_axioms: true,
            guessing: Guessing::Written,
            constant_turns: 64,
            open_turns: 0,
            opens_contracts: true,
            cut_points: crate::vc::CutPoints::Omitted,
            checks_writes: false,
            is_coarse: false,
        };
        let mut why: Doubt = doubt::no_matching_choices();
        for turns in TURNS {
            let Some(mut comparison) = self.compare(Mode::Prove(strategy), turns) else {
                break;
            };
            let is_bounded = comparison.behaviour.goes_on != Term::FALSE;
            if let Some(approximation) = &comparison.behaviour.vagueness {
                why = doubt::of_approximation(
                    self.program,
                    approximation,
                    "the same behaviour",
                    None,
                );
            } else if let Coverage::Complete = self.cover(&mut comparison, None) {
                return Finding::Proved {
                    explanation: Vec::new(),
                };
            }
            for size in SIZES {
                let Some(mut comparison) = self
                    .compare(Mode::Search { turns }, turns)
                    .filter(|it| it.behaviour.is_complete)
                else {
                    break;
                };
                let (conditions, types) = (&mut comparison.conditions, &self.program.types);
                let script = conditions.script.take().expect("a search has a script");
                let heap = FiniteHeap::new(
                    types,
                    &script,
                    size,
                    &mut conditions.terms,
                    &mut conditions.hypotheses,
                );
                let (model, failed) = match self.cover(&mut comparison, Some(&script)) {
                    Coverage::Gap(model, failed) => (model, failed),
                    Coverage::Complete => continue,
                    Coverage::NeedsMoreTurns | Coverage::Unsettled => break,
                };
                let (terms, paths) = (&comparison.conditions.terms, &comparison.conditions.paths);
                let witness =
                    script.witness(types, terms, paths, &model, heap.existing(terms, &model));
                match replay::exhibit(
                    self.program,
                    self.functions,
                    &witness,
                    failed.unwrap_or(self.claim()),
                    self.options.memory_safety,
                ) {
                    Ok(run) => return Finding::Refuted(run.into()),
                    Err(inconclusive) => why = doubt::of_false_lead(&inconclusive),
                }
            }
            if !is_bounded {
                break;
            }
        }
        Finding::Unknown(why)
    }

    /// Adds runs of the specification until they cover all of the implementation's. A search has a script.
    fn cover(&mut self, comparison: &mut Comparison, script: Option<&vc::Script>) -> Coverage {
        let Comparison {
            conditions,
            behaviour,
        } = comparison;
        let failures = conditions
            .findings
            .goals
            .iter()
            .map(|goal| (goal.check, Some(goal.claim)));
        let outcomes: Vec<_> = failures
            .chain(behaviour.returns.map(|path| {
                (
                    Check {
                        path,
                        formula: Term::FALSE,
                    },
                    None,
                )
            }))
            .collect();
        let hypotheses = std::mem::take(&mut conditions.hypotheses);
        let mut inquiry = Inquiry::new(
            conditions,
            hypotheses,
            &outcomes.iter().map(|it| it.0).collect::<Vec<_>>(),
        );
        let effort = Effort {
            generations: if script.is_some() {
                200
            } else {
                EFFORT.generations
            },
            ..EFFORT
        };
        if let Some(script) = script {
            let cells = script.entry_cells(&mut conditions.terms, inquiry.prover.known_terms());
            inquiry.prover.observe(&mut conditions.terms, &cells);
        } else if behaviour
            .returns
            .is_none_or(|path: PathId| inquiry.is_plainly_dead(conditions, path))
        {
            let message = "no run of this function returns, so it refines anything".into();
            self.warnings = vec![Warning {
                concern: Concern::Vacuity,
                message,
                span: Some(self.claim().site),
            }];
        }

        let (mut tried, mut fails, mut agrees) = (FxHashSet::default(), Term::FALSE, Term::FALSE);
        for (check, claim) in outcomes {
            loop {
                let covered = [
                    check.formula,
                    fails,
                    if claim.is_none() { agrees } else { Term::FALSE },
                ];
                let check = Check {
                    formula: conditions.terms.any(covered),
                    ..check
                };
                let answer = inquiry.ask(conditions, check, effort, &mut self.budget);
                self.engine = if inquiry.prover.asked_z3 {
                    Engine::Z3
                } else {
                    self.engine
                };
                let model = match answer {
                    Answer::Contradictory(_) => break,
                    Answer::Satisfiable(model)
                        if tried.len() < MOST_ROUNDS && self.budget.left() > 0 =>
                    {
                        model
                    }
                    _ => return Coverage::Unsettled,
                };
                let (terms, known) = (&mut conditions.terms, inquiry.prover.known_terms());
                let choices = match self.choose(terms, behaviour, known, &model, claim.is_none()) {
                    Ok(choices) => choices,
                    Err(None) => return Coverage::Gap(model, claim),
                    Err(Some(coverage)) => return coverage,
                };
                let before = tried.len();
                for picks in generalise(terms, behaviour, known, &model, &choices)
                    .into_iter()
                    .filter(|it| tried.insert(it.clone()))
                {
                    let picks: FxHashMap<Term, Term> =
                        behaviour.choices.iter().copied().zip(picks).collect();
                    let anywhere = terms.fresh("p", Sort::Pointer, None);
                    let same_heap = terms.substitute(behaviour.same_heap, anywhere);
                    let same = terms.and(behaviour.same_result, same_heap);
                    let [fails_so, agrees_so] =
                        [behaviour.fails, same].map(|formula| terms.replace(formula, &picks));
                    (fails, agrees) = (terms.or(fails, fails_so), terms.or(agrees, agrees_so));
                }
                if tried.len() == before {
                    return Coverage::Unsettled;
                }
            }
        }
        Coverage::Complete
    }

    /// A run of the specification that covers the model. The error is nothing if there is certainly none.
    fn choose(
        &mut self,
        terms: &mut Terms,
        behaviour: &Behaviour,
        known: &[Term],
        model: &Model,
        has_returned: bool,
    ) -> Result<Model, Option<Coverage>> {
        let mut hypotheses = Hypotheses {
            facts: pinned(terms, behaviour, known, model),
            ..Hypotheses::default()
        };
        let same_heap = terms.fresh("the heaps agree", Sort::Bool, None);
        let body = terms.implies(same_heap, behaviour.same_heap);
        match terms.has_bound(body) {
            true => {
                _ = hypotheses.universals.push(Universal {
                    body,
                    origin: Origin::Memory("the heaps agree"),
                    trigger: None,
                })
            }
            false => hypotheses.facts.push(body),
        }
        let agrees = terms.all([
            Term::from_bool(has_returned),
            behaviour.same_result,
            same_heap,
        ]);
        let covers = terms.or(behaviour.fails, agrees);
        let mut prover = Prover::new(hypotheses);
        let mut ask = |assumptions: &[Term]| {
            let answer = prover.decide(terms, assumptions, EFFORT);
            self.budget.charge(prover.last_cost);
            match answer {
                Answer::Contradictory(_) => Ok(None),
                Answer::Satisfiable(model) => Ok(Some(model)),
                _ => Err(Some(Coverage::Unsettled)),
            }
        };
        if let Some(choices) = ask(&[&behaviour.preferred[..], &[covers]].concat())? {
            return Ok(choices);
        }
        match (
            ask(&[covers])?,
            ask(&[behaviour.goes_on])?,
            ask(&[Term::TRUE])?,
        ) {
            (Some(choices), ..) => Ok(choices),
            (None, Some(_), _) => Err(Some(Coverage::NeedsMoreTurns)),
            (None, None, Some(_)) => Err(None),
            (None, None, None) => Err(Some(Coverage::Unsettled)),
        }
    }
}

/// That the inputs, and the implementation's choices, are as in the model.
fn pinned(terms: &mut Terms, behaviour: &Behaviour, known: &[Term], model: &Model) -> Vec<Term> {
    let mut facts = Vec::new();
    for &term in known {
        let cell = match terms.node(term) {
            Node::Variable(symbol) if !behaviour.own.contains(&symbol) => term,
            Node::Apply(function, argument) if !behaviour.own.contains(&function) => {
                let argument =
                    terms.constant(terms.sort(argument), model.evaluate(terms, argument));
                terms.apply(function, argument)
            }
            _ => continue,
        };
        let value = terms.constant(terms.sort(term), model.evaluate(terms, term));
        facts.push(terms.equal(cell, value));
    }
    facts
}

/// Ways to make these choices for other inputs too: as terms that have their values here, and as the values.
fn generalise(
    terms: &mut Terms,
    behaviour: &Behaviour,
    known: &[Term],
    input: &Model,
    choices: &Model,
) -> [Vec<Term>; 3] {
    let is_input = |terms: &Terms, term| matches!(terms.node(term), Node::Variable(it) | Node::Apply(it, _) if !behaviour.own.contains(&it));
    let inputs: Vec<Term> = known
        .iter()
        .copied()
        .filter(|&term| is_input(terms, term))
        .collect();
    let mut ways: [Vec<Term>; 3] = Default::default();
    for &choice in &behaviour.choices {
        let (sort, value) = (terms.sort(choice), choices.evaluate(terms, choice));
        let of_sort = |among: &[Term]| -> Vec<Term> {
            among
                .iter()
                .copied()
                .filter(|&it| sort != Sort::Bool && terms.sort(it) == sort)
                .collect()
        };
        let (offers, inputs) = (of_sort(&behaviour.offers), of_sort(&inputs));
        let like = |among: &[Term]| {
            among
                .iter()
                .copied()
                .find(|&it| input.evaluate(terms, it) == value)
        };
        let (offer, equal_input) = (like(&offers), like(&inputs));
        // The specification may go on to add a constant to its choice.
        let shifted = offers.first().filter(|_| matches!(sort, Sort::Int(..=64)));
        let shifted = shifted
            .map(|&it| terms.offset(it, value.wrapping_sub(input.evaluate(terms, it)) as u64));
        let constant = terms.constant(sort, value);
        let picks = [
            offer.or(equal_input).or(shifted),
            equal_input.or(offer),
            None,
        ];
        ways.iter_mut()
            .zip(picks)
            .for_each(|(way, pick)| way.push(pick.unwrap_or(constant)));
    }
    ways
}
