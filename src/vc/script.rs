//! The open choices of a searched run, and how a model's answers to them become a witness.

use std::collections::BTreeMap;

use super::finite::may_grow;
use super::generator::Generator;
use super::memory::{
    Area, Cell, Class, EpochId, Event, Kind, Region, RegionId, Source, Version, kind_of,
};
use super::needs::OwnedLink;
use super::paths::{PathId, Paths};
use crate::base::IdVec;
use crate::ir::{Leaf, Site, TypeId, Types, address};
use crate::kernel::replay::{Choice, Object, Witness, Write};
use crate::logic::{Model, Sort, Symbol, Term, Terms};

/// A run that leaves the way that was searched may still come to the failure.
const SPARE_INSTRUCTIONS: u64 = 20_000;

#[derive(Debug, Clone)]
pub struct Decision {
    site: Site,
    path: PathId,
    value: Option<Term>,
    stores: Vec<(Cell, Term)>,
    /// The epochs whose unknown contents it chooses.
    epochs: Vec<EpochId>,
    created: Option<Area>,
}

#[derive(Debug)]
pub struct Script {
    pub(super) arguments: Vec<Term>,
    /// The contents of the aggregates among them.
    passed: Vec<(Cell, Term)>,
    decisions: Vec<Decision>,
    /// How many the search has run, in all its runs together.
    instructions: u64,
    regions: IdVec<RegionId, Region>,
    pub(super) contents: Vec<(EpochId, RegionId, Symbol)>,
    /// The functions that give the lengths of the strings in each epoch's contents, and the sizes of blocks on entry.
    pub(super) lengths: Vec<(EpochId, Symbol)>,
    pub(super) room: Option<Symbol>,
    /// The blocks of the run, where the program finds them.
    blocks: Vec<Area>,
    pub(super) globals: Vec<Area>,
    /// Which objects of each kind are live on entry.
    pub(super) lives: Vec<(Kind, Symbol)>,
    /// The types of which there may be arrays.
    pub(super) stepped: Vec<TypeId>,
    pub(super) owned_links: Vec<OwnedLink>,
}

impl Script {
    pub fn has_owned_links(&self) -> bool {
        !self.owned_links.is_empty()
    }
}

impl Generator<'_> {
    /// The instruction chooses a value or an address, and what these epochs hold.
    pub(super) fn decide_storage(&mut self, value: Term, epochs: Vec<EpochId>) {
        let (site, path) = (self.site, self.now.path);
        let decision = Decision {
            site,
            path,
            value: Some(value),
            stores: Vec::new(),
            epochs,
            created: None,
        };
        self.decisions
            .extend(self.is_searching().then_some(decision));
    }

    /// The instruction chooses a result, and all that has happened to memory since `first`.
    pub(super) fn decide_effects(
        &mut self,
        value: Option<Term>,
        first: Version,
        created: Option<Area>,
    ) {
        if !self.is_searching() {
            return;
        }
        let (mut stores, mut epochs) = (Vec::new(), Vec::new());
        for event in self.memory.history.events_since(first) {
            match event {
                Event::Store(cell, value) => stores.push((cell, value)),
                Event::Havoc(epoch, _) | Event::Fill(_, _, Source::Anything(epoch))
                    if !epochs.contains(&epoch) =>
                {
                    epochs.push(epoch)
                }
                _ => {}
            }
        }
        self.decisions.push(Decision {
            site: self.site,
            path: self.now.path,
            value,
            stores,
            epochs,
            created,
        });
    }

    pub(super) fn script(&mut self) -> Script {
        let owned_links = self.owned_links();
        let entry = &self.frames[0];
        let parameters = self.program.functions[entry.function].parameters.iter();
        let arguments = parameters
            .filter_map(|&local| entry.on_entry.variables.get(crate::base::Id::index(local)))
            .collect();
        let stored = |event| {
            if let Event::Store(cell, value) = event {
                Some((cell, value))
            } else {
                None
            }
        };
        let is_given = |&(cell, _): &(Cell, Term)| self.terms.value(cell.address).is_some();
        let passed = self
            .memory
            .history
            .events_since(Version::default())
            .take(self.parameter_events)
            .filter_map(stored);
        let passed = passed.filter(is_given).collect();
        let mut stepped: Vec<TypeId> = self.memory.aliasing.stepped.iter().copied().collect();
        stepped.sort_unstable();
        Script {
            arguments,
            passed,
            instructions: self.instructions,
            decisions: std::mem::take(&mut self.decisions),
            regions: self.memory.regions.clone(),
            contents: self
                .memory
                .contents
                .iter()
                .map(|(&(epoch, region), &symbol)| (epoch, region, symbol))
                .collect(),
            blocks: self
                .memory
                .blocks
                .iter()
                .map(|block| Area {
                    start: block.alias,
                    ..block.area
                })
                .collect(),
            globals: self
                .memory
                .globals
                .clone()
                .into_iter()
                .map(|global| self.global_area(global))
                .collect(),
            lives: self
                .memory
                .lives
                .iter()
                .map(|(&(_, kind, _), &symbol)| (kind, symbol))
                .collect(),
            owned_links,
            stepped,
            lengths: Vec::from_iter(self.memory.strings.lengths.clone()),
            room: self.memory.room,
        }
    }
}

impl Script {
    /// What each region holds on entry, at each constant address among these terms.
    pub fn entry_cells(&self, terms: &mut Terms, among: &[Term]) -> Vec<Term> {
        let is_address =
            |term: &&Term| terms.sort(**term) == Sort::Pointer && terms.value(**term).is_some();
        let addresses: Vec<Term> = among.iter().filter(is_address).copied().collect();
        let functions = self
            .contents
            .iter()
            .filter(|it| it.0 == EpochId::ENTRY)
            .map(|it| it.2);
        functions
            .flat_map(|function| addresses.iter().map(move |&at| (function, at)))
            .map(|(function, at)| terms.apply(function, at))
            .collect()
    }

    /// The run that a model describes, on a heap of these objects.
    pub fn witness(
        &self,
        types: &Types,
        terms: &Terms,
        paths: &Paths,
        model: &Model,
        mut objects: Vec<Object>,
    ) -> Witness {
        let tables = model.tables();
        for &(address, room) in self
            .room
            .and_then(|room| tables.get(&room))
            .into_iter()
            .flatten()
        {
            let is_it = |object: &&mut Object| {
                u128::from(object.address) == address && may_grow(types, object.ty)
            };
            if let Some(object) = objects.iter_mut().find(is_it) {
                object.count = object
                    .count
                    .max((room as u64).div_ceil(types.size(object.ty)));
            }
        }
        let mut layouts: BTreeMap<u64, Vec<(TypeId, bool)>> = BTreeMap::new();
        for object in &objects {
            layouts
                .entry(object.address)
                .or_default()
                .push((object.ty, true));
        }
        for area in self.globals.iter().chain(&self.blocks) {
            layouts
                .entry(model.evaluate(terms, area.start) as u64)
                .or_default()
                .push((area.ty, area.repeats));
        }
        let reader = Reader {
            script: self,
            types,
            terms,
            model,
            layouts,
            tables,
        };

        let mut witness = Witness {
            memory: reader.contents(EpochId::ENTRY),
            objects,
            most_instructions: Some(self.instructions + SPARE_INSTRUCTIONS),
            ..Witness::default()
        };
        witness
            .memory
            .retain(|write| write.address < address::ALLOCATIONS - address::BLOCK);
        for &argument in &self.arguments {
            let value = model.evaluate(terms, argument);
            let mut writes = reader.stores(&self.passed);
            writes.retain(|write| u128::from(address::split(write.address).0) == value);
            witness.arguments.push(Choice {
                value,
                writes,
                objects: Vec::new(),
            });
        }
        let taken = paths.taken(terms, model);
        for decision in self
            .decisions
            .iter()
            .filter(|decision| taken[decision.path])
        {
            let mut writes: Vec<Write> = decision
                .epochs
                .iter()
                .flat_map(|&epoch| reader.contents(epoch))
                .collect();
            writes.extend(reader.stores(&decision.stores));
            let created = decision
                .created
                .filter(|area| model.holds(terms, area.condition));
            let objects = created.map(|area| Object {
                address: model.evaluate(terms, area.start) as u64,
                ty: area.ty,
                count: 1,
            });
            let value = decision
                .value
                .map_or(0, |value| model.evaluate(terms, value));
            let choice = Choice {
                value,
                writes,
                objects: objects.into_iter().collect(),
            };
            witness
                .choices
                .entry(decision.site)
                .or_default()
                .push_back(choice);
        }
        witness
    }
}

struct Reader<'a> {
    script: &'a Script,
    types: &'a Types,
    terms: &'a Terms,
    model: &'a Model,
    /// The types that each block has had, and whether they repeat.
    layouts: BTreeMap<u64, Vec<(TypeId, bool)>>,
    tables: BTreeMap<Symbol, Vec<(u128, u128)>>,
}

impl Reader<'_> {
    /// What the model puts in an epoch's cells. It has values at other addresses too, from branches not taken.
    fn contents(&self, epoch: EpochId) -> Vec<Write> {
        let mut writes = self.strings(epoch);
        for &(_, region, function) in self.script.contents.iter().filter(|it| it.0 == epoch) {
            let region = self.script.regions[region];
            for &(argument, value) in self.tables.get(&function).into_iter().flatten() {
                let address = (argument as u64).wrapping_add(region.bias);
                writes.extend(self.is_cell(address, region).then_some(Write {
                    address,
                    ty: region.ty,
                    field: region.field,
                    value,
                }));
            }
        }
        writes
    }

    /// Characters that give each string the length that the model has for it.
    fn strings(&self, epoch: EpochId) -> Vec<Write> {
        const LONGEST: u128 = 1 << 17;
        let functions = self.script.lengths.iter().filter(|&&(own, _)| own == epoch);
        let strings = functions
            .filter_map(|(_, function)| self.tables.get(function))
            .flatten();
        let characters = strings
            .clone()
            .flat_map(|&(start, length)| start..start + length.min(LONGEST));
        let ends = strings.map(|&(start, length)| (start + length, 0));
        let region = Region {
            field: None,
            ty: TypeId::BYTE,
            sort: Sort::Int(8),
            bias: 0,
        };
        let bytes = characters.map(|address| (address, b'x')).chain(ends);
        let write = |(address, byte): (u128, u8)| Write {
            address: address as u64,
            ty: region.ty,
            field: None,
            value: byte.into(),
        };
        bytes
            .map(write)
            .filter(|write| self.is_cell(write.address, region))
            .collect()
    }

    fn is_cell(&self, address: u64, region: Region) -> bool {
        let (block, offset) = address::split(address);
        self.layouts
            .get(&block)
            .into_iter()
            .flatten()
            .filter(|_| offset >= 0)
            .any(|&(ty, repeats)| {
                let size = self.types.size(ty).max(1);
                let is_flexible = self.types.is_flexible(ty);
                let offset = if repeats && !is_flexible {
                    offset as u64 % size
                } else {
                    offset as u64
                };
                let is_it = |leaf: &Leaf| match region.field {
                    Some(field) => leaf.field == Some(field),
                    None => kind_of(self.types, leaf.ty) == kind_of(self.types, region.ty),
                };
                let is_ghost = region.field.is_some_and(|field| self.types[field].is_ghost);
                let range = if is_ghost {
                    offset..size
                } else {
                    offset..offset + 1
                };
                self.types
                    .leaves(ty, range)
                    .iter()
                    .any(|leaf| leaf.offset == offset && is_it(leaf))
            })
    }

    fn stores(&self, stores: &[(Cell, Term)]) -> Vec<Write> {
        let write = |&(cell, value): &(Cell, Term)| Write {
            address: self.model.evaluate(self.terms, cell.address) as u64,
            ty: self.script.regions[cell.region].ty,
            field: if let Class::Field(field) = cell.class {
                Some(field)
            } else {
                None
            },
            value: self.model.evaluate(self.terms, value),
        };
        stores.iter().map(write).collect()
    }
}
