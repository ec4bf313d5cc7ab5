//! How far all that an opaque value may stand for is given, through loops and through memory.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Sighting, Standing};
use crate::ir::FunctionId;
use crate::logic::{Node, Sort, Symbol, Term};
use crate::vc::generator::Generator;
use crate::vc::memory::{
    Area, Cell, Class, EpochId, Event, RegionId, Source, Storage, Version, kind_of,
};

/// The cells of a larger struct are not gone through.
const LARGEST_NODE: u64 = 256;

/// All that the run has put in a region.
#[derive(Clone)]
pub struct Writes {
    values: Rc<[Term]>,
    /// The structs that have been born with garbage in it.
    new: Rc<[Area]>,
    /// It has been zeroed, or written by unseen code.
    may_be_null: bool,
    /// The run has freed something at an address that is not known.
    has_freed: bool,
}

impl Generator<'_> {
    /// The worst standing among all that the term may be. What is still being looked into counts as far as it is `known`.
    pub(super) fn standing(
        &mut self,
        value: Term,
        user: FunctionId,
        known: &mut FxHashMap<Term, Standing>,
    ) -> Standing {
        if let Some(&standing) = known.get(&value) {
            return standing;
        }
        let most = if self.is_tested(value, user) {
            Standing::GivenOrNull
        } else {
            Standing::Given
        };
        known.insert(value, most);
        let given = if self.may_need() {
            Standing::Given
        } else {
            Standing::Made
        };
        let standing = match self.terms.node(value) {
            _ if value == Term::NULL => Standing::GivenOrNull,
            _ if self.numbers.is_overflow(value) => Standing::Given,
            Node::Constant(_) if self.is_lasting(value) => Standing::Lasting,
            _ if self.origins.parameters.contains(&value) => given,
            _ if let Some(sightings) = self.origins.turning.get(&value).cloned() => {
                let each = sightings
                    .into_iter()
                    .map(|sighting| self.standing_when(sighting, user, known));
                each.fold(Standing::Given, Standing::min)
            }
            Node::Variable(_) if self.origins.is_root(&self.terms, value) => Standing::GivenOrNull,
            Node::Apply(contents, owner) => match self.epoch_of(contents) {
                Some(EpochId::ENTRY) if self.is_junk(contents, owner) == Term::FALSE => given,
                Some(_) if let Some((own, stored)) = self.ever_stored(contents, owner) => {
                    let each = stored
                        .iter()
                        .map(|&value| self.standing(value, user, known));
                    each.fold(own.min(given.max(Standing::GivenOrNull)), Standing::min)
                }
                _ => Standing::Made,
            },
            Node::Ite(_, a, b) => self
                .standing(a, user, known)
                .min(self.standing(b, user, known)),
            Node::Resize(_, inner) => self.standing(inner, user, known),
            // What is made from NULL is neither given nor NULL.
            Node::Offset(base, _) => self.standing(base, user, known).unless_null(),
            _ if let Some([first, _]) = self.element_parts(value) => {
                self.standing(first, user, known).unless_null()
            }
            _ => Standing::Made,
        };
        known.insert(value, standing.min(most));
        standing.min(most)
    }

    /// Whether the constant leads into a global or a block of the run that is a whole struct, and is never freed.
    fn is_lasting(&mut self, constant: Term) -> bool {
        if self.terms.sort(constant) != Sort::Pointer {
            return false;
        }
        let (reach, offset) = (self.reach(constant), self.root_of(constant).1);
        self.enclosing(reach).is_some_and(|area| {
            self.is_one_struct(area)
                && self.storage(reach) != Some(Storage::Stack)
                && self
                    .terms
                    .value(offset)
                    .is_some_and(|it| it < self.types.size(area.ty).into())
                && !self.may_have_died(kind_of(self.types, area.ty))
        })
    }

    fn is_one_struct(&self, area: Area) -> bool {
        self.types.record(area.ty).is_some()
            && self.terms.value(area.size) == Some(self.types.size(area.ty).into())
            && !self.outline.has_union(area.ty)
    }

    /// What the new structs held in a region when the loop of this epoch began. Nothing if one came later, or
    /// stands for those of earlier turns too.
    fn first_values(
        &mut self,
        new: &[Area],
        region: RegionId,
        epoch: EpochId,
    ) -> Option<Vec<Term>> {
        let mut values = Vec::new();
        for &area in new {
            let version = self.origins.repeats.get(&epoch)?.version(region);
            let (block, size) = (self.block_starting(area.start)?, self.types.size(area.ty));
            let is_alone = !self.memory.blocks[block].is_one_of_many;
            (is_alone && block < self.memory.epochs[epoch].blocks).then_some(())?;
            for leaf in self.types.leaves(area.ty, 0..size) {
                let address = self.terms.offset(area.start, leaf.offset);
                let cell = self.cell(address, leaf.ty, Class::Field(leaf.field?));
                if cell.region == region {
                    values.push(self.load_from(version, cell));
                }
            }
        }
        Some(values)
    }

    fn standing_when(
        &mut self,
        Sighting { value, path, life }: Sighting,
        user: FunctionId,
        known: &mut FxHashMap<Term, Standing>,
    ) -> Standing {
        if self.terms.sort(value) != Sort::Pointer {
            return self.standing(value, user, known);
        }
        if !self.is_plainly_owned(life, value) {
            return Standing::Made;
        }
        let mut is_at_hand = |this: &mut Self, base| {
            let is_null = this.is_null(base);
            this.paths.value(path, is_null) == Some(false)
                && this.standing(base, user, known) > Standing::Lasting
        };
        // A choice among the fields of one node, as in `link = less ? &n->left : &n->right`, is as good as that node.
        let (whole, sources) = (self.terms.split_offset(value).0, self.sources(value));
        if is_at_hand(self, whole) || sources.iter().all(|&(base, _)| is_at_hand(self, base)) {
            return Standing::Given;
        }
        self.standing(value, user, known)
    }

    /// All that the run stores in the region of a cell that a loop may have changed, unless some of it is not known.
    fn ever_stored(&mut self, contents: Symbol, owner: Term) -> Option<(Standing, Rc<[Term]>)> {
        let cell = self.memory.cell_behind(&mut self.terms, contents, owner)?;
        if self.memory.epochs[self.epoch_of(contents)?].is_garbage
            || !self.detached.is_empty() && self.is_link(cell)
        {
            return None;
        }
        let on_entry = self.contents(EpochId::ENTRY, cell.region);
        let is_tested = self.origins.tested_fields.contains(&on_entry);
        let Writes {
            mut values,
            new,
            may_be_null,
            has_freed,
        } = self.writes_to(cell.region)?;
        if !new.is_empty() {
            let first = self.first_values(&new, cell.region, self.epoch_of(contents)?)?;
            values = values.iter().copied().chain(first).collect();
        }
        let own = if is_tested || may_be_null {
            Standing::GivenOrNull
        } else {
            Standing::Given
        };
        // A block that was freed may still be pointed at, but not from where a walker has yet to get.
        let is_ahead =
            self.walker_under(owner).is_some() && values.iter().all(|&value| value == Term::NULL);
        (!has_freed || is_ahead).then_some((own, values))
    }

    /// Each read of a region asks this, and the history is gone through only if there is news.
    fn writes_to(&mut self, region: RegionId) -> Option<Writes> {
        let news = self.origins.repeats.len() + self.origins.foreign_epochs.len();
        let key = (region, self.memory.history.next_version(), news);
        if !self.origins.writes.contains_key(&key) {
            let writes = self.find_writes(region);
            self.origins.writes.insert(key, writes);
        }
        self.origins.writes[&key].clone()
    }

    fn find_writes(&self, region: RegionId) -> Option<Writes> {
        let (mut values, mut may_be_null, mut has_freed) = (IndexSet::new(), false, false);
        let mut new = Vec::new();
        for event in self.memory.history.events_since(Version::default()) {
            match event {
                Event::Store(cell, value) if cell.region == region => _ = values.insert(value),
                Event::Fill(filled, _, Source::Zero) if filled == region => may_be_null = true,
                Event::Fill(filled, area, Source::Anything(epoch))
                    if filled == region && self.is_new_node(area, region, epoch) =>
                {
                    new.push(area)
                }
                Event::Fill(filled, ..) if filled == region => return None,
                Event::Havoc(epoch, _) if self.origins.repeats.contains_key(&epoch) => {}
                Event::Havoc(epoch, None) if self.origins.foreign_epochs.contains_key(&epoch) => {
                    may_be_null |= !self.is_stranger_to(epoch, region)
                }
                Event::Havoc(_, None) => return None,
                Event::Shrink(_) => has_freed = true,
                Event::Died(area) => has_freed |= self.terms.value(area.start).is_none(),
                _ => {}
            }
        }
        Some(Writes {
            values: values.into_iter().collect(),
            new: new.into(),
            may_be_null,
            has_freed,
        })
    }

    /// Whether a fill is the birth of a small struct at a known address, as far as its pointers go.
    fn is_new_node(&self, area: Area, region: RegionId, epoch: EpochId) -> bool {
        self.memory.epochs[epoch].is_garbage
            && self.memory.regions[region].sort == Sort::Pointer
            && self.terms.value(area.start).is_some()
            && self.is_one_struct(area)
            && self.types.size(area.ty) <= LARGEST_NODE
    }

    /// Whether only unseen code may have changed the number in a cell, and that is left to callers or refutes nothing.
    pub(super) fn is_left_alone(&mut self, number: Term) -> bool {
        let writes = self.region_of(number).and_then(|it| self.writes_to(it));
        writes.is_some_and(|it| {
            it.values.is_empty() && it.new.is_empty() && (!it.may_be_null || self.is_searching())
        })
    }

    /// Whether the cell holds what it was given, or NULL.
    pub(in crate::vc) fn is_only_cleared(&mut self, contents: Symbol, owner: Term) -> bool {
        self.epoch_of(contents) == Some(EpochId::ENTRY)
            || self
                .ever_stored(contents, owner)
                .is_some_and(|(_, stored)| stored.iter().all(|&value| value == Term::NULL))
    }

    /// Whether no root of the pointer is one that the run has freed by then.
    fn is_plainly_owned(&mut self, life: Version, pointer: Term) -> bool {
        let roots = self.sources(pointer);
        roots
            .into_iter()
            .all(|(root, _)| root == Term::NULL || self.is_owned(life, root) == Term::TRUE)
    }

    /// Whether the cell lies in an object that the `requires` detaches, and so allows to hold anything.
    pub(super) fn is_junk(&mut self, contents: Symbol, owner: Term) -> Term {
        let Some(cell) = self.memory.cell_behind(&mut self.terms, contents, owner) else {
            return Term::FALSE;
        };
        // Only the links of a detached object are expressly junk. What else it carries is its owner's to set up.
        if !self.is_link(cell) {
            return Term::FALSE;
        }
        let areas = self.detached.clone();
        let inside = Vec::from_iter(areas.into_iter().map(|area| self.holds_cell(area, cell)));
        self.terms.any(inside)
    }

    fn is_link(&self, cell: Cell) -> bool {
        let pointee = self.types.pointee(self.memory.regions[cell.region].ty);
        pointee.is_some_and(|ty| self.types.pointee(ty).is_some() || self.outline.has_axioms(ty))
    }
}
