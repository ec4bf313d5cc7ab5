//! `const` objects and string literals, which nothing may write.

use super::kind_of;
use super::origin::Within;
use super::targets::Target;
use crate::base::Span;
use crate::ir::TypeId;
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
                    None if self.is_ours(source) || self.escape_table(source) => {
                        self.is_in_escaped_constant(address, ty)
                    }
                    None => Term::FALSE,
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

    /// The same of the footprint of a call.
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
