//! Calls by spatial contract: the callee takes what its `requires` describes, and the rest is the frame.

use super::chunks::{Cell, Chunk, Resource};
use super::exhale::{Demand, Effect, Rule};
use super::scope::Scope;
use super::{Assertion, Footprints};
use crate::ir::{
    Capability, Claim, ClaimKind, Clause, Contract, Formula, GlobalId, Spatial, Type, Usage,
};
use crate::logic::Term;
use crate::vc::memory::{Access, Area, Class};

/// What a callee has been given.
pub struct Loan {
    /// The chunks that it may change, each with the capability that was stated for it.
    changed: Vec<(Chunk, Option<Capability>)>,
    /// The ranges of which those may be pieces.
    cut: Vec<Chunk>,
    /// What is lent as `\write` is plain cells and ranges, so the same chunks come back.
    is_in_place: bool,
}

fn formula(clauses: &[Clause]) -> Option<&Formula> {
    Spatial::among(clauses).map(|(_, spatial)| &spatial.formula)
}

/// Whether a part that has this capability passes the test.
fn has_part(
    formula: &Formula,
    own: Capability,
    wanted: Capability,
    test: &impl Fn(&Formula) -> bool,
) -> bool {
    match formula {
        Formula::With(capability, body) => has_part(body, *capability, wanted, test),
        Formula::And(a, b) if matches!(**a, Formula::Pure(_)) => has_part(b, own, wanted, test),
        Formula::And(a, b) if matches!(**b, Formula::Pure(_)) => has_part(a, own, wanted, test),
        _ => {
            own == wanted && test(formula)
                || formula
                    .operands()
                    .any(|part| has_part(part, own, wanted, test))
        }
    }
}

fn is_single(formula: &Formula) -> bool {
    !matches!(
        formula,
        Formula::Separate(..) | Formula::Call(..) | Formula::Each(_)
    ) && formula.operands().all(is_single)
}

fn is_opaque(formula: &Formula) -> bool {
    matches!(
        formula,
        Formula::Call(..) | Formula::Each(_) | Formula::Wand(..) | Formula::Pure(_)
    )
}

impl<'a> Footprints<'_, 'a> {
    /// In the callee's frame: claims its spatial `requires`. If the contract stands in for the body, that is given up.
    pub fn lend(&mut self, contract: &'a Contract, stands_in: bool) -> Option<Loan> {
        if !self.vc.function().has_spatial_contract() {
            if stands_in {
                self.call_without_footprint(contract);
            }
            return None;
        }
        let formulas = [&contract.requires, &contract.ensures].map(|clauses| formula(clauses));
        let is_in_place = !formulas
            .into_iter()
            .flatten()
            .any(|it| has_part(it, Capability::Own, Capability::Write, &is_opaque));
        let mut loan = Loan {
            changed: Vec::new(),
            cut: Vec::new(),
            is_in_place,
        };
        let Some((position, spatial)) = Spatial::among(&contract.requires) else {
            return Some(loan);
        };
        let callee = self.vc.frame().function;
        let depth = self
            .vc
            .frames
            .iter()
            .filter(|frame| frame.function == callee && !frame.is_contract)
            .count();
        if !stands_in && depth > 2 && self.vc.is_searching() {
            return Some(loan);
        }
        let held = self.vc.now.holdings.chunks();
        let borrowed = self.borrow_constants(&spatial.formula);
        let kept = Some(if is_in_place {
            Capability::Write
        } else {
            Capability::Read
        });
        let effect = if stands_in {
            Effect::Give { kept }
        } else {
            Effect::Observe
        };
        let (assertion, are_right) = (
            Assertion::Formula(&spatial.formula, Scope::default()),
            self.vc.now.holdings.are_right,
        );
        let outcome = self.exhale(&Demand::new(
            vec![assertion],
            Rule::Usage(Usage::Requires),
            effect,
        ));
        let claim = Claim::of_clause(
            ClaimKind::Requires,
            self.vc.span,
            &contract.requires[position],
            position,
        );
        // A constant goes back in whatever pieces the match has left of it.
        let mut chunks = std::mem::take(self.vc.now.holdings.edit());
        chunks.retain(|chunk| {
            let reach = chunk
                .resource
                .address()
                .map(|address| self.vc.reach(address));
            let global = reach.and_then(|reach| self.vc.global_at(reach));
            global.is_none_or(|global| !borrowed.contains(&global)) || held.contains(chunk)
        });
        *self.vc.now.holdings.edit() = chunks;
        self.claim_step(claim, outcome.holds, are_right);
        (loan.changed, loan.cut) = (outcome.taken, outcome.cut);
        loan.changed
            .retain(|&(_, stated)| stated.is_none_or(|stated| stated >= Capability::Write));
        Some(loan)
    }

    /// Anyone may read a constant, so those at which the arguments point are chunks for as long as a `requires` is matched.
    fn borrow_constants(&mut self, requires: &Formula) -> Vec<GlobalId> {
        let (callee, mut chunks, mut globals) = (self.vc.function(), Vec::new(), Vec::new());
        // What the entry was given to read may be that very constant, and must not be counted twice.
        let held = self.vc.now.holdings.chunks();
        if held
            .iter()
            .any(|chunk| chunk.capability <= Capability::Read && !self.is_variable(&chunk.resource))
            && !is_single(requires)
        {
            return globals;
        }
        for &parameter in callee
            .parameters
            .iter()
            .filter(|&&id| self.vc.types.pointee(callee.locals[id].ty).is_some())
        {
            let argument = self.vc.variable(parameter);
            let reach = self.vc.reach(argument);
            if let Some(global) = self
                .vc
                .global_at(reach)
                .filter(|&global| self.vc.program.globals[global].is_constant)
            {
                globals.push(global);
                let area = self.vc.global_area(global);
                for part in self.parts(area.start, area.ty, Class::Alone) {
                    let chunk = Chunk::new(part, Term::TRUE, Capability::Read);
                    if !chunks.contains(&chunk) && !held.contains(&chunk) {
                        chunks.push(chunk);
                    }
                }
            }
        }
        self.vc.now.holdings.edit().extend(chunks);
        globals
    }

    /// Does all that the callee may do with a loan, and takes what its spatial `ensures` describes.
    pub fn stand_in(&mut self, contract: &'a Contract, loan: &Loan, is_relied_on: bool) {
        let callee = self.vc.function();
        if self.vc.is_searching() {
            // A replay cannot make up what such a callee does.
            self.vc.now.is_reached = false;
            return;
        }
        if callee.body.is_some() && !is_relied_on {
            self.give_up(format!(
                "the contract of `{}` is not proved, or its proof does not cover this call",
                callee.name
            ));
        }
        if callee.body.is_none() && contract.assigns.iter().flatten().next().is_some() {
            self.give_up(format!(
                "`{}` has no body, and its `assigns` may reach beyond its footprint",
                callee.name
            ));
        }
        let changed = Vec::from_iter(loan.changed.iter().map(|(chunk, _)| chunk.clone()));
        self.publish(&changed);
        changed.iter().for_each(|it| self.claim_not_constant(it));
        let is_part = |part: &Formula| is_opaque(part) || matches!(part, Formula::Cells { .. });
        let gains = formula(&contract.ensures)
            .is_some_and(|it| has_part(it, Capability::Own, Capability::Own, &is_part));
        let loses = loan
            .changed
            .iter()
            .any(|&(_, stated)| stated != Some(Capability::Write));
        let (outline, id) = (self.vc.outline, self.vc.frame().function);
        let manages = outline.calls_bodiless(id) || outline.manages_memory(id);
        self.keeping_values(&[], |this| {
            this.vc.havoc_life(manages && loses, manages && gains);
            if changed.iter().any(|chunk| chunk.resource.is_folded()) {
                this.vc.havoc_everything(false);
            }
        });
        self.vc.now.has_freed |= manages;
        self.keeping_values(&[&changed[..], &loan.cut].concat(), |this| {
            this.vc
                .as_annotation(|vc| Footprints { vc }.scramble(&changed));
        });
        self.assume_all_live();
        self.vc.any_result(callee.result);
        self.take_back(contract, loan);
    }

    /// A `const` local is held like any other, since its initialiser writes it. No callee may.
    fn claim_not_constant(&mut self, chunk: &Chunk) {
        if !self.vc.memory.blocks.iter().any(|block| block.is_constant) {
            return;
        }
        let Some(start) = self.links_of(&chunk.resource).0 else {
            return;
        };
        for (source, offset) in self.vc.sources(start) {
            let reach = self.vc.reach(source);
            if (self.vc.block_at(reach)).is_some_and(|it| self.vc.memory.blocks[it].is_constant) {
                let address = self.vc.terms.offset(source, offset);
                let is_it = self.vc.terms.equal(start, address);
                let holds = self.vc.terms.implies(chunk.condition, !is_it);
                (self.vc).claim(Claim::new(ClaimKind::Memory, self.vc.span), holds);
            }
        }
    }

    /// Code that the run does not follow knows of these chunks.
    pub(super) fn publish(&mut self, chunks: &[Chunk]) {
        chunks
            .iter()
            .filter_map(|chunk| chunk.resource.address())
            .for_each(|address| self.vc.escape(address));
    }

    /// Changes the cells and ranges among the chunks, and the ambient globals that the callee can come to.
    fn scramble(&mut self, chunks: &[Chunk]) {
        let (epoch, program) = (self.vc.memory.new_epoch(), self.vc.program);
        for chunk in chunks {
            match chunk.resource {
                Resource::Cell(cell) => {
                    let mut access = self.access_to(cell);
                    access.condition = chunk.condition;
                    self.vc.scramble(&[access]);
                }
                Resource::Range(range) => {
                    let (start, length) = (
                        self.element(range, range.first),
                        self.length(range.first, range.last),
                    );
                    let size = self.times(length, self.vc.types.size(range.ty) as i64);
                    let is_empty = self.is_empty(range);
                    let condition = self.vc.terms.and(chunk.condition, !is_empty);
                    self.vc.scramble_range(
                        Area {
                            condition,
                            start,
                            ty: range.ty,
                            class: range.class,
                            size,
                            repeats: true,
                        },
                        epoch,
                    );
                }
                _ => {}
            }
        }
        let (outline, callee) = (self.vc.outline, self.vc.frame().function);
        let known = outline.globals_known_to(callee);
        let may_call_any =
            outline.calls_bodiless(callee) || outline.with_targets(&[callee]).len() > 1;
        for global in program
            .globals
            .ids()
            .filter(|&global| program.is_ambient(global))
        {
            if may_call_any || known.contains(&global) || program.globals[global].is_errno() {
                let start = self.vc.global_address(global);
                self.vc
                    .scramble(&[Access::through(start, program.globals[global].ty)]);
            }
        }
    }

    fn access_to(&mut self, cell: Cell) -> Access {
        let types = self.vc.types;
        match (cell.class, self.owner(cell)) {
            (Class::Field(id), (record @ Type::Record(_), owner))
                if let Some(ty) = types.find(record) =>
            {
                Access::through(owner, ty).select(id, &types[id])
            }
            _ => Access::through(cell.address, cell.ty),
        }
    }

    fn take_back(&mut self, contract: &'a Contract, loan: &Loan) {
        let Some(formula) = formula(&contract.ensures) else {
            return;
        };
        let lent = loan
            .changed
            .iter()
            .filter(|&&(_, stated)| stated == Some(Capability::Write));
        let held_as = Vec::from_iter(lent.map(|(chunk, _)| chunk.capability));
        if !loan.is_in_place && held_as.iter().any(|&capability| capability != held_as[0]) {
            self.give_up(
                "owned and borrowed cells were lent together, and come back in another shape"
                    .into(),
            );
        }
        for mut chunk in self.describe(
            &Assertion::Formula(formula, Scope::default()),
            Term::TRUE,
            Capability::Own,
        ) {
            match chunk.capability {
                Capability::Own => {}
                Capability::Write if !loan.is_in_place => {
                    chunk.capability = held_as.first().copied().unwrap_or(Capability::Write)
                }
                _ => continue,
            }
            self.gain(chunk, Term::TRUE);
        }
    }

    /// A function whose body is not followed, and whose contract states no footprint.
    fn call_without_footprint(&mut self, contract: &Contract) {
        let callee = self.vc.function();
        let has_pointer = |ty| {
            self.vc
                .types
                .contains(ty, &|part| self.vc.types.pointee(part).is_some())
        };
        let is_pure = !contract.frees
            && contract.assigns.as_ref().is_some_and(Vec::is_empty)
            && !callee
                .parameters
                .iter()
                .any(|&parameter| has_pointer(callee.locals[parameter].ty));
        if !is_pure {
            self.give_up(format!(
                "`{}` is not followed, and states no footprint",
                callee.name
            ));
        }
    }
}
