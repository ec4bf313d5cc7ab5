//! Finds the largest set of guesses that is inductive: all are assumed, and those that fail are dropped until none does.

use rustc_hash::FxHashMap;

use super::attempt::{Failure, Support};
use super::inquiry::Inquiry;
use crate::base::Budget;
use crate::logic::{Model, Term};
use crate::prove::{Answer, Effort, Evidence};
use crate::vc::{Check, Conditions, Guess};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    OnEntry,
    AfterTurn,
}

#[derive(Debug)]
pub enum Standing {
    /// By stage: the proof so far. It counts while all the guesses that it uses stand.
    Stands([Option<Support>; 2]),
    /// The failure is kept only for a written invariant.
    Dropped(Option<(Stage, Failure)>),
}

#[derive(Debug)]
pub struct Invariants {
    /// By position in `Findings::guesses`.
    pub standings: Vec<Standing>,
    by_selector: FxHashMap<Term, usize>,
    /// Whether any guess has a proof by Z3.
    pub has_used_z3: bool,
}

fn check_of(guess: &Guess, stage: Stage) -> Option<Check> {
    if stage == Stage::OnEntry {
        Some(guess.on_entry)
    } else {
        guess.after_turn
    }
}

impl Invariants {
    /// Afterwards the inquiry supposes the guesses that stand. `efforts` are for a written guess and for any other.
    pub fn settle(
        conditions: &mut Conditions,
        inquiry: &mut Inquiry,
        efforts: [Effort; 2],
        budget: &mut Budget,
    ) -> Self {
        let guesses = std::mem::take(&mut conditions.findings.guesses);
        let mut this = Self {
            standings: guesses
                .iter()
                .map(|_| Standing::Stands([None, None]))
                .collect(),
            by_selector: guesses
                .iter()
                .enumerate()
                .map(|(index, guess)| (guess.selector, index))
                .collect(),
            has_used_z3: false,
        };
        // In the order of the run, so that what is assumed at a check has been sifted before it.
        let stages = |index| [Stage::OnEntry, Stage::AfterTurn].map(|stage| (index, stage));
        let checks = (0..guesses.len()).flat_map(stages);
        let mut checks: Vec<_> = checks
            .filter_map(|(at, stage)| Some((check_of(&guesses[at], stage)?, at, stage)))
            .collect();
        checks.sort_by_key(|(check, _, stage)| (check.path, *stage == Stage::AfterTurn));

        let mut has_dropped = true;
        while std::mem::take(&mut has_dropped) {
            let mut is_supposed = false;
            for (position, &(check, index, stage)) in checks.iter().enumerate() {
                if !this.needs_proof(index, stage) {
                    continue;
                }
                if !std::mem::replace(&mut is_supposed, true) {
                    inquiry.suppose(this.premises(&guesses));
                }
                let guess = &guesses[index];
                let effort = efforts[usize::from(guess.is_template)];
                // A guess about all objects that fails is too common to put to the whole of a long run.
                let answer = if inquiry.has_excerpts() && !guess.is_written && !guess.is_template {
                    inquiry.ask_nearby(conditions, check, effort, budget)
                } else {
                    inquiry.ask(conditions, check, effort, budget)
                };
                if let Answer::Contradictory(evidence) = answer {
                    this.has_used_z3 |= matches!(evidence, Evidence::Arithmetic(_) | Evidence::Z3);
                    let support = this.support(inquiry, evidence);
                    if let Standing::Stands(proofs) = &mut this.standings[index] {
                        proofs[stage as usize] = Some(support);
                    }
                    continue;
                }
                if let Answer::Satisfiable(model) = &answer {
                    let same_path = checks[position + 1..]
                        .iter()
                        .take_while(|other| other.0.path == check.path);
                    this.drop_violated(
                        conditions,
                        &guesses,
                        model,
                        same_path.map(|other| (other.0, other.1)),
                    );
                }
                this.standings[index] = Standing::Dropped(guess.claim.map(|_| {
                    (
                        stage,
                        Failure {
                            check,
                            defined: Term::TRUE,
                            answer,
                        },
                    )
                }));
                (has_dropped, is_supposed) = (true, false);
            }
        }
        inquiry.suppose(this.premises(&guesses));
        conditions.findings.guesses = guesses;
        this
    }

    /// One state that breaks a guess usually breaks many.
    fn drop_violated(
        &mut self,
        conditions: &Conditions,
        guesses: &[Guess],
        model: &Model,
        checks: impl Iterator<Item = (Check, usize)>,
    ) {
        for (check, index) in checks {
            if guesses[index].claim.is_none()
                && self.stands(index)
                && !model.holds(&conditions.terms, check.formula)
            {
                self.standings[index] = Standing::Dropped(None);
            }
        }
    }

    pub fn stands(&self, index: usize) -> bool {
        matches!(self.standings[index], Standing::Stands(_))
    }

    /// Denying the dropped ones spares the prover from splitting on them.
    fn premises<'a>(&'a self, guesses: &'a [Guess]) -> impl Iterator<Item = Term> + 'a {
        guesses
            .iter()
            .enumerate()
            .map(|(index, guess)| guess.selector.negated_if(!self.stands(index)))
    }

    fn needs_proof(&self, index: usize, stage: Stage) -> bool {
        let Standing::Stands(proofs) = &self.standings[index] else {
            return false;
        };
        proofs[stage as usize]
            .as_ref()
            .is_none_or(|proof| proof.guesses.iter().any(|&used| !self.stands(used)))
    }

    /// What an answer of the inquiry rests on. Z3 does not say, so it may be any guess that stands.
    pub fn support(&self, inquiry: &Inquiry, evidence: Evidence) -> Support {
        let guesses = match evidence {
            Evidence::NormalForms(proof) | Evidence::Arithmetic(proof) => {
                let denied = inquiry.prover.derivation()[proof.last_step()].clause.iter();
                denied
                    .filter_map(|&formula| self.by_selector.get(&!formula).copied())
                    .collect()
            }
            Evidence::Excerpt => {
                let used = inquiry.excerpt_premises.iter();
                used.filter_map(|premise| self.by_selector.get(premise).copied())
                    .collect()
            }
            Evidence::Z3 => (0..self.standings.len())
                .filter(|&index| self.stands(index))
                .collect(),
        };
        Support {
            evidence,
            guesses,
            used_egraph: false,
        }
    }

    /// These guesses, and all that their proofs use in turn, each with its proofs.
    pub fn closure(
        &self,
        roots: impl IntoIterator<Item = usize>,
    ) -> std::collections::BTreeMap<usize, Vec<&Support>> {
        let (mut found, mut waiting) = (std::collections::BTreeMap::new(), Vec::from_iter(roots));
        while let Some(index) = waiting.pop() {
            if let Standing::Stands(proofs) = &self.standings[index]
                && found
                    .insert(index, proofs.iter().flatten().collect())
                    .is_none()
            {
                waiting.extend(proofs.iter().flatten().flat_map(|proof| &proof.guesses));
            }
        }
        found
    }
}
