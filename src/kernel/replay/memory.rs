//! The live blocks, their types and their contents.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::contents::{Byte, Contents, Unknown, Value, ones};
use super::numbering::Numbering;
use crate::ir::address::{self, BLOCK};
use crate::ir::{
    BitField, FieldId, FunctionId, GlobalId, Leaf, LocalId, Program, Type, TypeId, Types,
};
use crate::logic::bits::Sign;

/// A copy is cheap: contents are shared until they change.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    regions: BTreeMap<u64, Region>,
    pub(super) births: u32,
    /// The starts of the regions that have been removed, each with whether it was on the stack.
    ended: Arc<BTreeMap<u64, bool>>,
    /// Only where pointers are narrower than addresses.
    pub(super) numbering: Option<Numbering>,
}

/// A live block.
#[derive(Debug, Clone)]
pub struct Region {
    pub start: u64,
    pub size: u64,
    pub origin: Origin,
    /// The type of the objects that lie side by side in it, and their number. A heap block may have none yet.
    pub objects: Option<(TypeId, u64)>,
    /// Tells it from other regions that have had its address.
    pub birth: u32,
    /// Unseen code has been able to learn its address.
    pub(super) is_exposed: bool,
    /// The allocation that made it, unless unseen code has taken it over.
    pub(super) owed_by: Option<crate::base::Span>,
    pub(super) contents: Arc<Contents>,
    pub(super) numbering: Option<Numbering>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Global(GlobalId),
    /// It was live on entry.
    Entry,
    Heap {
        is_array: bool,
    },
    /// From `alloca`, or an array of variable length.
    Stack {
        is_array: bool,
    },
    Local(FunctionId, LocalId),
    /// An aggregate that is passed or returned. Nothing can point at it, so it is no object.
    Passed,
}

/// Where a scalar lies. If `field` is a bit-field or a ghost field, the scalar is that field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub address: u64,
    pub ty: TypeId,
    pub field: Option<FieldId>,
}

impl Origin {
    pub fn is_constant(self, program: &Program) -> bool {
        match self {
            Self::Global(global) => program.globals[global].is_constant,
            Self::Local(function, local) => program.functions[function].is_constant(local),
            _ => false,
        }
    }
}

impl Cell {
    pub fn of(start: u64, leaf: Leaf) -> Self {
        Self {
            address: start + leaf.offset,
            ty: leaf.ty,
            field: leaf.field,
        }
    }

    pub fn ghost(self, types: &Types) -> Option<FieldId> {
        self.field.filter(|&field| types[field].is_ghost)
    }

    pub fn bits(self, types: &Types) -> BitField {
        let whole = || BitField {
            shift: 0,
            width: types.size(self.ty) as u32 * 8,
        };
        self.field
            .and_then(|field| types[field].bits)
            .unwrap_or_else(whole)
    }

    /// How many bytes must be live. A ghost field lives as long as the first byte of its struct.
    pub fn size(self, types: &Types) -> u64 {
        let bits = self.bits(types);
        if self.ghost(types).is_some() {
            1
        } else {
            (bits.shift + bits.width).div_ceil(8).into()
        }
    }
}

/// How many bits a value of a scalar type has. That of a pointer is an address.
pub(super) fn width(types: &Types, ty: TypeId) -> u32 {
    match types[ty] {
        Type::Bool => 1,
        Type::Pointer(_) => u64::BITS,
        _ => types.size(ty).min(16) as u32 * 8,
    }
}

fn address_numbered(numbering: &Option<Numbering>, number: u128) -> u128 {
    numbering
        .as_ref()
        .map_or(number, |numbering| numbering.address(number as u64).into())
}

impl Memory {
    pub(super) fn new(types: &Types) -> Self {
        Self {
            numbering: (types.pointer_width() < u64::BITS).then(Numbering::default),
            ..Self::default()
        }
    }

    /// The bits that stand for a value in memory and in a cast.
    pub(super) fn encode(&self, types: &Types, ty: TypeId, value: u128) -> Value {
        let Some(numbering) = types.pointee(ty).and(self.numbering.as_ref()) else {
            return Ok(value);
        };
        let address = value as u64;
        let object = self.near(address).map_or(address..address, |region| {
            region.start..region.start + region.size
        });
        numbering
            .number(address, object)
            .map(u128::from)
            .ok_or(Unknown::UNSPECIFIED)
    }

    /// The value that these bits stand for.
    pub(super) fn decode(&self, types: &Types, ty: TypeId, bits: u128) -> u128 {
        match types[ty] {
            Type::Pointer(_) => {
                address_numbered(&self.numbering, bits & ones(types.pointer_width()))
            }
            _ => bits,
        }
    }

    /// A cast between scalar types.
    pub(super) fn convert(&self, types: &Types, value: u128, from: TypeId, to: TypeId) -> Value {
        if types.pointee(from).and(types.pointee(to)).is_some() {
            return Ok(value);
        }
        let bits = self.encode(types, from, value)?;
        let resized = types
            .sign(from)
            .resize(bits, width(types, from), width(types, to));
        Ok(self.decode(types, to, resized))
    }
    /// How many regions have begun their lives.
    pub fn births(&self) -> u32 {
        self.births
    }

    /// By address.
    pub fn regions(&self) -> std::collections::btree_map::Values<'_, u64, Region> {
        self.regions.values()
    }

    /// The live region whose part of the address space holds `address`, even if that is out of its bounds.
    pub fn near(&self, address: u64) -> Option<&Region> {
        self.regions.get(&address::split(address).0)
    }

    pub(super) fn near_mut(&mut self, address: u64) -> Option<&mut Region> {
        self.regions.get_mut(&address::split(address).0)
    }

    /// The live region that holds all these bytes.
    pub fn holding(&self, address: u64, size: u64) -> Option<&Region> {
        self.near(address).filter(|it| {
            address >= it.start && size <= it.size && address - it.start <= it.size - size
        })
    }

    /// Whether `address` points at a live object of type `ty`.
    pub fn is_valid(&self, types: &Types, address: u64, ty: TypeId) -> bool {
        self.holding(address, types.size(ty))
            .is_some_and(|region| region.has(types, address - region.start, ty))
    }

    /// Adds a region of zeros, unless `start` is not that of a free block or the size is too great for one.
    pub(super) fn add(
        &mut self,
        start: u64,
        size: u64,
        origin: Origin,
        objects: Option<(TypeId, u64)>,
    ) -> bool {
        let fits = start.is_multiple_of(BLOCK) && start < 1 << 63 && size < BLOCK / 2;
        if !fits || self.regions.contains_key(&start) {
            return false;
        }
        let (birth, contents) = (self.births, Arc::default());
        self.births += 1;
        self.regions.insert(
            start,
            Region {
                start,
                size,
                origin,
                objects,
                birth,
                is_exposed: false,
                owed_by: None,
                contents,
                numbering: self.numbering.clone(),
            },
        );
        true
    }

    pub(super) fn remove(&mut self, start: u64) -> Option<Region> {
        let region = self.regions.remove(&start);
        let origin = region.as_ref().map(|region| region.origin);
        let is_local = matches!(origin, Some(Origin::Local(..) | Origin::Stack { .. }));
        Arc::make_mut(&mut self.ended).insert(start, is_local);
        region
    }

    /// Whether the address lies in a block that was live, and has not come back.
    pub fn has_ended(&self, address: u64) -> bool {
        self.near(address).is_none() && self.ended.contains_key(&address::split(address).0)
    }

    /// Whether that block was on the stack.
    pub fn was_local(&self, address: u64) -> bool {
        self.has_ended(address) && self.ended[&address::split(address).0]
    }

    /// Nothing if the cell is not live.
    pub(super) fn load(&self, types: &Types, cell: Cell) -> Option<Value> {
        let region = self.holding(cell.address, cell.size(types))?;
        Some(region.read(
            types,
            Leaf {
                offset: cell.address - region.start,
                ty: cell.ty,
                field: cell.field,
            },
        ))
    }

    /// The cell must be live.
    pub(super) fn store(&mut self, types: &Types, cell: Cell, value: Value) {
        let value = value.map(|value| value & ones(width(types, cell.ty)));
        let bits = value.and_then(|value| self.encode(types, cell.ty, value));
        let (contents, offset) = self.contents_mut(cell.address);
        match cell.ghost(types) {
            Some(field) => drop(contents.ghosts.insert((offset, field), value)),
            None => contents.write(offset, cell.bits(types), bits),
        }
    }

    /// Sets live bytes, and with them the ghost fields of the structs that they cover.
    pub(super) fn fill(&mut self, types: &Types, address: u64, size: u64, byte: Byte) {
        let (contents, offset) = self.contents_mut(address);
        let range = offset..offset + size;
        contents.fill(range.clone(), byte);
        contents
            .ghosts
            .retain(|&(at, field), _| !covers(types, &range, at, field));
        if byte != Ok(0) && types.fields.iter().any(|field| field.is_ghost) {
            let leaves = self
                .near(address)
                .map(|region| region.leaves(types, range))
                .unwrap_or_default();
            let cells = leaves
                .into_iter()
                .map(|leaf| Cell::of(address - offset, leaf));
            for cell in cells.filter(|cell| cell.ghost(types).is_some()) {
                self.store(
                    types,
                    cell,
                    byte.map(|byte| u128::from_le_bytes([byte; 16])),
                );
            }
        }
    }

    /// `memmove` between live bytes, with the ghost fields of the structs that they cover.
    pub(super) fn copy(&mut self, types: &Types, target: u64, source: u64, size: u64) {
        let (start, from) = address::split(source);
        let (old, from) = (self.regions[&start].contents.clone(), from as u64);
        let stretches = old.stretches(from..from + size);
        let ghosts = old
            .ghosts
            .iter()
            .filter(|&(&(at, field), _)| covers(types, &(from..from + size), at, field));
        let ghosts: Vec<_> = ghosts
            .map(|(&(at, field), &value)| (at - from, field, value))
            .collect();
        drop(old);
        let (contents, to) = self.contents_mut(target);
        let mut offset = to;
        for (length, byte) in stretches {
            contents.fill(offset..offset + length, byte);
            offset += length;
        }
        contents
            .ghosts
            .retain(|&(at, field), _| !covers(types, &(to..to + size), at, field));
        contents.ghosts.extend(
            ghosts
                .into_iter()
                .map(|(at, field, value)| ((to + at, field), value)),
        );
    }

    fn contents_mut(&mut self, address: u64) -> (&mut Contents, u64) {
        let region = self
            .near_mut(address)
            .expect("callers check that what they write is live");
        (Arc::make_mut(&mut region.contents), address - region.start)
    }
}

/// Whether the range holds the whole struct, at offset `at`, to which the field belongs.
pub(super) fn covers(types: &Types, range: &Range<u64>, at: u64, field: FieldId) -> bool {
    range.start <= at && at + types.records[types[field].record].size <= range.end
}

impl Region {
    pub fn read(&self, types: &Types, leaf: Leaf) -> Value {
        let cell = Cell::of(self.start, leaf);
        if let Some(field) = cell.ghost(types) {
            return self
                .contents
                .ghosts
                .get(&(leaf.offset, field))
                .copied()
                .unwrap_or(Ok(0));
        }
        let bits = cell.bits(types);
        let value = self.contents.read(leaf.offset, bits)?;
        Ok(match types[leaf.ty] {
            Type::Bool => u128::from(value != 0),
            Type::Pointer(_) => address_numbered(&self.numbering, value),
            Type::Int(width, Sign::Signed) => Sign::Signed.resize(value, bits.width, width),
            _ => value,
        })
    }

    /// The scalars that have a byte in `range`, by the region's type.
    pub fn leaves(&self, types: &Types, range: Range<u64>) -> Vec<Leaf> {
        let Some((ty, count)) = self.objects else {
            return Vec::new();
        };
        let (size, end) = (types.size(ty).max(1), range.end.min(self.size));
        let mut leaves = Vec::new();
        // A struct that is alone may have a flexible array that goes on after it.
        let indices = if count == 1 {
            0..1
        } else {
            range.start / size..end.div_ceil(size).min(count)
        };
        for base in indices.map(|index| index * size) {
            let last = if count == 1 {
                end
            } else {
                (end - base).min(size)
            };
            let within = types.leaves(ty, range.start.saturating_sub(base)..last);
            leaves.extend(within.into_iter().map(|leaf| Leaf {
                offset: base + leaf.offset,
                ..leaf
            }));
        }
        leaves.retain(|&leaf| types.bit_range(leaf).end <= self.size * 8);
        leaves
    }

    /// The first scalars and all that have been written, in order. All others are zero, or far into a long fill.
    pub fn notable_leaves(&self, types: &Types) -> Vec<Leaf> {
        const FIRST_BYTES: u64 = 512;
        let later = self
            .contents
            .varied()
            .filter(|page| page.start >= FIRST_BYTES);
        let ghosts = self.contents.ghosts.keys();
        let ghosts = ghosts.map(|&(offset, field)| Leaf {
            offset,
            ty: types[field].ty,
            field: Some(field),
        });
        let leaves = std::iter::once(0..FIRST_BYTES)
            .chain(later)
            .flat_map(|range| self.leaves(types, range));
        leaves
            .chain(ghosts)
            .collect::<indexmap::IndexSet<_, rustc_hash::FxBuildHasher>>()
            .into_iter()
            .collect()
    }

    /// The offsets of the objects of type `inner`, or nothing if there are too many to list.
    pub fn offsets_of(&self, types: &Types, inner: TypeId) -> Option<Vec<u64>> {
        const MOST: usize = 1 << 20;
        let Some((ty, count)) = self.objects.filter(|_| self.origin != Origin::Passed) else {
            return Some(Vec::new());
        };
        let within = types.offsets_of(ty, &|it| it == inner, MOST)?;
        let count = if within.is_empty() { 0 } else { count };
        let all = (0..count).flat_map(|index| {
            within
                .iter()
                .map(move |offset| index * types.size(ty) + offset)
        });
        (count.saturating_mul(within.len() as u64) <= MOST as u64).then(|| all.collect())
    }

    /// The bytes are known to be in bounds.
    fn has(&self, types: &Types, offset: u64, inner: TypeId) -> bool {
        let typed = |(ty, count): (TypeId, u64)| {
            let size = types.size(ty).max(1);
            (offset / size < count && types.has_at(ty, offset % size, inner))
                || (count > 0 && types.has_at(ty, offset, inner))
        };
        self.origin != Origin::Passed && (types.is_raw(inner) || self.objects.is_some_and(typed))
    }

    /// Each aligned word that is not zero, and each ghost field, with its offset: all that may be a pointer.
    pub(super) fn words(&self) -> impl Iterator<Item = (u64, u64)> {
        self.words_every(self.word_width() as usize / 8)
    }

    fn word_width(&self) -> u32 {
        if self.numbering.is_some() { 32 } else { 64 }
    }

    /// The same, of the words that start so many bytes apart.
    pub(super) fn words_every(&self, step: usize) -> impl Iterator<Item = (u64, u64)> {
        let width = self.word_width();
        let offsets = self
            .contents
            .varied()
            .flat_map(move |page| page.step_by(step));
        let words = offsets.map(move |offset| {
            let bits = self.contents.read(offset, BitField { shift: 0, width });
            (
                offset,
                bits.map(|bits| address_numbered(&self.numbering, bits)),
            )
        });
        let ghosts = self
            .contents
            .ghosts
            .iter()
            .map(|(&(offset, _), &value)| (offset, value));
        words
            .chain(ghosts)
            .filter_map(|(offset, value)| Some((offset, value.ok().filter(|&it| it != 0)? as u64)))
    }
}
