//! Footprints: which memory a function may touch, under contracts of separation logic.
//!
//! Values stay in the executor's one memory. Beside it the state has *chunks*, as in implicit dynamic frames: disjoint
//! parts of the heap, each held with a capability in the runs that satisfy its condition. To `inhale` a formula adds its
//! chunks and assumes what they imply. To `exhale` one finds its chunks by `matching`, with the help of `lemmas`, and
//! gives the condition under which they are all there. That condition is an ordinary goal.
//!
//! The executor comes here through `hooks`, for `accesses`, `lives`, `calls` and `loops`. ACSL's own recursive
//! predicates are written in the same formulas but hold no chunks, and `sharing` gives them their meaning in any entry.

mod accesses;
mod calls;
mod chunks;
mod definitions;
mod exhale;
mod families;
mod hooks;
mod inhale;
mod lemmas;
mod lives;
mod loops;
mod matching;
mod oracle;
mod places;
mod scope;
mod sharing;
mod sums;
mod walks;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use self::calls::Loan;
pub use self::chunks::Holdings;
use self::chunks::{Cell, FamilyId, Range, Resource, WandId};
use self::definitions::Definition;
pub use self::loops::SpatialInvariant;
use self::oracle::Oracle;
use self::scope::Scope;
pub use self::sharing::Application;
use super::ApproximationKind;
use super::generator::Generator;
use crate::base::IdVec;
use crate::ir::{Claim, ClaimKind, Formula, FunctionId};
use crate::logic::Term;

/// What all the paths of an entry with a footprint share.
#[derive(Default)]
pub struct Separation<'a> {
    oracle: Oracle,
    definitions: FxHashMap<FunctionId, Rc<Definition<'a>>>,
    wands: IdVec<WandId, Rc<Wand<'a>>>,
    families: IdVec<FamilyId, Rc<families::Origin<'a>>>,

    /// The cells that have been accessed in ranges, each with the condition under which it lies there.
    samples: Vec<(Range, Term, Cell)>,
    /// How many lemmas and wands are being proved or applied, one inside another.
    nesting: u32,
    /// The heap is one that a wand speaks of, so it says nothing about which objects are live.
    is_hypothetical: bool,
    /// The entry's `requires` is being inhaled.
    is_entering: bool,
    /// Each `return` has been checked, and nothing is held any more.
    is_over: bool,
}

/// Something that can be inhaled or exhaled.
#[derive(Debug, Clone)]
enum Assertion<'a> {
    Formula(&'a Formula, Scope),
    Resource(Resource),
    /// A cell, and an instance of the predicate at the pointer in it.
    Behind(Cell, FunctionId),
}

/// Its sides read only the cells that they describe, so it means the same whatever else changes.
#[derive(Debug)]
struct Wand<'a> {
    premise: Vec<Assertion<'a>>,
    conclusion: Vec<Assertion<'a>>,
}

/// The executor, while it runs an entry that has a footprint.
pub struct Footprints<'g, 'a> {
    vc: &'g mut Generator<'a>,
}

impl<'a> Footprints<'_, 'a> {
    fn shared(&mut self) -> &mut Separation<'a> {
        self.vc.separation.as_mut().expect("there is a footprint")
    }

    /// Assumes what follows from chunks that are held in the runs which satisfy the condition.
    fn assume_if(&mut self, condition: Term, fact: Term, reason: &'static str) {
        let premise = self.vc.terms.and(self.vc.now.holdings.are_right, condition);
        let (premise, fact) = (self.vc.refine(premise), self.vc.refine(fact));
        let formula = self.vc.terms.implies(premise, fact);
        self.vc.assume(formula, reason);
    }

    /// From here on, nothing is proved of the runs in which the formula is false.
    fn rely_on(&mut self, formula: Term) {
        if !self.vc.is_searching() {
            let holdings = &mut self.vc.now.holdings;
            holdings.are_right = self.vc.terms.and(holdings.are_right, formula);
        }
    }

    /// Something is about to happen that may touch any memory.
    fn give_up(&mut self, cause: String) {
        if !self.vc.is_searching() {
            self.note_cause(Term::TRUE, cause);
            self.vc
                .claim(Claim::new(ClaimKind::Memory, self.vc.span), Term::FALSE);
            self.rely_on(Term::FALSE);
        }
    }

    /// Says why nothing is proved of the runs that satisfy the condition.
    fn note_cause(&mut self, condition: Term, cause: String) {
        self.vc.approximate(
            ApproximationKind::Footprint(condition, cause),
            self.vc.span,
            None,
        );
    }

    /// Acts on a copy of the present state.
    fn aside<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        let (now, approximations) = (self.vc.now.clone(), self.vc.findings.approximations.len());
        let result = act(self);
        self.vc.now = now;
        self.vc.findings.approximations.truncate(approximations);
        result
    }
}
