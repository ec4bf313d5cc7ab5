//! `const` objects and string literals, which nothing may write.

use super::origin::Within;
use super::targets::Target;
use super::{EpochId, kind_of};
use crate::base::Span;
use crate::ir::{GlobalId, TypeId};
use crate::logic::{Node, Term};
use crate::vc::generator::Generator;

impl Generator<'_> {
    /// Demands that no target lies in a `const` object or a string literal.
    pub(super) fn demand_writable(&mut self, targets: &[(Term, Target)], site: Option<Span>) {
        if !self.reading.is_code {
            return;
        }
        let mut any = Term::FALSE;
        for &(condition, target) in targets {
            let Target::Known(Within { start, ty, .. }) = target else {
                continue;
            };
            for (source, offset) in self.sources(start) {
                let (reach, address) = (self.reach(source), self.terms.offset(source, offset));
                let is_constant = match self.global_at(reach) {
                    Some(global) => Term::from_bool(self.program.globals[global].is_constant),
                    None if let Some(block) = self.block_at(reach) => {
                        Term::from_bool(self.memory.blocks[block].is_constant)
                    }
                    None if self.is_unlikely_constant(source) => Term::FALSE,
                    None if self.is_ours(source) || self.escape_table(source) => {
                        self.is_in_escaped_constant(address, ty)
                    }
                    None => {
                        let root = self.root_of(source).0;
                        let target = self.initial_target(root, condition);
                        let target = target.filter(|it| self.program.globals[it.0].is_constant);
                        target.map_or(Term::FALSE, |it| it.1)
                    }
                };
                if is_constant != Term::FALSE {
                    let is_it = self.terms.equal(start, address);
                    let is_written = self.terms.all([condition, is_it, is_constant]);
                    any = self.terms.or(any, is_written);
                }
            }
        }
        if any != Term::FALSE {
            self.demand(!any, site.or(Some(self.span)));
        }
    }

    /// Of a pointer that a global held on entry: the global into which its initialiser leads, and the runs of this case in
    /// which it still does so and all the globals that have been tested are as they start. No caller can rule those out.
    pub(super) fn initial_target(&mut self, pointer: Term, case: Term) -> Option<(GlobalId, Term)> {
        self.terms.value(pointer).is_none().then_some(())?;
        let initial = self.as_initialised(pointer)?;
        let reach = self.reach(initial);
        let target = (self.global_at(reach)).filter(|&it| !self.program.globals[it].is_stream())?;
        let tests = self.paths.conditions(self.now.path).map(|it| it.formula);
        let mut runs = case;
        for part in self.terms.subterms(tests.chain([case, pointer]), |_| true) {
            self.steps += 1;
            if let Some(initial) = self.as_initialised(part) {
                let is_initial = self.terms.equal(part, initial);
                runs = self.terms.and(runs, is_initial);
            }
        }
        Some((target, runs))
    }

    /// What a path from a global, as it is on entry, gives when the program starts.
    fn as_initialised(&mut self, path: Term) -> Option<Term> {
        match self.terms.node(path) {
            Node::Constant(_) => Some(path),
            Node::Offset(base, offset) => {
                let base = self.as_initialised(base)?;
                Some(self.terms.offset(base, offset))
            }
            Node::Apply(contents, owner)
                if self.memory.symbol_epochs.get(&contents) == Some(&EpochId::ENTRY) =>
            {
                let owner = self.as_initialised(owner)?;
                let cell = self.memory.cell_behind(&mut self.terms, contents, owner)?;
                self.constant_cell(cell, true)
            }
            _ => None,
        }
    }

    /// [`Self::demand_writable`] of the footprint of a call.
    pub(in crate::vc) fn demand_assignable(&mut self, areas: &[super::Area]) {
        let within = |area: &super::Area| Within {
            start: area.start,
            ty: area.ty,
            class: area.class,
            offset: 0,
        };
        self.demand_writable(
            &Vec::from_iter(
                areas
                    .iter()
                    .map(|it| (it.condition, Target::Known(within(it)))),
            ),
            None,
        );
    }

    /// If the pointer is read from a global that still has its initial value, lets all escape that it may point at.
    fn escape_table(&mut self, pointer: Term) -> bool {
        let root = self.root_of(pointer).0;
        let Node::Apply(_, cell) = self.terms.node(root) else {
            return false;
        };
        let (reach, program) = (self.reach(cell), self.program);
        let table = self.global_at(reach).map(|it| &program.globals[it]);
        let table = table.filter(|it| it.is_constant || self.memory.is_fresh);
        for item in table.iter().flat_map(|it| it.initial.iter().flatten()) {
            if self.types.pointee(item.value.ty).is_some() {
                let value = self.value(&item.value);
                self.escape(value);
            }
        }
        table.is_some()
    }

    fn is_in_escaped_constant(&mut self, address: Term, ty: TypeId) -> Term {
        let mut any = Term::FALSE;
        let globals = &self.program.globals;
        let escaped = self.memory.escapes.globals.iter().copied();
        let escaped = Vec::from_iter(escaped.filter(|&global| globals[global].is_constant));
        let mut areas = Vec::from_iter(escaped.into_iter().map(|global| self.global_area(global)));
        let locals = self
            .memory
            .blocks
            .iter()
            .filter(|block| block.is_constant && block.escaped.is_some());
        areas.extend(locals.map(|block| block.area));
        for area in areas {
            let is_there = self.holds_object(area, kind_of(self.types, ty), address);
            any = self.terms.or(any, is_there);
        }
        any
    }
}
