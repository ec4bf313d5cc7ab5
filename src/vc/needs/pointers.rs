//! The runs in which a failed use of a pointer is left to callers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fitness, Pace, Standing, Use};
use crate::ir::TypeId;
use crate::logic::bits::Sign;
use crate::logic::{Node, Symbol, Term};
use crate::vc::generator::Generator;
use crate::vc::memory::{Area, BYTE, EpochId, Storage, kind_of};

impl Generator<'_> {
    /// The runs in which a failure of this use of the pointer is none of the entry's making.
    pub(super) fn is_given_pointer(
        &mut self,
        pointer: Term,
        may_be_null: bool,
        usage: Use,
    ) -> Term {
        let may_be_null = may_be_null || self.is_tested(pointer, usage.user);
        let key = (pointer, may_be_null, usage.fitness, usage.user, usage.life);
        if let Some(&known) = self.origins.excuses.get(&key) {
            return known;
        }
        let excuse = match self.terms.node(pointer) {
            _ if let Some(block) = self.heap_block_at(pointer) => self.is_oversized(block.size),
            Node::Constant(_) => Term::FALSE,
            Node::Ite(condition, a, b) => {
                let [a, b] = [a, b].map(|side| self.is_given_pointer(side, may_be_null, usage));
                self.terms.ite(condition, a, b)
            }
            // Only `container_of` leads from a pointer to the start of a block.
            Node::Offset(_, offset) if usage.fitness == Fitness::Freeable && offset as i64 > 0 => {
                Term::FALSE
            }
            Node::Offset(base, offset)
                if !self.fits_pointee(base, Some(u128::from(offset) + 1))
                    && self.has_unknown_room(base) =>
            {
                Term::FALSE
            }
            Node::Offset(base, _) => self.is_given_pointer(base, may_be_null, usage),
            _ if let Some((first, _)) = self.scaled_index(pointer) => match usage.fitness {
                Fitness::Freeable => Term::FALSE,
                _ if self.has_unknown_room(first) && !self.walks_text(pointer) => Term::FALSE,
                _ if self.terms.value(first).is_some() && self.heap_block_at(first).is_none() => {
                    self.is_given_element(pointer, usage)
                }
                _ => self.is_given_pointer(first, may_be_null, usage),
            },
            _ if let Fitness::Extends(Some(count)) = usage.fitness
                && !self.fits_pointee(pointer, self.terms.value(count))
                && self.has_unknown_room(pointer) =>
            {
                Term::FALSE
            }
            _ => self.is_given_root(pointer, may_be_null, usage),
        };
        self.origins.excuses.insert(key, excuse);
        excuse
    }

    /// Whether unseen code has returned the pointer, or left it to `main`. No caller then has a say in how far it leads.
    /// Only a proof minds that, since a contract that is not written may tell.
    fn has_unknown_room(&self, pointer: Term) -> bool {
        let base = self.terms.split_offset(pointer).0;
        let is_left = self.memory.is_fresh && matches!(self.terms.node(base), Node::Apply(..));
        (is_left || self.is_foreign_result(base)) && !self.is_searching()
    }

    /// Whether a loop comes to the element while it looks for the end of a string, which unseen code leaves there.
    fn walks_text(&self, element: Term) -> bool {
        let is_paced = |&it: &Term| matches!(self.pace_of_counter(it), Some(Pace::Text(_)));
        let index = self.element_parts(element).map(|[_, index]| index);
        index.is_some_and(|index| self.operands(index).iter().any(is_paced))
    }

    fn fits_pointee(&self, pointer: Term, bytes: Option<u128>) -> bool {
        let size = self.types.size(self.declared_pointee(pointer)).max(1);
        bytes.is_some_and(|bytes| bytes <= size.into())
    }

    fn is_given_root(&mut self, root: Term, may_be_null: bool, usage: Use) -> Term {
        let (standing, condition) = match self.terms.node(root) {
            Node::Apply(field, owner)
                if let Some(old) = self.before_foreign_write(field, owner) =>
            {
                let (is_old, was_given) = (
                    self.terms.equal(root, old),
                    self.is_given_pointer(old, may_be_null, usage),
                );
                let (is_null, is_owned) = (self.is_null(root), self.is_owned(usage.life, root));
                let cell = self.source_cell(root).expect("it was read");
                // Only a test in the code shows that unseen code ever stores NULL, or leaves a result unset.
                let is_unlikely =
                    self.is_searching() && !may_be_null && !self.was_tested(old, usage);
                if is_unlikely && self.is_on_stack(cell.address) {
                    return Term::TRUE;
                }
                let if_null = self.terms.and(Term::from_bool(is_unlikely), was_given);
                let is_new = self.terms.ite(is_null, if_null, is_owned);
                return self.terms.ite(is_old, was_given, is_new);
            }
            Node::Apply(field, owner)
                if self.may_need() && self.epoch_of(field) == Some(EpochId::ENTRY) =>
            {
                (Standing::Given, !self.is_junk(field, owner))
            }
            _ => (
                self.standing(root, usage.user, &mut FxHashMap::default()),
                Term::TRUE,
            ),
        };
        if standing == Standing::Lasting {
            return self.dangles_impossibly(root, usage);
        }
        if standing == Standing::Made
            || usage.fitness == Fitness::Freeable
                && (self.may_have_moved(root, &mut FxHashSet::default())
                    || self.is_kept_by_library(root))
        {
            return Term::FALSE;
        }
        let mut excuse = vec![condition, self.is_owned(usage.life, root)];
        if usage.fitness == Fitness::Freeable {
            for object in self.objects_tried(root) {
                excuse.push(!self.terms.equal(root, object));
            }
        }
        if may_be_null || standing == Standing::GivenOrNull {
            excuse.push(!self.is_null(root));
        }
        let is_measured = match usage.fitness {
            Fitness::Valid if self.origins.measured.contains_key(&root) => true,
            Fitness::Valid | Fitness::Extends(_) => {
                self.has_stated_range(root, &mut FxHashSet::default())
            }
            _ => false,
        };
        // No caller can keep it out of a block that the run frees, and it may end with the handle that it was got from.
        if let Some(lenders) = self.origins.lent.get(&root).cloned() {
            for pointer in lenders.into_iter().chain([root]) {
                excuse.push(!self.has_ended(usage.life, pointer));
            }
        }
        if is_measured {
            excuse.push(self.has_ended(usage.life, root));
        }
        self.terms.all(excuse)
    }

    /// [`Self::dangles_impossibly`] of a choice as a whole, which spares a proof its cases.
    pub(super) fn choice_dangles_impossibly(&mut self, usage: Use) -> Term {
        let base = self.terms.split_offset(usage.value).0;
        let is_lasting = matches!(self.terms.node(base), Node::Ite(..))
            && !self.origins.repeats.is_empty()
            && self.standing(base, usage.user, &mut FxHashMap::default()) == Standing::Lasting;
        match is_lasting {
            true => self.dangles_impossibly(base, usage),
            false => Term::FALSE,
        }
    }

    /// The runs in which a pointer that is given, NULL or lasting is none of these. Only a loop hides that there are none.
    fn dangles_impossibly(&mut self, pointer: Term, usage: Use) -> Term {
        let sources = self.sources(pointer);
        let (known, opaque): (Vec<_>, Vec<_>) = (sources.into_iter())
            .filter(|&source| source != (Term::NULL, 0))
            .partition(|&(base, _)| self.terms.value(base).is_some());
        let ty = opaque
            .first()
            .map_or(TypeId::VOID, |it| self.declared_pointee(it.0));
        let kind = kind_of(self.types, ty);
        let is_plain = |&(base, offset): &(Term, u64)| {
            offset == 0
                && matches!(self.terms.node(base), Node::Variable(_) | Node::Apply(..))
                && self.declared_pointee(base) == ty
                && self.memory.has_own_type(base)
        };
        if usage.fitness != Fitness::Valid
            || self.types.record(ty).is_none()
            || !opaque.iter().all(is_plain)
            || !self.keeps_to_objects(ty)
            || self.may_have_died(kind)
            || !known
                .into_iter()
                .all(|(base, offset)| self.has_part_at(base, offset, ty))
        {
            return Term::FALSE;
        }
        let (is_null, is_live) = (
            self.is_null(pointer),
            self.was_live(usage.life, kind, pointer),
        );
        self.terms.and(!is_null, !is_live)
    }

    /// Whether the type of a known block has a `ty` at this place.
    fn has_part_at(&mut self, base: Term, offset: u64, ty: TypeId) -> bool {
        let address = self.terms.offset(base, offset);
        let (reach, within) = (self.reach(address), self.root_of(address).1);
        let place = self.enclosing(reach).zip(self.terms.value(within));
        place.is_some_and(|(block, at)| self.types.has_at(block.ty, at as u64, ty))
    }

    /// Whether the `requires` says how many objects are valid from the pointer on, or from where it has moved.
    fn has_stated_range(&mut self, root: Term, seen: &mut FxHashSet<Term>) -> bool {
        let sightings = self
            .origins
            .turning
            .get(&root)
            .filter(|_| seen.insert(root));
        let earlier = sightings
            .into_iter()
            .flatten()
            .flat_map(|sighting| self.sources(sighting.value));
        self.origins.measured.get(&root) == Some(&true)
            || Vec::from_iter(earlier).into_iter().any(|(base, _)| {
                let root = self.root_of(base).0;
                self.has_stated_range(root, seen)
            })
    }

    /// The block of the run that a constant, or an old address, leads into.
    fn heap_block_at(&mut self, pointer: Term) -> Option<Area> {
        let reach = self.terms.value(pointer).map(|_| self.reach(pointer));
        let reach = reach.filter(|&reach| self.storage(reach) == Some(Storage::Heap));
        (reach.and_then(|reach| self.enclosing(reach))).or(self.memory.reused_at(pointer))
    }

    /// An element of a declared array, reached through a pointer, leaves its index to callers as `a[i]` does.
    fn is_given_element(&mut self, element: Term, usage: Use) -> Term {
        let (root, reach) = (self.root_of(element).0, self.reach(element));
        let size = self
            .enclosing(reach)
            .and_then(|area| self.terms.value(area.size));
        let (Some(size), Some((_, index, stride))) = (size, self.memory.element(element)) else {
            return Term::FALSE;
        };
        let length = size as u64 / stride.max(1);
        let is_given = self.excuse_of_number(Use {
            value: index,
            fitness: Fitness::Index { length },
            ..usage
        });
        let is_live = self.was_live(usage.life, BYTE, root);
        self.terms.and(is_given, is_live)
    }

    /// The runs in which the run itself has moved the pointer, or has sized the access, so that no buffer would do.
    pub(super) fn fits_no_buffer(&mut self, usage: Use) -> Term {
        let (base, mut any) = (self.terms.split_offset(usage.value).0, Term::FALSE);
        if let Fitness::Extends(Some(count)) = usage.fitness {
            any = self.is_astray(count, count);
        }
        let Some((_, index, stride)) = self.memory.element(base) else {
            return any;
        };
        if self.is_unending(index) {
            return Term::TRUE;
        }
        let (root, offset) = self.root_of(usage.value);
        let is_array = self.types.size(self.declared_pointee(root)).max(1) == stride;
        let is_constant = |(base, _): (Term, u64)| self.terms.value(base).is_some();
        let mut leaves = self
            .operands(index)
            .into_iter()
            .flat_map(|operand| self.sources(operand));
        // A choice among constants is a direction, unless a search has made it by unrolling a loop.
        let is_direction = !self.is_searching() && leaves.all(is_constant);
        if is_array && !is_direction {
            let (is_astray, has_left) =
                (self.is_astray(index, offset), self.steps_off_front(offset));
            any = self.terms.any([any, is_astray, has_left]);
        }
        any
    }

    /// The runs in which a number makes `bytes` negative by the run's own doing, or is an input with no bound.
    fn is_astray(&mut self, number: Term, bytes: Term) -> Term {
        let zero = self.long(0);
        let is_negative = self.less(Sign::Signed, bytes, zero);
        let is_own = self.is_own_result(number, &mut FxHashMap::default());
        let is_own = self.terms.and(is_negative, is_own);
        let is_unbounded = self.is_unbounded_input(number, &mut FxHashMap::default());
        self.terms.or(is_own, is_unbounded)
    }

    /// Whether a loop may have moved the pointer along its block.
    fn may_have_moved(&self, pointer: Term, seen: &mut FxHashSet<Term>) -> bool {
        let sightings = self
            .origins
            .turning
            .get(&pointer)
            .filter(|_| seen.insert(pointer));
        let mut sources = sightings
            .into_iter()
            .flatten()
            .flat_map(|sighting| self.sources(sighting.value));
        sources.any(|(base, offset)| {
            offset as i64 > 0
                || self.element_parts(base).is_some()
                || self.may_have_moved(base, seen)
        })
    }

    /// Whether the code tests the value, or what its cell held before some calls of unseen code.
    fn was_tested(&mut self, value: Term, usage: Use) -> bool {
        self.is_tested(value, usage.user)
            || matches!(self.terms.node(value), Node::Apply(contents, owner)
                if self.before_foreign_write(contents, owner).is_some_and(|old| self.was_tested(old, usage)))
    }

    /// What a cell held before unseen code had the chance to write it.
    pub(super) fn before_foreign_write(&mut self, contents: Symbol, owner: Term) -> Option<Term> {
        let before = self.origins.foreign_epochs.get(&self.epoch_of(contents)?)?;
        let cell = self.memory.cell_behind(&mut self.terms, contents, owner)?;
        let version = before.version(cell.region);
        Some(self.load_from(version, cell))
    }
}
