//! The machine that runs a function symbolically, and the few moves that all its parts make.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::arithmetic::Numbers;
use super::changes::{Changes, Repetition};
use super::conditions::{Approximation, ApproximationKind, Check, Conditions, Findings, Goal};
use super::loops::Unrolling;
use super::memory::{Aliasing, Area, Event, Memory, Version};
use super::paths::{Condition, PathId, Paths};
use super::recursion::{Descent, Summary};
use super::script::Decision;
use super::state::State;
use super::values::Reading;
use super::{Mode, Outline, Settings};
use crate::base::{Budget, Id, Span};
use crate::ir::{
    BlockId, Claim, Function, FunctionId, LocalId, Program, Role, Site, Type, TypeId, Types,
};
use crate::logic::{Hypotheses, Node, Origin, Sort, Term, Terms, Universal, UniversalId};

pub struct Generator<'a> {
    pub program: &'a Program,
    pub types: &'a Types,
    pub outline: &'a Outline<'a>,
    pub settings: Settings<'a>,
    pub budget: &'a mut Budget,
    pub terms: Terms,
    pub paths: Paths,
    pub hypotheses: Hypotheses,
    pub findings: Findings,
    pub decisions: Vec<Decision>,
    pub names: FxHashMap<Term, String>,
    pub now: State,
    pub frames: Vec<Frame>,
    pub memory: Memory,
    pub numbers: Numbers,
    pub reading: Reading,
    pub origins: super::needs::Sources,
    /// The objects that were detached on entry.
    pub detached: Vec<Area>,
    /// The scalars among the arguments of the entry.
    pub given: Vec<(Term, TypeId)>,
    /// The pointers that the run has done more with than pass them, apart from storing them.
    pub custodies: indexmap::IndexSet<(Term, super::custody::Custody), rustc_hash::FxBuildHasher>,
    /// The blocks that a turn of a loop has freed and left in `*out`.
    pub stale_results: FxHashSet<Term>,
    /// The instruction that is running.
    pub site: Site,
    pub span: Span,
    /// What the entry may assign, if its contract says.
    pub assignable: Option<Vec<super::footprint::Assignable>>,
    /// Whether each write is now claimed to lie in that.
    pub checks_writes: bool,
    /// The universal formulas that have been assumed, each with the path from which it holds.
    pub assumed: FxHashMap<Term, PathId>,
    pub unrollings: Vec<Unrolling<'a>>,
    /// Some loop has gone round again because its bound is constant.
    pub has_unrolled: bool,
    /// How many of the loops that are running have been cut.
    pub cuts: usize,
    pub descents: Vec<Descent>,
    pub route: super::cut_points::Route,
    /// The loops that unrolling did not finish.
    pub endless: FxHashSet<(FunctionId, BlockId)>,
    /// What each loop and each recursion has been found to change, if the run is coarse.
    pub repetitions: FxHashMap<Repetition, Changes>,
    /// For each loop in ghost code that is being cut: whether it never ends.
    pub stalls: FxHashMap<(FunctionId, BlockId), Term>,
    /// A function is running only because a pointer of unknown value may lead to it.
    pub is_in_possible_callee: bool,
    /// How many events gave the entry's aggregate parameters their contents.
    pub parameter_events: usize,
    /// The events that lookups have passed, and how much work the budget has been charged.
    pub steps: u64,
    pub paid: u64,
    pub instructions: u64,
    /// What the run has counted so far.
    pub tests: Tests,
    /// When two functions are compared: their callees' bodies are run, and later the specification is.
    pub ignores_contracts: bool,
    pub specifying: Option<super::refinement::Specifying>,
    pub applications: Vec<super::separation::Application>,
    /// If the entry has a footprint.
    pub separation: Option<super::separation::Separation<'a>>,
}

/// One activation of a function.
pub struct Frame {
    pub function: FunctionId,
    /// Where its locals start among the variables.
    pub base: usize,
    pub call: Site,
    pub on_entry: State,
    /// Its contract has been established, so its own check as an entry covers its claims.
    pub is_quiet: bool,
    /// It only holds the parameters for a contract, while the body runs in the next frame.
    pub is_contract: bool,
    /// What the run had counted when it was called, and how many tests of values it had noted.
    pub tests: Tests,
    pub first_test: usize,
    /// The states that wait to run each block, and those that have returned.
    pub waiting: FxHashMap<BlockId, Vec<State>>,
    pub returned: Vec<State>,
    /// The states just after its joins, if any assertion wants stones.
    pub joins: Vec<State>,
    pub join_count: usize,
    /// What `alloca` has given it.
    pub stack: Vec<Area>,
    /// It stands for all the deeper activations of a recursion.
    pub summary: Option<Summary>,
}

/// How many branches could go either way, and how many comparisons were of constants.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tests {
    pub open: u64,
    pub constant: u64,
}

/// How much had been found before a trial run, such as one turn of a loop.
pub struct Checkpoint {
    lengths: [usize; 16],
    state: State,
    first: Version,
    waiting: Vec<(BlockId, usize)>,
}

impl<'a> Generator<'a> {
    pub fn new(
        outline: &'a Outline<'a>,
        settings: Settings<'a>,
        aliasing: Aliasing,
        budget: &'a mut Budget,
    ) -> Self {
        let (program, function) = (outline.program, FunctionId::new(0));
        Self {
            program,
            types: &program.types,
            outline,
            settings,
            budget,
            terms: Terms::default(),
            paths: Paths::default(),
            hypotheses: Hypotheses::default(),
            findings: Findings::default(),
            decisions: Vec::new(),
            names: FxHashMap::default(),
            now: State::default(),
            frames: Vec::new(),
            memory: Memory::new(aliasing),
            numbers: Numbers::default(),
            reading: Reading::default(),
            origins: Default::default(),
            detached: Vec::new(),
            given: Vec::new(),
            custodies: Default::default(),
            stale_results: Default::default(),
            cuts: 0,
            site: Site {
                function,
                block: BlockId::START,
                index: 0,
            },
            span: program.functions[function].span,
            steps: 0,
            tests: Tests::default(),
            paid: 0,
            instructions: 0,
            assignable: None,
            checks_writes: false,
            assumed: FxHashMap::default(),
            unrollings: Vec::new(),
            has_unrolled: false,
            descents: Vec::new(),
            route: Default::default(),
            endless: FxHashSet::default(),
            repetitions: FxHashMap::default(),
            stalls: FxHashMap::default(),
            is_in_possible_callee: false,
            parameter_events: 0,
            ignores_contracts: false,
            specifying: None,
            applications: Vec::new(),
            separation: None,
        }
    }

    pub fn finish(mut self) -> Conditions {
        let script = self.is_searching().then(|| self.script());
        let instances = self.index_instances();
        let pointees = self.memory.pointees();
        let is_link = |event: &Event| matches!(*event, Event::Store(cell, value) if self.terms.sort(value) == Sort::Pointer && self.terms.value(cell.address).is_none());
        self.findings.pointer_stores = self
            .memory
            .history
            .events_since(Version::default())
            .filter(is_link)
            .count();
        let Self {
            terms,
            hypotheses,
            paths,
            findings,
            names,
            ..
        } = self;
        Conditions {
            terms,
            hypotheses,
            paths,
            findings,
            instances,
            names,
            pointees,
            script,
        }
    }

    pub fn is_searching(&self) -> bool {
        matches!(self.settings.mode, Mode::Search { .. })
    }

    pub fn is_coarse(&self) -> bool {
        matches!(self.settings.mode, Mode::Prove(strategy) if strategy.is_coarse)
    }

    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a function is running")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is running")
    }

    pub fn function(&self) -> &'a Function {
        &self.program.functions[self.frame().function]
    }

    pub fn slot(&self, local: LocalId) -> usize {
        self.frame().base + local.index()
    }

    pub fn sort(&self, ty: TypeId) -> Sort {
        match self.types[ty] {
            Type::Bool => Sort::Bool,
            Type::Pointer(_) => Sort::Pointer,
            _ => Sort::Int(self.types.size(ty).clamp(1, 16) as u32 * 8),
        }
    }

    pub fn long(&mut self, value: u64) -> Term {
        self.terms.constant(Sort::Int(64), value.into())
    }

    pub fn pointer(&mut self, address: u64) -> Term {
        self.terms.constant(Sort::Pointer, address.into())
    }

    pub fn coin(&mut self, name: &str) -> Term {
        self.terms.fresh(name, Sort::Bool, None)
    }

    pub fn is_null(&mut self, pointer: Term) -> Term {
        self.terms.equal(pointer, Term::NULL)
    }

    /// The term without the choices at its top that the path has already made.
    pub fn refine(&self, mut term: Term) -> Term {
        while let Node::Ite(condition, then, otherwise) = self.terms.node(term)
            && let Some(value) = self.paths.value(self.now.path, condition)
            && self.memory.rows.named_by(condition).is_none()
        {
            term = if value { then } else { otherwise }.negated_if(term.is_negated());
        }
        term = self.only_outcome(term).unwrap_or(term);
        let known =
            (self.terms.sort(term) == Sort::Bool).then(|| self.paths.value(self.now.path, term));
        known.flatten().map_or(term, Term::from_bool)
    }

    /// The value that a choice has whichever way those go that the path leaves open. A field of a new block has only
    /// one, once the allocation is known to have succeeded.
    fn only_outcome(&self, choice: Term) -> Option<Term> {
        const MOST_STEPS: usize = 48;
        let (mut waiting, mut found) = (SmallVec::<[Term; 8]>::from_elem(choice, 1), None);
        for _ in 0..MOST_STEPS {
            let Some(term) = waiting.pop() else {
                return found;
            };
            match self.terms.node(term) {
                Node::Ite(condition, a, b) if self.memory.rows.named_by(condition).is_none() => {
                    let value = self.paths.value(self.now.path, condition);
                    let sides = [(b, false), (a, true)].into_iter();
                    let open = sides.filter(|side| value != Some(!side.1));
                    waiting.extend(open.map(|side| side.0.negated_if(term.is_negated())));
                }
                _ if *found.get_or_insert(term) != term => return None,
                _ => {}
            }
        }
        None
    }

    /// The values among which a term chooses, unless there are too many.
    pub fn leaves(&self, term: Term, most: usize) -> Option<Vec<Term>> {
        let (mut waiting, mut seen, mut leaves) = (vec![term], FxHashSet::default(), Vec::new());
        while let Some(term) = waiting.pop() {
            match self.terms.node(term) {
                _ if !seen.insert(term) => {}
                Node::Ite(_, a, b) => {
                    waiting.extend([a, b].map(|it| it.negated_if(term.is_negated())))
                }
                _ if leaves.len() == most => return None,
                _ => leaves.push(term),
            }
        }
        Some(leaves)
    }

    /// Goes on with just the runs in which the formula holds.
    pub fn assume(&mut self, formula: Term, reason: &'static str) {
        let formula = self.refine(formula);
        match (formula.as_bool(), self.terms.node(formula)) {
            (Some(holds), _) => self.now.is_reached &= holds,
            (None, Node::And(a, b)) if !formula.is_negated() => {
                [a, b].into_iter().for_each(|it| self.assume(it, reason))
            }
            (None, _) => self.extend_path(formula, reason),
        }
    }

    pub fn extend_path(&mut self, formula: Term, reason: &'static str) {
        self.now.path = self.paths.extend(
            self.now.path,
            Condition {
                formula,
                reason,
                span: Some(self.span),
            },
        );
        self.learn_ranges(formula);
    }

    /// A formula that is true of the runs that get here, and that nothing else constrains. It guards hypotheses.
    pub fn landmark(&mut self, name: &str) -> Term {
        let landmark = self.coin(name);
        self.extend_path(landmark, "");
        landmark
    }

    pub fn add_fact(&mut self, fact: Term) {
        self.hypotheses
            .facts
            .extend((fact != Term::TRUE).then_some(fact));
    }

    pub fn add_universal(
        &mut self,
        body: Term,
        origin: Origin,
        trigger: Option<Term>,
    ) -> UniversalId {
        self.hypotheses.universals.push(Universal {
            body,
            origin,
            trigger,
        })
    }

    pub fn check(&self, formula: Term) -> Check {
        Check {
            path: self.now.path,
            formula: self.refine(formula),
        }
    }

    /// Records that the formula must hold here, unless the callee's own check covers it. That check may have left
    /// some kinds to its callers.
    pub fn claim(&mut self, claim: Claim, formula: Term) -> Option<&mut Goal> {
        if self.frame().is_quiet && !claim.kind.depends_on_caller() {
            return None;
        }
        self.claim_of_entry(claim, formula)
    }

    /// A claim that no callee's check covers.
    pub fn claim_of_entry(&mut self, claim: Claim, formula: Term) -> Option<&mut Goal> {
        // Where a specification fails it permits anything, whichever failures are looked for.
        if !self.now.is_reached
            || !self.program.safety.checks(claim.kind) && self.specifying.is_none()
        {
            return None;
        }
        let formula = self
            .terms
            .and(self.now.holdings.are_right, self.refine(formula));
        self.findings.goals.push(Goal {
            claim,
            check: self.check(formula),
            defined: Term::TRUE,
            axiom: None,
            stones: Vec::new(),
            usage: None,
        });
        self.findings.goals.last_mut()
    }

    pub fn approximate(&mut self, kind: ApproximationKind, span: Span, value: Option<Term>) {
        let variables = if value.is_none() {
            self.named_values()
        } else {
            Vec::new()
        };
        self.findings.approximations.push(Approximation {
            path: self.now.path,
            span,
            kind,
            value,
            variables,
            inner: 0,
        });
    }

    /// The formula, in a form that names this cause if it cannot be proved.
    pub fn or_doubt(&mut self, formula: Term, what: &str, span: Span) -> Term {
        if formula == Term::TRUE {
            return formula;
        }
        let doubt = self.coin("it does no harm");
        self.approximate(
            ApproximationKind::Unmodelled(what.into()),
            span,
            Some(doubt),
        );
        self.terms.or(formula, doubt)
    }

    fn named_values(&self) -> Vec<(String, Term)> {
        const MOST: usize = 24;
        let named = self
            .function()
            .locals
            .entries()
            .filter(|(_, it)| it.role == Role::Named && !it.in_memory);
        named
            .filter_map(|(id, it)| Some((it.name.clone(), self.now.variables.get(self.slot(id))?)))
            .take(MOST)
            .collect()
    }

    fn lengths(&self) -> [usize; 16] {
        let Findings {
            goals,
            guesses,
            approximations,
            faults,
            dereferences,
            axioms,
            ..
        } = &self.findings;
        let Hypotheses { facts, universals } = &self.hypotheses;
        [
            goals.len(),
            guesses.len(),
            approximations.len(),
            faults.len(),
            dereferences.len(),
            axioms.len(),
            facts.len(),
            universals.len(),
            self.memory.censuses.len(),
            self.descents.len(),
            self.frame().returned.len(),
            self.frame().joins.len(),
            self.findings.provisos.len(),
            self.memory.pointer_stores.len(),
            self.applications.len(),
            self.findings.keepings.len(),
        ]
    }

    /// `exits` are the blocks outside the trial run to which it may send states.
    pub fn checkpoint(&self, exits: &[BlockId]) -> Checkpoint {
        let waiting = exits
            .iter()
            .map(|exit| (*exit, self.frame().waiting.get(exit).map_or(0, Vec::len)))
            .collect();
        Checkpoint {
            lengths: self.lengths(),
            state: self.now.clone(),
            first: self.memory.history.next_version(),
            waiting,
        }
    }

    pub fn roll_back(&mut self, checkpoint: &Checkpoint) {
        let [
            goals,
            guesses,
            approximations,
            faults,
            dereferences,
            axioms,
            facts,
            universals,
            censuses,
            descents,
            returned,
            joins,
            provisos,
            pointer_stores,
            applications,
            keepings,
        ] = checkpoint.lengths;
        self.memory.pointer_stores.truncate(pointer_stores);
        self.findings.provisos.truncate(provisos);
        self.findings.keepings.truncate(keepings);
        self.applications.truncate(applications);
        self.findings.goals.truncate(goals);
        self.findings.guesses.truncate(guesses);
        self.findings.approximations.truncate(approximations);
        self.findings.faults.truncate(faults);
        self.findings.dereferences.truncate(dereferences);
        self.findings.axioms.truncate(axioms);
        self.hypotheses.facts.truncate(facts);
        self.hypotheses.universals.truncate(universals);
        self.memory.censuses.truncate(censuses);
        self.descents.truncate(descents);
        self.memory.history.mark_supposed(checkpoint.first);
        self.now = checkpoint.state.clone();
        let frame = self.frame_mut();
        frame.returned.truncate(returned);
        frame.joins.truncate(joins);
        for (exit, length) in &checkpoint.waiting {
            frame
                .waiting
                .get_mut(exit)
                .into_iter()
                .for_each(|states| states.truncate(*length));
        }
    }
}
