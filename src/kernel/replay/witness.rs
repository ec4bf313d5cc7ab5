//! A proposed failing run. Nothing in it is trusted.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::ir::{FieldId, Site, TypeId};

/// Whatever it leaves out is zero, and an address that it leaves out is a new one.
#[derive(Debug, Clone, Default)]
pub struct Witness {
    /// What is live on entry, beside the globals. Each can be freed.
    pub objects: Vec<Object>,
    /// The contents of these objects, and of the globals unless the entry is `main`.
    pub memory: Vec<Write>,
    /// One for each parameter.
    pub arguments: Vec<Choice>,
    /// How each open choice falls, in turn, each time the run comes to the instruction.
    pub choices: FxHashMap<Site, VecDeque<Choice>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Object {
    /// The start of a block among `address::ENTRY_OBJECTS`.
    pub address: u64,
    pub ty: TypeId,
    /// How many objects of that type lie side by side.
    pub count: u64,
}

/// | Instruction | `value` | `writes` |
/// |---|---|---|
/// | `Choose`, or `Declare` of a scalar not in memory | the value | |
/// | `Declare` in memory, `Allocate` | the address: new, freed, or NULL | the first contents |
/// | `Clobber`, or `Call` of a function with no body | the result | what it changes |
///
/// For an aggregate argument or result, `value` is a new address and `writes` include its contents there.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    pub value: u128,
    pub writes: Vec<Write>,
    /// What a function with no body allocates.
    pub objects: Vec<Object>,
}

/// A scalar of type `ty`. If `field` is a bit-field or a ghost field, that field alone is written.
#[derive(Debug, Clone, Copy)]
pub struct Write {
    pub address: u64,
    pub ty: TypeId,
    pub field: Option<FieldId>,
    pub value: u128,
}
