//! Runs an implementation and its specification from one state, and says when their behaviours agree.
//!
//! The specification's open choices stay variables, for the caller to pick. Its loops are unrolled.

use std::collections::BTreeSet;

use super::calls::Argument;
use super::generator::Generator;
use super::memory::{
    Access, Aliasing, Area, Cell, Class, EpochId, Event, Source, Storage, Version, kind_of,
};
use super::state::{Heap, State};
use super::{
    Approximation, ApproximationKind, Conditions, Guessing, Mode, Outline, PathId, Settings,
    Strategy,
};
use crate::base::{Budget, Id, OutOfBudget};
use crate::ir::{ClaimKind, FunctionId, LocalId};
use crate::logic::{Symbol, Term};

#[derive(Debug)]
pub struct Comparison {
    /// Its goals are the ways in which the implementation can fail.
    pub conditions: Conditions,
    pub behaviour: Behaviour,
}

/// All but `returns` and `offers` are about one run of the specification, which `choices` select.
#[derive(Debug)]
pub struct Behaviour {
    /// The path on which the implementation returns.
    pub returns: Option<PathId>,
    /// The values that it returns and stores, which are likely choices.
    pub offers: Vec<Term>,
    pub choices: Vec<Term>,
    /// The choices that are best made true.
    pub preferred: Vec<Term>,
    /// The run fails, which permits anything.
    pub fails: Term,
    /// It returns what the implementation does.
    pub same_result: Term,
    /// It leaves the same at the bound pointer.
    pub same_heap: Term,
    /// It is cut off without having been in one state twice. Longer runs add nothing where this cannot be.
    pub goes_on: Term,
    /// The symbols that mean nothing to the implementation or on entry.
    pub own: BTreeSet<Symbol>,
    /// What makes the formulas allow runs that one of the two functions does not have.
    pub vagueness: Option<Approximation>,
    /// Whether they leave out no run of the specification but those that go on.
    pub is_complete: bool,
}

/// What is kept while the specification runs.
#[derive(Debug)]
pub struct Specifying {
    pub turns: u32,
    /// The implementation's final heap, and its allocations.
    heap: Heap,
    twins: Vec<Area>,
    choices: Vec<Term>,
    preferred: Vec<Term>,
    goes_on: Term,
    is_complete: bool,
}

/// The settings are for the implementation. Each loop of the specification takes at most `turns` turns.
pub fn compare(
    outline: &Outline,
    functions: [FunctionId; 2],
    settings: Settings,
    turns: u32,
    budget: &mut Budget,
) -> Result<Comparison, OutOfBudget> {
    let mut aliasing = Aliasing::default();
    loop {
        let mut generator = Generator::new(outline, settings, aliasing, budget);
        generator.ignores_contracts = true;
        let behaviour = generator.run_both(functions, turns)?;
        if !generator.memory.aliasing.has_grown {
            return Ok(Comparison {
                conditions: generator.finish(),
                behaviour,
            });
        }
        aliasing = generator.memory.aliasing.for_next_run();
    }
}

impl Generator<'_> {
    /// Whether this is the run of an implementation.
    pub(super) fn is_refining(&self) -> bool {
        self.ignores_contracts && self.specifying.is_none()
    }

    fn run_both(
        &mut self,
        [implementation, specification]: [FunctionId; 2],
        turns: u32,
    ) -> Result<Behaviour, OutOfBudget> {
        self.begin(implementation, Some(specification));
        self.findings.start = self.now.is_reached.then_some(self.now.path);
        let (start, arguments) = (self.now.clone(), self.own_arguments());
        self.run_body()?;
        let (results, returned) = (self.leave(), std::mem::replace(&mut self.now, start));
        self.findings
            .goals
            .retain(|goal| goal.claim.kind != ClaimKind::Invariant);
        let is_vague = |approximation: &&Approximation| {
            matches!(
                approximation.kind,
                ApproximationKind::Unseen(_)
                    | ApproximationKind::Skipped(_)
                    | ApproximationKind::Unmodelled(_)
                    | ApproximationKind::Contract(_)
            )
        };
        let mut vagueness = self.findings.approximations.iter().find(is_vague).cloned();
        let stored = |event| {
            if let Event::Store(_, value) = event {
                Some(value)
            } else {
                None
            }
        };
        let offers = results
            .iter()
            .copied()
            .chain(
                self.memory
                    .history
                    .events_since(Version::default())
                    .filter_map(stored),
            )
            .collect();

        let heap_blocks = self
            .memory
            .blocks
            .iter()
            .filter(|block| block.storage == Storage::Heap);
        let twins = heap_blocks
            .map(|block| Area {
                start: block.alias,
                ..block.area
            })
            .collect();
        let (choices, preferred, heap) = (Vec::new(), Vec::new(), returned.heap.clone());
        self.specifying = Some(Specifying {
            turns,
            heap,
            twins,
            choices,
            preferred,
            goes_on: Term::FALSE,
            is_complete: true,
        });
        let (goals, approximations, symbols) = (
            self.findings.goals.len(),
            self.findings.approximations.len(),
            self.terms.symbol_count(),
        );
        let hypotheses = self.hypotheses.facts.len() + self.hypotheses.universals.len();
        let strategy = Strategy {
            guesses_axioms: true,
            guessing: Guessing::Written,
            constant_turns: 0,
            open_turns: 0,
            opens_contracts: true,
            cut_points: super::CutPoints::Omitted,
            checks_writes: false,
            is_coarse: false,
        };
        let exact = Settings {
            mode: Mode::Prove(strategy),

            ..self.settings
        };
        let settings = std::mem::replace(&mut self.settings, exact);
        self.push_frame(specification, &arguments, false);
        self.run_body()?;
        let theirs = self.leave();
        self.frames.pop();
        // The implementation's parameters and result were live at the start.
        self.retire_locals(true);
        self.settings = settings;

        vagueness = vagueness.or_else(|| {
            self.findings.approximations[approximations..]
                .iter()
                .find(|it| !matches!(it.kind, ApproximationKind::Overflow(_)))
                .cloned()
        });
        if hypotheses < self.hypotheses.facts.len() + self.hypotheses.universals.len() {
            let (span, kind) = (
                self.program.functions[specification].span,
                ApproximationKind::Unmodelled("a quantifier in a specification".into()),
            );
            vagueness = vagueness.or(Some(Approximation {
                path: PathId::START,
                span,
                kind,
                value: None,
                variables: Vec::new(),
                inner: 0,
            }));
        }
        let mut fails = Term::FALSE;
        for goal in self
            .findings
            .goals
            .split_off(goals)
            .into_iter()
            .filter(|goal| goal.claim.kind != ClaimKind::Invariant)
        {
            let gets_there = self.formula_of(goal.check.path);
            let fails_there = self.terms.and(gets_there, !goal.check.formula);
            fails = self.terms.or(fails, fails_there);
        }
        let mut same_result = if self.now.is_reached {
            self.formula_of(self.now.path)
        } else {
            Term::FALSE
        };
        for (ours, theirs) in results.into_iter().zip(theirs) {
            let is_same = self.terms.equal(ours, theirs);
            same_result = self.terms.and(same_result, is_same);
        }
        let same_heap = self.same_heap([&returned, &self.now.clone()]);

        let is_own = |symbol: &Symbol| {
            self.memory
                .symbol_epochs
                .get(symbol)
                .is_none_or(|&epoch| epoch != EpochId::ENTRY)
        };
        let own = (symbols..self.terms.symbol_count())
            .map(Symbol::new)
            .filter(is_own)
            .collect();
        let Specifying {
            choices,
            preferred,
            goes_on,
            is_complete,
            ..
        } = self.specifying.take().expect("it was set above");
        // A search and a proof number addresses differently.
        let is_complete = is_complete && !self.numbers.converts_pointers();
        self.state_conversions();
        self.state_laws();
        let returns = returned.is_reached.then_some(returned.path);
        Ok(Behaviour {
            returns,
            offers,
            choices,
            preferred,
            fails,
            same_result,
            same_heap,
            goes_on,
            own,
            vagueness,
            is_complete,
        })
    }

    /// The running function's parameters, as arguments for another.
    pub(super) fn own_arguments(&mut self) -> Vec<Argument> {
        let function = self.function();
        let argument = |&local: &LocalId| match (self.variable(local), &function.locals[local]) {
            (address, it) if it.in_memory => {
                Argument::Aggregate(vec![Access::through(address, it.ty)], None, it.ty)
            }
            (value, it) => Argument::Scalar(value, it.ty),
        };
        function.parameters.iter().map(argument).collect()
    }

    /// Ends the lives of the locals, and returns the scalars of the result.
    fn leave(&mut self) -> Vec<Term> {
        let function = self.function();
        let results = match function
            .result
            .map(|local| (self.variable(local), &function.locals[local]))
        {
            Some((start, local)) if local.in_memory => {
                let leaves = self.types.leaves(local.ty, 0..self.types.size(local.ty));
                let load = |leaf: crate::ir::Leaf| {
                    let address = self.terms.offset(start, leaf.offset);
                    let cell = self.cell(
                        address,
                        leaf.ty,
                        leaf.field.map_or(Class::Alone, Class::Field),
                    );
                    self.load(cell)
                };
                leaves.into_iter().map(load).collect()
            }
            result => result.map(|(value, _)| value).into_iter().collect(),
        };
        self.retire_locals(true);
        results
    }

    fn formula_of(&mut self, path: PathId) -> Term {
        let formulas: Vec<Term> = self
            .paths
            .conditions(path)
            .map(|condition| condition.formula)
            .collect();
        self.terms.all(formulas.into_iter().rev())
    }

    /// That in two states the same is live at the bound pointer, and holds the same.
    fn same_heap(&mut self, states: [&State; 2]) -> Term {
        let (mut written, mut kinds) = (BTreeSet::new(), Vec::new());
        for event in self
            .memory
            .history
            .events_since(Version::default())
            .collect::<Vec<_>>()
        {
            match event {
                Event::Store(cell, _) => _ = written.insert((cell.region, cell.class)),
                Event::Fill(_, area, _) => {
                    let classes = self.classes(area.ty, area.class);
                    written.extend(
                        classes
                            .into_iter()
                            .map(|(ty, class)| (self.region(ty, class), class)),
                    );
                }
                Event::Born(area) | Event::Died(area) => kinds.push(kind_of(self.types, area.ty)),
                _ => {}
            }
        }
        let mut all = Term::TRUE;
        for kind in indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::from_iter(kinds) {
            let [a, b] = states.map(|state| self.was_live(state.heap.life, kind, Term::BOUND));
            let is_same = self.terms.equal(a, b);
            all = self.terms.and(all, is_same);
        }
        for (region, class) in written {
            let cell = Cell {
                region,
                class,
                address: self
                    .terms
                    .offset(Term::BOUND, self.memory.regions[region].bias),
            };
            let [a, b] = states.map(|state| self.load_from(state.heap.version(region), cell));
            let (kind, owner) = self.owner(cell);
            let (is_live, is_same) = (
                self.was_live(states[0].heap.life, kind, owner),
                self.terms.equal(a, b),
            );
            let is_same = self.terms.implies(is_live, is_same);
            all = self.terms.and(all, is_same);
        }
        all
    }

    /// Notes a variable that the running function is free to give any value.
    pub(super) fn note_choice(&mut self, variable: Term) {
        self.specifying
            .iter_mut()
            .for_each(|it| it.choices.push(variable));
    }

    /// The present state is the last of `heads`, which are those at the head of a loop that has been cut off.
    pub(super) fn note_cut_off(&mut self, heads: &[State], assigned: &[LocalId]) {
        let slots: Vec<usize> = assigned.iter().map(|&local| self.slot(local)).collect();
        let mut goes_on = self.formula_of(self.now.path);
        for (earlier, later) in heads
            .iter()
            .enumerate()
            .flat_map(|(at, later)| heads[..at].iter().map(move |it| (it, later)))
        {
            let same_heap = self.same_heap([earlier, later]);
            let mut is_same = self.anywhere(same_heap);
            // What has no value on entry is assigned in each turn before it is read.
            for &slot in slots
                .iter()
                .filter(|&&slot| heads[0].variables.get(slot).is_some())
            {
                let values = earlier.variables.get(slot).zip(later.variables.get(slot));
                let is_equal = values.map_or(Term::FALSE, |(a, b)| self.terms.equal(a, b));
                is_same = self.terms.and(is_same, is_equal);
            }
            goes_on = self.terms.and(goes_on, !is_same);
        }
        let specifying = self
            .specifying
            .as_mut()
            .expect("only a specification is cut off");
        specifying.goes_on = self.terms.or(specifying.goes_on, goes_on);
    }

    /// Lets an allocation of the specification be one of the implementation's. Says when it is, and gives the address.
    pub(super) fn adopt_twin(&mut self, shape: Area, is_zeroed: bool) -> Option<(Term, Term)> {
        let specifying = self.specifying.as_mut()?;
        let differ = |twin: &Area| {
            self.terms
                .value(twin.size)
                .zip(self.terms.value(shape.size))
                .is_some_and(|(a, b)| a != b)
        };
        specifying.is_complete &= !self.now.has_freed
            && specifying
                .twins
                .iter()
                .all(|it| it.ty == shape.ty || differ(it));
        let (heap, twins) = (specifying.heap.clone(), specifying.twins.clone());
        let (mut is_any, mut address) = (Term::FALSE, Term::NULL);
        for twin in twins.into_iter().filter(|twin| twin.ty == shape.ty) {
            let (is_chosen, keeps) = (
                self.coin("it is this block"),
                self.coin("it holds what is left there"),
            );
            let (fits, is_live) = (
                self.terms.equal(twin.size, shape.size),
                self.is_live(kind_of(self.types, twin.ty), twin.start),
            );
            let is_it = self.terms.all([!is_any, is_chosen, fits, !is_live]);
            let area = Area {
                condition: self.terms.and(shape.condition, is_it),
                ..twin
            };
            let epoch = self.memory.new_epoch();
            self.memory.epochs[epoch].is_garbage = true;
            self.fill(area, |_, _| {
                if is_zeroed {
                    Source::Zero
                } else {
                    Source::Anything(epoch)
                }
            });
            if !is_zeroed {
                let kept = Area {
                    condition: self.terms.and(area.condition, keeps),
                    ..area
                };
                self.fill(kept, |_, region| {
                    Source::Copy(twin.start, heap.version(region), None)
                });
            }
            self.record_life(Event::Born(area));
            (is_any, address) = (
                self.terms.or(is_any, is_it),
                self.terms.ite(is_it, twin.start, address),
            );
            let specifying = self.specifying.as_mut()?;
            specifying.choices.extend([is_chosen, keeps]);
            specifying.preferred.push(keeps);
        }
        Some((is_any, address))
    }
}
