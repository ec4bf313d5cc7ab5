//! Where a range of bytes lands, and whether all of it is live.

use super::bulk::MOST_BYTES_LISTED;
use super::fit::Fit;
use super::history::Reach;
use super::origin::Within;
use super::targets::{Target, Targets};
use super::{Access, Area, Class};
use crate::ir::TypeId;
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Node, Term};
use crate::vc::Fitness;
use crate::vc::generator::Generator;

impl Generator<'_> {
    /// Demands that a range which code with no body may write is live, unless it lies behind NULL.
    pub(in crate::vc) fn demand_room_for(&mut self, area: Area) {
        let root = self.root_of(area.start).0;
        let is_null = self.is_null(root);
        let is_written = self
            .terms
            .all([area.condition, !is_null, Term::from_bool(area.repeats)]);
        // It need not write all that it may, so the runs in which it could not go on too.
        let before = self.now.clone();
        self.only_if(is_written, |this| {
            _ = this.byte_targets(area.start, area.ty, area.size)
        });
        self.now = before;
    }

    pub(super) fn writable_bytes(&mut self, pointer: Term, hint: TypeId, count: Term) -> Targets {
        let (targets, zero) = (self.byte_targets(pointer, hint, count), self.long(0));
        let is_empty = self.terms.equal(count, zero);
        let written = Vec::from_iter(
            targets
                .iter()
                .map(|&(case, target)| (self.terms.and(case, !is_empty), target)),
        );
        self.demand_writable(&written, None);
        targets
    }

    /// Where `count` bytes from the pointer start. It demands that they are all live.
    pub(super) fn byte_targets(&mut self, pointer: Term, hint: TypeId, count: Term) -> Targets {
        if self.terms.value(count) == Some(self.types.size(hint).into()) && !self.types.is_raw(hint)
        {
            self.demand_within_member(pointer, hint, false, self.span);
            return self.resolve(&[Access::through(pointer, hint)], Some(self.span));
        }
        let (cases, zero) = (self.rooted_cases(pointer, hint), self.long(0));
        let (mut blocks_live, mut all_shown) = (Some(Term::TRUE), Term::TRUE);
        let (mut targets, mut all_valid) = (Targets::new(), Term::TRUE);
        for (condition, pointer) in cases {
            self.demand_range_inside((condition, pointer), hint, count);
            let (base, offset) = self.terms.split_offset(pointer);
            let mut within = self.within(base, offset, 1);
            if !self.types.is_raw(hint)
                && self.fit(pointer, 0, hint) == Fit::Exact
                && self.is_multiple(count, hint)
            {
                // An array of these, unless a known struct goes on with other fields.
                let class = self.scalar_class(pointer, hint).unwrap_or(Class::Any);
                let spans_fields =
                    within.is_some_and(|it| it.ty != hint && self.terms.value(count).is_some());
                let is_small = self
                    .terms
                    .value(count)
                    .is_some_and(|count| count <= MOST_BYTES_LISTED.into());
                if !(spans_fields && is_small)
                    && within.is_none_or(|it| self.is_array_of(it, hint, count))
                {
                    within = Some(Within {
                        start: pointer,
                        ty: hint,
                        class,
                        offset: 0,
                    });
                }
            }
            // `fill_bytes` keeps a write of unknown length to the array that it starts in.
            let is_scalar = !self.types.is_aggregate(hint) && hint != TypeId::VOID;
            let stays = is_scalar
                || self.terms.value(count).is_none() && within.is_some_and(|it| it.offset > 0);
            let valid = self.are_live(pointer, count, stays);
            if let Some(class) = (stays && self.terms.value(count).is_none())
                .then(|| self.class_of_text(pointer))
                .flatten()
            {
                within = Some(Within {
                    start: pointer,
                    ty: TypeId::BYTE,
                    class,
                    offset: 0,
                });
            }
            let root = self.root_of(pointer).0;
            blocks_live = blocks_live
                .filter(|_| root == Term::NULL || self.block_from(root).is_some())
                .map(|all| {
                    let is_live = self.are_live(pointer, zero, stays);
                    let is_live = self.terms.implies(condition, is_live);
                    self.terms.and(all, is_live)
                });
            let by_objects = self.are_live_objects(pointer, count);
            let is_shown = self.terms.any([!condition, valid, by_objects]);
            all_shown = self.terms.and(all_shown, is_shown);
            let valid = self.terms.implies(condition, valid);
            all_valid = self.terms.and(all_valid, valid);
            let spills = within.map_or(Term::FALSE, |within| self.spills(within, count));
            let (condition, spills) = (
                self.terms.and(condition, !spills),
                self.terms.and(condition, spills),
            );
            targets.extend(
                (spills != Term::FALSE)
                    .then_some((spills, Target::Unknown("a pointer to a part of a struct"))),
            );
            if pointer != Term::NULL && condition != Term::FALSE {
                targets.push((
                    condition,
                    within.map_or(Target::Unknown(self.describe_pointer(base)), Target::Known),
                ));
            }
        }
        let (is_empty, site) = (self.terms.equal(count, zero), Some(self.span));
        let valid = self.terms.or(is_empty, all_valid);
        // Where the run has made the buffer itself, all that can be left to callers is the count, and that only if
        // they have no say in its size.
        let reach = self.reach(pointer);
        let is_fixed = self
            .enclosing(reach)
            .is_some_and(|block| self.terms.value(block.size).is_some());
        if let Some(is_live) = blocks_live.filter(|_| is_fixed && self.terms.value(count).is_none())
        {
            let is_live = self.terms.or(is_empty, is_live);
            self.demand(is_live, site);
            self.demand_fit(valid, site, count, Fitness::Count);
        } else {
            let is_shown = self.terms.or(is_empty, all_shown);

            self.demand_fit(is_shown, site, pointer, Fitness::Extends(Some(count)));
            if self.reading.is_code {
                self.assume(valid, "it is accessed");
            }
        }
        targets
    }

    /// When the bytes pass the end of a struct that may be a part of another, unless they are counted in such structs.
    fn spills(&mut self, within: Within, count: Term) -> Term {
        let types = self.types;
        let is_counted = matches!(self.terms.node(count), Node::Binary(..))
            && self.is_multiple(count, within.ty);
        let is_part = types.record(within.ty).is_some()
            && types.fields.iter().any(|field| field.ty == within.ty);
        if is_counted
            || !is_part
            || self.types.is_flexible(within.ty)
            || matches!(self.reach(within.start), Reach::Block(_))
        {
            return Term::FALSE;
        }
        let room = self.long(types.size(within.ty).saturating_sub(within.offset));
        self.less(Sign::Unsigned, room, count)
    }

    /// Whether the object holds nothing but `ty`s for as far as `count` bytes from the offset go.
    fn is_array_of(&self, within: Within, ty: TypeId, count: Term) -> bool {
        let count = self.terms.value(count).unwrap_or(0) as u64;
        self.types.element(within.ty) == self.types.element(ty)
            || (self.types).has_array_at(within.ty, within.offset, (ty, count))
    }

    pub(super) fn is_multiple(&self, count: Term, ty: TypeId) -> bool {
        let size = u128::from(self.types.size(ty).max(1));
        match self.terms.node(count) {
            Node::Constant(count) => count % size == 0,
            Node::Binary(Operator::Multiply, a, b) => {
                self.is_multiple(a, ty) || self.is_multiple(b, ty)
            }
            _ => size == 1,
        }
    }
}
