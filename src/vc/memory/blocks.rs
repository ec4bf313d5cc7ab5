//! The objects whose addresses are known, and which of them unseen code could know of.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::history::Reach;
use super::{Area, Cell, Class, EpochId};
use crate::base::Id;
use crate::ir::{GlobalId, Leaf, Site, address};
use crate::logic::{Node, Term};
use crate::vc::generator::Generator;
use crate::vc::ranges::Runs;

/// Beyond this many, hidden blocks are protected only where a pointer plainly points into one.
const MOST_SHELTERED: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Static,
    Stack,
    Heap,
}

/// A local or an allocation of this run.
#[derive(Debug)]
pub struct Block {
    pub area: Area,
    /// Where the program finds the object, which is elsewhere if `malloc` hands out an old address.
    pub alias: Term,
    pub storage: Storage,
    /// It is a `const` variable.
    pub is_constant: bool,
    pub is_stream: bool,
    /// A loop or a recursion makes it, so it is only the latest of its kind.
    pub is_one_of_many: bool,
    /// The code that makes it.
    pub site: crate::base::Span,
    /// If it is still waiting for a type: the chain of calls that made it.
    pub untyped: Option<Vec<Site>>,
    /// If it is never live, and stands for all that a call has allocated: when that returned.
    pub stands_for_many_since: Option<super::Version>,
    /// How many blocks had escaped before it did.
    pub(super) escaped: Option<usize>,
    /// The pointers that were stored in it while it was hidden.
    held: Vec<Term>,
}

#[derive(Debug, Default)]
pub struct Escapes {
    pub count: usize,
    /// Every pointer that has been stored, passed to unseen code or turned into an integer, and its parts.
    seen: FxHashSet<Term>,
    /// The hidden blocks that hold pointers.
    holders: Vec<usize>,
    /// The pointers to functions and globals that have been stored, each with its block if that is known.
    statics: IndexSet<(Term, Option<usize>), FxBuildHasher>,
    pub(super) globals: IndexSet<GlobalId, FxBuildHasher>,
}

impl Generator<'_> {
    /// Gives the area an address of its own. It is not yet live.
    pub(in crate::vc) fn new_block(&mut self, area: Area, storage: Storage, name: String) -> Area {
        let start =
            self.pointer(address::ALLOCATIONS + self.memory.blocks.len() as u64 * address::BLOCK);
        let area = Area { start, ..area };
        self.memory.blocks.push(Block {
            area,
            alias: start,
            storage,
            is_one_of_many: self.cuts > 0 || self.frames.iter().any(|it| it.summary.is_some()),
            site: self.span,
            untyped: None,
            is_constant: false,
            is_stream: false,
            stands_for_many_since: None,
            escaped: None,
            held: Vec::new(),
        });
        self.names.insert(start, name);
        area
    }

    pub(in crate::vc) fn block_at(&self, reach: Reach) -> Option<usize> {
        let Reach::Block(start) = reach else {
            return None;
        };
        address::index_in(address::ALLOCATIONS, self.memory.blocks.len(), start)
    }

    /// The block that starts at this pointer, be it at a new address or an old one.
    pub(in crate::vc) fn block_starting(&mut self, pointer: Term) -> Option<usize> {
        let reach = self.reach(pointer);
        self.block_at(reach)
            .or(self.memory.reused.get(&pointer).map(|&(_, block)| block))
    }

    pub(in crate::vc) fn is_stack_block(&self, block: usize) -> bool {
        self.memory.blocks[block].storage == Storage::Stack
    }

    pub(in crate::vc) fn escaped_areas(&self) -> Vec<(usize, Area)> {
        let escaped = self
            .memory
            .blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| block.escaped.is_some());
        escaped
            .map(|(index, block)| {
                (
                    index,
                    Area {
                        start: block.alias,
                        ..block.area
                    },
                )
            })
            .collect()
    }

    pub(super) fn hidden_block_at(&self, reach: Reach) -> Option<usize> {
        self.block_at(reach)
            .filter(|&index| self.memory.blocks[index].escaped.is_none())
    }

    pub(in crate::vc) fn global_at(&self, reach: Reach) -> Option<GlobalId> {
        let Reach::Block(start) = reach else {
            return None;
        };
        address::index_in(address::GLOBALS, self.program.globals.len(), start).map(GlobalId::new)
    }

    pub(in crate::vc) fn storage(&self, reach: Reach) -> Option<Storage> {
        self.block_at(reach)
            .map(|index| self.memory.blocks[index].storage)
            .or(self.global_at(reach).map(|_| Storage::Static))
    }

    /// The whole of the known block that an address lies in.
    pub(in crate::vc) fn enclosing(&mut self, reach: Reach) -> Option<Area> {
        let block = self
            .block_at(reach)
            .map(|index| self.memory.blocks[index].area);
        block.or_else(|| self.global_at(reach).map(|global| self.global_area(global)))
    }

    pub(in crate::vc) fn global_area(&mut self, global: GlobalId) -> Area {
        let (start, ty) = (
            self.pointer(address::of_global(global)),
            self.program.globals[global].ty,
        );
        let area = self.area(start, ty, Class::Alone);
        // Its definition may be longer than its type shows.
        let is_open = self.types.is_flexible(ty);
        let size = match &self.program.globals[global].initial {
            _ if !is_open && self.types.size(ty) > 0 => return area,
            Some(initial) if is_open => {
                let ends = initial.iter().map(|it| it.end(self.types));
                ends.fold(self.types.size(ty).max(1), u64::max)
            }
            _ => address::BLOCK / 4,
        };
        Area {
            size: self.long(size),
            ..area
        }
    }

    pub(in crate::vc) fn global_address(&mut self, global: GlobalId) -> Term {
        let start = self.pointer(address::of_global(global));
        if self.memory.globals.insert(global) {
            self.names
                .insert(start, format!("&{}", self.program.globals[global].name));
        }
        start
    }

    /// What the cell holds, if it is part of a constant global, or of any global that has its initial value.
    pub(super) fn constant_cell(&mut self, cell: Cell, is_initial: bool) -> Option<Term> {
        let (start, offset) = address::split(self.terms.value(cell.address)? as u64);
        let global = &self.program.globals[self.global_at(Reach::Block(start))?];
        let initial = global
            .initial
            .as_ref()
            .filter(|_| offset >= 0 && (global.is_constant || is_initial))?;
        let field = if let Class::Field(field) = cell.class {
            Some(field)
        } else {
            None
        };
        let leaf = Leaf {
            offset: offset as u64,
            ty: self.memory.regions[cell.region].ty,
            field,
        };
        Some(self.initial_value(initial, leaf))
    }

    /// Notes that unseen code may know this pointer, and so all that it leads to.
    pub(in crate::vc) fn escape(&mut self, pointer: Term) {
        if !self.memory.escapes.seen.insert(pointer) {
            return;
        }
        self.parts(pointer)
            .into_iter()
            .for_each(|part| self.escape(part));
        if self.terms.value(pointer).is_none() {
            return;
        }
        let reach = self.reach(pointer);
        let global = self.global_at(reach);
        self.memory.escapes.globals.extend(global);
        if let Some(index) = self.hidden_block_at(reach) {
            self.recall(pointer, Runs::All);
            self.memory.blocks[index].escaped = Some(self.memory.escapes.count);
            self.memory.escapes.count += 1;
            std::mem::take(&mut self.memory.blocks[index].held)
                .into_iter()
                .for_each(|held| self.escape(held));
        }
    }

    /// How many of the first blocks have escaped.
    pub(in crate::vc) fn escaped_among(&self, blocks: usize) -> usize {
        self.memory.blocks[..blocks]
            .iter()
            .filter(|block| block.escaped.is_some())
            .count()
    }

    pub(super) fn has_lost_untyped_block(&self) -> bool {
        self.memory
            .blocks
            .iter()
            .any(|block| block.untyped.is_some() && block.escaped.is_some())
    }

    /// Before a pointer appears from nowhere: it may be any that the run has made.
    pub(in crate::vc) fn escape_everything(&mut self) {
        let starts: Vec<Term> = self
            .memory
            .blocks
            .iter()
            .map(|block| block.area.start)
            .collect();
        starts.into_iter().for_each(|start| self.escape(start));
    }

    pub(in crate::vc) fn has_escaped(&self, pointer: Term) -> bool {
        self.memory
            .escapes
            .seen
            .contains(&self.terms.split_offset(pointer).0)
    }

    /// Whether a pointer to a constant global has escaped.
    pub(in crate::vc) fn has_lost_constant(&self) -> bool {
        self.memory
            .escapes
            .globals
            .iter()
            .any(|&global| self.program.globals[global].is_constant)
    }

    /// The pointers to functions and globals that have been stored where unseen code can find them, or `anywhere`.
    pub(in crate::vc) fn stored_statics(&self, anywhere: bool) -> Vec<Term> {
        let is_found = |block: Option<usize>| {
            anywhere || block.is_none_or(|it| self.memory.blocks[it].escaped.is_some())
        };
        self.memory
            .escapes
            .statics
            .iter()
            .filter(|it| is_found(it.1))
            .map(|it| it.0)
            .collect()
    }

    /// Notes the functions and globals at which a pointer may point. It is kept in this block, or who knows where.
    pub(super) fn note_statics(&mut self, pointer: Term, block: Option<usize>) {
        let statics = u128::from(address::FUNCTIONS)..u128::from(address::ENTRY_OBJECTS);
        for (source, _) in self.sources(pointer) {
            if self
                .terms
                .value(source)
                .is_some_and(|it| statics.contains(&it))
            {
                self.memory.escapes.statics.insert((source, block));
            }
        }
    }

    /// `may_call` says that the pointer's type can lead to a function.
    pub(super) fn note_stored(&mut self, pointer: Term, may_call: bool, address: Term) {
        let reach = self.reach(address);
        if may_call {
            self.note_statics(pointer, self.block_at(reach));
        }
        match self.hidden_block_at(reach) {
            Some(index) => {
                self.note_trace(pointer);
                self.memory
                    .escapes
                    .holders
                    .extend(self.memory.blocks[index].held.is_empty().then_some(index));
                self.memory.blocks[index].held.push(pointer);
            }
            None => self.escape(pointer),
        }
    }

    /// Before cells of hidden blocks become opaque: what they held can no longer be followed.
    pub(in crate::vc) fn escape_all_held(&mut self) {
        for index in std::mem::take(&mut self.memory.escapes.holders) {
            std::mem::take(&mut self.memory.blocks[index].held)
                .into_iter()
                .for_each(|held| self.escape(held));
        }
    }

    /// The blocks that no unseen code knows of, as the program sees them.
    pub(in crate::vc) fn hidden_areas(&self) -> impl Iterator<Item = Area> {
        self.memory
            .blocks
            .iter()
            .filter(|it| it.escaped.is_none())
            .map(|it| Area {
                start: it.alias,
                ..it.area
            })
    }

    /// Whether an address lies in a block that was hidden in an epoch or, `from_free`, that cannot be freed at all.
    pub(super) fn is_sheltered(
        &mut self,
        epoch: EpochId,
        address: Term,
        from_free: bool,
        holds: impl Fn(&mut Self, Area) -> Term,
    ) -> Term {
        let (when, reach) = (self.memory.epochs[epoch], self.reach(address));
        let is_choice = !matches!(
            self.terms.node(self.terms.split_offset(address).0),
            Node::Variable(_) | Node::Apply(..)
        );
        let shelters = |block: &Block| {
            block.escaped.is_none_or(|escaped| escaped >= when.escapes)
                || block.is_constant
                || (from_free && block.storage == Storage::Stack)
        };
        if let Reach::Block(_) = reach {
            let is_sheltered = self
                .block_at(reach)
                .is_some_and(|at| at < when.blocks && shelters(&self.memory.blocks[at]));
            return Term::from_bool(is_sheltered || (from_free && self.global_at(reach).is_some()));
        }
        // No opaque pointer leads to a hidden block. Saying so matters only to what is claimed of all objects.
        let is_opaque =
            matches!(reach, Reach::Below(_)) && !self.program.safety.is_strict && !is_choice;
        let matters = |block: &Block| {
            !is_opaque || block.escaped.is_some() || self.outline.has_axioms(block.area.ty)
        };
        let named = self.is_coarse().then(|| self.sources(address));
        let is_named = |block: &Block| {
            let start = |pointer| Some(address::split(self.terms.value(pointer)? as u64).0);
            let is_in_it = |&(source, _): &(Term, u64)| start(source) == start(block.area.start);
            named.as_ref().is_none_or(|all| all.iter().any(is_in_it))
        };
        let blocks = self.memory.blocks[..when.blocks]
            .iter()
            .filter(|block| shelters(block) && matters(block) && is_named(block));
        let areas: Vec<Area> = blocks
            .take(MOST_SHELTERED)
            .map(|block| block.area)
            .collect();
        let inside: Vec<Term> = areas.into_iter().map(|area| holds(self, area)).collect();
        self.terms.any(inside)
    }
}
