//! Symbolic heaps, and the inductive predicates that they use.
//!
//! A [`Heap`] is a separating conjunction of objects and of [`Part`]s, which are instances of predicates. Different nodes
//! stand for different blocks, whether they are spelled out or folded away, so comparing pointers needs no unfolding.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Range, Slots};
use crate::base::{Id, IdVec, index_type};
use crate::ir::{BlockId, FunctionId, GlobalId, LocalId, Site, TypeId};

index_type!(pub NodeId);
index_type!(pub PredicateId);

impl NodeId {
    /// The first node of every heap. Each pointer to it is some dead address, and no two need be the same.
    pub const DANGLING: NodeId = NodeId(0);

    pub fn of_global(global: GlobalId) -> Self {
        Self::new(1 + global.index())
    }

    /// That of [`Storage::Anchors`].
    pub fn keeper(program: &crate::ir::Program) -> Self {
        Self::new(1 + program.globals.len())
    }
}

/// Numbers of one name are equal, so what a test shows of one holds of all. Invariants use no names.
pub type Name = Option<std::num::NonZeroU32>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Value {
    /// As a pointer, it is NULL or has an unknown target.
    Number(Range, Name),
    /// With an offset in bytes.
    Pointer(NodeId, i32),
    Function(FunctionId),
    /// The number of blocks of this type plus a constant, wrapped. It is only ever copied, or moved by a constant.
    Count(TypeId, i32),
    /// Only a cell has it, and no expression.
    Slots(Slots),
    /// A link that the entry was handed and has not read. It is never copied, so it stays the only way to its target.
    Unexplored,
}

/// `start` and `width` count bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell {
    pub start: u32,
    pub width: u32,
    pub value: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage {
    /// A block is owed if to lose it is a leak that is still to be ruled out.
    Heap {
        is_owed: bool,
        is_stream: bool,
    },
    Stack {
        is_constant: bool,
    },
    Global(GlobalId),
    Constant(GlobalId),
    /// It was live on entry. Only the bytes from `start` up to `end` are known to be there, and to use the others or free
    /// it is a need. It counts as owed, since the axioms cannot be checked of an object that has been lost.
    Entry {
        start: u32,
        end: u32,
    },
    /// It was live on entry, and has been come to by exploring.
    Given,
    /// It stands in for memory that is in no state, during one access.
    Outside,
    /// No object of the program. It follows the globals, and points at what the entry's caller can still reach.
    Anchors,
    /// A call in a recursion, which waits at this site. See [`Frame::suspend`].
    Frame(Site),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object {
    pub storage: Storage,
    pub size: u32,
    /// It says where the axioms apply. Any access within the size is allowed.
    pub ty: Option<TypeId>,
    /// In order and disjoint. Other bits hold anything. Only a run of zeros or of slots is wider than a scalar.
    pub cells: Vec<Cell>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Object(Rc<Object>),
    /// A live object that exactly one part owns.
    Folded,
    /// In a rule: a port that the predicate only points at.
    Outside,
    /// Nothing has been allocated since, so no other node has its address.
    Freed,
    /// It is dead, and a later object may have its address.
    Stale,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Part {
    pub predicate: PredicateId,
    pub arguments: SmallVec<[NodeId; 6]>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Heap {
    pub nodes: IdVec<NodeId, Node>,
    pub parts: Vec<Part>,
}

/// The least set of fragments of heap that is closed under the rules.
#[derive(Debug, Clone)]
pub struct Predicate {
    pub ports: Vec<Port>,
    /// Some block in it may be owed.
    pub is_owed: bool,
    /// Some owed block in it may be out of reach of all the ports that it owns.
    pub has_garbage: bool,
    pub rules: Vec<Rc<Rule>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Port {
    /// The object lies in the fragment. Otherwise the fragment only points at it.
    pub is_owned: bool,
    /// A bit for each port to which pointers in the fragment surely lead from this one.
    pub reaches: u32,
}

/// The nodes of the body that are not ports are existentially quantified.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Rule {
    pub body: Heap,
    pub ports: SmallVec<[NodeId; 6]>,
}

pub type Predicates = IdVec<PredicateId, Predicate>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    /// In a caller's frame, the call.
    pub site: Site,
    /// In order. One that is missing holds anything, and one in memory holds its address. Numbers beyond those of the
    /// function's locals are for blocks from `alloca`.
    pub locals: Vec<(LocalId, Value)>,
    /// The caller, if it is suspended rather than the frame before this one. After the entry has returned, the object
    /// of which the axioms are being checked.
    pub caller: Option<NodeId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct State {
    /// The globals follow [`NodeId::DANGLING`], in order.
    pub heap: Heap,
    pub frames: Vec<Frame>,
    /// There may be objects beside those of the heap, at which nothing that is known points. Whether any may be owed.
    pub has_garbage: bool,
}

impl Value {
    pub const ZERO: Value = Value::number(0);

    pub const fn number(number: i128) -> Self {
        Value::Number(Range::only(number), None)
    }

    pub fn target(self) -> Option<NodeId> {
        match self {
            Value::Pointer(node, _) => Some(node),
            _ => None,
        }
    }

    pub fn renamed(self, rename: impl FnOnce(NodeId) -> NodeId) -> Self {
        match self {
            Value::Pointer(node, offset) => match rename(node) {
                NodeId::DANGLING => Value::Pointer(NodeId::DANGLING, 0),
                node => Value::Pointer(node, offset),
            },
            _ => self,
        }
    }
}

impl Cell {
    pub fn end(&self) -> u32 {
        self.start + self.width
    }
}

impl Hash for Object {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.storage, self.size).hash(hasher);
        // Tables and strings are long, and the same in every state.
        if !matches!(self.storage, Storage::Constant(_)) {
            self.cells.hash(hasher);
        }
    }
}

impl Object {
    pub fn targets(&self) -> impl Iterator<Item = NodeId> {
        self.cells.iter().filter_map(|cell| cell.value.target())
    }

    /// The cells that stand for slots with fragments behind them.
    pub fn owning_cells(&self) -> impl Iterator<Item = &Cell> {
        let owns =
            |cell: &&Cell| matches!(cell.value, Value::Slots(slots) if slots.target.is_some());
        self.cells.iter().filter(owns)
    }

    /// The positions of the cells that have a bit from `start` up to `end`.
    pub fn overlapping(&self, start: u32, end: u32) -> std::ops::Range<usize> {
        self.cells.partition_point(|cell| cell.end() <= start)
            ..self.cells.partition_point(|cell| cell.start < end)
    }

    /// What is known of the bits from `start` up to `end`. Of a piece of a scalar, that is only whether it is zero.
    pub fn slice(&self, start: u32, end: u32) -> impl Iterator<Item = Cell> {
        let cells = self.cells[self.overlapping(start, end)].iter();
        cells.filter_map(move |cell| clip(cell, start, end))
    }

    /// Makes these cells all that is known of the bits from `start` up to `end`.
    pub fn overwrite(&mut self, start: u32, end: u32, cells: impl IntoIterator<Item = Cell>) {
        let positions = self.overlapping(start, end);
        let old = &self.cells[positions.clone()];
        let before = old.first().and_then(|cell| clip(cell, 0, start));
        let after = old.last().and_then(|cell| clip(cell, end, u32::MAX));
        let near = positions.start.saturating_sub(1)..self.cells.len().min(positions.end + 1);
        let mut new = self.cells[near.start..positions.start].to_vec();
        new.extend(before.into_iter().chain(cells).chain(after));
        new.extend_from_slice(&self.cells[positions.end..near.end]);
        // Zeros have one form, whether they came from `calloc` or were stored one by one.
        new.dedup_by(|next, run| {
            let joins = run.end() == next.start && [run.value, next.value] == [Value::ZERO; 2];
            run.width += if joins { next.width } else { 0 };
            joins
        });
        self.cells.splice(near, new);
    }

    /// Shares the object if none of its pointers changes.
    pub fn renamed(self: &Rc<Self>, rename: impl Fn(NodeId) -> NodeId) -> Rc<Self> {
        let mut object = self.clone();
        for (position, cell) in self.cells.iter().enumerate() {
            if cell.value.target().is_some() && cell.value.renamed(&rename) != cell.value {
                Rc::make_mut(&mut object).cells[position].value = cell.value.renamed(&rename);
            }
        }
        object
    }
}

fn clip(cell: &Cell, start: u32, end: u32) -> Option<Cell> {
    let (start, end) = (start.max(cell.start), end.min(cell.end()));
    let width = end.checked_sub(start).filter(|&width| width > 0)?;
    let is_divisible = match cell.value {
        Value::Slots(slots) => [start - cell.start, width]
            .iter()
            .all(|bits| bits.is_multiple_of(slots.width)),
        value => matches!(value, Value::Number(Range::ZERO, _)),
    };
    (width == cell.width || is_divisible).then_some(Cell {
        start,
        width,
        ..*cell
    })
}

impl Node {
    pub fn object(&self) -> Option<&Rc<Object>> {
        match self {
            Node::Object(object) => Some(object),
            _ => None,
        }
    }

    /// Whether to lose it may be to lose an owed block.
    pub fn is_owed(&self) -> bool {
        self.object().is_some_and(|object| {
            matches!(
                object.storage,
                Storage::Heap { is_owed: true, .. } | Storage::Entry { .. }
            ) || object.owning_cells().next().is_some()
        })
    }

    pub fn is_live(&self) -> bool {
        matches!(self, Node::Object(_) | Node::Folded)
    }

    pub fn is_dead(&self) -> bool {
        matches!(self, Node::Freed | Node::Stale)
    }
}

impl Default for Heap {
    fn default() -> Self {
        Self {
            nodes: vec![Node::Stale].into(),
            parts: Vec::new(),
        }
    }
}

impl Heap {
    /// The position of the part that owns a folded node, and the node's port in it.
    pub fn owner(&self, node: NodeId, predicates: &Predicates) -> Option<(usize, usize)> {
        self.parts.iter().enumerate().find_map(|(position, part)| {
            let port = part.arguments.iter().position(|&other| other == node)?;
            predicates[part.predicate].ports[port]
                .is_owned
                .then_some((position, port))
        })
    }

    /// Replaces the part at this position by the body of a rule.
    pub fn unfold(&mut self, position: usize, rule: &Rule) {
        let part = self.parts.swap_remove(position);
        let mut names: SmallVec<[NodeId; 12]> = SmallVec::new();
        for node in rule.body.nodes.ids() {
            names.push(match rule.ports.iter().position(|&port| port == node) {
                Some(port) => part.arguments[port],
                None if node == NodeId::DANGLING => node,
                None => self.nodes.push(Node::Folded),
            });
        }
        let rename = |node: NodeId| names[node.index()];
        for (node, content) in rule.body.nodes.entries() {
            if let Node::Object(object) = content {
                self.nodes[rename(node)] = Node::Object(object.renamed(rename));
            }
        }
        self.parts.extend(rule.body.parts.iter().map(|part| Part {
            predicate: part.predicate,
            arguments: part.arguments.iter().copied().map(rename).collect(),
        }));
    }

    /// The nodes to which pointers surely lead from the roots.
    pub fn reached(
        &self,
        mut pending: Vec<NodeId>,
        predicates: &Predicates,
    ) -> IdVec<NodeId, bool> {
        let mut is_reached: IdVec<NodeId, bool> = vec![false; self.nodes.len()].into();
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut is_reached[node], true) {
                continue;
            }
            if let Node::Object(object) = &self.nodes[node] {
                pending.extend(object.targets());
            } else if let Some((position, port)) = self.owner(node, predicates) {
                let part = &self.parts[position];
                let reaches = predicates[part.predicate].ports[port].reaches;
                let ports = (0..part.arguments.len()).filter(|port| reaches >> port & 1 == 1);
                pending.extend(ports.map(|port| part.arguments[port]));
            }
        }
        is_reached
    }

    /// Whether some block in it may be owed.
    pub fn is_owed(&self, predicates: &Predicates) -> bool {
        self.nodes.iter().any(Node::is_owed)
            || self
                .parts
                .iter()
                .any(|part| predicates[part.predicate].is_owed)
    }

    /// Whether some owed block may be out of reach of the roots.
    pub fn has_garbage(&self, roots: Vec<NodeId>, predicates: &Predicates) -> bool {
        let is_reached = self.reached(roots, predicates);
        let has_garbage = |part: &Part| {
            let predicate = &predicates[part.predicate];
            let mut ports = predicate.ports.iter().zip(&part.arguments);
            predicate.has_garbage
                || predicate.is_owed
                    && ports.any(|(port, &node)| port.is_owned && !is_reached[node])
        };
        let mut nodes = self.nodes.entries();
        nodes.any(|(node, content)| content.is_owed() && !is_reached[node])
            || self.parts.iter().any(has_garbage)
    }
}

/// In a suspended frame, each local has this many bits to itself, after those of the link to the caller.
pub const SLOT: u32 = 64;

impl Frame {
    /// At the start of the function.
    pub fn new(function: FunctionId, caller: Option<NodeId>) -> Self {
        let (block, index) = (BlockId::START, 0);
        Frame {
            site: Site {
                function,
                block,
                index,
            },
            locals: Vec::new(),
            caller,
        }
    }
    pub fn get(&self, local: LocalId) -> Option<Value> {
        let found = self.locals.iter().find(|(other, _)| *other == local);
        found.map(|&(_, value)| value)
    }

    pub fn set(&mut self, local: LocalId, value: Value) {
        match self.locals.binary_search_by_key(&local, |pair| pair.0) {
            Ok(position) => self.locals[position].1 = value,
            Err(position) => self.locals.insert(position, (local, value)),
        }
    }

    pub fn forget(&mut self, local: LocalId) {
        self.locals.retain(|(other, _)| *other != local);
    }

    pub fn targets(&self) -> impl Iterator<Item = NodeId> {
        let values = self.locals.iter().filter_map(|(_, value)| value.target());
        values.chain(self.caller)
    }

    /// The stack of a recursion is a list like any other, and is folded along with the objects that it points at.
    pub fn suspend(&self, width: impl Fn(LocalId) -> u32) -> Object {
        let link = self.caller.map(|caller| Cell {
            start: 0,
            width: SLOT,
            value: Value::Pointer(caller, 0),
        });
        let locals = self.locals.iter().map(|&(local, value)| Cell {
            start: (1 + local.index() as u32) * SLOT,
            width: width(local),
            value,
        });
        Object {
            storage: Storage::Frame(self.site),
            size: 0,
            ty: None,
            cells: link.into_iter().chain(locals).collect(),
        }
    }

    pub fn resume(object: &Object) -> Option<Frame> {
        let Storage::Frame(site) = object.storage else {
            return None;
        };
        let (link, locals) = object.cells.split_at(object.overlapping(0, SLOT).end);
        let local = |cell: &Cell| (LocalId::new((cell.start / SLOT) as usize - 1), cell.value);
        Some(Frame {
            site,
            locals: locals.iter().map(local).collect(),
            caller: link.first().and_then(|cell| cell.value.target()),
        })
    }
}

impl State {
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a run has its entry's frame")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a run has its entry's frame")
    }

    /// Ends the life of an object that is unfolded. What its slots own is lost.
    pub fn release(&mut self, node: NodeId) {
        let dead = std::mem::replace(&mut self.heap.nodes[node], Node::Freed);
        self.recount(dead.object().and_then(|object| object.counted_as()), -1);
        self.has_garbage |= dead
            .object()
            .is_some_and(|object| object.owning_cells().next().is_some());
    }

    pub fn globals(&self) -> impl Iterator<Item = NodeId> {
        let is_global = |node: &Node| {
            let storage = node.object().map(|object| object.storage);
            matches!(
                storage,
                Some(Storage::Global(_) | Storage::Constant(_) | Storage::Anchors)
            )
        };
        let nodes = self.heap.nodes.entries().skip(1);
        nodes.map_while(move |(node, content)| is_global(content).then_some(node))
    }

    /// The globals, and what the locals point at.
    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        self.globals()
            .chain(self.frames.iter().flat_map(Frame::targets))
    }
}
