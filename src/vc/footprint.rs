//! The entry's `assigns` clause: shown of the state on return, or of each write as it is made.
//!
//! The first lets a function restore what it has changed. The second needs no invariant to carry it through a loop.

use super::generator::Generator;
use super::memory::{Area, Cell, Class, Event, Memory, Version};
use crate::base::Id;
use crate::ir::{Claim, ClaimKind, FieldId, Footprint, TypeId};
use crate::logic::Term;
use crate::logic::bits::{Operator, Sign};

/// An item of an `assigns` clause, in some state.
#[derive(Debug, Clone, Copy)]
pub struct Assignable {
    area: Area,
    /// If only a field of each element is meant: its offset in the element, and the field.
    part: Option<(u64, FieldId)>,
    /// Of `pointer[first .. last]`: those three.
    range: Option<[Term; 3]>,
}

impl Generator<'_> {
    /// The memory that an `assigns` clause names in the present state, with the whole of each element of a range.
    pub(super) fn footprint(&mut self, items: &[Footprint]) -> Vec<Area> {
        self.assignable(items)
            .into_iter()
            .map(|item| item.area)
            .collect()
    }

    pub(super) fn assignable(&mut self, items: &[Footprint]) -> Vec<Assignable> {
        let mut assignable = Vec::new();
        for item in items {
            let ((areas, part, range), defined) = self.as_annotation(|this| match item {
                Footprint::Place(place) => {
                    let accesses = this.accesses(place).into_iter();
                    (
                        accesses.map(|access| this.area_of(access)).collect(),
                        None,
                        None,
                    )
                }
                Footprint::Range {
                    pointer,
                    first,
                    last,
                    part,
                } => {
                    let offset = part.iter().map(|&field| this.types[field].offset).sum();
                    let ty = this.types.pointee(pointer.ty).unwrap_or(TypeId::BYTE);
                    let range = [pointer, first, last].map(|operand| this.unmarked(operand));
                    (
                        vec![this.range_area(range, ty)],
                        part.last().map(|&field| (offset, field)),
                        Some(range),
                    )
                }
            });
            for area in areas {
                let condition = self.terms.and(area.condition, defined);
                assignable.push(Assignable {
                    area: Area { condition, ..area },
                    range,
                    part,
                });
            }
        }
        assignable
    }

    /// The lowering keeps both ends so near that the size cannot wrap.
    fn range_area(&mut self, [pointer, first, last]: [Term; 3], ty: TypeId) -> Area {
        self.findings.has_index_arithmetic |= !self.is_searching();
        let (start, is_empty) = (
            self.advance(pointer, first, ty, None),
            self.less(Sign::Signed, last, first),
        );
        let count = self.terms.binary(Operator::Subtract, last, first);
        let count = self.terms.offset(count, 1);
        let size = self.with_constant(Operator::Multiply, count, self.types.size(ty).into());
        Area {
            condition: !is_empty,
            start,
            ty,
            class: Class::Any,
            size,
            repeats: true,
        }
    }

    /// If the cell plainly lies in an element of the item's array: that element, in the runs in which the range has it.
    /// Normal forms can compare indices, and need Z3 for addresses.
    fn element_around(&mut self, item: &Assignable, cell: Cell) -> Option<Area> {
        let ([pointer, first, last], ty) = (item.range?, item.area.ty);
        let (start, index) = self.element_of(pointer, ty, cell.address)?;
        let outside = [(index, first), (last, index)].map(|(a, b)| self.less(Sign::Signed, a, b));
        let condition = self
            .terms
            .all([item.area.condition, !outside[0], !outside[1]]);
        Some(Area {
            condition,
            ..self.area(start, ty, Class::Any)
        })
    }

    pub(super) fn is_assignable(&mut self, footprint: &[Assignable], cell: Cell) -> Term {
        let mut any = Term::FALSE;
        for item in footprint {
            let (area, part) = (
                self.element_around(item, cell).unwrap_or(item.area),
                item.part,
            );
            let is_named = match part {
                Some(part) => self.part_holds_cell(area, part, cell),
                None => self.holds_cell(area, cell),
            };
            any = self.terms.or(any, is_named);
        }
        any
    }

    /// That each cell that has been live since entry, and lies outside the footprint, holds what it did then.
    pub(super) fn frame_holds(&mut self, footprint: &[Assignable]) -> Vec<Term> {
        let mut written = std::collections::BTreeSet::new();
        for event in self.memory.history.events_but_echoes().collect::<Vec<_>>() {
            match event {
                Event::Store(cell, _) => _ = written.insert((cell.region, cell.class)),
                Event::Fill(region, area, _)
                    if self
                        .terms
                        .value(area.start)
                        .is_none_or(|it| (it as u64) < Memory::limit(0)) =>
                {
                    let classes = self.classes(area.ty, area.class).into_iter();
                    written.extend(
                        classes
                            .filter(|&(ty, class)| self.region(ty, class) == region)
                            .map(|it| (region, it.1)),
                    );
                }
                Event::Havoc(_, None) => {
                    _ = written.insert((self.region(TypeId::BYTE, Class::Alone), Class::Alone))
                }
                _ => {}
            }
        }
        let formula = |(region, class): (super::memory::RegionId, Class)| {
            let address = self
                .terms
                .offset(Term::BOUND, self.memory.regions[region].bias);
            let cell = Cell {
                region,
                class,
                address,
            };
            let (now, before) = (self.load(cell), self.load_from(Version::new(0), cell));
            let (kind, owner) = self.owner(cell);
            let (is_same, is_named) = (
                self.terms.equal(now, before),
                self.is_assignable(footprint, cell),
            );
            let is_excused = self.terms.or(is_same, is_named);
            let survives = self.survives(kind, owner);
            self.terms.implies(survives, is_excused)
        };
        written.into_iter().map(formula).collect()
    }

    /// If writes are being checked: that in the runs which satisfy the condition, the footprint has the cell, or the cell
    /// was not there on entry. No cell stands for a write that may go anywhere.
    pub(super) fn claim_write(&mut self, condition: Term, cell: Option<Cell>) {
        if !self.checks_writes {
            return;
        }
        let mut is_allowed = !condition;
        if let Some(cell) = cell {
            let (kind, owner) = self.owner(cell);
            let is_new = !self.survives(kind, owner);
            let footprint = self.assignable.clone().unwrap_or_default();
            let is_named = self.is_assignable(&footprint, cell);
            is_allowed = self.terms.any([is_allowed, is_new, is_named]);
        }
        self.claim_allowed(is_allowed);
    }

    /// [`Self::claim_write`] for a byte of an object of unknown type, which only a range of bytes can name.
    pub(super) fn claim_byte(&mut self, condition: Term, address: Term) {
        let mut is_allowed = !condition;
        for area in self
            .assignable
            .clone()
            .into_iter()
            .flatten()
            .map(|item| item.area)
            .filter(|area| self.types.is_raw(area.ty))
        {
            let cell = self.cell(address, area.ty, Class::Any);
            let is_named = self.holds_cell(area, cell);
            is_allowed = self.terms.or(is_allowed, is_named);
        }
        self.claim_allowed(is_allowed);
    }

    /// No callee's own check covers this, so it counts even in a quiet frame.
    fn claim_allowed(&mut self, is_allowed: Term) {
        let claim = Claim::new(
            ClaimKind::Assigns,
            self.program.functions[self.frames[0].function].span,
        );
        self.claim_of_entry(claim, is_allowed);
    }
}
