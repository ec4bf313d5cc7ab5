//! All that is known at one point of the runs that take one path.

use std::rc::Rc;

use super::generator::Generator;
use super::memory::{RegionId, Vacancies, Version};
use super::paths::PathId;
use crate::base::Id;
use crate::logic::Term;

const CHUNK: usize = 32;

/// A sparse vector whose copies share the parts that they have not changed, since every branch copies the state.
#[derive(Debug, Clone)]
pub struct Shared<T>(Vec<Rc<[Option<T>; CHUNK]>>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Shared<T> {
    pub fn get(&self, index: usize) -> Option<T> {
        self.0.get(index / CHUNK)?[index % CHUNK]
    }

    pub fn set(&mut self, index: usize, value: Option<T>) {
        if self.get(index) != value {
            self.0.resize_with(self.0.len().max(index / CHUNK + 1), || {
                Rc::new([None; CHUNK])
            });
            Rc::make_mut(&mut self.0[index / CHUNK])[index % CHUNK] = value;
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, T)> {
        let slots = self.0.iter().flat_map(|chunk| chunk.iter()).enumerate();
        slots.filter_map(|(index, value)| Some((index, (*value)?)))
    }

    pub fn differences(&self, other: &Self) -> Vec<usize> {
        let is_shared = |chunk: usize| {
            self.0
                .get(chunk)
                .zip(other.0.get(chunk))
                .is_some_and(|(a, b)| Rc::ptr_eq(a, b))
        };
        let chunks = (0..self.0.len().max(other.0.len())).filter(|&chunk| !is_shared(chunk));
        chunks
            .flat_map(|chunk| chunk * CHUNK..(chunk + 1) * CHUNK)
            .filter(|&at| self.get(at) != other.get(at))
            .collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Heap {
    /// By region. Those that are left out have the version `rest`.
    pub regions: Shared<Version>,
    pub rest: Version,
    /// Which objects are live.
    pub life: Version,
}

impl Heap {
    pub fn is_same_as(&self, other: &Heap) -> bool {
        (self.rest, self.life) == (other.rest, other.life)
            && self.regions.differences(&other.regions).is_empty()
    }

    pub fn version(&self, region: RegionId) -> Version {
        self.regions.get(region.index()).unwrap_or(self.rest)
    }
}

#[derive(Debug, Clone)]
pub struct State {
    pub path: PathId,
    /// False once the path is known to be contradictory.
    pub is_reached: bool,
    /// The locals of all the functions that are running, one frame after another. Of one in memory: its address.
    pub variables: Shared<Term>,
    pub heap: Heap,
    pub has_freed: bool,
    pub vacancies: Vacancies,
    /// By block: the runs in which a later allocation was not offered its address.
    pub forgotten: Shared<Term>,
    pub holdings: super::separation::Holdings,
    /// By block: the runs in which it is on the heap, and has been neither freed nor handed over.
    pub owed: Shared<Term>,
    /// The runs that may abort, since the library has failed them.
    pub was_failed: Term,
    /// By flag: runs in which it is up.
    pub flags: Shared<Term>,
}

impl Default for State {
    fn default() -> Self {
        let (variables, heap) = Default::default();
        Self {
            path: PathId::START,
            is_reached: true,
            variables,
            heap,
            has_freed: false,
            vacancies: Vacancies::default(),
            forgotten: Shared::default(),
            holdings: Default::default(),
            owed: Shared::default(),
            was_failed: Term::FALSE,
            flags: Shared::default(),
        }
    }
}

impl Generator<'_> {
    pub(super) fn flag(&self, flag: usize) -> Term {
        self.now.flags.get(flag).unwrap_or(Term::FALSE)
    }

    /// Makes the present state that of the runs that are in any one of these.
    pub(super) fn resume(&mut self, mut states: Vec<State>) {
        states.retain(|state| state.is_reached);
        // Paths that parted last are joined first, which keeps the formulas linear in the program.
        states.sort_by_key(|state| self.paths.depth(state.path));
        match states.pop() {
            Some(deepest) => self.now = deepest,
            None => self.now.is_reached = false,
        }
        states
            .into_iter()
            .rev()
            .for_each(|state| self.absorb(state));
    }

    fn absorb(&mut self, other: State) {
        let (path, is_ours) = self.paths.join(&mut self.terms, self.now.path, other.path);
        self.now.path = path;
        self.now.has_freed |= other.has_freed;
        self.now.vacancies.join(&other.vacancies);
        self.now
            .holdings
            .join(&mut self.terms, is_ours, &other.holdings);
        self.now.was_failed = self
            .terms
            .ite(is_ours, self.now.was_failed, other.was_failed);
        for slot in self.now.variables.differences(&other.variables) {
            let values = [self.now.variables.get(slot), other.variables.get(slot)];
            let sort = self
                .terms
                .sort(values[0].or(values[1]).expect("they differ"));
            let [ours, theirs] =
                values.map(|value| value.unwrap_or_else(|| self.terms.fresh("unset", sort, None)));
            self.now
                .variables
                .set(slot, Some(self.terms.ite(is_ours, ours, theirs)));
        }

        for (ours, theirs) in [
            (&mut self.now.owed, &other.owed),
            (&mut self.now.flags, &other.flags),
            (&mut self.now.forgotten, &other.forgotten),
        ] {
            for block in ours.differences(theirs) {
                let [a, b] = [&*ours, theirs].map(|runs| runs.get(block).unwrap_or(Term::FALSE));
                ours.set(block, Some(self.terms.ite(is_ours, a, b)));
            }
        }

        let (ours, theirs) = (self.now.heap.clone(), other.heap);
        let history = &mut self.memory.history;
        let rest = history.merge(is_ours, ours.rest, theirs.rest);
        for region in ours.regions.differences(&theirs.regions) {
            let [a, b] = [&ours, &theirs].map(|heap| heap.regions.get(region).unwrap_or(heap.rest));
            self.now
                .heap
                .regions
                .set(region, Some(history.merge(is_ours, a, b)));
        }
        self.now.heap.rest = rest;
        self.now.heap.life = history.merge(is_ours, ours.life, theirs.life);
    }
}
