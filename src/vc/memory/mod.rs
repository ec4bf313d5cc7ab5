//! C's memory, as formulas.
//!
//! A pointer is an address. Globals, locals and allocations have constant ones, and a pointer from outside is opaque.
//! The scalars in memory are *cells*, and cells that no pointer can confuse lie in different *regions*: by default, one
//! for each field of each struct. A region's contents are an unknown function under a *history* of stores, and a read
//! becomes a chain of choices over that history. Which objects are live has a history of the same kind.
//!
//! `origin` keeps track of what each pointer really points at, so `fit` and `targets` can follow casts, unions and
//! `container_of`.
//! `strays` and `unions` cover what an opaque pointer hides of those.

mod access;
mod allocation;
mod area;
mod blocks;
mod bulk;
mod cells;
mod constants;
mod elements;
mod extent;
mod fit;
mod history;
mod laws;
mod layout;
mod library;
mod lookup;
mod members;
mod origin;
mod ranges;
mod release;
mod reuse;
mod rows;
mod strays;
mod strings;
mod targets;
mod unions;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::access::Access;
pub use self::area::Area;
pub use self::blocks::Storage;
pub use self::cells::{Cell, Class, EpochId, Region, RegionId};
pub use self::history::{Change, Event, Source, Topic, Version};
pub use self::laws::Census;
pub use self::members::Naming;
pub use self::origin::Provenance;
pub use self::reuse::Vacancies;
pub use self::rows::Row;
use crate::base::IdVec;
use crate::ir::{FieldId, GlobalId, Site, Type, TypeId, Types};
use crate::logic::bits::Sign;
use crate::logic::{Sort, Symbol, Term};

/// The types that a pointer may not tell apart share a kind: an array and its element, `int` and `unsigned`.
pub type Kind = Type;

pub const BYTE: Kind = Type::Int(8, Sign::Unsigned);

pub fn kind_of(types: &Types, ty: TypeId) -> Kind {
    match types[types.element(ty)] {
        Type::Void => BYTE,
        Type::Int(width, _) => Type::Int(width, Sign::Unsigned),
        other => other,
    }
}

/// What earlier runs of the same entry have found out about its pointers.
#[derive(Debug, Default, Clone)]
pub struct Aliasing {
    /// The kinds of scalar that are accessed through a pointer that may point into any struct.
    pub open: FxHashSet<Kind>,
    /// Pointers to these types have been made by `container_of`, so only a part of their object may exist.
    pub conjured: FxHashSet<TypeId>,
    /// Pointers to these types have been made to point at something else.
    pub punned: FxHashSet<Kind>,
    /// The unions that are read, or to whose members pointers are made.
    pub unions: std::collections::BTreeSet<TypeId>,
    /// Pointers to these types have been made to point at members of unions, and then lost track of.
    pub overlaid: FxHashSet<Kind>,
    /// Opaque pointers to these types have been moved from one object to the next.
    pub stepped: FxHashSet<TypeId>,
    /// The positions of the `char *` parameters that are written through and then read as strings.
    pub texts: std::collections::BTreeSet<usize>,
    /// The types that untyped allocations take later, by the chain of calls that makes them.
    pub allocated: FxHashMap<Vec<Site>, TypeId>,
    /// A pointer to a freed block is used after a later allocation, which may have got its address.
    pub recalls_freed: bool,
    /// The present run has found something that it should have known from its start.
    pub has_grown: bool,
    pub has_typed_block: bool,
}

impl Aliasing {
    /// Whether each pointer that the run has let go of points at its type, and at nothing that one to another type does.
    pub fn keeps_to_types(&self) -> bool {
        self.punned.is_empty() && self.overlaid.len() < 2
    }

    pub fn for_next_run(mut self) -> Self {
        // While a block had no type, every pointer into it looked like a cast from another.
        if self.has_typed_block {
            self.punned.clear();
        }
        Self {
            has_grown: false,
            has_typed_block: false,
            ..self
        }
    }
}

#[derive(Default)]
pub struct Memory {
    pub aliasing: Aliasing,
    pub history: history::History,
    /// The stores of pointers other than NULL, but for the ones in trial runs that have been taken back.
    pub pointer_stores: Vec<(Cell, Term)>,

    pub regions: IdVec<RegionId, Region>,
    region_ids: FxHashMap<Result<FieldId, Kind>, RegionId>,
    pub epochs: IdVec<EpochId, cells::Epoch>,
    /// The unknown functions, in the order of their first use.
    pub contents: indexmap::IndexMap<(EpochId, RegionId), Symbol, rustc_hash::FxBuildHasher>,
    pub lives: indexmap::IndexMap<(EpochId, Kind, bool), Symbol, rustc_hash::FxBuildHasher>,
    pub symbol_epochs: FxHashMap<Symbol, EpochId>,
    symbol_regions: FxHashMap<Symbol, RegionId>,
    /// The states in which the live objects were not all known.
    pub censuses: Vec<Census>,
    indexings: indexmap::IndexSet<laws::Indexing, rustc_hash::FxBuildHasher>,
    pub blocks: Vec<blocks::Block>,
    pub escapes: blocks::Escapes,
    /// The globals that the run has named.
    pub globals: indexmap::IndexSet<GlobalId, rustc_hash::FxBuildHasher>,
    /// The constant pointers that are no object.
    pub poisons: indexmap::IndexSet<Term, rustc_hash::FxBuildHasher>,
    /// What the run has freed.
    freed: Vec<(Term, Kind)>,
    /// The allocations that got an old address, by that address, each with the number of its block.
    reused: FxHashMap<Term, (Area, usize)>,
    traces: reuse::Traces,
    /// What may have followed the scalars from outside that the run has freed, in their blocks.
    freed_tails: Vec<Area>,
    pointers: origin::Pointers,
    pub members: members::Members,
    pub rows: rows::Rows,
    pub strays: strays::Strays,
    lookups: lookup::Lookups,
    /// What was last read at each address in memory of unknown type, and when.
    unknown_reads: FxHashMap<(Term, TypeId, Option<FieldId>), (super::state::Heap, Term)>,
    pub strings: strings::Strings,
    /// The unknown function that gives the number of bytes from an address to the end of its block.
    pub room: Option<Symbol>,
    /// And the one that gives the number before it.
    lead: Option<Symbol>,
    /// Something has been written at an address that is not constant.
    has_opaque_write: bool,
    /// Pointers to different types have been compared.
    pub mixes_types: bool,
    /// The run is that of `main`.
    pub is_fresh: bool,
    /// Blocks from outside may be as large as the address space. Otherwise they are needed to stay under 2 GiB, so
    /// that an `int` can hold a length.
    pub has_huge_blocks: bool,
}

impl Memory {
    /// The sort of the sizes of such blocks.
    fn extent(&self) -> Sort {
        Sort::Int(if self.has_huge_blocks { 56 } else { 31 })
    }
    /// Whether the run has used cells of this kind that are no fields with regions of their own.
    pub fn has_region_of(&self, kind: Kind) -> bool {
        self.region_ids.contains_key(&Err(kind))
    }

    pub fn has_freed(&self, kind: Kind) -> bool {
        self.freed.iter().any(|&(_, freed)| freed == kind)
    }

    /// The fields that have regions of their own.
    pub fn used_fields(&self) -> FxHashSet<FieldId> {
        self.regions
            .iter()
            .filter_map(|region| region.field)
            .collect()
    }

    /// The allocation that got this old address, if one did.
    pub fn reused_at(&self, address: Term) -> Option<Area> {
        self.reused.get(&address).map(|&(area, _)| area)
    }

    pub fn new(aliasing: Aliasing) -> Self {
        let mut memory = Self {
            aliasing,
            ..Self::default()
        };
        memory.new_epoch();
        memory
    }
}
