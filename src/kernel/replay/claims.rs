//! Judging claims: conditions, the axioms, footprints and dangling pointers.

use std::ops::Range;
use std::sync::Arc;

use super::eval::Lvalue;
use super::machine::Machine;
use super::memory::{Cell, covers};
use super::outcome::{Fault, Step, Stop};
use super::{Inconclusive, Memory, Origin, Region, Unknown, Value};
use crate::base::Span;
use crate::ir::*;

/// What makes a claim false, nothing if it is true, or why neither is known.
pub(super) type Finding<'p> = Result<Option<Fault<'p>>, Unknown>;

/// Objects to which the axioms do not apply.
#[derive(Debug, Clone, Default)]
pub struct Exempt {
    /// With no type, everything in the range is exempt.
    pub parts: Vec<(Range<u64>, Option<TypeId>)>,
}

impl Exempt {
    /// A struct is not exempt merely because its first member is.
    pub fn has_object(&self, types: &Types, address: u64, ty: TypeId) -> bool {
        self.parts.iter().any(|(range, outer)| {
            range.contains(&address)
                && outer.is_none_or(|outer| types.has_at(outer, address - range.start, ty))
        })
    }

    pub fn has_byte(&self, address: u64) -> bool {
        self.parts.iter().any(|(range, _)| range.contains(&address))
    }
}

/// What an `assigns` clause allows to change.
#[derive(Default)]
pub(super) struct Writable {
    /// Counted in bits from address zero.
    bits: Vec<Range<u128>>,
    ghosts: Vec<(u64, FieldId)>,
    aggregates: Vec<Range<u64>>,
    /// Ranges of which only a part of each element is meant: all their bits, those of an element, and those of its part.
    strided: Vec<(Range<i128>, i128, Range<u128>)>,
}

impl Writable {
    pub fn has(&self, types: &Types, cell: Cell) -> bool {
        match cell.ghost(types) {
            Some(field) => {
                let is_covered = self
                    .aggregates
                    .iter()
                    .any(|range| covers(types, range, cell.address, field));
                is_covered || self.ghosts.contains(&(cell.address, field))
            }
            None => bit_range(types, cell).all(|bit| self.has_bit(bit)),
        }
    }

    fn has_bit(&self, bit: u128) -> bool {
        let is_in_part = |(all, stride, part): &(Range<i128>, i128, Range<u128>)| {
            all.contains(&(bit as i128))
                && part.contains(&(((bit as i128 - all.start) % stride) as u128))
        };
        self.bits.iter().any(|range| range.contains(&bit)) || self.strided.iter().any(is_in_part)
    }

    fn add_bytes(&mut self, start: i128, end: i128) {
        let clamp = |address: i128| address.clamp(0, i64::MAX.into()) as u64;
        self.bits
            .push(u128::from(clamp(start)) * 8..u128::from(clamp(end)) * 8);
        self.aggregates.push(clamp(start)..clamp(end));
    }
}

/// The bits of an element that selecting these fields leaves, if there are any.
fn part_bits(types: &Types, part: &[FieldId]) -> Option<Range<u128>> {
    let (&field, address) = (
        part.last()?,
        part.iter().map(|&field| types[field].offset).sum(),
    );
    let ty = types[field].ty;
    Some(match types.is_aggregate(ty) {
        true => u128::from(address) * 8..u128::from(address + types.size(ty)) * 8,
        false => bit_range(
            types,
            Cell {
                address,
                ty,
                field: Some(field),
            },
        ),
    })
}

fn bit_range(types: &Types, cell: Cell) -> Range<u128> {
    let bits = cell.bits(types);
    let start = u128::from(cell.address) * 8 + u128::from(bits.shift);
    start..start + u128::from(bits.width)
}

impl<'p> Machine<'p, '_> {
    /// Records the finding, and gives the reason why the claim cannot be assumed from here on, if there is one.
    pub fn judge(&mut self, claim: Claim, finding: Finding<'p>) -> Step<'p, Option<Inconclusive>> {
        match finding {
            Ok(None) => Ok(None),
            Ok(Some(fault)) if self.target == Some(claim) => Err(Stop::Target(fault.into())),
            Ok(Some(fault)) => {
                self.has_used_dead |= matches!(fault, Fault::Access { address, .. } | Fault::Index { address, .. } if self.memory.has_ended(address));
                if !self.failed.contains(&claim) {
                    self.failed.push(claim);
                }
                Ok(Some(Inconclusive::ClaimFailed(claim)))
            }
            Err(unknown) => {
                let why = self.blame(unknown);
                Ok(Some(self.undecided.entry(claim).or_insert(why).clone()))
            }
        }
    }

    pub fn judge_condition(
        &mut self,
        claim: Claim,
        condition: &'p Expr,
        truth: Value,
    ) -> Step<'p, Option<Inconclusive>> {
        self.judge(
            claim,
            truth.map(|truth| (truth == 0).then_some(Fault::Condition(condition))),
        )
    }

    /// Judges each clause, whatever became of the others.
    pub fn judge_clauses(
        &mut self,
        kind: ClaimKind,
        site: Span,
        clauses: &'p [Clause],
    ) -> Step<'p, Option<Inconclusive>> {
        let mut first = None;
        for (position, clause) in clauses.iter().enumerate() {
            first = first.or(self.judge_clause(kind, site, clause, position)?);
        }
        Ok(first)
    }

    /// What the entry owes on return.
    pub fn finish(&mut self) -> Step<'p> {
        self.end_locals();
        self.judge_leak()?;
        let function = self.frame().function;
        self.frame_mut().span = function.span;
        self.judge_lost_blocks(false)?;
        let claim = |kind| Claim::new(kind, function.span);
        let mut exempt = Ok(Exempt::default());
        if let Some(contract) = &function.contract {
            self.judge_clauses(ClaimKind::Ensures, function.span, &contract.ensures)?;
            exempt = self.detached(&contract.detached_on_exit)?;
            if let Some(footprints) = &contract.assigns {
                let writable = self.at(Moment::Call, |machine| machine.writable(footprints))?;
                let (Some(writable), Some(before)) = (writable, self.frame().at_call.clone())
                else {
                    unreachable!("the state on entry is always kept")
                };
                self.judge(
                    claim(ClaimKind::Assigns),
                    writable.and_then(|it| self.stray_write(&before.memory, &it)),
                )?;
            }
        }
        let (axioms, pointers) = match exempt {
            Ok(exempt) if self.memory_safety => {
                (self.broken_axiom(&exempt)?, self.dangling_on_exit(&exempt)?)
            }
            Ok(exempt) => (self.broken_axiom(&exempt)?, self.dead_result()),
            Err(unknown) => (
                Err(unknown),
                if self.memory_safety {
                    Err(unknown)
                } else {
                    Ok(None)
                },
            ),
        };
        self.judge(claim(ClaimKind::Preserves), axioms)?;
        self.judge(claim(ClaimKind::Memory), pointers).map(drop)
    }

    pub fn detached(&mut self, list: &'p [Detached]) -> Step<'p, Result<Exempt, Unknown>> {
        let mut exempt = Exempt::default();
        for Detached { condition, pointer } in list {
            let applies = condition
                .as_ref()
                .map_or(Ok(Ok(1)), |condition| self.annotation(condition))?;
            let address = match (applies, self.annotation(pointer)?) {
                (Ok(0), _) | (_, Ok(0)) => continue,
                (Ok(_), Ok(address)) => address as u64,
                (Err(unknown), _) | (_, Err(unknown)) => return Ok(Err(unknown)),
            };
            let ty = self
                .types
                .pointee(pointer.ty)
                .filter(|&ty| !self.types.is_raw(ty));
            match (ty, self.memory.holding(address, 1)) {
                (Some(ty), _) => exempt.parts.push((
                    address..address.saturating_add(self.types.size(ty)),
                    Some(ty),
                )),
                (None, Some(region)) => exempt
                    .parts
                    .push((address..region.start + region.size, None)),
                (None, None) => {}
            }
        }
        Ok(Ok(exempt))
    }

    /// The first live object that is not exempt and of which an axiom is false.
    pub fn broken_axiom(&mut self, exempt: &Exempt) -> Step<'p, Finding<'p>> {
        let mut doubt = None;
        self.scope.exempt.clone_from(exempt);
        for (position, axiom) in self.program.axioms.iter().enumerate() {
            let of_globals = axiom.of_globals(self.types);
            let mut subjects = Vec::from_iter(of_globals.map(|_| 0));
            for region in self.memory.regions().filter(|_| of_globals.is_none()) {
                let offsets = region
                    .offsets_of(self.types, axiom.subject)
                    .ok_or(Inconclusive::TooLong)?;
                subjects.extend(offsets.into_iter().map(|offset| region.start + offset));
            }
            self.spend((self.memory.regions().len() + 4 * subjects.len()) as u64)?;
            for subject in subjects
                .into_iter()
                .filter(|&it| !exempt.has_object(&self.program.types, it, axiom.subject))
            {
                self.scope.subject = subject;
                match self.annotation(of_globals.unwrap_or(&axiom.holds))? {
                    Ok(0) => {
                        return Ok(Ok(Some(Fault::Axiom {
                            position,
                            subject,
                            exempt: exempt.clone(),
                        })));
                    }
                    truth => doubt = doubt.max(truth.err()),
                }
            }
        }
        Ok(doubt.map_or(Ok(None), Err))
    }

    pub fn writable(&mut self, footprints: &'p [Footprint]) -> Step<'p, Result<Writable, Unknown>> {
        let (types, mut writable) = (self.types, Writable::default());
        for footprint in footprints {
            let added = match footprint {
                Footprint::Place(place) => match self
                    .as_annotation(|machine| machine.locate(place))?
                {
                    Lvalue::Register(_) => Ok(()),
                    Lvalue::Unknown(unknown) => Err(unknown),
                    Lvalue::Cell(cell) => {
                        let start = i128::from(cell.address);
                        match cell.ghost(types) {
                            Some(field) => writable.ghosts.push((cell.address, field)),
                            None if types.is_aggregate(cell.ty) => {
                                writable.add_bytes(start, start + i128::from(types.size(cell.ty)));
                            }
                            None => writable.bits.push(bit_range(types, cell)),
                        }
                        Ok(())
                    }
                },
                Footprint::Range {
                    pointer,
                    first,
                    last,
                    part,
                } => {
                    let size =
                        i128::from(types.size(types.pointee(pointer.ty).unwrap_or(TypeId::VOID)));
                    let (start, first, last) = (
                        self.annotation(pointer)?,
                        self.annotation(first)?,
                        self.annotation(last)?,
                    );
                    let at = |index: Value| Ok(start? as i128 + i128::from(index? as i64) * size);
                    at(first).and_then(|first| {
                        at(last).map(|last| match part_bits(types, part) {
                            Some(bits) => writable.strided.push((
                                first * 8..(last + size) * 8,
                                size * 8,
                                bits,
                            )),
                            None => writable.add_bytes(first, last + size),
                        })
                    })
                }
            };
            // An item that dereferences something invalid stands for nothing.
            if let Some(unknown) = added.err().filter(|&it| it != Unknown::UNSPECIFIED) {
                return Ok(Err(unknown));
            }
        }
        Ok(Ok(writable))
    }

    /// The first scalar that has been live since `before` and has changed, though it is not writable.
    pub fn stray_write(&self, before: &Memory, writable: &Writable) -> Finding<'p> {
        let (types, mut doubt) = (self.types, None);
        for old in before.regions().filter(|it| it.origin != Origin::Passed) {
            let Some(new) = self
                .memory
                .near(old.start)
                .filter(|it| it.birth == old.birth)
            else {
                continue;
            };
            if Arc::ptr_eq(&old.contents, &new.contents) {
                continue;
            }
            let ghosts = new.contents.ghosts.keys().chain(old.contents.ghosts.keys());
            let ghosts = ghosts.map(|&(offset, field)| Leaf {
                offset,
                ty: types[field].ty,
                field: Some(field),
            });
            let pages = new
                .contents
                .written()
                .chain(old.contents.written())
                .flat_map(|page| new.leaves(types, page));
            for leaf in pages.chain(ghosts) {
                let cell = Cell::of(new.start, leaf);
                match (old.read(types, leaf), new.read(types, leaf)) {
                    _ if writable.has(types, cell) => {}
                    (Ok(old), Ok(new)) => {
                        // In a union, the part of this member that changed may be another member, which is writable.
                        let mut bits = bit_range(types, cell).enumerate();
                        let is_ghost = cell.ghost(types).is_some();
                        if bits.any(|(index, bit)| {
                            (old ^ new) >> index & 1 == 1 && (is_ghost || !writable.has_bit(bit))
                        }) {
                            return Ok(Some(Fault::Assigned {
                                start: cell.address - leaf.offset,
                                leaf,
                            }));
                        }
                    }
                    (old, new) if old == new => {}
                    (old, new) => doubt = doubt.max(old.err()).max(new.err()),
                }
            }
        }
        doubt.map_or(Ok(None), Err)
    }

    /// Whether a value of this type is a pointer that is neither NULL, nor valid, nor just past a valid object or an empty block.
    pub fn dangles(&self, ty: TypeId, value: u128) -> bool {
        let address = value as u64;
        self.types.pointee(ty).is_some_and(|pointee| {
            let is_opaque = pointee == TypeId::VOID || self.types.size(pointee) == 0;
            let is_somewhere = self
                .memory
                .near(address)
                .is_some_and(|it| it.start == address)
                || self.memory.holding(address, 1).is_some()
                || self.function_at(address).is_some();
            let is_end = !is_opaque
                && self.is_valid(address.wrapping_sub(self.types.size(pointee)), pointee);
            let is_empty = self
                .memory
                .near(address)
                .is_some_and(|it| it.start == address && it.size == 0);
            !(address == 0
                || is_end
                || is_empty
                || self.is_valid(address, pointee)
                || is_opaque && is_somewhere)
        })
    }

    /// The first pointer that dangles in a global, a member, or one of the aggregates that start at `passed`.
    pub fn dangling(&mut self, exempt: &Exempt, passed: &[u64]) -> Step<'p, Finding<'p>> {
        let mut doubt = None;
        for region in self.memory.regions() {
            let counts = match region.origin {
                Origin::Global(global) => !self.program.globals[global].is_constant,
                Origin::Passed => passed.contains(&region.start),
                _ => true,
            };
            match if counts {
                self.dangling_in(region, exempt)
            } else {
                Ok(None)
            } {
                Ok(Some(fault)) => return Ok(Ok(Some(fault))),
                finding => doubt = doubt.max(finding.err()),
            }
        }
        Ok(doubt.map_or(Ok(None), Err))
    }

    fn dangling_in(&self, region: &Region, exempt: &Exempt) -> Finding<'p> {
        let (types, mut doubt) = (self.types, None);
        let dangles = |leaf: Leaf| match types.pointee(leaf.ty) {
            Some(_) => region
                .read(types, leaf)
                .map(|value| self.dangles(leaf.ty, value)),
            None => Ok(false),
        };
        for leaf in region
            .contents
            .varied()
            .flat_map(|page| region.leaves(types, page))
        {
            let is_ghost = |leaf| Cell::of(region.start, leaf).ghost(types).is_some();
            match dangles(leaf) {
                _ if is_ghost(leaf) || exempt.has_byte(region.start + leaf.offset) => {}
                // A union may be holding one of its other members.
                Ok(true) => {
                    let sharing =
                        region.leaves(types, leaf.offset..leaf.offset + types.pointer_size);
                    if sharing
                        .into_iter()
                        .all(|other| is_ghost(other) || dangles(other) == Ok(true))
                    {
                        return Ok(Some(Fault::Dangling {
                            start: region.start,
                            leaf,
                        }));
                    }
                }
                finding => doubt = doubt.max(finding.err()),
            }
        }
        doubt.map_or(Ok(None), Err)
    }

    /// A pointer in the result that leads into a block whose life has ended.
    fn dead_result(&self) -> Finding<'p> {
        let is_dead = |&address: &u64| self.memory.has_ended(address);
        if self.result_words().iter().any(is_dead) {
            return Ok(Some(Fault::DanglingResult));
        }
        // A parameter may hand one out too, which must not lead to a local.
        let frame = self.frame();
        let handed_out = |&parameter: &LocalId| {
            let ty = self.types.pointee(frame.function.locals[parameter].ty)?;
            self.types.pointee(ty)?;
            let address = frame.locals[parameter].ok()? as u64;
            let region = self.memory.holding(address, self.types.size(ty))?;
            let (start, offset, field) = (region.start, address - region.start, None);
            let leaf = Leaf { offset, ty, field };
            let value = region.read(self.types, leaf).ok()? as u64;
            self.memory
                .was_local(value)
                .then_some(Fault::Dangling { start, leaf })
        };
        Ok(frame.function.parameters.iter().find_map(handed_out))
    }

    fn dangling_on_exit(&mut self, exempt: &Exempt) -> Step<'p, Finding<'p>> {
        let frame = self.frame();
        let Some((local, value)) = frame
            .function
            .result
            .map(|it| (&frame.function.locals[it], frame.locals[it]))
        else {
            return self.dangling(exempt, &[]);
        };
        match value {
            Ok(start) if local.in_memory => self.dangling(exempt, &[start as u64]),
            Ok(value) if self.dangles(local.ty, value) => Ok(Ok(Some(Fault::DanglingResult))),
            Err(unknown) if self.types.pointee(local.ty).is_some() => Ok(self
                .dangling(exempt, &[])?
                .and_then(|fault| fault.map(Some).ok_or(unknown))),
            _ => self.dangling(exempt, &[]),
        }
    }
}
