//! Stretches of memory that hold objects of one type, and whether an address lies in one.

use super::{BYTE, Cell, Class, Kind, kind_of};
use crate::ir::{FieldId, Type, TypeId};
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::ranges::Runs;

/// Up to this many places are listed as equations, which normal forms decide. More make a range, which needs Z3.
const MOST_LISTED: usize = 48;
/// Structs that are fields, and no elements, each have a name in the text, so many more of them are listed.
const MOST_NAMED: usize = 256;

#[derive(Debug, Clone, Copy)]
pub struct Area {
    /// In other runs the area is empty.
    pub condition: Term,
    pub start: Term,
    pub ty: TypeId,
    /// If the type is a scalar or an array of them: the class of their cells.
    pub class: Class,
    /// In bytes.
    pub size: Term,
    /// Whether objects follow one another to the end. If not there is one, and then its flexible array or raw bytes.
    pub repeats: bool,
}

impl Generator<'_> {
    /// One object.
    pub(in crate::vc) fn area(&mut self, start: Term, ty: TypeId, class: Class) -> Area {
        let size = self.long(self.types.size(ty).max(1));
        Area {
            condition: Term::TRUE,
            start,
            ty,
            class,
            size,
            repeats: false,
        }
    }

    /// The type and class of every scalar in an object, once for each array.
    pub(in crate::vc) fn classes(&self, ty: TypeId, class: Class) -> Vec<(TypeId, Class)> {
        let ty = self.types.element(ty);
        match self.types.record(ty) {
            Some(record) => record
                .fields
                .iter()
                .flat_map(|&it| self.classes(self.types[it].ty, Class::Field(it)))
                .collect(),
            None => vec![(if ty == TypeId::VOID { TypeId::BYTE } else { ty }, class)],
        }
    }

    /// Whether the cell is one of the area's.
    pub(in crate::vc) fn holds_cell(&mut self, area: Area, cell: Cell) -> Term {
        if !self.reach(area.start).meets(self.reach(cell.address)) {
            return Term::FALSE;
        }
        let kind = kind_of(self.types, self.memory.regions[cell.region].ty);
        let mut offsets = Vec::new();
        let is_listed =
            self.cell_offsets((area.ty, area.class), 0, (kind, cell.class), &mut offsets);
        self.lies_at(area, is_listed.then_some(offsets), (1, false), cell.address)
    }

    /// Whether the cell lies in a certain field, at a certain offset, of one of the area's objects.
    pub(in crate::vc) fn part_holds_cell(
        &mut self,
        area: Area,
        (offset, field): (u64, FieldId),
        cell: Cell,
    ) -> Term {
        let wanted = (
            kind_of(self.types, self.memory.regions[cell.region].ty),
            cell.class,
        );
        let (ty, mut in_part, mut in_whole) = (self.types[field].ty, Vec::new(), Vec::new());
        let is_listed = self.cell_offsets((ty, Class::Field(field)), offset, wanted, &mut in_part);
        if is_listed && in_part.is_empty() {
            return Term::FALSE;
        }
        let inside = self.holds_cell(area, cell);
        // Its class tells it from the rest of the object.
        if is_listed
            && self.cell_offsets((area.ty, area.class), 0, wanted, &mut in_whole)
            && in_part == in_whole
        {
            return inside;
        }
        let distance = self.distance_within(cell.address, area.start);
        let within = self.with_constant(
            Operator::Remainder(Sign::Unsigned),
            distance,
            self.types.size(area.ty).into(),
        );
        let (within, size) = (
            self.terms.offset(within, offset.wrapping_neg()),
            self.long(self.types.size(ty)),
        );
        let is_in_part = self.terms.less(Sign::Unsigned, within, size);
        self.terms.and(inside, is_in_part)
    }

    /// Adds the offsets of the cells of a kind and class, and says whether that was all of them.
    pub(super) fn cell_offsets(
        &self,
        (ty, class): (TypeId, Class),
        at: u64,
        wanted: (Kind, Class),
        offsets: &mut Vec<u64>,
    ) -> bool {
        match self.types[ty] {
            Type::Record(record) => self.types.records[record].fields.iter().all(|&id| {
                let field = &self.types[id];
                let is_unreachable = wanted.1 == Class::Any && !field.is_addressable();
                is_unreachable
                    || self.cell_offsets(
                        (field.ty, Class::Field(id)),
                        at + field.offset,
                        wanted,
                        offsets,
                    )
            }),
            Type::Array(element, length) => {
                let (before, size) = (offsets.len(), self.types.size(element));
                self.cell_offsets((element, class), at, wanted, offsets)
                    && (offsets.len() == before
                        || length.is_some_and(|length| {
                            (1..length).all(|index| {
                                self.cell_offsets(
                                    (element, class),
                                    at + index * size,
                                    wanted,
                                    offsets,
                                )
                            })
                        }))
            }
            _ => {
                offsets.extend(
                    (kind_of(self.types, ty) == wanted.0 && class.can_be(wanted.1)).then_some(at),
                );
                offsets.len() <= MOST_LISTED
            }
        }
    }

    /// Whether the area has an object of this kind at the address. Any of its bytes counts as a byte.
    pub(in crate::vc) fn holds_object(&mut self, area: Area, kind: Kind, address: Term) -> Term {
        if !self.reach(area.start).meets(self.reach(address)) {
            return Term::FALSE;
        }
        let types = self.types;
        if kind == BYTE {
            let size = self
                .terms
                .value(area.size)
                .filter(|&size| size <= MOST_LISTED as u128 && !self.is_coarse());
            let bytes = Area {
                ty: TypeId::BYTE,
                repeats: true,
                ..area
            };
            let inside = self.lies_at(bytes, size.map(|_| vec![0]), (1, false), address);
            // Even an empty block can be freed.
            let at_start = self.same_cell(area.start, address);
            let at_start = self.terms.and(area.condition, at_start);
            return self.terms.or(at_start, inside);
        }
        let test = |ty: TypeId| !matches!(types[ty], Type::Array(..)) && kind_of(types, ty) == kind;
        if !types.contains(area.ty, &test) {
            return Term::FALSE;
        }
        let size = match kind {
            Type::Record(record) => types.records[record].size,
            Type::Int(width, _) => (width / 8).into(),
            Type::Pointer(_) => types.pointer_size,
            _ => 1,
        };
        let is_flexible = types.contains(area.ty, &|ty| {
            matches!(types[ty], Type::Array(_, None)) && types.contains(ty, &test)
        });
        let has_elements = types.contains(area.ty, &|ty| {
            matches!(types[ty], Type::Array(..)) && types.contains(ty, &test)
        });
        let most = if matches!(kind, Type::Record(_)) && !has_elements {
            MOST_NAMED
        } else {
            MOST_LISTED
        };
        let offsets = types
            .offsets_of(area.ty, &test, most)
            .filter(|_| !is_flexible);
        self.lies_at(
            area,
            offsets,
            (size, matches!(kind, Type::Record(_))),
            address,
        )
    }

    /// Whether something of `size` bytes at the address lies in the area, at one of these offsets in one of its objects.
    /// Without offsets, any will do. In a long area that goes for a scalar too, to spare a division.
    fn lies_at(
        &mut self,
        area: Area,
        offsets: Option<Vec<u64>>,
        (size, is_struct): (u64, bool),
        address: Term,
    ) -> Term {
        let stride = self.types.size(area.ty).max(1);
        let count = if area.repeats {
            self.terms
                .value(area.size)
                .map(|size| (size as u64).div_ceil(stride))
        } else {
            Some(1)
        };
        let distance = self.terms.binary(Operator::Subtract, address, area.start);
        let inside = match (offsets.clone(), count, self.terms.value(distance)) {
            (Some(offsets), ..) if offsets.is_empty() => Term::FALSE,
            (offsets, _, Some(distance)) => {
                let (distance, within) = (
                    distance as u64,
                    if area.repeats {
                        distance as u64 % stride
                    } else {
                        distance as u64
                    },
                );
                let is_placed = (distance as i64) >= 0
                    && offsets.is_none_or(|offsets| offsets.contains(&within));
                if is_placed {
                    self.fits(area, distance + size)
                } else {
                    Term::FALSE
                }
            }
            (offsets, ..)
                if let Some(inside) =
                    self.element_lies_at(area, offsets.as_deref(), size, address) =>
            {
                inside
            }
            (Some(offsets), Some(count), _)
                if count == 1
                    || count.saturating_mul(offsets.len() as u64) <= MOST_LISTED as u64 =>
            {
                let mut any = Term::FALSE;
                for offset in (0..count)
                    .flat_map(|index| offsets.iter().map(move |offset| index * stride + offset))
                {
                    let place = self.terms.offset(area.start, offset);
                    let (is_there, fits) = (
                        self.same_cell(place, address),
                        self.fits(area, offset + size),
                    );
                    let is_there = self.terms.and(is_there, fits);
                    any = self.terms.or(any, is_there);
                }
                any
            }
            (offsets, ..) => {
                let distance = self.distance_within(address, area.start);
                let mut inside = self.terms.less(Sign::Unsigned, distance, area.size);
                if size > 1
                    && (!self.is_multiple(area.size, area.ty) || self.types.is_flexible(area.ty))
                {
                    let (room, size) = (
                        self.terms.binary(Operator::Subtract, area.size, distance),
                        self.long(size),
                    );
                    let overruns = self.terms.less(Sign::Unsigned, room, size);
                    inside = self.terms.and(inside, !overruns);
                }
                if let Some(offsets) = offsets.filter(|_| is_struct && size > 1) {
                    let stride = self.long(stride);
                    let within =
                        self.terms
                            .binary(Operator::Remainder(Sign::Unsigned), distance, stride);
                    let offsets: Vec<Term> = offsets
                        .into_iter()
                        .map(|offset| self.long(offset))
                        .collect();
                    let placed: Vec<Term> = offsets
                        .into_iter()
                        .map(|offset| self.terms.equal(within, offset))
                        .collect();
                    let is_placed = self.terms.any(placed);
                    inside = self.terms.and(inside, is_placed);
                }
                inside
            }
        };
        self.terms.and(area.condition, inside)
    }

    /// [`Self::lies_at`] as bounds on the index, which normal forms decide, if the address is an element of the area.
    fn element_lies_at(
        &mut self,
        area: Area,
        offsets: Option<&[u64]>,
        width: u64,
        address: Term,
    ) -> Option<Term> {
        let (base, offset) = self.terms.split_offset(address);
        let element = self
            .memory
            .pointers
            .elements
            .get(&base)
            .copied()
            .filter(|it| it.stride > 0)?;
        let distance = self
            .terms
            .binary(Operator::Subtract, element.first, area.start);
        let (first, stride) = (
            (self.terms.value(distance)? as u64).wrapping_add(offset) as i64,
            element.stride as i64,
        );
        let own = self.types.size(area.ty).max(1) as i64;
        let is_placed = match offsets {
            Some(offsets) => (area.repeats && stride % own == 0)
                .then(|| offsets.contains(&(first.rem_euclid(own) as u64)))?,
            None => true,
        };
        let highest = |size: i64| (size - width as i64 - first).div_euclid(stride) as u64;
        let highest = match self.terms.value(area.size) {
            Some(size) => self.long(highest(size as i64)),
            None => {
                let count = self.count_of(area.size, element.stride)?;
                self.terms.offset(count, highest(0))
            }
        };
        let lowest = self.long(-first.div_euclid(stride) as u64);
        let outside = [(element.index, lowest), (highest, element.index)]
            .map(|(a, b)| self.less(Sign::Signed, a, b));
        Some(
            self.terms
                .all([Term::from_bool(is_placed), !outside[0], !outside[1]]),
        )
    }

    /// The number of elements that a size is plainly the product of, if that cannot wrap. A negative one makes a size
    /// that no allocation has, or a range whose condition is false.
    pub(in crate::vc) fn count_of(&mut self, size: Term, stride: u64) -> Option<Term> {
        let count = match self.terms.node(size) {
            _ if stride == 1 => size,
            Node::Binary(Operator::Multiply, count, factor)
                if self.terms.value(factor) == Some(stride.into()) =>
            {
                count
            }
            _ => return None,
        };
        let ((least, most), _) = self.ranges([count, count], Sign::Signed, Runs::All)?;
        (most.max(-least) < (i64::MAX / 2 / stride as i64).into()).then_some(count)
    }

    fn fits(&mut self, area: Area, end: u64) -> Term {
        let end = self.long(end);
        !self.terms.less(Sign::Unsigned, area.size, end)
    }

    /// `address - start` in the model's own addresses, which means something only if they lie in one block.
    pub(in crate::vc) fn distance_within(&mut self, address: Term, start: Term) -> Term {
        let (base, offset) = self.terms.split_offset(address);
        if let Some((first, scaled)) = self.scaled_index(base) {
            let before = self.distance_within(first, start);
            let sum = self.terms.binary(Operator::Add, scaled, before);
            return self.terms.offset(sum, offset);
        }
        let distance = self.terms.binary(Operator::Subtract, address, start);
        self.terms.resize(Sign::Signed, distance, Sort::Int(64))
    }
}
