//! Where universal hypotheses are used: at each pointer to which a function that they mention is applied.
//!
//! The program's own pointers are the first generation, and are always used. An instance has pointers of its own,
//! without end on a ring, so later generations wait until a model shows that it needs them. So do
//! definitions, and what is said of the fields of an object that is only asked to be live. Equations for which the
//! prover has the completed rules are held back, until those have proved too little.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::base::{Id, IdVec};
use crate::logic::axiom::AxiomId;
use crate::logic::{Hypotheses, Model, Node, Origin, Sort, Term, Terms, UniversalId};

/// Beyond this many nodes, even instances of the first generation wait until a model needs them.
const MOST_EAGER_NODES: usize = 600_000;
/// So they do beyond this many, at a function that more than a few universals mention. Most speak of other branches.
const FEW_NODES: usize = 20_000;
const FEW_UNIVERSALS: usize = 8;

/// A universal, a pointer to use it at, and the term for whose sake that is done.
#[derive(Debug, Clone, Copy)]
pub struct Occasion {
    pub universal: UniversalId,
    pub pointer: Term,
    pub trigger: Term,
    pub generation: u8,
}

/// An [`Occasion`] whose pointer, `argument - offset`, has not been made.
#[derive(Debug, Clone, Copy)]
struct Candidate {
    universal: UniversalId,
    argument: Term,
    offset: u64,
    trigger: Term,
    generation: u8,
}

#[derive(Debug)]
struct Pattern {
    body: Term,
    /// The subterms that hold the variable, children first.
    open: Vec<Term>,
    /// Whether it speaks of fields, and not only of which objects are live.
    reads_fields: bool,
    is_definition: bool,
    is_held_back: bool,
}

#[derive(Debug, Default)]
pub struct Instances {
    patterns: IdVec<UniversalId, Pattern>,
    /// By function: the universals that apply it to their variable plus an offset.
    triggers: Vec<SmallVec<[(UniversalId, u64); 2]>>,
    first: Vec<Candidate>,
    /// The axioms whose instances are held back, and the applications that have called for some.
    pub held_axioms: FxHashSet<AxiomId>,
    held: Vec<(Term, u8)>,
    waiting: Vec<Candidate>,
    made: FxHashMap<(UniversalId, Term), Term>,
    by_pointer: FxHashMap<Term, SmallVec<[Term; 4]>>,
    eager_nodes: usize,
    /// The nodes that have been evaluated in models since the search last paid for them.
    pub evaluated: u64,
}

impl Instances {
    pub fn are_behind(&self, hypotheses: &Hypotheses) -> bool {
        self.patterns.len() < hypotheses.universals.len()
    }

    /// Takes in the new universals, and matches them against the terms that are already known.
    pub fn catch_up(&mut self, terms: &Terms, hypotheses: &Hypotheses, known: &[Term]) {
        let old = self.patterns.len();
        self.triggers.resize(terms.symbol_count(), SmallVec::new());
        for (id, universal) in hypotheses.universals.entries().skip(old) {
            let open = terms.subterms([universal.body], |term| terms.has_bound(term));
            let offset_of = |term| {
                Some(terms.split_offset(term))
                    .filter(|it| it.0 == Term::BOUND)
                    .map(|it| it.1)
            };
            for &term in open
                .iter()
                .filter(|&&term| universal.trigger.is_none_or(|trigger| trigger == term))
            {
                match terms.node(term) {
                    Node::Apply(function, argument) => {
                        self.triggers[function.index()]
                            .extend(offset_of(argument).map(|offset| (id, offset)));
                    }
                    // The body makes a special case of this pointer, which may have no application to trigger it.
                    Node::Equal(a, b) => {
                        let (open, argument) = if terms.has_bound(a) { (a, b) } else { (b, a) };
                        if let Some(offset) = offset_of(open).filter(|_| !terms.has_bound(argument))
                        {
                            self.waiting.push(Candidate {
                                universal: id,
                                argument,
                                offset,
                                trigger: Term::TRUE,
                                generation: 1,
                            });
                        }
                    }
                    _ => {}
                }
            }
            let is_field = |&term: &Term| {
                matches!(terms.node(term), Node::Apply(..)) && terms.sort(term) != Sort::Bool
            };
            let reads_fields = universal
                .trigger
                .as_ref()
                .map_or_else(|| open.iter().any(is_field), is_field);
            let is_definition = matches!(universal.origin, Origin::Definition);
            self.patterns.push(Pattern {
                body: universal.body,
                open,
                reads_fields,
                is_definition,
                is_held_back: matches!(universal.origin, Origin::Axiom(axiom) if self.held_axioms.contains(&axiom)),
            });
        }
        for &term in known.iter().filter(|_| old < hypotheses.universals.len()) {
            if let Node::Apply(function, argument) = terms.node(term) {
                let new = self.triggers[function.index()]
                    .iter()
                    .filter(|(universal, _)| universal.index() >= old);
                self.waiting
                    .extend(new.map(|&(universal, offset)| Candidate {
                        universal,
                        argument,
                        offset,
                        trigger: term,
                        generation: 0,
                    }));
            }
        }
    }

    pub fn notice(&mut self, terms: &Terms, application: Term, generation: u8) {
        if !self.held_axioms.is_empty() {
            self.held.push((application, generation));
        }
        self.trigger(terms, (application, generation), false);
    }

    /// Stops holding back any axiom. Says whether some were.
    pub fn release(&mut self, terms: &Terms) -> bool {
        for application in std::mem::take(&mut self.held) {
            self.trigger(terms, application, true);
        }
        self.patterns
            .iter_mut()
            .for_each(|pattern| pattern.is_held_back = false);
        !std::mem::take(&mut self.held_axioms).is_empty()
    }

    fn trigger(&mut self, terms: &Terms, (trigger, generation): (Term, u8), held_back: bool) {
        let Node::Apply(function, argument) = terms.node(trigger) else {
            return;
        };
        let triggers = self
            .triggers
            .get(function.index())
            .filter(|_| terms.sort(argument) == Sort::Pointer);
        let is_crowded = triggers.is_some_and(|all| all.len() > FEW_UNIVERSALS);
        let most = if is_crowded {
            FEW_NODES
        } else {
            MOST_EAGER_NODES
        };
        for &(universal, offset) in triggers.into_iter().flatten() {
            let pattern = &self.patterns[universal];
            if pattern.is_held_back != held_back {
                continue;
            }
            let waits =
                pattern.is_definition || pattern.reads_fields && terms[function].sort == Sort::Bool;
            let is_eager = generation == 0 && !waits && self.eager_nodes < most;
            self.eager_nodes += if is_eager {
                self.patterns[universal].open.len()
            } else {
                0
            };
            let list = if is_eager {
                &mut self.first
            } else {
                &mut self.waiting
            };
            list.push(Candidate {
                universal,
                argument,
                offset,
                trigger,
                generation,
            });
        }
    }

    pub fn take_first_generation(&mut self, terms: &mut Terms) -> Vec<Occasion> {
        self.first
            .drain(..)
            .map(|candidate| candidate.place(terms))
            .collect()
    }

    /// The waiting instances, no later than `generation`, that matter and are false in the model: one for each address.
    pub fn take_violated(
        &mut self,
        terms: &mut Terms,
        model: &Model,
        matters: impl Fn(Term) -> bool,
        generation: u8,
    ) -> Vec<Occasion> {
        let mut tried = FxHashSet::default();
        self.evaluated += self.waiting.len() as u64 / 2;
        self.waiting.sort_by_key(|candidate| candidate.generation);
        let is_violated = |candidate: &mut Candidate| {
            let Pattern { body, open, .. } = &self.patterns[candidate.universal];
            let address = || {
                (model.evaluate(terms, candidate.argument) as u64).wrapping_sub(candidate.offset)
            };
            let is_tried = candidate.generation <= generation
                && matters(candidate.trigger)
                && tried.insert((candidate.universal, address()));
            self.evaluated += if is_tried { open.len() as u64 } else { 0 };
            is_tried && !model.holds_at(terms, open, *body, address())
        };
        let violated: Vec<Candidate> = self.waiting.extract_if(.., is_violated).collect();
        violated
            .into_iter()
            .map(|candidate| candidate.place(terms))
            .collect()
    }

    /// The instance, and whether it is made for the first time.
    pub fn make(
        &mut self,
        terms: &mut Terms,
        universal: UniversalId,
        pointer: Term,
    ) -> (Term, bool) {
        if let Some(&instance) = self.made.get(&(universal, pointer)) {
            return (instance, false);
        }
        let Pattern { body, open, .. } = &self.patterns[universal];
        let instance = terms.substitute_along(open, *body, pointer);
        self.made.insert((universal, pointer), instance);
        if instance != Term::TRUE {
            self.by_pointer.entry(pointer).or_default().push(instance);
        }
        (instance, true)
    }

    pub fn at(&self, pointer: Term) -> impl Iterator<Item = Term> {
        self.by_pointer.get(&pointer).into_iter().flatten().copied()
    }
}

impl Candidate {
    fn place(self, terms: &mut Terms) -> Occasion {
        Occasion {
            universal: self.universal,
            pointer: terms.offset(self.argument, self.offset.wrapping_neg()),
            trigger: self.trigger,
            generation: self.generation,
        }
    }
}
