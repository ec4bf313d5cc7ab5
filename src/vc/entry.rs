//! What an entry may assume at its start, and what it owes at its end.

use super::Mode;
use super::calls::Argument;
use super::generator::Generator;
use super::leaks::Roots;
use super::memory::{Class, EpochId, Event, Provenance, Version};
use super::state::State;
use crate::base::OutOfBudget;
use crate::ir::{Claim, ClaimKind, Contract, FunctionId, Leaf, LocalId, TypeId};
use crate::logic::Term;

const FEWEST_SEPARATE_RETURNS: usize = 6;
const MOST_SEPARATE_RETURNS: usize = 300;
/// With so many, even two returns are kept apart: at one all may be live, and at the other none.
const MANY_BLOCKS: usize = 4;
/// What it takes to read a pointer of the result, and to claim that it does not dangle.
const STEPS_PER_POINTER: u64 = 64;

impl Generator<'_> {
    pub(super) fn run_entry(&mut self, entry: FunctionId) -> Result<(), OutOfBudget> {
        let (function, none) = (&self.program.functions[entry], Contract::default());
        let contract = function.contract.as_ref().unwrap_or(&none);
        self.begin(entry, None);
        let start = self.now.clone();
        let mut returns = self.run_to_returns()?;
        self.close_footprint();
        // Apart, each has simpler formulas than their join. Many share too much for that to pay.
        let fewest = if self.memory.blocks.len() >= MANY_BLOCKS {
            2
        } else {
            FEWEST_SEPARATE_RETURNS
        };
        if self.is_searching() || !(fewest..MOST_SEPARATE_RETURNS).contains(&returns.len()) {
            self.resume(returns);
            returns = Vec::from_iter(self.now.is_reached.then(|| self.now.clone()));
        }
        for state in returns {
            (self.now, self.span) = (state, function.span);
            self.end(contract);
            self.pay()?;
        }
        self.note_start(start);
        self.state_definitions();
        self.excuse_needs();
        self.state_conversions();
        self.state_laws();
        Ok(())
    }

    /// Records all that the entry assumes. That the axioms hold of its constants is spelt out, since a proof may use
    /// them there without reading the values.
    fn note_start(&mut self, start: State) {
        const MOST_OBJECTS: usize = 64;
        let (program, end) = (self.program, std::mem::replace(&mut self.now, start));
        let mut constants = Vec::from_iter(self.memory.globals.iter().copied());
        constants.retain(|&it| program.globals[it].is_constant && !self.memory.is_fresh);
        for (global, axiom) in constants
            .into_iter()
            .flat_map(|it| program.axioms.iter().map(move |axiom| (it, axiom)))
        {
            let offsets = self.types.offsets_of(
                program.globals[global].ty,
                &|it| it == axiom.subject,
                MOST_OBJECTS,
            );
            for offset in offsets.into_iter().flatten() {
                let address = self.global_address(global);
                let address = self.terms.offset(address, offset);
                let holds = self.axiom_at(axiom, &self.detached.clone(), address);
                self.assume(holds, "the axioms hold on entry");
            }
        }
        let start = std::mem::replace(&mut self.now, end);
        self.findings.start = start.is_reached.then_some(start.path);
    }

    /// The preconditions of a function `beside` the entry, which has the same parameters, are assumed too.
    pub(super) fn begin(&mut self, entry: FunctionId, beside: Option<FunctionId>) {
        let function = &self.program.functions[entry];
        self.span = function.span;
        self.memory.is_fresh = function.is_main();
        // A need may excuse a check of safety, but nothing that is written. The strings that `main` gets are short.
        let is_written = |claim: &Claim| claim.kind != ClaimKind::Abort;
        let has_written = self
            .outline
            .written_claims(entry, &[])
            .iter()
            .any(is_written);
        self.memory.has_huge_blocks = (has_written || self.program.safety.is_strict)
            && self.types.pointer_width() == 64
            && !function.is_main()
            && !self.is_searching();
        self.take_census(EpochId::ENTRY);
        if function.is_main() || self.is_searching() {
            // A counterexample has to say what these hold, whether or not the function names them.
            let members = self
                .program
                .globals
                .entries()
                .filter(|(_, global)| self.outline.has_axioms(global.ty));
            members.for_each(|(global, _)| _ = self.global_address(global));
        }
        self.push_frame(
            entry,
            &vec![Argument::Any(Provenance::Parameter); function.parameters.len()],
            false,
        );

        let mut given: Vec<_> = function
            .parameters
            .iter()
            .map(|&it| (self.variable(it), function.locals[it].ty))
            .collect();
        for event in self.memory.history.events_since(Version::default()) {
            self.parameter_events += 1;
            if let Event::Store(cell, value) = event {
                given.push((value, self.memory.regions[cell.region].ty));
            }
        }
        given
            .iter()
            .for_each(|&(value, _)| self.origins.add_parameter(value));
        for position in self.memory.aliasing.texts.clone() {
            self.use_as_text(given[position].0);
        }
        self.given = given;
        // What the axioms and the `requires` compare, they expressly allow to be otherwise.
        self.origins.annotations_test = true;

        self.in_each_contract(beside, |this, contract| {
            let detached = this.detached_areas(&contract.detached_on_entry);
            this.detached.extend(detached);
        });
        if !function.is_main() {
            let heap = std::mem::take(&mut self.now.heap);
            self.assume_axioms(&self.detached.clone(), Term::TRUE);
            self.now.heap = heap;
        }
        self.in_each_contract(beside, |this, contract| {
            for clause in contract
                .requires
                .iter()
                .filter(|clause| clause.trust.is_assumed())
            {
                this.span = clause.span;
                this.assume_annotation(&clause.condition, "it is required");
            }
        });
        if let Some(mut footprints) = self.footprints() {
            footprints.enter();
        }
        self.origins.annotations_test = false;
        // `*p` uses the first element with no index. The rest keep each `\valid` range within the arrays of a small heap.
        let indices: &[u64] = if self.is_searching() {
            &[0, 1, 2, 3, 4, 10]
        } else {
            &[0]
        };
        for &index in indices
            .iter()
            .filter(|_| function.contract.is_some() || function.is_main())
        {
            let index = self.long(index);
            self.note_index(index);
        }
        self.assignable = function
            .contract
            .as_ref()
            .and_then(|it| it.assigns.as_ref())
            .map(|items| self.assignable(items));
        self.checks_writes = self.assignable.is_some()
            && matches!(self.settings.mode, Mode::Prove(it) if it.checks_writes);
    }

    fn in_each_contract(
        &mut self,
        beside: Option<FunctionId>,
        read: impl Fn(&mut Self, &Contract),
    ) {
        self.function()
            .contract
            .iter()
            .chain(self.settings.supposed)
            .for_each(|contract| read(self, contract));
        if let Some((other, contract)) =
            beside.and_then(|it| Some((it, self.program.functions[it].contract.as_ref()?)))
        {
            let arguments = self.own_arguments();
            self.push_frame(other, &arguments, false);
            read(self, contract);
            self.pop_frame(None);
        }
    }

    /// The pointers that a local holds, either in unions or outside them, with their types.
    pub(super) fn pointers_in(&mut self, local: LocalId, in_unions: bool) -> Vec<(Term, TypeId)> {
        let (declared, Some(value)) = (
            &self.function().locals[local],
            self.now.variables.get(self.slot(local)),
        ) else {
            return Vec::new();
        };
        if !declared.in_memory {
            let is_wanted = !in_unions && self.types.pointee(declared.ty).is_some();
            return Vec::from_iter(is_wanted.then_some((value, declared.ty)));
        }
        let mut leaves = self
            .types
            .leaves(declared.ty, 0..self.types.size(declared.ty));
        leaves.retain(|it| {
            self.types.pointee(it.ty).is_some()
                && self.types.union_at(declared.ty, it.offset).is_some() == in_unions
        });
        // A budget that is spent stays so, and ends the run at the next payment.
        self.steps += STEPS_PER_POINTER * leaves.len() as u64;
        if self.pay().is_err() {
            return Vec::new();
        }
        let read = |leaf: Leaf| {
            let address = self.terms.offset(value, leaf.offset);
            let cell = self.cell(
                address,
                leaf.ty,
                leaf.field.map_or(Class::Alone, Class::Field),
            );
            (self.load(cell), leaf.ty)
        };
        leaves.into_iter().map(read).collect()
    }

    fn end(&mut self, contract: &Contract) {
        let (function, site) = (self.function(), self.span);
        self.retire_locals(false);
        self.claim_clauses(ClaimKind::Ensures, site, &contract.ensures);
        let exempt = self.detached_areas(&contract.detached_on_exit);
        let returned = function.result;
        let [result, in_unions] =
            [false, true].map(|side| returned.map_or(Vec::new(), |it| self.pointers_in(it, side)));
        self.retire_locals(true);
        let pointers = Vec::from_iter(result.iter().chain(&in_unions).map(|&(value, _)| value));
        self.claim_no_leak(Roots {
            pointers: &pointers,
            has_outside: true,
            has_locals: false,
        });

        self.claim_axioms(Claim::new(ClaimKind::Preserves, site), &exempt);
        if let Some(footprint) = self.assignable.clone().filter(|_| !self.checks_writes) {
            for body in self.frame_holds(&footprint) {
                let holds = self.anywhere(body);
                self.claim(Claim::new(ClaimKind::Assigns, site), holds);
            }
        }
        self.promise_that_nothing_dangles(&exempt, &result);
        if self.program.safety.is_strict {
            self.claim_that_nothing_dangles(&exempt, result, in_unions);
        } else {
            result
                .into_iter()
                .for_each(|(value, ty)| self.claim_intact(value, ty));
        }
        self.claim_nothing_dead_is_left();
    }
}
