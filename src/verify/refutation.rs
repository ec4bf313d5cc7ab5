//! Looks among the runs up to a bound for one that fails a claim, on as small a heap as will do.

use super::Context;
use super::attempt::Limits;
use super::inquiry::Inquiry;
use crate::base::Budget;
use crate::ir::{Claim, ClaimKind, FunctionId};
use crate::kernel::replay::{self, Counterexample, Inconclusive};
use crate::logic::{Model, Term};
use crate::prove::{Answer, Effort};
use crate::report::Engine;
use crate::vc::{Check, Conditions, FiniteHeap, Script};

/// After this many runs that the kernel does not confirm, a claim is given up.
const MOST_FALSE_LEADS: usize = 3;
/// On a finite heap, instances come to an end by themselves.
const ALL_GENERATIONS: u8 = 200;

pub enum Lead {
    Confirmed(Box<Counterexample>, Engine),
    Unconfirmed(Inconclusive),
    /// Some heap may fail the claim, but none of the sizes tried is known to.
    Undecided,
    /// No run within the bound fails the claim.
    Nothing,
}

pub struct Search<'a> {
    context: Context<'a>,
    entry: FunctionId,
    pub conditions: Conditions,
    checks: Vec<Check>,
    /// On any heap, finite or not. It rules out most checks cheaply.
    any_heap: Inquiry,
    finite: Vec<(usize, FiniteHeap, Inquiry)>,
    pub limits: Limits,
}

impl<'a> Search<'a> {
    pub fn new(
        context: Context<'a>,
        entry: FunctionId,
        mut conditions: Conditions,
        claims: &[Claim],
        limits: Limits,
    ) -> Self {
        let goals = conditions
            .findings
            .goals
            .iter()
            .filter(|goal| goal.check.formula != Term::TRUE);
        let checks: Vec<Check> = goals
            .filter(|goal| claims.binary_search(&goal.claim).is_ok())
            .map(|goal| goal.check)
            .collect();
        let hypotheses = conditions.hypotheses.clone();
        let any_heap = Inquiry::new(&mut conditions, hypotheses, &checks);
        Self {
            context,
            entry,
            conditions,
            checks,
            any_heap,
            finite: Vec::new(),
            limits,
        }
    }

    /// Each of `sizes` in turn is the number of objects of a type that the heap may have on entry. If none will do
    /// and `any_size` is set, a heap is taken as the prover happens to find it.
    pub fn refute(
        &mut self,
        claim: Claim,
        sizes: &[usize],
        any_size: bool,
        budget: &mut Budget,
    ) -> Lead {
        let goals = self
            .conditions
            .findings
            .goals
            .iter()
            .filter(|goal| goal.claim == claim);
        let mut checks: Vec<Check> = goals
            .map(|goal| goal.check)
            .filter(|check| check.formula != Term::TRUE)
            .collect();
        let effort = Effort {
            z3: 0,
            generations: 1,
            ..self.limits.effort_for(&self.any_heap)
        };
        let (mut lead, mut false_leads) = (Lead::Nothing, 0);
        for (round, &size) in sizes.iter().enumerate() {
            for check in std::mem::take(&mut checks) {
                if budget.left() == 0 || false_leads == MOST_FALSE_LEADS {
                    return if false_leads == 0 {
                        Lead::Undecided
                    } else {
                        lead
                    };
                }
                if round == 0
                    && matches!(
                        self.any_heap
                            .ask(&mut self.conditions, check, effort, budget),
                        Answer::Contradictory(_)
                    )
                {
                    continue;
                }
                match self.on_finite_heap(claim, check, size, budget) {
                    Some(Ok(confirmed)) => return confirmed,
                    Some(Err(why)) => {
                        (lead, false_leads) = (Lead::Unconfirmed(why), false_leads + 1)
                    }
                    None => {
                        checks.push(check);
                        lead = if false_leads == 0 {
                            Lead::Undecided
                        } else {
                            lead
                        };
                    }
                }
            }
        }

        let script = self.conditions.script.as_ref();
        let is_owned =
            claim.kind == ClaimKind::Memory && script.is_some_and(Script::has_owned_links);
        let any_size = any_size && !is_owned;
        let mut large = checks
            .into_iter()
            .take(if any_size { MOST_FALSE_LEADS } else { 0 });
        large
            .find_map(|check| self.on_any_heap(claim, check, effort, budget))
            .unwrap_or(lead)
    }

    /// The first model may be the start of an infinite heap, so a second is sought that closes it.
    fn on_any_heap(
        &mut self,
        claim: Claim,
        check: Check,
        effort: Effort,
        budget: &mut Budget,
    ) -> Option<Lead> {
        let Answer::Satisfiable(model) =
            self.any_heap
                .ask(&mut self.conditions, check, effort, budget)
        else {
            return None;
        };
        let (Conditions { terms, script, .. }, prover) =
            (&mut self.conditions, &mut self.any_heap.prover);
        let (is_closed, universals) =
            FiniteHeap::close(script.as_ref()?, terms, prover.known_terms(), &model);
        universals
            .into_iter()
            .for_each(|universal| _ = prover.hypotheses.universals.push(universal));
        self.any_heap.suppose([is_closed]);
        let answer = self.any_heap.ask(
            &mut self.conditions,
            check,
            Effort {
                generations: ALL_GENERATIONS,
                ..effort
            },
            budget,
        );
        self.any_heap.suppose([]);
        let Answer::Satisfiable(model) = answer else {
            return None;
        };
        let (
            Context {
                program, options, ..
            },
            Conditions {
                terms,
                paths,
                script,
                ..
            },
        ) = (self.context, &self.conditions);
        let (model, objects) = FiniteHeap::read(&program.types, script.as_ref()?, terms, &model);
        let witness = script
            .as_ref()?
            .witness(&program.types, terms, paths, &model, objects);
        let run =
            replay::confirm(program, self.entry, &witness, claim, options.memory_safety).ok()?;
        Some(Lead::Confirmed(run.into(), Engine::NormalForm))
    }

    fn on_finite_heap(
        &mut self,
        claim: Claim,
        check: Check,
        size: usize,
        budget: &mut Budget,
    ) -> Option<Result<Lead, Inconclusive>> {
        let Self {
            context,
            conditions,
            ..
        } = self;
        let script = conditions.script.take().expect("a search has a script");
        let position = self
            .finite
            .iter()
            .position(|it| it.0 == size)
            .unwrap_or_else(|| {
                let mut hypotheses = conditions.hypotheses.clone();
                let heap = FiniteHeap::new(
                    &context.program.types,
                    &script,
                    size,
                    &mut conditions.terms,
                    &mut hypotheses,
                );
                self.finite.push((
                    size,
                    heap,
                    Inquiry::new(conditions, hypotheses, &self.checks),
                ));
                self.finite.len() - 1
            });
        let (_, heap, inquiry) = &mut self.finite[position];
        let effort = Effort {
            generations: ALL_GENERATIONS,
            ..self.limits.effort_for(inquiry)
        };
        let mut absent = Vec::from_iter(heap.is_shared.filter(|_| claim.kind == ClaimKind::Memory));
        let mut result = None;
        // A model does not know where blocks start, so the run may trip over a `free` before it comes to the claim.
        for _ in 0..2 {
            let models = shrinking_models(
                conditions,
                inquiry,
                (heap, absent.clone()),
                check,
                effort,
                budget,
            );
            for (model, engine) in models.iter().rev() {
                let Conditions { terms, paths, .. } = &*conditions;
                let (program, objects) = (context.program, heap.existing(terms, model));
                let witness = script.witness(&program.types, terms, paths, model, objects);
                let run = replay::confirm(
                    program,
                    self.entry,
                    &witness,
                    claim,
                    context.options.memory_safety,
                );
                if result
                    .insert(run.map(|run| Lead::Confirmed(run.into(), *engine)))
                    .is_ok()
                {
                    break;
                }
            }
            if !matches!(result, Some(Err(_))) {
                break;
            }
            absent.push(heap.has_inner_pointers);
        }
        conditions.script = Some(script);
        result
    }
}

/// Models that fail the check, each with fewer objects than the one before, until no object can be spared. What is
/// `absent` is false in them all.
fn shrinking_models(
    conditions: &mut Conditions,
    inquiry: &mut Inquiry,
    (heap, mut absent): (&FiniteHeap, Vec<Term>),
    check: Check,
    effort: Effort,
    budget: &mut Budget,
) -> Vec<(Model, Engine)> {
    let mut ask = |conditions: &mut Conditions, absent: &[Term], effort| {
        inquiry.suppose(absent.iter().map(|&exists| !exists));
        let Answer::Satisfiable(model) = inquiry.ask(conditions, check, effort, budget) else {
            return None;
        };
        Some((
            model,
            if inquiry.prover.asked_z3 {
                Engine::Z3
            } else {
                Engine::NormalForm
            },
        ))
    };
    let mut models = Vec::from_iter(ask(conditions, &absent, effort));
    for &(exists, _) in heap.objects.iter().rev() {
        let Some((model, engine)) = models.last() else {
            break;
        };
        absent.push(exists);
        if model.holds(&conditions.terms, exists) {
            let effort = Effort {
                z3: if *engine == Engine::Z3 {
                    effort.z3 / 4
                } else {
                    0
                },
                ..effort
            };
            match ask(conditions, &absent, effort) {
                Some(smaller) => models.push(smaller),
                None => _ = absent.pop(),
            }
        }
    }
    models
}
