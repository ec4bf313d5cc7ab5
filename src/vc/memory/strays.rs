//! *Strays*: the pointers that the run has let go of as a `void *` or an integer, which says nothing of their objects.
//!
//! Any opaque `void *` that appears later may be one of them. Where it is cast to a type that a stray does not point
//! at, each access through it has a case in which it is that stray.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::fit::Fit;
use super::history::Reach;
use super::origin::Origin;
use super::{Provenance, kind_of};
use crate::ir::TypeId;
use crate::logic::{Node, Term};
use crate::vc::generator::Generator;

/// Beyond this many, strays are told apart only by what they point at.
const MOST_KNOWN: usize = 32;
const STRAY: &str = "a `void *` that may point at an object of another type";

#[derive(Debug, Default)]
pub struct Strays {
    known: IndexSet<Term, FxBuildHasher>,
    /// Each stands for many that point at one place in one type of object, such as one from each turn of a loop.
    samples: IndexMap<Option<(TypeId, u64)>, Term, FxBuildHasher>,
    /// The opaque pointers that may be strays, and whether any of them has been cast.
    pub(super) suspects: FxHashSet<Term>,
    pub(super) is_suspect_cast: bool,
}

impl Strays {
    /// How many are known, and how many are samples.
    pub fn count(&self) -> (usize, usize) {
        (self.known.len(), self.samples.len())
    }
}

impl Generator<'_> {
    pub(in crate::vc) fn note_stray(&mut self, pointer: Term) {
        for (base, offset) in self.sources(pointer) {
            let pointer = self.terms.offset(base, offset);
            if !self.shows_its_object(base) {
                continue;
            }
            if self.memory.strays.known.len() < MOST_KNOWN {
                self.memory.strays.known.insert(pointer);
            } else if !self.memory.strays.known.contains(&pointer) {
                self.note_sample(pointer);
            }
        }
    }

    /// Keeps only samples of those strays, after the first few, that are not the same in every turn of a loop.
    pub(in crate::vc) fn sample_strays(
        &mut self,
        first: usize,
        is_steady: impl Fn(&mut Self, Term) -> bool,
    ) {
        for stray in self.memory.strays.known.split_off(first) {
            match is_steady(self, stray) {
                true => _ = self.memory.strays.known.insert(stray),
                false => self.note_sample(stray),
            }
        }
    }

    fn note_sample(&mut self, stray: Term) {
        let (base, offset) = self.terms.split_offset(stray);
        let place = self.within(base, offset, 0).map(|it| (it.ty, it.offset));
        self.memory.strays.samples.entry(place).or_insert(stray);
    }

    /// Whether the run knows more of the object than a later cast would tell. Raw memory from outside takes any type,
    /// a literal is only ever text, and a suspect is at worst a stray that has been noted before.
    pub(super) fn shows_its_object(&mut self, base: Term) -> bool {
        let reach = self.reach(base);
        match self.memory.pointers.origins.get(&base) {
            _ if self.terms.has_bound(base) || self.memory.strays.suspects.contains(&base) => false,
            _ if let Some(global) = self.global_at(reach) => {
                !self.program.globals[global].is_literal()
            }
            _ if let Reach::Block(_) = reach => self.block_at(reach).is_some(),
            Some(Origin::Object { ty, .. }) => !self.types.is_raw(*ty),
            Some(Origin::Bytes(_)) => self.is_ours(base),
            Some(Origin::Untyped) | None => false,
        }
    }

    /// The constant or opaque pointers among which a pointer chooses, each with its offset from them.
    pub(in crate::vc) fn sources(&self, pointer: Term) -> Vec<(Term, u64)> {
        let (mut waiting, mut seen, mut found) =
            (vec![(pointer, 0u64)], FxHashSet::default(), Vec::new());
        while let Some((pointer, offset)) = waiting.pop() {
            let (base, more) = self.terms.split_offset(pointer);
            let offset = offset.wrapping_add(more);
            match self.terms.node(base) {
                _ if !seen.insert((base, offset)) => {}
                Node::Ite(_, a, b) => waiting.extend([(a, offset), (b, offset)]),
                _ => found.push((base, offset)),
            }
        }
        found
    }

    /// Whether the pointer may be a stray that does not suit the type.
    pub(super) fn may_stray(&mut self, pointer: Term, ty: TypeId) -> bool {
        let strays = &self.memory.strays;
        if !strays.is_suspect_cast || strays.count() == (0, 0) {
            return false;
        }
        let all = Vec::from_iter(strays.known.iter().chain(strays.samples.values()).copied());
        self.sources(pointer)
            .into_iter()
            .any(|source| all.iter().any(|&stray| self.is_misfit(stray, source, ty)))
    }

    /// Whether `base + offset` would be taken for what it is not, as a pointer to `ty`, if `base` were the stray.
    fn is_misfit(&mut self, stray: Term, (base, offset): (Term, u64), ty: TypeId) -> bool {
        if !self.memory.strays.suspects.contains(&base)
            || !self.reach(stray).meets(self.reach(base))
        {
            return false;
        }
        let reach = self.reach(stray);
        // A block with no type is seen to by `has_lost_untyped_block`, and asking about it would give it one.
        if self
            .block_at(reach)
            .is_some_and(|index| self.memory.blocks[index].untyped.is_some())
        {
            return false;
        }
        let cast = match self.memory.pointers.origins.get(&base) {
            Some(&Origin::Object { ty, .. }) => Some((0, ty)),
            _ => None,
        };
        let mut views = cast
            .into_iter()
            .chain((!self.types.is_raw(ty)).then_some((offset, ty)));
        // Round a known object, only the part of a struct that the block really has is live.
        let is_known = matches!(reach, Reach::Block(_));
        views.any(|(offset, ty)| match self.fit(stray, offset, ty) {
            Fit::Exact | Fit::Overlaid => false,
            Fit::Conjured => is_known,
            Fit::Other => true,
        })
    }

    /// One case of an access, split into those in which the pointer is a stray and the one in which it is not.
    pub(super) fn stray_cases(
        &mut self,
        mut condition: Term,
        pointer: Term,
        ty: TypeId,
    ) -> Vec<(Term, Term)> {
        if !self.may_stray(pointer, ty) {
            return vec![(condition, pointer)];
        }
        let (source @ (base, offset), mut cases) = (self.terms.split_offset(pointer), Vec::new());
        for stray in self.memory.strays.known.clone() {
            if self.is_misfit(stray, source, ty) {
                let is_it = self.terms.equal(base, stray);
                cases.push((
                    self.terms.and(condition, is_it),
                    self.terms.offset(stray, offset),
                ));
                condition = self.terms.and(condition, !is_it);
            }
        }
        let samples = Vec::from_iter(self.memory.strays.samples.values().copied());
        if matches!(self.terms.node(base), Node::Ite(..))
            || samples.iter().any(|&it| self.is_misfit(it, source, ty))
        {
            let (start, ty) = self
                .within(base, offset, 0)
                .map_or((pointer, ty), |it| (it.start, it.ty));
            let (is_null, is_live) = (
                self.is_null(base),
                self.is_live(kind_of(self.types, ty), start),
            );
            let is_another = self.terms.and(!is_null, !is_live);
            let another = self.any_value("another object", TypeId::VOID_POINTER, Provenance::Run);
            self.settle_origin(another, Origin::Bytes(STRAY));
            cases.push((self.terms.and(condition, is_another), another));
            condition = self.terms.and(condition, !is_another);
        }
        cases.push((condition, pointer));
        cases
    }
}
