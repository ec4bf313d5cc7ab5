//! The need that the blocks which an entry frees are its own.
//!
//! Two pointers that are reached by different paths from the state on entry may be needed to lead into different
//! blocks. A loop or a recursion has *walkers*, which move on in each turn. If it frees only what they point at and what
//! that carries, the need covers all its turns. Where axioms speak of a block, they say which pointers may meet.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::walkers::Walker;
use crate::ir::{FieldId, Type, TypeId, address};
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::memory::{Area, BYTE, Class, EpochId, Event, Kind, Version, kind_of};

/// The types of the older blocks that some turns free.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Freed {
    Only(BTreeSet<TypeId>),
    Anything,
}

/// A field that chains the nodes which a run frees. An entry needs those to be its own, so no memory error is shown on
/// a heap in which two such links meet, or in which a chain that should end goes round.
#[derive(Debug, Clone, Copy)]
pub struct OwnedLink {
    pub node: TypeId,
    /// What the field of the bound variable holds on entry.
    pub next: Term,
    /// The code looks for its end.
    pub ends: bool,
}

/// What an [`Event::Shrink`] stands for, where that is known.
#[derive(Debug, Clone)]
struct Release {
    freed: Freed,
    /// All that is freed is reached from these.
    roots: Vec<Term>,
    /// Those of them that are arrays, of which only the elements lead to what is freed.
    arrays: Vec<Term>,
    /// The turns free at these, so what is reached from them has not been come to yet.
    walkers: Vec<Term>,
    /// Each turn frees only at its walkers.
    is_orderly: bool,
}

#[derive(Default)]
pub struct Ownership {
    releases: FxHashMap<EpochId, Release>,
    pub(super) walkers: FxHashMap<Term, Walker>,
}

impl Freed {
    pub fn add(&mut self, other: &Freed) {
        match (&mut *self, other) {
            (Freed::Only(ours), Freed::Only(theirs)) => ours.extend(theirs),
            _ => *self = Freed::Anything,
        }
    }
}

impl Ownership {
    pub fn add_release(&mut self, epoch: EpochId, freed: Freed) {
        let (roots, arrays, walkers) = Default::default();
        self.releases.insert(
            epoch,
            Release {
                freed,
                roots,
                arrays,
                walkers,
                is_orderly: false,
            },
        );
    }

    pub fn freed_in(&self, epoch: EpochId) -> Freed {
        self.releases
            .get(&epoch)
            .map_or(Freed::Anything, |release| release.freed.clone())
    }
}

impl Generator<'_> {
    /// Whether the frees that the epoch stands for can end an object of this kind at the address.
    pub(in crate::vc) fn may_release(&mut self, epoch: EpochId, kind: Kind, address: Term) -> bool {
        let is_retyped = !self.retyped_sources(address).is_empty();
        let Some(Release {
            freed: Freed::Only(freed),
            ..
        }) = self.origins.ownership.releases.get(&epoch)
        else {
            return true;
        };
        let holds = |&ty: &TypeId| {
            kind == BYTE
                || is_retyped && self.types.is_raw(ty)
                || self
                    .types
                    .contains(ty, &|part| kind_of(self.types, part) == kind)
        };
        freed.iter().any(holds)
    }

    /// Says where the frees that the epoch stands for start from, and which walkers have yet to get there.
    pub(in crate::vc) fn describe_release(
        &mut self,
        epoch: EpochId,
        roots: &[Term],
        walkers: &[Term],
    ) {
        let roots = Vec::from_iter(
            roots
                .iter()
                .flat_map(|&root| self.sources(root))
                .map(|(root, _)| root),
        );
        if let Some(release) = self.origins.ownership.releases.get_mut(&epoch) {
            release
                .roots
                .extend(roots.into_iter().filter(|&root| root != Term::NULL));
            release.walkers.extend(walkers);
        }
    }

    /// Finds out whether the turn that began at `first` frees only at the walkers. `epochs` stand for all such turns.
    pub(in crate::vc) fn close_releases(
        &mut self,
        epochs: &[EpochId],
        walkers: &[Term],
        first: Version,
        first_block: usize,
    ) {
        let (mut is_orderly, mut arrays, mut freeing) = (true, Vec::new(), BTreeSet::new());
        let moving = walkers.iter().map(|it| &self.origins.ownership.walkers[it]);
        let nexts = Vec::from_iter(moving.flat_map(|it| &it.nexts).copied());
        for event in Vec::from_iter(self.memory.history.events_since(first)) {
            let roots = match event {
                Event::Died(area) => {
                    let root = self.root_of(area.start).0;
                    let is_local = self
                        .block_starting(root)
                        .is_some_and(|block| block >= first_block || self.is_stack_block(block));
                    is_orderly &= is_local
                        || !self.outline.has_axioms(area.ty)
                            && !nexts.iter().any(|&next| self.may_pass_through(root, next));
                    if is_local { Vec::new() } else { vec![root] }
                }
                Event::Shrink(epoch) => {
                    let Some(inner) = self.origins.ownership.releases.get(&epoch).cloned() else {
                        is_orderly = false;
                        continue;
                    };
                    // An inner loop must keep away from the nodes of later turns.
                    let mut starts = inner.roots.iter().filter(|it| !inner.arrays.contains(it));
                    is_orderly &= epochs.contains(&epoch)
                        || inner.is_orderly
                            && !starts.any(|&root| {
                                nexts.iter().any(|&next| self.may_be_in_line(root, next))
                            });
                    inner.roots
                }
                _ => continue,
            };
            for root in roots {
                is_orderly &= self.is_one_way(root) && self.is_reached_from(root, walkers);
                arrays.extend(self.arrays_behind(root, walkers));
                freeing.extend(
                    walkers
                        .iter()
                        .filter(|&&it| self.is_reached_from(root, &[it])),
                );
            }
        }
        let starts_of = |walker: &Term| self.origins.ownership.walkers[walker].starts.clone();
        let mut starts = Vec::from_iter(freeing.iter().map(starts_of));
        let mut idle = Vec::from_iter(walkers.iter().flat_map(starts_of));
        idle.retain(|start| !starts.iter().any(|own| own.contains(start)));
        // Of two walkers on one chain, the second meets what the first has freed.
        starts
            .iter_mut()
            .for_each(|own| own.retain(|&it| self.terms.sort(it) == Sort::Pointer));
        while let Some(own) = starts.pop() {
            let others = starts.concat();
            is_orderly &= !own
                .iter()
                .any(|&a| others.iter().any(|&b| self.may_be_in_line(a, b)));
        }
        arrays.sort_unstable();
        arrays.dedup();
        // `a[i]` and `a[i - 1]` are one element in two turns, and so may `a[i]` and `a[j]` be.
        let bases =
            FxHashSet::from_iter(arrays.iter().map(|&array| self.terms.split_offset(array).0));
        let indices = freeing
            .iter()
            .filter(|&&it| self.terms.sort(it) != Sort::Pointer);
        is_orderly &= bases.len() == arrays.len() && indices.count() <= arrays.len();
        // A loop that frees as it goes, and takes more links than one, may go back up one of them.
        let is_loop = epochs.len() == 1;
        is_orderly &= !is_loop || !freeing.iter().any(|&it| self.links_of(it).len() > 1);
        for epoch in epochs {
            if let Some(release) = self.origins.ownership.releases.get_mut(epoch) {
                release.is_orderly = is_orderly;
                release.walkers.retain(|walker| freeing.contains(walker));
                release.roots.retain(|root| !idle.contains(root));
                release.roots.extend(&arrays);
                release.arrays.extend(&arrays);
            }
        }
    }

    /// [`Self::array_under`] the path, or else under the starts of an inner walker that it goes through.
    fn arrays_behind(&mut self, path: Term, own_walkers: &[Term]) -> Vec<Term> {
        if let Some(array) = self.array_under(path) {
            return vec![array];
        }
        let inner = self
            .walker_under(path)
            .filter(|it| !own_walkers.contains(it));
        let starts = inner.map_or(Vec::new(), |it| {
            self.origins.ownership.walkers[&it].starts.clone()
        });
        starts
            .into_iter()
            .flat_map(|start| self.arrays_behind(start, own_walkers))
            .collect()
    }

    /// The start of the array in which the path takes an element, moved by the whole elements that it steps on.
    fn array_under(&mut self, path: Term) -> Option<Term> {
        let (first, step) = self.way_back(path).find_map(|back| {
            let (base, offset) = self.terms.split_offset(back);
            let (first, _, stride) = self.memory.element(base)?;
            Some((
                first,
                offset as i64 - (offset as i64).rem_euclid(stride.max(1) as i64),
            ))
        })?;
        Some(self.terms.offset(first, step as u64))
    }

    /// The fields that lead from a node to another of a type that the run frees.
    pub(in crate::vc) fn owned_links(&mut self) -> Vec<OwnedLink> {
        let (types, used, mut links) = (self.types, self.memory.used_fields(), Vec::new());
        let tested = Vec::from_iter(self.origins.tested.iter().map(|it| it.0));
        for (id, field) in types.fields.entries() {
            let owner = Type::Record(field.record);
            let Some(node) = types.pointee(field.ty).filter(|&node| types[node] == owner) else {
                continue;
            };
            let may_need = self.may_need() && !self.program.safety.is_strict;
            let is_used = used.contains(&id)
                || self
                    .memory
                    .aliasing
                    .open
                    .contains(&kind_of(types, field.ty));
            if !may_need
                || !is_used
                || !self.memory.has_freed(owner)
                || self.outline.has_axioms(node)
            {
                continue;
            }
            let address = self.terms.offset(Term::BOUND, field.offset);
            let cell = self.cell(address, field.ty, Class::Field(id));
            if !self
                .memory
                .contents
                .contains_key(&(EpochId::ENTRY, cell.region))
            {
                continue;
            }
            let next = self.unknown_contents(EpochId::ENTRY, cell);
            // What unseen code may have written can be such a link that the run had copied.
            let ends = tested.iter().any(|&it| {
                self.region_of(it) == Some(cell.region)
                    || matches!(self.terms.node(it), Node::Apply(..))
                        && !self.is_from_entry(it)
                        && self.declared_pointee(it) == node
            });
            links.push(OwnedLink { node, next, ends });
        }
        links
    }

    /// Whether it is left to callers that the pointer leads into none of the blocks that the epoch frees.
    pub(in crate::vc) fn is_needed_to_outlive(&mut self, epoch: EpochId, pointer: Term) -> bool {
        let Some(release) = self
            .origins
            .ownership
            .releases
            .get(&epoch)
            .filter(|release| release.is_orderly)
            .cloned()
        else {
            return false;
        };
        if !self.is_one_way(pointer) {
            return false;
        }
        if release.arrays.contains(&pointer) {
            return true;
        }
        if self.is_reached_from(pointer, &release.walkers) {
            // What one turn frees as `a[i - 1]`, another has as `a[i]`.
            let array = self.array_under(pointer);
            let base = |array| self.terms.split_offset(array).0;
            let shifts = |array| match release.arrays.iter().find(|&&it| base(it) == base(array)) {
                Some(&freed) => freed != array,
                None => {
                    !release.roots.contains(&array) && self.is_reached_from(array, &release.roots)
                }
            };
            return !array.is_some_and(shifts) && !self.may_trail(pointer, &release.walkers);
        }
        let bases = Vec::from_iter(
            release
                .roots
                .iter()
                .map(|&root| self.terms.split_offset(root).0),
        );
        let is_element = |&array: &Term| self.is_at_constant_index(pointer, array);
        !release.arrays.iter().any(is_element)
            && bases
                .iter()
                .chain([&pointer])
                .all(|&it| self.has_known_starts(it))
            && !bases
                .iter()
                .any(|&base| self.enters_elsewhere(pointer, base))
            && !bases
                .into_iter()
                .any(|base| self.may_pass_through(pointer, base))
            && !self.is_second_way_in(pointer)
    }

    /// Whether the path starts further on in the known block in which the array does.
    fn is_at_constant_index(&self, path: Term, array: Term) -> bool {
        let place = |term| self.terms.value(term).map(|at| address::split(at as u64));
        let mut places = self.way_back(path).filter_map(place);
        place(array).is_some_and(|(own, first)| {
            places.any(|(block, offset)| block == own && offset >= first)
        })
    }

    /// Whether the pointer is a link from another kind of object to a node, as a list's tail is beside its head.
    fn is_second_way_in(&mut self, pointer: Term) -> bool {
        let (Some(region), node) = (self.region_of(pointer), self.declared_pointee(pointer)) else {
            return false;
        };
        let field = self.memory.regions[region].field;
        self.types.record(node).is_some() && field.is_none_or(|it| !self.types.is_self_link(it))
    }

    /// Whether a path goes through a second way in to nodes of the kind that `chain` points at.
    fn enters_elsewhere(&mut self, path: Term, chain: Term) -> bool {
        let node = self.declared_pointee(chain);
        Vec::from_iter(self.way_back(path)).into_iter().any(|back| {
            self.declared_pointee(back) == node
                && !self.is_reached_from(chain, &[back])
                && self.is_second_way_in(back)
        })
    }

    /// Whether the paths enter a chain by two fields of one owner, or by two globals, as a list's head and tail do, and
    /// go on alike.
    fn may_be_two_ends(&mut self, paths: [Term; 2]) -> bool {
        let [a, b] = paths.map(|path| self.terms.split_offset(path).0);
        let (Node::Apply(_, ours), Node::Apply(_, theirs)) =
            (self.terms.node(a), self.terms.node(b))
        else {
            return false;
        };
        let (types, node) = (self.types, self.declared_pointee(a));
        let is_link = |&field: &FieldId| types.is_self_link(field);
        let is_chained = types
            .record(node)
            .is_some_and(|it| it.fields.iter().any(is_link));
        let [x, y] = [ours, theirs].map(|owner| self.terms.split_offset(owner).0);
        let has_one_owner = x == y || self.terms.value(x).and(self.terms.value(y)).is_some();
        let is_same_field = self.region_of(a) == self.region_of(b);
        if is_chained
            && self.declared_pointee(b) == node
            && has_one_owner
            && self.is_second_way_in(a)
        {
            return !is_same_field || ours != theirs;
        }
        is_same_field && self.may_be_two_ends([ours, theirs])
    }

    /// Whether it is left to callers that a pointer does not lead into the block that is freed through another.
    pub(in crate::vc) fn are_needed_apart(&mut self, freed: Area, pointer: Term) -> bool {
        let root = self.root_of(freed.start).0;
        // The axioms say which nodes may meet.
        if self.outline.has_axioms(freed.ty) || !self.is_one_way(root) || !self.is_one_way(pointer)
        {
            return false;
        }
        let fields = [root, pointer].map(|path| self.source_cell(path));
        match (self.walker_under(root), self.walker_under(pointer)) {
            // Whether a caller's list can be so short is not known, so this is neither excused nor refuted.
            _ if !self.is_searching() && self.may_be_two_ends([root, pointer]) => false,
            // One cell may be read through two functions, before and after a loop.
            (ours, theirs) if ours == theirs => fields[0].is_none() || fields[0] != fields[1],
            // A walker's turn may come to any node, but not to another field.
            (Some(walker), None)
                if !self.has_known_starts(walker) || self.enters_elsewhere(pointer, walker) =>
            {
                false
            }
            (None, Some(walker))
                if !self.has_known_starts(walker) || self.enters_elsewhere(root, walker) =>
            {
                false
            }
            (Some(_), None) => fields[0]
                .is_some_and(|ours| fields[1].is_none_or(|theirs| ours.region != theirs.region)),
            (None, Some(walker)) => {
                let starts = &self.origins.ownership.walkers[&walker].starts;
                self.terms.sort(walker) == Sort::Pointer
                    && !self.is_reached_from(root, starts)
                    && starts
                        .iter()
                        .all(|&start| self.walker_under(start).is_none())
            }
            _ => false,
        }
    }

    /// The runs in which a freed block takes what the pointer leads to with it, if one of them is a payload. However they
    /// are reached, that can be needed to be no struct of the other's, and to be shared by no other cell.
    pub(in crate::vc) fn shares_payload(&mut self, freed: Area, pointer: Term) -> Option<Term> {
        let pointers = [self.root_of(freed.start).0, pointer];
        let is_struct =
            |this: &Self, it, ty| this.types.record(ty).is_some() && this.is_from_entry(it);
        let (payloads, cells) = (
            pointers.map(|it| self.is_payload(it)),
            pointers.map(|it| self.source_cell(it)),
        );
        if let [Some(a), Some(b)] = cells
            && a.region == b.region
        {
            return (payloads == [true, true]).then(|| self.same_cell(a.address, b.address));
        }
        let is_apart = match payloads {
            [true, true] => cells.iter().all(Option::is_some),
            [true, false] => is_struct(self, pointer, self.declared_pointee(pointer)),
            [false, true] => {
                self.outline.has_axioms(freed.ty) || is_struct(self, pointers[0], freed.ty)
            }
            [false, false] => false,
        };
        is_apart.then_some(Term::FALSE)
    }

    /// Whether the pointer is one to a string or to a user's value, which the entry was given and takes for no link.
    fn is_payload(&mut self, pointer: Term) -> bool {
        let types = self.types;
        let is_raw = |ty| {
            types
                .pointee(types.element(ty))
                .is_some_and(|it| types.is_raw(it))
        };
        let is_link = |it: FieldId| types[it].leads_up() || types[it].leads_down();
        self.is_from_entry(pointer)
            && types.is_raw(self.declared_pointee(pointer))
            && !self.origins.is_compared(pointer)
            && !self
                .outline
                .governed_fields()
                .iter()
                .any(|&it| is_raw(types[it].ty))
            && (self.declared_pointee(pointer) != TypeId::VOID
                || !self.field_of(pointer).is_some_and(is_link))
    }

    /// Whether the value is a parameter, or what some cell held on entry.
    pub(super) fn is_from_entry(&self, value: Term) -> bool {
        match self.terms.node(value) {
            Node::Apply(contents, _) => self.epoch_of(contents) == Some(EpochId::ENTRY),
            _ => self.origins.parameters.contains(&value),
        }
    }

    /// Whether two pointers are read from one cell of a member, by paths that the axioms may make equal.
    pub(in crate::vc) fn are_from_one_member(&mut self, pointers: [Term; 2]) -> Term {
        let [Some(a), Some(b)] = pointers.map(|pointer| self.source_cell(pointer)) else {
            return Term::FALSE;
        };
        let follows_link = [a, b].into_iter().any(|cell| {
            let link = self.region_of(self.terms.split_offset(cell.address).0);
            let field = link.and_then(|link| self.memory.regions[link].field);
            field.is_some_and(|field| self.outline.governed_fields().contains(&field))
        });
        if a.region != b.region || !follows_link {
            return Term::FALSE;
        }
        let are_one = [
            self.same_cell(a.address, b.address),
            self.terms.equal(pointers[0], pointers[1]),
        ];
        self.terms.all(are_one)
    }

    fn is_one_way(&mut self, pointer: Term) -> bool {
        self.is_plain_path(pointer) && !self.turns_back(pointer)
    }

    /// Whether the pointer is reached in just one way, from a root that nothing compares with other pointers.
    fn is_plain_path(&mut self, pointer: Term) -> bool {
        self.steps += 1;
        if self.origins.is_compared(pointer) {
            return false;
        }
        match self.terms.node(pointer) {
            _ if self.origins.ownership.walkers.contains_key(&pointer)
                || self.origins.is_root(&self.terms, pointer) =>
            {
                true
            }
            Node::Offset(base, _) | Node::Resize(_, base) => self.is_plain_path(base),
            // Any link but the walker's own may lead back to where it has been.
            Node::Apply(..)
                if let Some(walker) = self.leads_to_node(pointer)
                    && let Some(link) = self.region_of(pointer)
                    && !self.links_of(walker).contains(&Some(link)) =>
            {
                false
            }
            Node::Apply(contents, owner) => {
                (self.terms.value(owner).is_some() || self.is_plain_path(owner))
                    && self.is_only_cleared(contents, owner)
            }
            _ => self.element_parts(pointer).is_some_and(|[first, index]| {
                let index = match self.terms.node(index) {
                    Node::Resize(_, narrow) => narrow,
                    _ => index,
                };
                // A cursor may undo the steps of the index.
                self.origins.ownership.walkers.contains_key(&index)
                    && !self.is_counter_or_cursor(first)
                    && (self.terms.value(first).is_some() || self.is_plain_path(first))
            }),
        }
    }
}
