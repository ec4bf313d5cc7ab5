//! How well a pointer suits the type to which it is cast.

use super::history::Reach;
use super::origin::Origin;
use super::{Class, kind_of};
use crate::ir::{Type, TypeId, address};
use crate::logic::{Node, Term};
use crate::vc::generator::Generator;

/// How well a pointer suits the type that it is used as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    /// Some part of the object is there. The rest is there if the program touches it.
    Conjured,
    /// It is there as a member of a union, so writing it changes other cells too.
    Overlaid,
    Other,
}

impl Generator<'_> {
    /// How well `pointer + offset` suits a pointer to `ty`. What has no type yet takes this one.
    pub(super) fn fit(&mut self, pointer: Term, offset: u64, ty: TypeId) -> Fit {
        let (base, more) = self.terms.split_offset(pointer);
        let offset = offset.wrapping_add(more);
        if self.terms.has_bound(base) || self.types[ty] == Type::Function {
            return Fit::Exact;
        }
        if self.types.is_raw(ty) && self.is_viewed_as_bytes(base) {
            return Fit::Other;
        }
        if let Some(&fit) = self.memory.pointers.fits.get(&(base, offset, ty)) {
            return fit;
        }
        let fit = match self.terms.node(base) {
            Node::Ite(_, a, b) => self.fit(a, offset, ty).max(self.fit(b, offset, ty)),
            Node::Constant(address) => self.fit_constant((address as u64).wrapping_add(offset), ty),
            // Garbage leads to no object.
            Node::Variable(_)
                if self.terms.limit(base).is_none()
                    && !self.memory.pointers.origins.contains_key(&base) =>
            {
                Fit::Exact
            }
            _ => self.fit_opaque(base, offset as i64, ty),
        };
        self.memory.pointers.fits.insert((base, offset, ty), fit);
        fit
    }

    /// Notes a cast, which may give a type to a block or to a `void *`, or put a struct round what a pointer points at.
    pub(in crate::vc) fn note_cast(&mut self, pointer: Term, pointee: TypeId) {
        if !self.types.is_raw(pointee) {
            self.fit(pointer, 0, pointee);
        }
    }

    /// Notes a cast to a pointer to bytes. Even where a struct has a `char` there, the pointer may go on to its other fields.
    pub(in crate::vc) fn note_byte_view(&mut self, pointer: Term) {
        for (base, offset) in self.sources(self.terms.split_offset(pointer).0) {
            let is_struct = self
                .within(base, offset, 1)
                .is_some_and(|it| self.types.record(self.types.element(it.ty)).is_some());
            let object = self.object_of(base);
            if is_struct && self.memory.pointers.viewed.insert(object) {
                self.memory
                    .pointers
                    .fits
                    .retain(|&(_, _, ty), _| !self.types.is_raw(ty));
            }
        }
    }

    pub(super) fn is_viewed_as_bytes(&mut self, base: Term) -> bool {
        let object = self.object_of(base);
        self.memory.pointers.viewed.contains(&object)
    }

    /// The start of a constant's block. An opaque pointer stands for its own object.
    fn object_of(&mut self, base: Term) -> Term {
        self.terms.value(base).map_or(base, |address| {
            self.pointer(address::split(address as u64).0)
        })
    }

    fn fit_constant(&mut self, address: u64, ty: TypeId) -> Fit {
        let (block, offset) = address::split(address);
        if let Some(index) = self
            .block_at(Reach::Block(block))
            .filter(|_| offset == 0 && !self.types.is_raw(ty))
            && let Some(calls) = self.memory.blocks[index].untyped.take()
        {
            self.memory.aliasing.has_typed_block |=
                !self.memory.aliasing.allocated.contains_key(&calls);
            self.memory.aliasing.allocated.entry(calls).or_insert(ty);
            self.memory.aliasing.has_grown = true;
        }
        // What is no object is never dereferenced.
        let Some(area) = self.enclosing(Reach::Block(block)) else {
            return Fit::Exact;
        };
        let stride = self.types.size(area.ty).max(1) as i64;
        let is_past_the_end =
            self.terms.value(area.size) == Some(offset as u128) && self.is_at(area.ty, 0, ty);
        match u64::try_from(if area.repeats && offset > 0 {
            offset % stride
        } else {
            offset
        }) {
            Ok(offset) if self.is_at(area.ty, offset, ty) => self.overlay(area.ty, offset, ty),
            _ if is_past_the_end => Fit::Exact,
            _ if self.surrounds(ty, area.ty, offset) => Fit::Conjured,
            _ => Fit::Other,
        }
    }

    /// Whether a `ty` at this offset in a `block` would have a struct in it where the block has the same struct.
    fn surrounds(&self, ty: TypeId, block: TypeId, offset: i64) -> bool {
        let inner = self
            .types
            .record(ty)
            .into_iter()
            .flat_map(|record| &record.fields)
            .map(|&field| &self.types[field]);
        inner
            .filter(|field| self.types.record(field.ty).is_some())
            .any(|field| {
                let offset = offset + field.offset as i64;
                (offset >= 0 && self.types.has_at(block, offset as u64, field.ty))
                    || self.surrounds(field.ty, block, offset)
            })
    }

    fn fit_opaque(&mut self, base: Term, offset: i64, ty: TypeId) -> Fit {
        let (types, is_ours) = (self.types, self.is_ours(base));
        self.memory.strays.is_suspect_cast |= self.memory.strays.suspects.contains(&base);
        let (root, fit) = match self
            .memory
            .pointers
            .origins
            .get(&base)
            .copied()
            .unwrap_or(Origin::Untyped)
        {
            Origin::Object { ty, fit, .. } => (ty, fit),
            Origin::Bytes(_) | Origin::Untyped if types.is_raw(ty) => return Fit::Other,
            Origin::Bytes(_) if is_ours => return Fit::Other,
            // It may point at a block that no cast has given a type, where no struct would be found live.
            Origin::Untyped if is_ours && self.has_lost_untyped_block() => return Fit::Other,
            Origin::Bytes(_) | Origin::Untyped => {
                // It may be the start of a `container_of`, so only what is touched is taken to exist.
                let origin = Origin::Object {
                    ty,
                    class: Class::Any,
                    fit: Fit::Exact,
                };
                self.memory
                    .pointers
                    .origins
                    .extend((offset == 0).then_some((base, origin)));
                self.memory.pointers.retyped.insert(base);
                return if offset == 0 {
                    Fit::Exact
                } else {
                    Fit::Conjured
                };
            }
        };
        if offset >= 0 && self.is_at(root, offset as u64, ty) {
            return self.overlay(root, offset as u64, ty).max(if root == ty {
                fit
            } else {
                fit.min(Fit::Conjured)
            });
        }
        let containers = self.memory.pointers.containers.entry(base).or_default();
        if offset <= 0
            && types.record(ty).is_some()
            && types.has_at(ty, offset.unsigned_abs(), root)
        {
            containers.push((ty, offset));
            return if types.is_aggregate(root) {
                Fit::Conjured
            } else {
                Fit::Other
            };
        }
        let containers = containers.clone();
        if let Some(&(outer, at)) = containers
            .iter()
            .find(|&&(outer, at)| offset >= at && self.is_at(outer, (offset - at) as u64, ty))
        {
            return if types.is_aggregate(root) {
                self.overlay(outer, (offset - at) as u64, ty)
                    .max(Fit::Conjured)
            } else {
                Fit::Other
            };
        }
        // From a field of one struct round to another, or to the next object of an array.
        let within = offset.rem_euclid(types.size(root).max(1) as i64) as u64;
        match self.is_at(root, within, ty)
            && (!types.is_raw(ty) || types.is_raw(types.element(root)))
        {
            true => self.overlay(root, within, ty).max(fit),
            false if self.surrounds(ty, root, offset) => Fit::Conjured,
            false => Fit::Other,
        }
    }

    /// Whether an `outer` has at this offset something that can be used as a `ty`.
    fn is_at(&self, outer: TypeId, offset: u64, ty: TypeId) -> bool {
        let (types, ty) = (self.types, self.types.element(ty));
        if types.is_aggregate(ty) {
            return types.has_at(outer, offset, ty);
        }
        let is_it = |leaf: &crate::ir::Leaf| {
            let is_addressable = leaf.field.is_none_or(|field| types[field].is_addressable());
            leaf.offset == offset && is_addressable && kind_of(types, leaf.ty) == kind_of(types, ty)
        };
        types.leaves(outer, offset..offset + 1).iter().any(is_it)
    }

    /// Whether the part of an `outer` at this offset is a member of a union that is not itself part of it.
    fn overlay(&mut self, outer: TypeId, offset: u64, ty: TypeId) -> Fit {
        let union = if outer != ty && self.outline.has_union(outer) {
            self.types.union_at(outer, offset)
        } else {
            None
        };
        let types = self.types;
        if union.is_none_or(|union| types.contains(ty, &|part| part == union)) {
            return Fit::Exact;
        }
        self.note_union(outer, offset);
        Fit::Overlaid
    }
}
