//! What a loop or a recursion may change in memory, found by running it and looking at the history that it leaves.

use std::collections::BTreeSet;

use super::generator::Generator;
use super::memory::{
    BYTE, Cell, Class, EpochId, Event, Provenance, RegionId, Source, Storage, Version,
};
use super::needs::Freed;
use crate::base::Id;
use crate::ir::{BlockId, FunctionId};
use crate::logic::{Node, Term};

/// With more cells than this, their whole regions are taken to change.
const MOST_CELLS: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Changes {
    /// Cells whose addresses are the same each time.
    cells: BTreeSet<Cell>,
    regions: BTreeSet<(RegionId, Class)>,
    /// Known blocks that change as a whole, and whether they may also come to life.
    blocks: BTreeSet<(Term, bool)>,
    everything: bool,
    /// The flags that a turn may leave down.
    flags: BTreeSet<usize>,
    /// Nothing if no turn frees at all.
    freed: Option<Freed>,
    pub grows: bool,
    /// How many of the older blocks had escaped. What was hidden has been left alone and exempted, so a rise calls for another run.
    escapes: usize,
    /// How many strays there were. The next turn may meet a new one.
    strays: (usize, usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Repetition {
    Loop(FunctionId, BlockId),
    Recursion(FunctionId),
}

/// The values that stand for those of any turn.
pub struct Applied {
    /// That of the frees.
    pub epoch: EpochId,
    /// Each cell that changes by itself, with what it held and what it now holds.
    pub cells: Vec<(Cell, Term, Term)>,
}

impl Changes {
    fn free(&mut self, more: &Freed) {
        self.freed
            .get_or_insert(Freed::Only(BTreeSet::new()))
            .add(more);
    }
}

/// What existed before the loop.
#[derive(Debug, Clone, Copy)]
pub struct Horizon {
    symbols: usize,
    epoch: EpochId,
    pub blocks: usize,
    strays: usize,
}

impl Generator<'_> {
    pub(super) fn horizon(&self) -> Horizon {
        Horizon {
            symbols: self.terms.symbol_count(),
            epoch: self.memory.epochs.next_id(),
            blocks: self.memory.blocks.len(),
            strays: self.memory.strays.count().0,
        }
    }

    /// What the first trial supposes. Each trial of a loop repeats all those of the loops in it, so a coarse run starts
    /// from what it found the last time, which is seldom too little.
    pub(super) fn first_changes(&mut self, repetition: Repetition, horizon: Horizon) -> Changes {
        let mut changes = self
            .repetitions
            .get(&repetition)
            .cloned()
            .unwrap_or_default();
        changes.cells.retain(|cell| self.may_exist(cell.address));
        changes.blocks.retain(|&(start, _)| self.may_exist(start));
        if changes != Changes::default() {
            self.escape_all_held();
        }
        Changes {
            escapes: self.escaped_among(horizon.blocks),
            strays: self.memory.strays.count(),
            ..changes
        }
    }

    pub(super) fn note_changes(&mut self, repetition: Repetition, changes: &Changes) {
        if self.is_coarse() {
            self.repetitions.insert(repetition, changes.clone());
        }
    }

    /// False if the address lies in a block of the run that is plainly not live.
    fn may_exist(&mut self, address: Term) -> bool {
        let reach = self.reach(address);
        self.block_at(reach).is_none_or(|block| {
            self.is_live(BYTE, self.memory.blocks[block].area.start) != Term::FALSE
        })
    }

    /// Whether a store is worth keeping apart from the rest of its region. In a coarse run its address must mean the
    /// same the next time that the loop is met.
    fn is_single(&mut self, address: Term, horizon: Horizon) -> bool {
        let base = self.terms.split_offset(address).0;
        let lasts = self.terms.value(base).is_some() || self.given.iter().any(|it| it.0 == base);
        (lasts || !self.is_coarse()) && self.is_steady(address, horizon)
    }

    /// Makes the present state stand for any number of these changes.
    pub(super) fn apply(&mut self, changes: &Changes) -> Applied {
        let (first_epoch, heap) = (self.memory.epochs.len(), self.now.heap.clone());
        let before = Vec::from_iter(changes.cells.iter().map(|&cell| self.load(cell)));
        // Each of them is checked where it is made.
        let checks_writes = std::mem::take(&mut self.checks_writes);
        let mut applied = Applied {
            epoch: self.havoc_life(changes.freed.is_some(), changes.grows),
            cells: Vec::new(),
        };
        if let Some(freed) = &changes.freed {
            self.origins
                .ownership
                .add_release(applied.epoch, freed.clone());
        }
        for &flag in &changes.flags {
            self.now.flags.set(flag, Some(Term::FALSE));
        }
        if changes.everything {
            self.havoc_everything(false);
        }
        let epoch = self.memory.new_epoch();
        changes
            .regions
            .iter()
            .for_each(|&(region, class)| self.havoc_region(epoch, region, class));
        for &(start, is_born) in &changes.blocks {
            let reach = self.reach(start);
            let mut area = self.enclosing(reach).expect("it is a known block");
            self.fill(area, |_, _| Source::Anything(epoch));
            if is_born {
                area.condition = self.coin("it has been declared");
                self.record_life(Event::Born(area));
            }
        }
        for (&cell, before) in changes.cells.iter().zip(before) {
            let region = self.memory.regions[cell.region];
            let variable = self
                .names
                .get(&cell.address)
                .and_then(|name| name.strip_prefix('&'));
            let name = region
                .field
                .map_or(variable.unwrap_or("cell"), |field| &self.types[field].name);
            let value = self.any_value(&format!("{name}'"), region.ty, Provenance::Run);
            let value = self
                .terms
                .resize(crate::logic::bits::Sign::Unsigned, value, region.sort);
            self.store(Term::TRUE, cell, value);
            applied.cells.push((cell, before, value));
        }
        self.checks_writes = checks_writes;
        self.origins
            .add_repeats(first_epoch..self.memory.epochs.len(), &heap);
        applied
    }

    /// Adds what has happened since `first`. The present state is the one that goes round again.
    pub(super) fn observe(
        &mut self,
        mut changes: Changes,
        first: Version,
        horizon: Horizon,
    ) -> Changes {
        for event in self.memory.history.events_since(first).collect::<Vec<_>>() {
            match event {
                Event::Store(cell, _) if self.is_passing(cell.address, horizon) => {}
                Event::Store(cell, value) => {
                    self.escape(value);
                    if self.is_single(cell.address, horizon) && changes.cells.len() < MOST_CELLS {
                        changes.cells.insert(cell);
                    } else if !changes.cells.contains(&cell) {
                        self.change_region(&mut changes, cell.address, cell.region, cell.class);
                    }
                }
                Event::Fill(_, area, _) if self.is_passing(area.start, horizon) => {}
                Event::Fill(region, area, _) => {
                    self.escape_all_held();
                    if !self.change_block(&mut changes, area.start) {
                        self.change_region(&mut changes, area.start, region, Class::Any);
                    }
                }
                Event::Havoc(_, None) => changes.everything = true,
                Event::Havoc(_, Some(region)) => _ = changes.regions.insert(region),
                // The objects that fill them come with an event of their own.
                Event::Vacancies(..) => {}
                Event::Born(area) | Event::Died(area) => {
                    let (reach, is_born) =
                        (self.reach(area.start), matches!(event, Event::Born(_)));
                    let is_old = self
                        .block_at(reach)
                        .is_some_and(|index| index < horizon.blocks);
                    match self.storage(reach) {
                        Some(Storage::Stack)
                            if !is_born || self.is_live(BYTE, area.start) == Term::FALSE => {}
                        Some(Storage::Stack) if is_old => {
                            _ = changes.blocks.insert((area.start, true))
                        }
                        _ if is_born => changes.grows = true,
                        _ => {
                            self.escape(area.start);
                            let is_new = self
                                .block_starting(area.start)
                                .is_some_and(|block| block >= horizon.blocks);
                            changes.free(&Freed::Only(BTreeSet::from_iter(
                                Some(area.ty).filter(|_| !is_new),
                            )));
                        }
                    }
                }
                Event::Shrink(epoch) => changes.free(&self.origins.ownership.freed_in(epoch)),
                Event::Grow(_) => changes.grows = true,
            }
        }
        if !changes.cells.is_empty() || !changes.regions.is_empty() || !changes.blocks.is_empty() {
            self.escape_all_held();
        }
        let flags = self.now.flags.entries();
        let lowered = flags.filter(|&(_, is_up)| self.refine(is_up) != Term::TRUE);
        changes.flags.extend(lowered.map(|(flag, _)| flag));
        self.sample_strays(horizon.strays, |this, stray| this.is_steady(stray, horizon));
        changes.strays = self.memory.strays.count();
        Changes {
            escapes: self.escaped_among(horizon.blocks),
            ..changes
        }
    }

    fn change_region(
        &mut self,
        changes: &mut Changes,
        address: Term,
        region: RegionId,
        class: Class,
    ) {
        if self.terms.value(address).is_some() || !self.change_block(changes, address) {
            self.escape(address);
            changes.regions.insert((region, class));
        }
    }

    fn change_block(&mut self, changes: &mut Changes, address: Term) -> bool {
        let reach = self.reach(address);
        self.enclosing(reach)
            .map(|area| changes.blocks.insert((area.start, false)))
            .is_some()
    }

    /// Whether the address lies in a block that the turn made, or in a local whose life has ended.
    fn is_passing(&mut self, address: Term, horizon: Horizon) -> bool {
        let reach = self.reach(address);
        let Some(index) = self.block_at(reach) else {
            return false;
        };
        let start = self.memory.blocks[index].area.start;
        index >= horizon.blocks
            || self.storage(reach) == Some(Storage::Stack)
                && self.is_live(BYTE, start) == Term::FALSE
    }

    /// Whether the term means the same in every turn.
    pub(super) fn is_steady(&mut self, term: Term, horizon: Horizon) -> bool {
        const MOST_NODES: usize = 200;
        let mut nodes = 0;
        let subterms = self.terms.subterms([term], |_| {
            nodes += 1;
            nodes < MOST_NODES
        });
        nodes < MOST_NODES
            && subterms
                .into_iter()
                .all(|term| match self.terms.node(term) {
                    Node::Variable(symbol) => symbol.index() < horizon.symbols,
                    Node::Apply(function, _) => self
                        .memory
                        .symbol_epochs
                        .get(&function)
                        .is_some_and(|&it| it < horizon.epoch),
                    Node::Constant(_) => {
                        let reach = self.reach(term);
                        self.block_at(reach)
                            .is_none_or(|index| index < horizon.blocks)
                    }
                    _ => true,
                })
    }
}
