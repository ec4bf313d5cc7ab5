//! Cells, the regions that they lie in, and the ways to change them.

use super::history::Reach;
use super::{Area, Event, Kind, Memory, Source, Topic, Version, kind_of};
use crate::base::{Id, index_type};
use crate::ir::{FieldId, Type, TypeId, address};
use crate::logic::{Declaration, Sort, Symbol, Term, Terms};
use crate::vc::generator::Generator;

index_type!(pub RegionId);
index_type!(
    /// A moment at which some of memory took unknown contents.
    pub EpochId
);

impl EpochId {
    pub const ENTRY: EpochId = EpochId(0);
}

#[derive(Debug, Clone, Copy)]
pub struct Epoch {
    /// The blocks that existed.
    pub blocks: usize,
    /// The blocks that had escaped.
    pub escapes: usize,
    /// The contents were never written, so a pointer among them need not be one that has existed.
    pub is_garbage: bool,
}

/// What the way to a cell shows about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Field(FieldId),
    /// It lies in no struct.
    Alone,
    Any,
}

impl Class {
    pub fn can_be(self, other: Class) -> bool {
        self == other || self == Class::Any || other == Class::Any
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub region: RegionId,
    pub class: Class,
    pub address: Term,
}

#[derive(Debug, Clone, Copy)]
pub struct Region {
    /// The field that has it to itself. Its functions then take the address of the struct, and not that of the cell.
    pub field: Option<FieldId>,
    pub ty: TypeId,
    pub sort: Sort,
    /// How far the cell lies from the function's argument.
    pub bias: u64,
}

impl Memory {
    pub fn new_epoch(&mut self) -> EpochId {
        self.epochs.push(Epoch {
            blocks: self.blocks.len(),
            escapes: self.escapes.count,
            is_garbage: false,
        })
    }

    /// The cell that an unknown function gives the contents of, at this argument.
    pub fn cell_behind(&self, terms: &mut Terms, contents: Symbol, argument: Term) -> Option<Cell> {
        let region = *self.symbol_regions.get(&contents)?;
        let Region { field, bias, .. } = self.regions[region];
        Some(Cell {
            region,
            class: field.map_or(Class::Any, Class::Field),
            address: terms.offset(argument, bias),
        })
    }

    /// Every pointer that exists while there are this many blocks lies below this address.
    pub fn limit(blocks: usize) -> u64 {
        address::ALLOCATIONS + blocks as u64 * address::BLOCK - address::BLOCK / 2
    }
}

impl Generator<'_> {
    /// Whether the field lies in the region of its kind, with the cells that plain pointers reach.
    pub(in crate::vc) fn is_shared(&self, field: FieldId) -> bool {
        let field = &self.types[field];
        let is_array = matches!(self.types[field.ty], Type::Array(..));
        field.is_addressable()
            && (is_array
                || self
                    .memory
                    .aliasing
                    .open
                    .contains(&kind_of(self.types, field.ty)))
    }

    pub(in crate::vc) fn region(&mut self, ty: TypeId, class: Class) -> RegionId {
        let kind = kind_of(self.types, ty);
        if class == Class::Any {
            self.memory.aliasing.has_grown |= self.memory.aliasing.open.insert(kind);
        }
        let field = if let Class::Field(field) = class {
            Some(field).filter(|&it| !self.is_shared(it))
        } else {
            None
        };
        if let Some(&region) = self.memory.region_ids.get(&field.ok_or(kind)) {
            return region;
        }
        let sort = match field.and_then(|field| self.types[field].bits) {
            Some(bits) if ty != TypeId::BOOL => Sort::Int(bits.width),
            _ => self.sort(ty),
        };
        let bias = field.map_or(0, |field| self.types[field].offset);
        let region = self.memory.regions.push(Region {
            field,
            ty,
            sort,
            bias,
        });
        self.memory.region_ids.insert(field.ok_or(kind), region);
        region
    }

    pub(in crate::vc) fn cell(&mut self, address: Term, ty: TypeId, class: Class) -> Cell {
        Cell {
            region: self.region(ty, class),
            class,
            address,
        }
    }

    pub(in crate::vc) fn version(&self, region: RegionId) -> Version {
        self.now.heap.version(region)
    }

    /// Whether the run may have written the field of some object.
    pub(in crate::vc) fn is_written(&self, field: FieldId) -> bool {
        let key = if self.is_shared(field) {
            Err(kind_of(self.types, self.types[field].ty))
        } else {
            Ok(field)
        };
        let (history, region) = (&self.memory.history, self.memory.region_ids.get(&key));
        history.has(Topic::UnseenWrites) || region.is_some_and(|&it| history.has(Topic::Writes(it)))
    }

    /// The unknown function that gives a region's contents from an epoch on.
    pub(in crate::vc) fn contents(&mut self, epoch: EpochId, region: RegionId) -> Symbol {
        if let Some(&symbol) = self.memory.contents.get(&(epoch, region)) {
            return symbol;
        }
        let (Region { field, sort, .. }, when) =
            (self.memory.regions[region], self.memory.epochs[epoch]);
        let mark = if epoch == EpochId::ENTRY { "" } else { "'" };
        let name = field.map_or(format!("(*%){mark}"), |field| {
            format!("%->{}{mark}", self.types[field].name)
        });
        let below = (sort == Sort::Pointer && !when.is_garbage).then(|| Memory::limit(when.blocks));
        let symbol = self.terms.declare(Declaration { name, sort, below });
        self.memory.contents.insert((epoch, region), symbol);
        self.memory.symbol_regions.insert(symbol, region);
        self.memory.symbol_epochs.insert(symbol, epoch);
        symbol
    }

    /// The unknown predicate that says which objects of a kind there were on entry, or came or stayed in an epoch.
    pub(in crate::vc) fn lives(&mut self, epoch: EpochId, kind: Kind, came: bool) -> Symbol {
        let name = match (epoch, came) {
            (EpochId::ENTRY, _) => "\\valid(%)",
            (_, true) => "allocated(%)",
            (_, false) => "kept(%)",
        };
        let declare = || {
            self.terms.declare(Declaration {
                name: name.into(),
                sort: Sort::Bool,
                below: None,
            })
        };
        let symbol = *self
            .memory
            .lives
            .entry((epoch, kind, came))
            .or_insert_with(declare);
        self.memory.symbol_epochs.insert(symbol, epoch);
        symbol
    }

    pub(super) fn record(&mut self, region: RegionId, event: Event, reach: Reach) {
        let address = if let Event::Store(cell, _) = event {
            self.terms.value(cell.address)
        } else {
            None
        };
        let version = self.memory.history.push(
            self.version(region),
            event,
            reach,
            address.map(|it| it as u64),
        );
        self.now.heap.regions.set(region.index(), Some(version));
    }

    pub(in crate::vc) fn record_life(&mut self, event: Event) {
        let reach = if let Event::Born(area) | Event::Died(area) = event {
            self.reach(area.start)
        } else {
            Reach::Anywhere
        };
        if self.storage(reach) == Some(super::Storage::Stack)
            && let Some(mut footprints) = self.footprints()
        {
            footprints.follow_variable(event);
        }
        self.now.heap.life = self
            .memory
            .history
            .push(self.now.heap.life, event, reach, None);
    }

    /// Stores the value in the runs that satisfy the condition.
    pub(in crate::vc) fn store(&mut self, condition: Term, cell: Cell, mut value: Term) {
        self.claim_write(condition, Some(cell));
        if let Some(pointee) = self.types.pointee(self.memory.regions[cell.region].ty) {
            self.lose_track(value, pointee);
            self.note_stored(value, self.outline.leads_to_function(pointee), cell.address);
        }
        if condition != Term::TRUE {
            let old = self.load(cell);
            value = self.terms.ite(condition, value, old);
        }
        if self.terms.sort(value) == Sort::Pointer && value != Term::NULL {
            self.memory.pointer_stores.push((cell, value));
        }
        let reach = self.reach(cell.address);
        self.record(cell.region, Event::Store(cell, value), reach);
    }

    /// `source` gives the source for each region.
    pub(in crate::vc) fn fill(&mut self, area: Area, source: impl Fn(&Self, RegionId) -> Source) {
        let mut regions = Vec::new();
        for (ty, class) in self.classes(area.ty, area.class) {
            regions.push(self.region(ty, class));
        }
        regions.sort_unstable();
        regions.dedup();
        let reach = self.reach(area.start);
        if self.block_at(reach).is_none() && !self.memory.reused.contains_key(&area.start) {
            self.claim_write(area.condition, None);
        }
        regions.into_iter().for_each(|region| {
            self.record(
                region,
                Event::Fill(region, area, source(self, region)),
                reach,
            )
        });
    }

    pub(in crate::vc) fn havoc_region(&mut self, epoch: EpochId, region: RegionId, class: Class) {
        self.record(
            region,
            Event::Havoc(epoch, Some((region, class))),
            Reach::Anywhere,
        );
    }

    /// Applies an event to every region, those not yet used included.
    pub(in crate::vc) fn record_everywhere(&mut self, event: Event) {
        for region in self.memory.regions.ids() {
            if self.now.heap.regions.get(region.index()).is_some() {
                self.record(region, event, Reach::Anywhere);
            }
        }
        self.now.heap.rest =
            self.memory
                .history
                .push(self.now.heap.rest, event, Reach::Anywhere, None);
    }

    /// Gives every cell any value, in a state that is only supposed. No loop counts that among its changes.
    pub(in crate::vc) fn suppose_any_memory(&mut self) {
        let (first, epoch) = (self.memory.history.next_version(), self.memory.new_epoch());
        self.record_everywhere(Event::Havoc(epoch, None));
        self.memory.history.mark_supposed(first);
    }

    /// Lets objects be freed, or allocated, that the run does not know of.
    pub(in crate::vc) fn havoc_life(&mut self, shrinks: bool, grows: bool) -> EpochId {
        let epoch = self.memory.new_epoch();
        if shrinks {
            self.record_life(Event::Shrink(epoch));
            (self.now.has_freed, self.now.vacancies) = (true, super::Vacancies::Any);
        }
        if grows {
            self.record_everywhere(Event::Vacancies(epoch, self.now.heap.life));
            self.record_life(Event::Grow(epoch));
        }
        if shrinks || grows {
            self.take_census(epoch);
        }
        epoch
    }
}
