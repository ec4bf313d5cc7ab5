//! What each pointer really points at, whatever type a cast has given it.
//!
//! A constant lies in a known block. An opaque pointer is taken to point at its declared type. For those from outside
//! that is an assumption. For those that the run made and then lost track of, `lose_track` has checked it.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::fit::Fit;
use super::history::Reach;
use super::{Class, Memory, kind_of};
use crate::ir::{Type, TypeId, address};
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::Generator;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    Parameter,
    /// It was in memory on entry.
    Entry,
    /// It stands for a value that the run, or unseen code, has made.
    Run,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Origin {
    /// `class` is that of its cell, if it is a scalar.
    Object { ty: TypeId, class: Class, fit: Fit },
    /// It takes the type to which it is first cast.
    Untyped,
    /// It may point at the bytes of anything. The text says why.
    Bytes(&'static str),
}

/// `first + index * stride`, with an index that is not constant.
#[derive(Debug, Clone, Copy)]
pub(super) struct Element {
    pub first: Term,
    pub index: Term,
    pub stride: u64,
}

/// An object that an address lies in.
#[derive(Debug, Clone, Copy)]
pub struct Within {
    pub start: Term,
    pub ty: TypeId,
    pub class: Class,
    pub offset: u64,
}

#[derive(Debug, Default)]
pub struct Pointers {
    pub(super) origins: FxHashMap<Term, Origin>,
    pub(super) elements: FxHashMap<Term, Element>,
    /// The structs that `container_of` has put round an opaque pointer, with their offsets from it.
    pub(super) containers: FxHashMap<Term, Vec<(TypeId, i64)>>,
    pub(super) indexed: FxHashSet<Term>,
    /// The opaque pointers of [`Provenance::Run`].
    made: FxHashSet<Term>,
    /// The opaque pointers that have a type only because of a cast.
    pub(super) retyped: FxHashSet<Term>,
    /// The objects with structs in them whose addresses have been cast to pointers to bytes.
    pub(super) viewed: FxHashSet<Term>,
    /// Whether an opaque pointer really points at the unrelated struct that it is cast to.
    pub(super) disguises: FxHashMap<(Term, TypeId), Term>,
    pub(super) fits: FxHashMap<(Term, u64, TypeId), Fit>,
    reaches: FxHashMap<Term, Reach>,
    constant_counts: FxHashMap<Term, Option<u32>>,
}

impl Memory {
    /// Whether a pointer with an unknown index has been made into the block that starts here.
    pub(super) fn is_indexed(&self, start: Term) -> bool {
        self.pointers.indexed.contains(&start)
    }

    /// The type that a pointer from outside points at. If the run `may_tag` pointers, one that it lost track of is none.
    pub fn entry_pointee(
        &self,
        terms: &crate::logic::Terms,
        pointer: Term,
        may_tag: bool,
    ) -> Option<TypeId> {
        let Origin::Object { ty, .. } = self.pointers.origins.get(&pointer)? else {
            return None;
        };
        let is_changed = self.pointers.retyped.contains(&pointer)
            || may_tag && self.pointers.made.contains(&pointer);
        (terms.limit(pointer) == Some(Memory::limit(0)) && !is_changed).then_some(*ty)
    }

    /// Whether an opaque pointer leads to a whole object of the type that it was declared with.
    pub fn has_own_type(&self, pointer: Term) -> bool {
        let origin = self.pointers.origins.get(&pointer);
        matches!(
            origin,
            Some(Origin::Object {
                fit: Fit::Exact,
                ..
            })
        ) && !self.pointers.retyped.contains(&pointer)
    }

    /// Of `first + index * stride`: those three.
    pub fn element(&self, pointer: Term) -> Option<(Term, Term, u64)> {
        let element = self.pointers.elements.get(&pointer)?;
        Some((element.first, element.index, element.stride))
    }

    pub fn pointees(&self) -> FxHashMap<Term, TypeId> {
        let typed = |(&term, origin): (&Term, &Origin)| {
            if let Origin::Object { ty, .. } = origin {
                Some((term, *ty))
            } else {
                None
            }
        };
        self.pointers.origins.iter().filter_map(typed).collect()
    }
}

impl Generator<'_> {
    /// Any value of a scalar type. A pointer is one that exists by now.
    pub(in crate::vc) fn any_value(
        &mut self,
        name: &str,
        ty: TypeId,
        provenance: Provenance,
    ) -> Term {
        let sort = self.sort(ty);
        let blocks = if provenance == Provenance::Run {
            self.memory.blocks.len()
        } else {
            0
        };
        let value = self.terms.fresh(
            name,
            sort,
            (sort == Sort::Pointer).then(|| Memory::limit(blocks)),
        );
        self.adopt(value, ty, provenance);
        value
    }

    /// Any bits at all.
    pub(in crate::vc) fn garbage(&mut self, name: &str, ty: TypeId) -> Term {
        let value = self.terms.fresh(name, self.sort(ty), None);
        self.adopt(value, ty, Provenance::Run);
        value
    }

    /// Notes the declared type of an opaque value.
    pub(in crate::vc) fn adopt(&mut self, value: Term, ty: TypeId, provenance: Provenance) {
        let Some(ty) = self.types.pointee(ty) else {
            return;
        };
        let (aliasing, is_ours) = (&self.memory.aliasing, provenance == Provenance::Run);
        let origin = match self.types[ty] {
            _ if self.says_nothing(ty) => Origin::Untyped,
            Type::Int(8, _)
                if provenance == Provenance::Parameter
                    && !self.is_searching()
                    && self.separation.is_none() =>
            {
                Origin::Bytes("a `char *` parameter")
            }
            _ if is_ours && aliasing.punned.contains(&kind_of(self.types, ty))
                || provenance != Provenance::Parameter && self.outline.is_initially_punned(ty) =>
            {
                Origin::Bytes("a pointer that may have been cast from another type")
            }
            _ if is_ours && aliasing.conjured.contains(&ty) => Origin::Object {
                ty,
                class: Class::Any,
                fit: Fit::Conjured,
            },
            _ => Origin::Object {
                ty,
                class: Class::Any,
                fit: Fit::Exact,
            },
        };
        if is_ours && self.memory.pointers.made.insert(value) && matches!(origin, Origin::Untyped) {
            self.memory.strays.suspects.insert(value);
        }
        self.memory.pointers.origins.entry(value).or_insert(origin);
    }

    /// Says what a new opaque `void *` points at.
    pub(super) fn settle_origin(&mut self, pointer: Term, origin: Origin) {
        self.memory.strays.suspects.remove(&pointer);
        self.memory.pointers.origins.insert(pointer, origin);
    }

    /// The type of object that an opaque pointer is taken to point at.
    pub(in crate::vc) fn declared_pointee(&self, pointer: Term) -> TypeId {
        match self.memory.pointers.origins.get(&pointer) {
            Some(&Origin::Object { ty, .. }) => ty,
            _ => TypeId::VOID,
        }
    }

    pub(super) fn retype_as_text(&mut self, pointer: Term) {
        let (ty, class, fit) = (TypeId::BYTE, Class::Any, Fit::Exact);
        let pointers = &mut self.memory.pointers;
        pointers
            .fits
            .retain(|&(_, _, ty), _| !self.types.is_raw(ty));
        pointers
            .origins
            .insert(pointer, Origin::Object { ty, class, fit });
    }

    /// The pointers among which this one chooses that are made from a `void *` by a cast, each with that `void *`.
    pub(in crate::vc) fn retyped_sources(&mut self, pointer: Term) -> Vec<(Term, Term)> {
        if self.memory.pointers.retyped.is_empty() {
            return Vec::new();
        }
        let sources = self.sources(pointer).into_iter();
        let rooted =
            sources.map(|(base, offset)| (self.terms.offset(base, offset), self.root_of(base).0));
        let mut rooted = Vec::from_iter(rooted);
        rooted.retain(|(_, root)| self.memory.pointers.retyped.contains(root));
        rooted
    }

    /// Whether an opaque pointer to `ty` could stand for this one, with no cast and no member array to remember.
    pub(in crate::vc) fn is_plain_pointer(&mut self, pointer: Term, ty: TypeId) -> bool {
        self.sources(pointer).into_iter().all(|(base, offset)| {
            let (source, origin) = (
                self.terms.offset(base, offset),
                self.memory.pointers.origins.get(&base),
            );
            let is_raw = matches!(origin, Some(Origin::Bytes(_))) && !self.is_ours(base);
            if ty == TypeId::VOID {
                return !self.shows_its_object(base);
            }
            is_raw
                || self.fit(source, 0, ty) <= Fit::Conjured
                    && (self.types.is_aggregate(ty)
                        || self.member_behind(source, ty, false).is_none())
        })
    }

    /// Whether a pointer to this type may point at anything: `void`, or a struct that is not defined.
    fn says_nothing(&self, pointee: TypeId) -> bool {
        pointee == TypeId::VOID
            || self
                .types
                .record(pointee)
                .is_some_and(|it| it.fields.is_empty())
    }

    /// Whether an opaque pointer may stand for one that the run has made, as opposed to one from outside.
    pub(in crate::vc) fn is_ours(&self, base: Term) -> bool {
        self.terms.limit(base) != Some(Memory::limit(0))
            || self.memory.pointers.made.contains(&base)
    }

    /// Notes that a pointer of this type is about to be stood for by an opaque one.
    pub(in crate::vc) fn lose_track(&mut self, pointer: Term, pointee: TypeId) {
        self.origins.strangers.loose.push((pointer, pointee));
        if self.says_nothing(pointee) {
            self.note_stray(pointer);
        }
        if self.outline.leads_to_function(pointee) {
            self.note_statics(pointer, None);
        }
        let fit = if pointee == TypeId::VOID {
            Fit::Exact
        } else {
            self.fit_of_any_case(pointer, pointee)
        };
        let aliasing = &mut self.memory.aliasing;
        let is_new = match fit {
            Fit::Exact => false,
            Fit::Overlaid => {
                aliasing.overlaid.insert(kind_of(self.types, pointee));
                false
            }
            Fit::Conjured if self.types.record(pointee).is_some() => {
                aliasing.conjured.insert(pointee)
            }
            Fit::Conjured => false,
            Fit::Other => aliasing.punned.insert(kind_of(self.types, pointee)),
        };
        // With no opaque pointer of the run's own, nothing has been misjudged, and nothing will be from now on.
        aliasing.has_grown |= is_new && !self.findings.approximations.is_empty();
    }

    /// [`Self::fit`], counting the cases in which the pointer is a stray.
    pub(super) fn fit_of_any_case(&mut self, pointer: Term, ty: TypeId) -> Fit {
        let fit = self.fit(pointer, 0, ty);
        if self.may_stray(pointer, ty) {
            Fit::Other
        } else {
            fit
        }
    }

    /// The pointers from which this one is directly made.
    pub(super) fn parts(&self, pointer: Term) -> SmallVec<[Term; 2]> {
        match self.terms.node(pointer) {
            Node::Ite(_, a, b) => smallvec![a, b],
            Node::Offset(base, _) => smallvec![base],
            _ => self
                .memory
                .pointers
                .elements
                .get(&pointer)
                .map(|element| element.first)
                .into_iter()
                .collect(),
        }
    }

    pub(in crate::vc) fn reach(&mut self, pointer: Term) -> Reach {
        let base = self.terms.split_offset(pointer).0;
        match self.terms.node(base) {
            Node::Constant(address) => Reach::Block(address::split(address as u64).0),
            Node::Variable(_) | Node::Apply(..) => {
                self.terms.limit(base).map_or(Reach::Anywhere, Reach::Below)
            }
            _ if let Some(&reach) = self.memory.pointers.reaches.get(&base) => reach,
            _ => {
                // A NULL branch is never dereferenced.
                let parts = self
                    .parts(base)
                    .into_iter()
                    .filter(|&part| part != Term::NULL);
                let reaches: SmallVec<[Reach; 2]> = parts.map(|part| self.reach(part)).collect();
                let limit = |reach| match reach {
                    Reach::Block(start) => Some(start.wrapping_add(address::BLOCK / 2) as i64),
                    Reach::Below(limit) => Some(limit as i64),
                    Reach::Anywhere => None,
                };
                let reach = reaches
                    .into_iter()
                    .reduce(|a, b| match limit(a).zip(limit(b)) {
                        _ if a == b => a,
                        Some((a, b)) => Reach::Below(a.max(b) as u64),
                        None => Reach::Anywhere,
                    });
                *self
                    .memory
                    .pointers
                    .reaches
                    .entry(base)
                    .or_insert(reach.unwrap_or(Reach::Anywhere))
            }
        }
    }

    pub(in crate::vc) fn may_be_garbage(&mut self, pointer: Term) -> bool {
        self.reach(pointer) == Reach::Anywhere
    }

    /// The class of the scalar of type `ty` at the pointer, if it is made in just one way.
    pub(super) fn scalar_class(&mut self, pointer: Term, ty: TypeId) -> Option<Class> {
        let (base, offset) = self.terms.split_offset(pointer);
        let within = self.within(base, offset, 1)?;
        let leaves = self
            .types
            .leaves(within.ty, within.offset..within.offset + 1);
        let leaf = leaves.iter().find(|it| {
            it.offset == within.offset && kind_of(self.types, it.ty) == kind_of(self.types, ty)
        })?;
        Some(leaf.field.map_or(within.class, Class::Field))
    }

    /// The object that holds the `size` bytes at `base + offset`, where `base` is a constant or opaque.
    pub(super) fn within(&mut self, base: Term, offset: u64, size: u64) -> Option<Within> {
        let types = self.types;
        let (start, ty, class, offset) = if let Some(address) = self.terms.value(base) {
            let (block, offset) = address::split((address as u64).wrapping_add(offset));
            let area = self.enclosing(Reach::Block(block))?;
            let (offset, stride) = (u64::try_from(offset).ok()?, types.size(area.ty).max(1));
            let skipped = if area.repeats {
                offset / stride * stride
            } else {
                0
            };
            (
                self.pointer(block + skipped),
                area.ty,
                Class::Alone,
                offset - skipped,
            )
        } else {
            let Origin::Object { ty, class, .. } = *self.memory.pointers.origins.get(&base)? else {
                return None;
            };
            let holds = |&(ty, at): &(TypeId, i64)| {
                let offset = u64::try_from((offset as i64).checked_sub(at)?).ok()?;
                (offset + size <= types.size(ty) || types.is_flexible(ty))
                    .then_some((ty, at, offset))
            };
            let containers = self
                .memory
                .pointers
                .containers
                .get(&base)
                .into_iter()
                .flatten();
            // A scalar that is cast to a struct may be part of any struct that is laid out like it.
            let containers = containers.filter(|_| types.is_aggregate(ty));
            let (ty, at, offset) = [(ty, 0)].iter().chain(containers).find_map(holds)?;
            (self.terms.offset(base, at as u64), ty, class, offset)
        };
        Some(Within {
            start,
            ty,
            class,
            offset,
        })
    }

    /// The ways in which a pointer can be made, each with its condition. Nothing if there are more than `most`.
    pub(in crate::vc) fn alternatives(
        &mut self,
        pointer: Term,
        most: usize,
    ) -> Option<Vec<(Term, Term)>> {
        let (mut found, mut waiting) = (Vec::<(Term, Term)>::new(), vec![(Term::TRUE, pointer)]);
        for _ in 0..8 * most {
            let Some((condition, pointer)) = waiting.pop() else {
                return Some(found).filter(|it| it.len() <= most);
            };
            let (base, offset) = self.terms.split_offset(pointer);
            let base = self.refine(base);
            if let Node::Ite(choice, a, b) = self.terms.node(base) {
                for (choice, branch) in [(!choice, b), (choice, a)] {
                    waiting.push((
                        self.terms.and(condition, choice),
                        self.terms.offset(branch, offset),
                    ));
                }
                continue;
            }
            let pointer = self.terms.offset(base, offset);
            match found.iter_mut().find(|(_, known)| *known == pointer) {
                Some((known, _)) => *known = self.terms.or(*known, condition),
                None if self.terms.split_offset(pointer).0 != base
                    && self.terms.value(base).is_none() =>
                {
                    waiting.push((condition, pointer));
                }
                None => found.push((condition, pointer)),
            }
        }
        None
    }

    /// The same, for a check that each of them must pass. Beyond `most` a case goes by its address, so two may hold.
    pub(super) fn all_alternatives(&mut self, pointer: Term, most: usize) -> Vec<(Term, Term)> {
        self.alternatives(pointer, most).unwrap_or_else(|| {
            let sources = self.sources(pointer).into_iter();
            let case = |(base, offset)| {
                let address = self.terms.offset(base, offset);
                (self.terms.equal(pointer, address), address)
            };
            sources.map(case).collect()
        })
    }

    /// If a pointer is a choice among constants: at most how many.
    pub(super) fn constant_count(&mut self, pointer: Term) -> Option<u32> {
        let base = self.terms.split_offset(pointer).0;
        match self.terms.node(base) {
            Node::Constant(_) => Some(1),
            Node::Ite(..) if let Some(&count) = self.memory.pointers.constant_counts.get(&base) => {
                count
            }
            Node::Ite(_, a, b) => {
                let count = self
                    .constant_count(a)
                    .and_then(|a| Some(a.saturating_add(self.constant_count(b)?)));
                *self
                    .memory
                    .pointers
                    .constant_counts
                    .entry(base)
                    .or_insert(count)
            }
            _ => None,
        }
    }
}
