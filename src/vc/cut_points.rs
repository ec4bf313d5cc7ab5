//! Places between two operations on a structure, at which the axioms may hold again.
//!
//! After a few dozen stores, a read is too long a chain of choices to split on. At a cut point each field that has been
//! stored to gets a new function, which a universal defines as that chain, and the axioms are guessed of it. The next
//! operation is then checked against those, and the definition is opened only where that is not enough.
//!
//! A cut point stands after each statement that has changed a link, and after each join of different heaps. Which
//! nodes are out of the structure just then is a guess too, so nothing here but the definitions bears on soundness.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::generator::Generator;
use super::guesses::Turn;
use super::memory::{Area, Cell, Change, Class, EpochId, Event, RegionId, Version, kind_of};
use super::{CutPoints, Mode};
use crate::base::Span;
use crate::ir::{Leaf, TypeId};
use crate::logic::{Node, Origin, Term};

/// With stores to this many links, the formulas are not worth finishing without cut points.
const MOST_LINKS: usize = 20;
/// The members of a larger object come and go together.
const MOST_MEMBERS: usize = 16;
const MOST_CHOICES: usize = 8;

#[derive(Debug, Default)]
pub struct Route {
    /// At each cut point: the nodes that have been made or bypassed, and to which no link has been made since.
    loose: FxHashMap<EpochId, Vec<Area>>,
    statement: Option<Span>,
    /// The links at unknown addresses that have been stored to, and the code that has done so with its callers.
    cells: FxHashSet<Cell>,
    sites: FxHashSet<u64>,
    counted: Version,
}

impl Route {
    /// How many links have been stored to. A loop is run more than once, and counts once.
    pub fn links(&self) -> usize {
        self.cells.len().min(self.sites.len())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Pause {
    Statement,
    Call,
}

/// What has happened to the links since the last cut points. Each part comes with the runs of which it is true.
#[derive(Default)]
struct Leg {
    /// The cut points, or other moments at which the links got new functions.
    starts: Vec<(Term, EpochId)>,
    events: BTreeMap<Version, (Term, Event)>,
    regions: Vec<RegionId>,
}

impl Generator<'_> {
    fn cut_points(&self) -> CutPoints {
        match self.settings.mode {
            Mode::Prove(strategy) if !self.program.axioms.is_empty() => strategy.cut_points,
            _ => CutPoints::Omitted,
        }
    }

    /// Comes before each instruction and each branch.
    pub(super) fn pass_cut_point(&mut self) {
        match self.cut_points() {
            CutPoints::Omitted => {}
            CutPoints::Unneeded => self.count_links(),
            // All that comes of one macro has one span.
            CutPoints::Placed => {
                if self.is_between_operations()
                    && self.route.statement.replace(self.span) != Some(self.span)
                {
                    self.place_cut_point(Pause::Statement);
                }
            }
        }
    }

    /// Comes after each call. So a branch that ends in one has a cut point of its own, and the join has simple cases.
    pub(super) fn end_operation(&mut self) {
        if self.cut_points() == CutPoints::Placed
            && self.now.is_reached
            && self.is_between_operations()
        {
            self.place_cut_point(Pause::Call);
        }
    }

    fn is_between_operations(&self) -> bool {
        self.frames.len() == 1 || self.outline.makes_many_calls(self.frame().function)
    }

    fn count_links(&mut self) {
        let next = self.memory.history.next_version();
        let first = std::mem::replace(&mut self.route.counted, next);
        for event in Vec::from_iter(self.memory.history.events_since(first)) {
            if let Event::Store(cell, _) = event
                && self.terms.value(cell.address).is_none()
                && self.is_governed(cell.region)
            {
                let calls = Vec::from_iter(self.frames.iter().map(|frame| frame.call));
                self.route.cells.insert(cell);
                self.route
                    .sites
                    .insert(FxBuildHasher.hash_one((calls, self.site)));
            }
        }
        self.findings.links = self.route.links();
        if self.needs_cut_points() {
            self.budget.charge(u64::MAX);
        }
    }

    pub(super) fn needs_cut_points(&self) -> bool {
        self.cut_points() == CutPoints::Unneeded && self.findings.links >= MOST_LINKS
    }

    fn leg(&mut self) -> Leg {
        let (mut leg, mut newest) = (Leg::default(), None);
        for region in self.memory.regions.ids() {
            if !self.is_governed(region) {
                continue;
            }
            let (mut starts, mut has_changed) = (Vec::new(), false);
            let mut waiting = BTreeMap::from([(self.now.heap.version(region), Term::TRUE)]);
            while let Some((version, happened)) = waiting.pop_last() {
                let sources = match self.memory.history.change(version) {
                    Change::Start => {
                        starts.push((happened, EpochId::ENTRY));
                        continue;
                    }
                    Change::Event(Event::Havoc(epoch, _), _) => {
                        starts.push((happened, epoch));
                        continue;
                    }
                    Change::Merge(condition, a, b) => vec![(a, condition), (b, !condition)],
                    Change::Event(event, previous) => {
                        leg.events.insert(version, (happened, event));
                        vec![(previous, Term::TRUE)]
                    }
                };
                has_changed = true;
                for (source, condition) in sources {
                    let this_way = self.terms.and(happened, condition);
                    let known = waiting.entry(source).or_insert(Term::FALSE);
                    *known = self.terms.or(*known, this_way);
                }
            }
            if has_changed {
                leg.regions.push(region);
            }
            // A field that an operation leaves alone still has the function of an earlier cut point.
            let latest = starts.iter().map(|&(_, epoch)| epoch).max();
            if latest > newest {
                (leg.starts, newest) = (starts, latest);
            }
        }
        leg
    }

    /// The nodes that seem to be out of the structure at the end of the leg.
    fn loose_after(&mut self, leg: Leg) -> Vec<Area> {
        let mut loose = Vec::<Area>::new();
        let mut places = FxHashMap::default();
        for (happened, epoch) in leg.starts {
            let mut areas = self.route.loose.get(&epoch).cloned().unwrap_or_default();
            if epoch == EpochId::ENTRY {
                for area in self.detached.clone() {
                    areas.extend(self.members(area));
                }
            }
            for area in areas {
                let condition = self.terms.and(happened, area.condition);
                let place = *places.entry((area.start, area.ty)).or_insert(loose.len());
                match loose.get_mut(place) {
                    Some(twin) => twin.condition = self.terms.or(twin.condition, condition),
                    None => loose.push(Area { condition, ..area }),
                }
            }
        }
        for (condition, event) in leg.events.into_values() {
            let loosened = match event {
                Event::Store(cell, value) => {
                    self.tie(&mut loose, condition, value);
                    let node = self.bypassed(cell.address, value);
                    node.map(|(start, ty)| self.area(start, ty, Class::Any))
                }
                Event::Fill(_, area, _) => Some(area),
                _ => None,
            };
            for area in loosened.map(|area| self.members(area)).unwrap_or_default() {
                let condition = self.terms.and(condition, area.condition);
                match loose
                    .iter_mut()
                    .find(|twin| (twin.start, twin.ty) == (area.start, area.ty))
                {
                    Some(twin) => twin.condition = self.terms.or(twin.condition, condition),
                    None => loose.push(Area { condition, ..area }),
                }
            }
        }
        // What is not live is no member anyway.
        loose.retain(|area| {
            self.refine(area.condition) != Term::FALSE
                && (self.terms.value(area.start).is_none()
                    || self.is_live(kind_of(self.types, area.ty), area.start) != Term::FALSE)
        });
        loose
    }

    fn members(&mut self, area: Area) -> Vec<Area> {
        let subjects = self.subjects();
        let offsets = self
            .types
            .offsets_of(area.ty, &|ty| subjects.contains(&ty), MOST_MEMBERS);
        let Some(offsets) = offsets.filter(|offsets| offsets.is_empty() || !area.repeats) else {
            return vec![area];
        };
        let mut members = Vec::new();
        for offset in offsets {
            for &ty in &subjects {
                if self.types.has_at(area.ty, offset, ty) {
                    let start = self.terms.offset(area.start, offset);
                    members.push(Area {
                        condition: area.condition,
                        ..self.area(start, ty, Class::Any)
                    });
                }
            }
        }
        members
    }

    /// In these runs, the nodes into which the pointer plainly leads are no longer loose.
    fn tie(&mut self, loose: &mut [Area], condition: Term, pointer: Term) {
        let (base, offset) = self.terms.split_offset(pointer);
        // A read that has passed a store may be anything, but an allocation chooses only among its own addresses.
        let choices = self.leaves(base, MOST_CHOICES).unwrap_or_default();
        let is_read = |&choice: &Term| matches!(self.terms.node(choice), Node::Apply(..));
        let choices = if choices.iter().any(is_read) {
            Vec::new()
        } else {
            choices
        };
        for area in loose {
            let mut bases = choices.iter().chain([&base]);
            if bases.any(|&base| self.plainly_holds(*area, base, offset)) {
                area.condition = self.terms.and(area.condition, !condition);
            }
        }
    }

    fn plainly_holds(&self, area: Area, base: Term, offset: u64) -> bool {
        let ((root, start), (other, at)) = (self.place(area.start), self.place(base));
        other == root && at.wrapping_add(offset).wrapping_sub(start) < self.types.size(area.ty)
    }

    /// A pointer as a base and an offset. The base of a constant is NULL.
    fn place(&self, pointer: Term) -> (Term, u64) {
        match self.terms.value(pointer) {
            Some(address) => (Term::NULL, address as u64),
            None => self.terms.split_offset(pointer),
        }
    }

    /// The node, with its type, one of whose links is stored in the neighbour to which another leads.
    fn bypassed(&mut self, address: Term, value: Term) -> Option<(Term, TypeId)> {
        let [neighbour, value] = [address, value].map(|pointer| self.cell_read(pointer));
        let cells = [neighbour?, value?];
        for ty in self.subjects() {
            let leaves = self.types.leaves(ty, 0..self.types.size(ty).min(1024));
            let [one, other] = cells.map(|cell| {
                let leaves = leaves
                    .iter()
                    .filter(|leaf| self.lies_in(**leaf, cell.region));
                let offsets = Vec::from_iter(leaves.map(|leaf| leaf.offset.wrapping_neg()));
                Vec::from_iter(
                    offsets
                        .into_iter()
                        .map(|by| self.terms.offset(cell.address, by)),
                )
            });
            if let Some(start) = one.into_iter().find(|start| other.contains(start)) {
                return (cells[0] != cells[1]).then_some((start, ty));
            }
        }
        None
    }

    /// The cell that a pointer was read from, if no store since the cut point got in the way.
    fn cell_read(&mut self, pointer: Term) -> Option<Cell> {
        match self.terms.node(pointer) {
            Node::Offset(inner, _) | Node::Ite(_, _, inner) => self.cell_read(inner),
            Node::Apply(contents, owner) => {
                self.memory.cell_behind(&mut self.terms, contents, owner)
            }
            _ => None,
        }
    }

    fn subjects(&self) -> Vec<TypeId> {
        let mut subjects = Vec::from_iter(self.program.axioms.iter().map(|axiom| axiom.subject));
        subjects.sort_unstable();
        subjects.dedup();
        subjects
    }

    fn lies_in(&self, leaf: Leaf, region: RegionId) -> bool {
        let region = self.memory.regions[region];
        match region.field {
            Some(field) => leaf.field == Some(field),
            None => kind_of(self.types, leaf.ty) == kind_of(self.types, region.ty),
        }
    }

    /// Whether the axioms read the region.
    fn is_governed(&self, region: RegionId) -> bool {
        let (region, governed) = (self.memory.regions[region], self.outline.governed_fields());
        let is_there = |&field: &crate::ir::FieldId| {
            self.is_shared(field)
                && kind_of(self.types, self.types[field].ty) == kind_of(self.types, region.ty)
        };
        match region.field {
            Some(field) => governed.contains(&field),
            None => governed.iter().any(is_there),
        }
    }

    fn place_cut_point(&mut self, after: Pause) {
        let mut leg = self.leg();
        let regions = std::mem::take(&mut leg.regions);
        if regions.is_empty() {
            return;
        }
        let stored = |(_, event): &(Term, Event)| match event {
            Event::Store(cell, _) => Some(cell.address),
            _ => None,
        };
        let addresses = Vec::from_iter(leg.events.values().filter_map(stored));
        let is_straight = leg.starts.len() == 1 && leg.events.values().all(|it| it.0 == Term::TRUE);
        let loose = self.loose_after(leg);
        // What a node is given before it is linked in belongs to that operation.
        let is_loose = |&address: &Term| {
            loose
                .iter()
                .any(|&area| self.plainly_holds(area, address, 0))
        };
        let relinked = addresses.iter().filter(|it| !is_loose(it)).count();
        // Links come in pairs, so code that has written one by itself is in the middle of an operation.
        let is_halfway = relinked == 1 && is_straight && after == Pause::Statement;
        if !addresses.is_empty() && relinked == 0 || is_halfway {
            return;
        }
        let (before, epoch) = (self.now.clone(), self.memory.new_epoch());
        let landmark = self.landmark("the cut point is reached");
        self.route.loose.insert(epoch, loose.clone());
        self.findings.has_cut_points = true;
        for region in regions {
            let address = self
                .terms
                .offset(Term::BOUND, self.memory.regions[region].bias);
            let cell = Cell {
                region,
                class: Class::Any,
                address,
            };
            let chain = self.load(cell);
            self.havoc_region(epoch, region, Class::Any);
            let name = self.unknown_contents(epoch, cell);
            let is_named = self.terms.equal(name, chain);
            let definition = self.terms.implies(landmark, is_named);
            self.add_universal(definition, Origin::Definition, Some(name));
        }

        // The axioms say where a link leads, so no use of one of these is left to the entry's callers.
        self.memory.epochs[epoch].is_garbage = true;
        let turn = Turn::once(self.span, landmark, before, self.now.clone());

        self.guess_universals(turn, loose);
    }
}
