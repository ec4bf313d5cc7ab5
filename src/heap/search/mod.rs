//! Guesses an invariant: runs the program forward, and folds each state until no new one turns up. Nothing here is trusted.

mod canonical;
mod cases;
mod grammar;
mod runs;
mod signature;
mod tables;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use runs::Runs;
pub use signature::Detail;

use super::checker::{
    Certificate, Client, Derivation, Executor, GiveUp, Node, NodeId, Path, PredicateId, Predicates,
    Remark, Rule, State, may_explore,
};
use crate::base::Budget;
use crate::ir::Claim;
use canonical::Folder;
use cases::Cases;
use grammar::Grammar;

const STEPS_FOR_SHOWING: u64 = 1_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Precision {
    /// Without it nothing is folded, which suits a program that has few states.
    pub detail: Option<Detail>,
    /// How many values of each variable and field are told apart.
    pub values: usize,
    /// Whether a number may be a count of blocks.
    pub counts: bool,
}

impl Precision {
    pub const EXACT: Self = Self {
        detail: None,
        values: usize::MAX,
        counts: false,
    };

    pub const fn folding(detail: Detail, values: usize) -> Self {
        Self {
            detail: Some(detail),
            values,
            counts: false,
        }
    }
}

/// The states in which runs pause, and the predicates that they use.
pub struct Invariant<'a> {
    pub states: IndexSet<State, FxBuildHasher>,
    pub predicates: Predicates,
    cases: Cases,
    /// It folds each state again for the checker, and this time says how.
    folder: RefCell<Folder<'a>>,
}

struct Search<'a, 'b> {
    folder: Folder<'a>,
    no_predicates: Predicates,
    states: IndexSet<State, FxBuildHasher>,
    cases: Cases,
    /// The tables of cases that the current run has used, each with its length at the time.
    used: Vec<(usize, usize)>,
    /// Only of a run that explores, which they may show to be in vain.
    remarks: BTreeSet<Remark>,
    is_unfit: bool,
    budget: Budget,
    may_stand: &'b mut dyn FnMut(Alarm) -> bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Alarm {
    Failure(Claim),
    Leak,
}

/// It stops at the first alarm that may not stand.
pub fn infer<'a>(
    executor: &'a Executor<'a>,
    precision: Precision,
    steps: u64,
    may_stand: &mut dyn FnMut(Alarm) -> bool,
) -> Result<Invariant<'a>, GiveUp> {
    let mut search = Search {
        folder: Folder::new(executor, precision),
        no_predicates: Predicates::default(),
        states: IndexSet::default(),
        cases: Cases::default(),
        used: Vec::new(),
        remarks: BTreeSet::new(),
        is_unfit: false,
        budget: Budget::new(steps),
        may_stand,
    };
    let result = loop {
        match search.run() {
            Ok(false) => {
                search.folder.grammar = precision.detail.map(Grammar::new);
                (search.states, search.cases, search.used) = Default::default();
            }
            other => break other,
        }
    };
    result?;
    Ok(Invariant {
        predicates: search.predicates().clone(),
        states: search.states,
        cases: search.cases,
        folder: search.folder.into(),
    })
}

/// The steps that it takes to put a state in its canonical form.
fn weight(state: &State) -> u64 {
    let objects = state.heap.nodes.iter().filter_map(Node::object);
    let variable =
        objects.filter(|object| !matches!(object.storage, super::checker::Storage::Constant(_)));
    8 + variable
        .map(|object| 2 + object.cells.len() as u64 / 2)
        .sum::<u64>()
}

impl Search<'_, '_> {
    /// Says whether it has finished. It does not if it finds that a field holds data, since starting again is then quicker.
    fn run(&mut self) -> Result<bool, GiveUp> {
        let (executor, data_fields) = (self.folder.executor, self.folder.widening.data_fields());
        let is_outdated = |this: &Self| this.folder.widening.data_fields() > data_fields;
        let start = executor.start().ok_or(GiveUp::Unmodelled)?;
        executor.run(Path::new(start), self)?;
        let mut uses: Vec<Vec<(usize, usize)>> = Vec::new();
        loop {
            while uses.len() < self.states.len() && !is_outdated(self) {
                uses.push(self.run_from(uses.len())?);
            }
            if is_outdated(self) {
                return Ok(false);
            }
            // A predicate that has gained rules has more cases than the states were run with.
            if let Some(grammar) = &mut self.folder.grammar {
                self.cases.saturate(0, grammar, &mut self.budget)?;
            }
            let mut is_closed = true;
            for (position, used) in uses.iter_mut().enumerate() {
                if used
                    .iter()
                    .any(|&(table, length)| self.cases.table(table).len() > length)
                {
                    *used = self.run_from(position)?;
                    is_closed = false;
                }
            }
            if is_closed {
                return Ok(true);
            }
        }
    }

    fn run_from(&mut self, position: usize) -> Result<Vec<(usize, usize)>, GiveUp> {
        let (executor, path) = (
            self.folder.executor,
            Path::new(self.states[position].clone()),
        );
        executor.run(path, self)?;
        Ok(std::mem::take(&mut self.used))
    }
}

impl Client for Search<'_, '_> {
    fn predicates(&self) -> &Predicates {
        let grammar = self.folder.grammar.as_ref();
        grammar.map_or(&self.no_predicates, |grammar| &grammar.predicates)
    }

    fn cases(&mut self, predicate: PredicateId, port: usize) -> Result<Vec<Rc<Rule>>, GiveUp> {
        let (table, is_new) = self.cases.demand(predicate, port);
        if let Some(grammar) = self.folder.grammar.as_mut().filter(|_| is_new) {
            self.cases.saturate(table, grammar, &mut self.budget)?;
        }
        let cases = self.cases.table(table);
        self.used.push((table, cases.len()));
        Ok(cases.iter().cloned().collect())
    }

    fn pause(&mut self, path: Path) -> Result<(), GiveUp> {
        if self.is_unfit {
            return Err(GiveUp::Unfit);
        }
        self.spend(weight(&path.state))?;
        let (state, _) = self.folder.canonical(path.state, None)?;
        self.states.insert(state);
        Ok(())
    }

    fn may_fail(&mut self, claim: Claim, _p: &Path) -> Result<(), GiveUp> {
        (self.may_stand)(Alarm::Failure(claim))
            .then_some(())
            .ok_or(GiveUp::Imprecise)
    }

    fn may_leak(&mut self, _: &Path, _: &[NodeId]) -> Result<(), GiveUp> {
        (self.may_stand)(Alarm::Leak)
            .then_some(())
            .ok_or(GiveUp::Imprecise)
    }

    fn remark(&mut self, remark: Remark) {
        let executor = self.folder.executor;
        if executor.explores() && !matches!(remark, Remark::Met(_)) && self.remarks.insert(remark) {
            self.is_unfit = !may_explore(executor.program, &self.remarks);
        }
    }

    fn spend(&mut self, steps: u64) -> Result<(), GiveUp> {
        let grammar = self.folder.grammar.as_mut();
        let folds = grammar.map_or(0, |grammar| std::mem::take(&mut grammar.steps));
        self.budget
            .spend(steps + folds)
            .map_err(|_| GiveUp::TooLarge)
    }
}

/// For some predicates: the cases of the first port, which is one that they own.
pub type FirstCases = FxHashMap<PredicateId, Vec<Rc<Rule>>>;

impl Invariant<'_> {
    /// For the predicates that some of the states use, directly or not. The predicates may have gained rules for it.
    pub fn first_cases(
        &mut self,
        is_wanted: impl Fn(&State) -> bool,
    ) -> Option<(Predicates, FirstCases)> {
        let Some(grammar) = &mut self.folder.get_mut().grammar else {
            return Some(Default::default());
        };
        let parts = self
            .states
            .iter()
            .filter(|state| is_wanted(state))
            .flat_map(|state| &state.heap.parts);
        let mut wanted = IndexSet::<PredicateId>::from_iter(parts.map(|part| part.predicate));
        let budget = &mut Budget::new(STEPS_FOR_SHOWING);
        loop {
            wanted
                .iter()
                .for_each(|&predicate| _ = self.cases.demand(predicate, 0));
            self.cases.saturate(0, grammar, budget).ok()?;
            let cases = |&predicate: &PredicateId| {
                Some((
                    predicate,
                    Vec::from_iter(self.cases.of(predicate, 0)?.iter().cloned()),
                ))
            };
            let found: Vec<_> = wanted.iter().map(cases).collect::<Option<_>>()?;
            let parts = found
                .iter()
                .flat_map(|it| &it.1)
                .flat_map(|case| &case.body.parts);
            wanted.extend(parts.map(|part| part.predicate));
            if wanted.len() == found.len() {
                return Some((grammar.predicates.clone(), found.into_iter().collect()));
            }
        }
    }
}

impl Certificate for Invariant<'_> {
    fn predicates(&self) -> &Predicates {
        &self.predicates
    }

    fn state(&self, position: usize) -> Option<&State> {
        self.states.get_index(position)
    }

    fn cases(&self, predicate: PredicateId, port: usize) -> Option<Vec<Rc<Rule>>> {
        Some(self.cases.of(predicate, port)?.iter().cloned().collect())
    }

    fn derive_state(&self, state: &State) -> Option<Derivation> {
        let (mut folder, mut steps) = (self.folder.borrow_mut(), Vec::new());
        let (state, matching) = folder.canonical(state.clone(), Some(&mut steps)).ok()?;
        Some(Derivation {
            steps,
            target: self.states.get_index_of(&state)?,
            matching,
        })
    }

    fn derive_case(&self, predicate: PredicateId, port: usize, rule: &Rule) -> Option<Derivation> {
        let (mut folder, mut steps) = (self.folder.borrow_mut(), Vec::new());
        let (case, matching) =
            canonical::of_case(rule.clone(), folder.grammar.as_mut()?, Some(&mut steps)).ok()?;
        Some(Derivation {
            steps,
            target: self.cases.of(predicate, port)?.get_index_of(&case)?,
            matching,
        })
    }
}
