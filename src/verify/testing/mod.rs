//! Looks for counterexamples by running the entry on made-up states.
//!
//! A trial costs what the run does, however many stores may alias and however large the objects are declared. It
//! finds the slips that most states show, and leaves those that need a special state to the symbolic search.

mod dice;
mod growth;
mod patterns;
mod states;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use self::dice::{Dice, Key, Text, Topic, Trial};
use self::states::Stock;
use super::Context;
use crate::base::Budget;
use crate::ir::{Claim, FunctionId, Site, Type, address};
use crate::kernel::replay::{self, Choice, Counterexample, Memory, Question, Tables, Witness};

/// On top of two for each constant in the code.
const TRIALS: usize = 48;
const GROWN_TRIALS: usize = 96;
const SPELLED_TRIALS: usize = 500;
/// One trial may take this share of what is left, so that a run that never ends does not take all.
const SHARE: u64 = 3;
const MOST_SHRINKING_TRIALS: usize = 64;
const STEPS_PER_WRITE: u64 = 4;

/// Counterexamples to some of the claims, which are in order. Each kind of trial may spend the whole budget.
pub fn test(
    context: Context,
    entry: FunctionId,
    claims: &[Claim],
    budget: &Budget,
) -> Vec<Counterexample> {
    let mut tester = Tester {
        context,
        entry,
        stock: Stock::new(context.outline, entry),
        tables: Tables::default(),
        budget: budget.clone(),
        open: claims.to_vec(),
        found: Vec::new(),
    };
    for number in 0..TRIALS + 2 * tester.stock.numbers.len() {
        tester.hold(Trial {
            number,
            ..Trial::default()
        });
    }
    if !context.program.axioms.is_empty() {
        tester.budget = budget.clone();
        for number in 0..GROWN_TRIALS {
            tester.hold(Trial {
                number,
                grows: true,
                text: None,
            });
        }
    }
    tester.budget = budget.clone();
    tester.spell();
    tester.found
}

struct Tester<'a> {
    context: Context<'a>,
    entry: FunctionId,
    stock: Stock<'a>,
    tables: Tables,
    budget: Budget,
    /// The claims that no trial has refuted, in order.
    open: Vec<Claim>,
    found: Vec<Counterexample>,
}

#[derive(Default)]
struct Outcome {
    witness: Witness,
    failed: Vec<Claim>,
    unusual: Vec<Key>,
    steps: u64,
}

impl Tester<'_> {
    /// Gives the steps that the run took, unless the trials are over.
    fn hold(&mut self, trial: Trial) -> Option<u64> {
        if self.open.is_empty() || self.budget.left() == 0 {
            return None;
        }
        let outcome = self.run(trial, &FxHashSet::default());
        for &claim in &outcome.failed {
            if let Ok(position) = self.open.binary_search(&claim)
                && let Some(run) = self.counterexample(trial, claim, &outcome)
            {
                self.open.remove(position);
                self.found.push(run);
            }
        }
        Some(outcome.steps)
    }

    /// Lengthens texts by one character at a time. A text is kept if its run takes a new number of steps, which
    /// shows a new path.
    fn spell(&mut self) {
        let alphabet = self.stock.alphabet();
        if alphabet.len() < 2 {
            return;
        }
        let (mut waiting, mut seen) =
            (VecDeque::from([(Text::default(), 0)]), FxHashSet::default());
        for _ in 0..SPELLED_TRIALS / alphabet.len() {
            let Some((mut text, length)) = waiting.pop_front() else {
                return;
            };
            for &character in &alphabet {
                text[length] = character;
                let Some(steps) = self.hold(Trial {
                    text: Some(text),
                    ..Trial::default()
                }) else {
                    return;
                };
                if seen.insert(steps) && length + 2 < text.len() {
                    waiting.push_back((text, length + 1));
                }
            }
        }
    }
    fn run(&mut self, trial: Trial, plain: &FxHashSet<Key>) -> Outcome {
        let (program, mut dice) = (self.context.program, Dice::new(trial, plain));
        let Some(start) = self.stock.state(&mut dice, &mut self.budget) else {
            return Outcome::default();
        };
        let (mut witness, mut allocations) = (start.clone(), 0);
        let mut chooser = |site: Site, question: Question, _: &Memory| {
            let earlier = witness.choices.entry(site).or_default();
            let key = Key::ROOT.then((site.block, site.index, earlier.len()));
            let mut writes = Vec::new();
            let value = match question {
                Question::Value(ty) if program.types.pointee(ty).is_none() => *dice
                    .pick(Topic::Input, key, &self.stock.numbers)
                    .unwrap_or(&0),
                // A comparison has three answers.
                Question::Effects {
                    result: Some(ty), ..
                } if matches!(program.types[ty], Type::Int(..)) => {
                    *dice.pick(Topic::Field, key, &[u128::MAX, 1]).unwrap_or(&0)
                }
                Question::Allocation { manner, .. }
                    if !(manner.may_fail && dice.happens(Topic::Shortage, key)) =>
                {
                    allocations += 1;
                    let start = address::ALLOCATIONS + allocations * address::BLOCK;
                    if let Some(ty) = manner.ty.filter(|_| dice.happens(Topic::Field, key)) {
                        writes = states::garbage(&program.types, ty, start);
                    }
                    start.into()
                }
                Question::Allocation { .. } => 0,
                _ => return None,
            };
            earlier.push_back(Choice {
                value,
                writes,
                ..Choice::default()
            });
            earlier.back().cloned()
        };
        let most = self.budget.left().div_ceil(SHARE);
        let mut share = Budget::new(most);
        let (mut failed, has_used_dead) = start.try_out(
            program,
            self.entry,
            &mut chooser,
            &mut self.tables,
            &mut share,
        );
        // A replay is dear, and would only show that these may be needs.
        failed.retain(|&claim| has_used_dead || !program.may_need(self.entry, claim));
        let setting_up = STEPS_PER_WRITE * start.memory.len() as u64;
        let steps = most - share.left();
        self.budget.charge(steps + setting_up);
        Outcome {
            steps,
            witness,
            failed,
            unusual: dice.unusual,
        }
    }

    fn counterexample(
        &mut self,
        trial: Trial,
        claim: Claim,
        outcome: &Outcome,
    ) -> Option<Counterexample> {
        let (program, entry) = (self.context.program, self.entry);
        let confirm = |witness| {
            replay::confirm(program, entry, witness, claim, program.safety.is_strict)
                .ok()
                .filter(|run| !may_be_need(self.context, run))
        };
        self.budget.charge(outcome.steps);
        let first = confirm(&outcome.witness)?;
        let smaller = self.shrink(trial, claim, outcome.unusual.clone());
        let smaller = smaller.and_then(|witness| {
            replay::confirm(program, entry, &witness, claim, program.safety.is_strict).ok()
        });
        Some(
            smaller
                .filter(|run| !may_be_need(self.context, run))
                .unwrap_or(first),
        )
    }

    /// The same trial with as many decisions made plain as the failure allows, if there are any.
    fn shrink(&mut self, trial: Trial, claim: Claim, unusual: Vec<Key>) -> Option<Witness> {
        let (mut plain, mut waiting, mut smallest) = (FxHashSet::default(), vec![unusual], None);
        for _ in 0..MOST_SHRINKING_TRIALS {
            let Some(mut keys) = waiting.pop().filter(|keys| !keys.is_empty()) else {
                break;
            };
            let plainer = plain.iter().chain(&keys).copied().collect();
            let outcome = self.run(trial, &plainer);
            if outcome.failed.contains(&claim) {
                (plain, smallest) = (plainer, Some(outcome.witness));
            } else if keys.len() > 1 {
                let later = keys.split_off(keys.len() / 2);
                waiting.extend([later, keys]);
            }
        }
        smallest
    }
}

/// Whether the failure may only show that the made-up state lacks something which the entry leaves to its callers.
fn may_be_need(context: Context, run: &Counterexample) -> bool {
    let (program, evidence) = (context.program, run.evidence());
    // No caller can bring back a block that the run has made and ended. Nor is it left to callers which pointers
    // lead to a member, since the axioms say that.
    let is_member = |address| {
        let objects = evidence
            .before
            .near(address)
            .and_then(|region| region.objects);
        objects.is_some_and(|(ty, _)| context.outline.has_axioms(ty))
    };
    let is_own_doing =
        (run.dead_address()).is_some_and(|it| it >= address::ALLOCATIONS || is_member(it));
    program.may_need(evidence.entry, run.claim()) && !is_own_doing
}
