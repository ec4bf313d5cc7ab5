//! One try at proving the claims of an entry, with one way of generating its conditions.

use std::collections::BTreeMap;

use super::inquiry::Inquiry;
use super::invariants::{Invariants, Stage, Standing};
use super::{Context, hints};
use crate::base::{Budget, Span};
use crate::ir::{Claim, ClaimKind};
use crate::logic::Term;
use crate::prove::{Answer, Effort, Evidence, Prover, Rules};
use crate::report::Engine;
use crate::vc::{Check, Conditions};

/// How often a goal is tried again with the instances that egg suggests.
const ROUNDS_OF_HINTS: usize = 4;
/// With so many, a run that has cut points is long.
const MANY_GUESSES: usize = 32;

/// How hard an attempt tries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// A question may take this many steps for each term of the problem, on top of `effort.steps`.
    pub steps_per_term: u64,
    pub effort: Effort,
    /// Whether Z3 is also asked about guesses that nobody wrote.
    pub z3_for_guesses: bool,
}

impl Limits {
    pub fn effort_for(&self, inquiry: &Inquiry) -> Effort {
        Effort {
            steps: self.effort.steps + self.steps_per_term * inquiry.size(),
            ..self.effort
        }
    }
}

/// Why a check holds.
#[derive(Debug, Clone)]
pub struct Support {
    pub evidence: Evidence,
    /// The guesses that it assumes, by position.
    pub guesses: Vec<usize>,
    pub used_egraph: bool,
}

/// A check that could not be proved.
#[derive(Debug)]
pub struct Failure {
    pub check: Check,
    /// As in [`crate::vc::Goal`].
    pub defined: Term,
    pub answer: Answer,
}

/// Where a claim is met: its goals, and the guesses that are it, by position.
#[derive(Debug, Default, Clone)]
pub struct Meetings {
    pub goals: Vec<usize>,
    pub guesses: Vec<usize>,
}

pub struct Attempt {
    pub conditions: Conditions,
    pub inquiry: Inquiry,
    pub invariants: Invariants,
    pub meetings: BTreeMap<Claim, Meetings>,
    /// By goal. Nothing for those that were not asked, or that are true as they stand.
    pub results: Vec<Option<Result<Support, Failure>>>,
    limits: Limits,
}

impl Attempt {
    /// Tries the claims that are `wanted`. The error has the calls whose provisos could not be proved.
    pub fn run(
        context: Context,
        mut conditions: Conditions,
        wanted: impl Fn(&Claim) -> bool,
        mut limits: Limits,
        budget: &mut Budget,
    ) -> Result<Self, Vec<Span>> {
        let (findings, mut meetings) = (&conditions.findings, BTreeMap::<Claim, Meetings>::new());
        let mut checks = Vec::new();
        for (index, goal) in findings
            .goals
            .iter()
            .enumerate()
            .filter(|(_, goal)| wanted(&goal.claim))
        {
            meetings.entry(goal.claim).or_default().goals.push(index);
            checks.extend(goal.stones.iter().chain([&goal.check]));
        }
        for (index, guess) in findings.guesses.iter().enumerate() {
            if let Some(claim) = guess.claim.filter(&wanted) {
                meetings.entry(claim).or_default().guesses.push(index);
            }
            checks.extend(guess.after_turn.iter().chain([&guess.on_entry]));
        }
        checks.extend(findings.provisos.iter().map(|&(_, check)| check));
        let hypotheses = std::mem::take(&mut conditions.hypotheses);
        let mut prover = Prover::new(hypotheses);
        if context.theory.needs_rules() {
            let rules = Rules::new(
                context.theory,
                hints::signature(context.theory, context.program),
            );
            prover.use_rules(rules, &conditions.findings.axioms, &conditions.terms);
        }
        let mut inquiry = Inquiry::with_prover(&mut conditions, prover, &checks);
        limits.effort = limits.effort_for(&inquiry);
        let for_guesses = Effort {
            z3: if limits.z3_for_guesses {
                limits.effort.z3 / 8
            } else {
                0
            },
            ..limits.effort
        };
        let invariants = Invariants::settle(
            &mut conditions,
            &mut inquiry,
            [limits.effort, for_guesses],
            budget,
        );

        let mut broken = Vec::new();
        for (call, check) in conditions.findings.provisos.clone() {
            if check.formula != Term::TRUE
                && !broken.contains(&call)
                && !matches!(
                    inquiry.ask(&mut conditions, check, limits.effort, budget),
                    Answer::Contradictory(_)
                )
            {
                broken.push(call);
            }
        }
        if !broken.is_empty() {
            return Err(broken);
        }
        let mut attempt = Self {
            conditions,
            inquiry,
            invariants,
            meetings,
            results: Vec::new(),
            limits,
        };
        let mut failed = rustc_hash::FxHashSet::default();
        for index in 0..attempt.conditions.findings.goals.len() {
            let goal = &attempt.conditions.findings.goals[index];
            let (claim, is_asked) = (goal.claim, goal.check.formula != Term::TRUE);
            let result = (is_asked && wanted(&claim) && !failed.contains(&claim))
                .then(|| attempt.prove(context, index, budget));
            failed.extend(matches!(result, Some(Err(_))).then_some(claim));
            attempt.results.push(result);
        }
        Ok(attempt)
    }

    fn prove(
        &mut self,
        context: Context,
        goal: usize,
        budget: &mut Budget,
    ) -> Result<Support, Failure> {
        let Self {
            conditions,
            inquiry,
            limits,
            ..
        } = self;
        let goal = conditions.findings.goals[goal].clone();
        goal.stones
            .iter()
            .for_each(|&stone| inquiry.rehearse(conditions, stone, budget));
        let (check, mut used_egraph) = (goal.check, false);
        // These seldom need more than the last cut point, and the whole of a long run is dear to build.
        let is_local = match goal.claim.kind {
            ClaimKind::Preserves => true,
            ClaimKind::Memory => conditions.findings.guesses.len() > MANY_GUESSES,
            _ => false,
        };
        let mut answer = if is_local && inquiry.has_excerpts() {
            inquiry.ask_nearby(conditions, check, limits.effort, budget)
        } else {
            inquiry.ask(conditions, check, limits.effort, budget)
        };
        for _ in 0..ROUNDS_OF_HINTS {
            let Answer::Satisfiable(model) = &answer else {
                break;
            };
            let instances = hints::instances(
                context,
                conditions,
                &inquiry.prover.hypotheses,
                check,
                model,
                budget,
            );
            if !inquiry.prover.instantiate(&mut conditions.terms, instances) {
                break;
            }
            used_egraph = true;
            answer = inquiry.ask(conditions, check, limits.effort, budget);
        }
        match answer {
            Answer::Contradictory(evidence) => Ok(Support {
                used_egraph,
                ..self.invariants.support(inquiry, evidence)
            }),
            answer => Err(Failure {
                check,
                defined: goal.defined,
                answer,
            }),
        }
    }

    /// The first check of the claim that failed. If the claim is an invariant that was cut at, the stage too.
    pub fn failure(&self, claim: Claim) -> Option<(&Failure, Option<Stage>)> {
        let Meetings { goals, guesses } = self.meetings.get(&claim)?;
        let of_goal = goals
            .iter()
            .find_map(|&goal| Some((self.results[goal].as_ref()?.as_ref().err()?, None)));
        of_goal.or_else(|| {
            guesses
                .iter()
                .find_map(|&guess| match &self.invariants.standings[guess] {
                    Standing::Dropped(failure) => failure
                        .as_ref()
                        .map(|(stage, failure)| (failure, Some(*stage))),
                    Standing::Stands(_) => None,
                })
        })
    }

    /// The proofs of a claim's goals.
    pub fn supports(&self, claim: Claim) -> impl Iterator<Item = (usize, &Support)> {
        let goals = self
            .meetings
            .get(&claim)
            .into_iter()
            .flat_map(|it| &it.goals);
        goals.filter_map(|&goal| Some((goal, self.results[goal].as_ref()?.as_ref().ok()?)))
    }

    /// The guesses on which a proved claim rests, directly or not, with their own proofs.
    pub fn guesses_behind(&self, claim: Claim) -> BTreeMap<usize, Vec<&Support>> {
        let own = self
            .meetings
            .get(&claim)
            .into_iter()
            .flat_map(|it| &it.guesses);
        self.invariants.closure(
            own.chain(
                self.supports(claim)
                    .flat_map(|(_, support)| &support.guesses),
            )
            .copied(),
        )
    }

    /// The heaviest engine that a proved claim needed.
    pub fn engine(&self, claim: Claim) -> Engine {
        // Those behind a claim of a long run are most of them, and only Z3 can make a difference.
        let guesses = (self.invariants.has_used_z3).then(|| self.guesses_behind(claim));
        let all = self
            .supports(claim)
            .map(|(_, support)| support)
            .chain(guesses.unwrap_or_default().into_values().flatten());
        let engine = |support: &Support| match support.evidence {
            Evidence::Arithmetic(_) | Evidence::Z3 => Engine::Z3,
            Evidence::NormalForms(_) if support.used_egraph => Engine::Egraph,
            Evidence::NormalForms(_) | Evidence::Excerpt => Engine::NormalForm,
        };
        all.map(engine).max().unwrap_or(Engine::NormalForm)
    }
}
