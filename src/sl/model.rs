//! A concrete heap, with values for the constants and meanings for the uninterpreted symbols.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::expr::{Expr, HeapId, SymbolId};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub heap: HeapId,
    pub address: i64,
    pub contents: SmallVec<[i64; 4]>,
}

#[derive(Debug, Clone, Default)]
pub struct Model {
    /// A variable that is not listed is 0.
    pub(super) values: BTreeMap<Expr, i64>,
    pub(super) cells: Vec<Cell>,
    /// Bodies over the symbols' own parameters. A symbol that is not listed is 0, or false, everywhere.
    pub(super) bodies: BTreeMap<SymbolId, Expr>,
}

impl Model {
    pub(super) fn value(&self, variable: Expr) -> i64 {
        self.values.get(&variable).copied().unwrap_or(0)
    }
}
