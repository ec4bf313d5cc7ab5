//! *Needs*: what an entry leaves to its callers without saying so.
//!
//! A check on a use of a value is *excused* in the runs in which that value is *given*: it comes from the state on
//! entry, and neither the code nor the specification allows for its being unfit. The excuse weakens that one goal, and
//! is never assumed, so it changes no other verdict. A test may come after the use, so the excuses are added last.

mod comparisons;
mod lost;
mod numbers;
mod ownership;
mod pointers;
mod standing;
mod strangers;
mod walkers;

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::ownership::{Freed, OwnedLink};

use super::conditions::{Check, Need};
use super::generator::Generator;
use super::memory::{EpochId, Event, RegionId, Source, Version};
use super::paths::PathId;
use super::state::{Heap, State};
use crate::base::Id;
use crate::ir::{BlockId, Claim, FunctionId};
use crate::logic::{Node, Sort, Symbol, Term, Terms};

/// No caller is expected to provide more bytes than this unless it says how many.
const LARGEST_BUFFER: u128 = 1 << 30;

/// What a check asks of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fitness {
    /// The pointer leads to live memory.
    Valid,
    /// It leads to a live string, or to a range of so many bytes. A `\valid` in the `requires` need not be the whole.
    Extends(Option<Term>),
    /// It is NULL or starts a heap block that nothing else in use lies in.
    Freeable,
    /// It is NULL, or points at nothing that the run has ended.
    Intact,
    /// The number lies in `0 .. length`.
    Index {
        length: u64,
    },
    /// The number of bytes keeps a pointer within the member array or the row that it was made from, which has `room`
    /// bytes, or a local within the stack.
    Offset {
        room: u64,
    },
    /// The number is no larger than some buffer.
    Count,
    Divisor,
    /// No stranger changes what the check depends on.
    LeftAlone,
}

impl Fitness {
    pub const UNBOUNDED: Self = Self::Offset { room: u64::MAX };
}

/// A use of a value, for which a goal may be excused.
#[derive(Debug, Clone, Copy)]
pub struct Use {
    value: Term,
    fitness: Fitness,
    user: FunctionId,
    life: Version,
    /// When the short circuits round it let it happen.
    guard: Term,
}

/// Where the opaque values of a run come from, and which of them it tests.
#[derive(Default)]
pub struct Sources {
    /// The parameters of the entry, and the scalars in those that are structs.
    parameters: FxHashSet<Term>,
    /// A value at the head of a loop, with those that it stands for.
    turning: FxHashMap<Term, Vec<Sighting>>,
    /// The epochs that only stand for the changes of earlier turns, each with the memory before the first.
    repeats: FxHashMap<EpochId, Heap>,
    /// What unseen code has returned or stored: NULL, or a pointer to something live.
    foreign: FxHashSet<Symbol>,
    /// The epochs whose contents unseen code has chosen, each with the memory before.
    foreign_epochs: FxHashMap<EpochId, Heap>,
    pub strangers: strangers::Strangers,
    /// By region, and by the lengths that the history and those two sets of epochs had.
    writes: FxHashMap<(RegionId, Version, usize), Option<standing::Writes>>,
    /// What the environment has chosen: input, and the results of the library.
    inputs: FxHashSet<Term>,
    /// The epochs whose contents are input.
    received: FxHashSet<EpochId>,
    /// Each value that is compared with a constant, and each number that is ordered.
    tested: indexmap::IndexSet<(Term, Test), rustc_hash::FxBuildHasher>,
    /// The fields that an axiom or a quantified `requires` tests.
    tested_fields: FxHashSet<Symbol>,
    /// The pointers that are compared with other pointers, or turned into numbers.
    pub compared: FxHashSet<Term>,
    /// The pointers of which the `requires` says how far they are valid, each with whether it gives a range.
    measured: FxHashMap<Term, bool>,
    /// One for each loop that is being cut.
    exits: Vec<Exits>,
    /// What such a loop moves on in each turn.
    moving: FxHashMap<Term, Movement>,
    /// The characters that are read at an unknown index, and the tests of them, each with the size of its array.
    characters: FxHashMap<Term, u64>,
    /// The greatest value that the code itself gives a variable or a field, by what that held on entry.
    ceilings: FxHashMap<Term, Term>,
    /// Comparisons in annotations count as tests just now.
    pub annotations_test: bool,
    /// Those in the model of a library function do not.
    pub is_in_library: bool,
    /// The results of library functions that may lead into their arguments, or into the library's own memory. Each has the handles among those.
    pub lent: FxHashMap<Term, Vec<Term>>,

    pub ownership: ownership::Ownership,
    excuses: FxHashMap<(Term, bool, Fitness, FunctionId, Version), Term>,
}

/// How a loop is left.
struct Exits {
    /// That of its frame.
    depth: usize,
    blocks: Vec<BlockId>,
    /// The condition of each branch to one of them, in the latest turn.
    tests: FxHashMap<[BlockId; 2], Term>,
}

/// How a loop moves a number, or the offset of a pointer in its array.
#[derive(Clone, Copy)]
struct Movement {
    pace: Pace,
    first: Term,
    at_head: Term,
    /// Nothing if the step is no constant.
    falls: Option<bool>,
    /// A turn starts by comparing it with a constant.
    is_guarded: bool,
}

/// The most that has a say in how often a loop turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pace {
    /// Nothing has: once it has begun to turn, it goes on.
    Endless,
    Input,
    /// A counter that starts from a constant.
    Own,
    /// The characters of a string, which lies in an array of at most this size.
    Text(Reverse<u64>),
    Callers,
}

/// What is known of a test of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Test {
    /// This function makes it.
    By(FunctionId),
    /// A loop makes it to find the end of a chain, so it counts in whatever the loop calls.
    End,
    /// It is against a constant.
    Marker,
    /// It orders the value against a constant above 1, and so may be meant as its upper bound.
    Cap,
    /// It asks whether the value lies below this number.
    Below(Term),
    /// It asks whether the pointer is the address of this object.
    Is(Term),
    /// A model of the library holds the number within bounds.
    InLibrary,
}

/// A value in a state.
#[derive(Debug, Clone, Copy)]
struct Sighting {
    value: Term,
    path: PathId,
    life: Version,
}

/// How far the values that an opaque one may stand for are given. From worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Made,
    /// It may also be the address of a struct that the run knows, and never ends.
    Lasting,
    GivenOrNull,
    Given,
}

impl Standing {
    fn unless_null(self) -> Self {
        if self == Self::Given {
            self
        } else {
            Self::Made
        }
    }
}

impl Sources {
    pub fn add_parameter(&mut self, value: Term) {
        self.parameters.insert(value);
    }

    pub fn add_input(&mut self, value: Term) {
        self.inputs.insert(value);
    }

    pub fn add_turning(&mut self, at_head: Term, value: Term, state: &State) {
        let (path, life) = (state.path, state.heap.life);
        self.turning
            .entry(at_head)
            .or_default()
            .push(Sighting { value, path, life });
    }

    pub fn enter_loop(&mut self, depth: usize, exits: &[BlockId]) {
        self.exits.push(Exits {
            depth,
            blocks: exits.to_vec(),
            tests: FxHashMap::default(),
        });
    }

    pub fn leave_loop(&mut self) {
        self.exits.pop();
    }

    pub fn is_foreign(&self, epoch: EpochId) -> bool {
        self.foreign_epochs.contains_key(&epoch)
    }

    pub fn test_count(&self) -> usize {
        self.tested.len()
    }

    /// Takes back the tests of a trial run. A loop that tests its own variable does not test what that starts from.
    pub fn keep_tests(&mut self, count: usize) {
        self.tested.truncate(count);
    }

    pub fn add_repeats(&mut self, epochs: std::ops::Range<usize>, before: &Heap) {
        self.repeats
            .extend(epochs.map(|it| (EpochId::new(it), before.clone())));
    }

    /// Whether the value is a parameter, or a result of unseen code.
    pub fn is_root(&self, terms: &Terms, value: Term) -> bool {
        self.parameters.contains(&value)
            || matches!(terms.node(value), Node::Variable(symbol) if self.foreign.contains(&symbol))
    }

    pub fn is_compared(&self, pointer: Term) -> bool {
        self.compared.contains(&pointer)
    }
}

impl Generator<'_> {
    /// Claims that the formula holds, unless it is left to callers that `value` is fit.
    pub(super) fn claim_fit(&mut self, claim: Claim, formula: Term, value: Term, fitness: Fitness) {
        let usage = Use {
            value,
            fitness,
            user: self.frame().function,
            life: self.now.heap.life,
            guard: self.reading.guard,
        };
        if let Some(goal) = self.claim(claim, formula) {
            goal.usage = Some(usage);
        }
    }

    /// What may be left to callers of a range in an array: the count if that is not known, and otherwise the offset.
    pub(super) fn need_of_range(&self, offset: Term, count: Term, size: Term) -> (Term, Fitness) {
        let room = self.terms.value(size).unwrap_or(0) as u64;
        match self.terms.value(count) {
            Some(_) => (offset, Fitness::Offset { room }),
            None => (count, Fitness::Count),
        }
    }

    /// Does what unseen code does, and notes the values that it makes.
    pub(super) fn as_foreign<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        let (symbols, epochs) = (self.terms.symbol_count(), self.memory.epochs.len());
        let before = self.now.heap.clone();
        let result = act(self);
        let made = symbols..self.terms.symbol_count();
        self.origins.foreign.extend(made.map(Symbol::new));
        for epoch in epochs..self.memory.epochs.len() {
            self.origins
                .foreign_epochs
                .insert(EpochId::new(epoch), before.clone());
        }
        result
    }

    /// Writes input, and notes the values that stand for it.
    pub(super) fn as_input(&mut self, write: impl FnOnce(&mut Self)) {
        let (symbols, first) = (
            self.terms.symbol_count(),
            self.memory.history.next_version(),
        );
        write(self);
        let mut stored = Vec::new();
        for event in self.memory.history.events_since(first) {
            match event {
                Event::Store(_, value) => stored.push(value),
                Event::Fill(_, _, Source::Anything(epoch)) => {
                    _ = self.origins.received.insert(epoch)
                }
                _ => {}
            }
        }
        let is_new = |&part: &Term| matches!(self.terms.node(part), Node::Variable(it) if it.index() >= symbols);
        let parts = self.terms.subterms(stored, |_| true);
        self.origins.inputs.extend(parts.into_iter().filter(is_new));
    }

    fn is_input(&self, value: Term) -> bool {
        self.origins.inputs.contains(&value)
            || matches!(self.terms.node(value), Node::Apply(contents, _)
                if self.epoch_of(contents).is_some_and(|it| self.origins.received.contains(&it)))
    }

    /// Weakens each goal by its excuse, and lists what is needed unless it can be proved.
    pub(super) fn excuse_needs(&mut self) {
        if !self.is_searching() {
            self.claim_lost_bounds();
        }
        if self.program.safety.is_strict {
            return;
        }
        self.note_wrapping_stores();
        for index in 0..self.findings.goals.len() {
            let goal = &self.findings.goals[index];
            let (check, site) = (goal.check, goal.claim.site);
            // No caller can meet a need for what is plainly false, but a search of `main` has too few objects to tell.
            let is_excusable = |usage: &Use| {
                let is_foreign = self.is_foreign_result(usage.value) && self.is_searching();
                (check.formula.as_bool().is_none() || is_foreign)
                    && !self.settings.unexcused.contains(&site)
            };
            let Some(usage) = goal.usage.filter(is_excusable) else {
                continue;
            };
            let excuse = match self.terms.sort(usage.value) {
                Sort::Pointer => {
                    let is_given = self.is_given_pointer(usage.value, false, usage);
                    let is_misled = self.fits_no_buffer(usage);
                    let is_impossible = self.choice_dangles_impossibly(usage);
                    let is_given = self.terms.and(is_given, !is_misled);
                    self.terms.or(is_given, is_impossible)
                }
                _ => self.excuse_of_number(usage),
            };
            if excuse != Term::FALSE {
                self.findings.goals[index].check.formula = self.terms.or(check.formula, excuse);
                let (value, fitness) = (usage.value, usage.fitness);
                let is_on_entry = self.is_path(self.terms.split_offset(value).0);
                // That no given pointer dangles is no need. Every entry assumes it, and only a loop hides it from a proof.
                let is_granted = if !is_on_entry && self.is_plain_link(usage) {
                    !self.is_null(value)
                } else {
                    Term::FALSE
                };
                let formula = self.terms.any([!excuse, check.formula, is_granted]);
                let is_met = self.terms.and(usage.guard, check.formula);
                self.findings.needs.push(Need {
                    check: Check { formula, ..check },
                    is_met,
                    site,
                    value,
                    fitness,
                    is_on_entry,
                });
            }
        }
        self.excuse_meddling();
    }

    /// Whether the pointer is used as it came, in a run that frees nothing.
    fn is_plain_link(&self, usage: Use) -> bool {
        let pointee = self.declared_pointee(usage.value);
        usage.fitness == Fitness::Valid
            && self.types.record(pointee).is_some()
            && self.keeps_to_objects(pointee)
            && self.origins.turning.contains_key(&usage.value)
    }

    fn is_foreign_result(&self, value: Term) -> bool {
        let base = self.terms.split_offset(value).0;
        matches!(self.terms.node(base), Node::Variable(it) if self.origins.foreign.contains(&it))
    }

    fn may_need(&self) -> bool {
        !self.memory.is_fresh && self.separation.is_none()
    }

    fn epoch_of(&self, function: Symbol) -> Option<EpochId> {
        self.memory.symbol_epochs.get(&function).copied()
    }

    /// Whether the term is a parameter, a global or a chain of fields from one, as they are on entry.
    fn is_path(&self, term: Term) -> bool {
        match self.terms.node(term) {
            Node::Constant(_) => true,
            Node::Offset(inner, _) | Node::Resize(_, inner) => self.is_path(inner),
            Node::Apply(field, owner) => {
                self.epoch_of(field) == Some(EpochId::ENTRY) && self.is_path(owner)
            }
            _ => self.origins.parameters.contains(&term),
        }
    }
}
