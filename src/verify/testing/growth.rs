//! Grows a heap from the entry's parameters: each cell gets a value when an axiom or a `requires` first reads it, and a
//! value that makes one false is taken back. This is Korat's method.
//!
//! The order of the values favours heaps that programs build: a free link leads to a new node or to NULL, and only
//! links that lead back, or to the other end of a container, close cycles.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::dice::{Dice, Key, Topic};
use crate::ir::address::{self, BLOCK, ENTRY_OBJECTS};
use crate::ir::{
    Comparison, Expr, ExprKind, FieldId, Function, LocalId, Place, PlaceKind, Program, Type, TypeId,
};

/// The trials take turns at each size up to this.
const MOST_OBJECTS: usize = 8;
const MOST_CHOICES: usize = 400;
/// Of an object with more parts of one type, none is used.
const MOST_PARTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Parameter(LocalId),
    Memory(u64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell {
    pub location: Location,
    pub ty: TypeId,
    pub field: Option<FieldId>,
}

/// The object at position `n` starts block `n` of [`ENTRY_OBJECTS`].
#[derive(Debug, Clone, Copy)]
pub struct Node {
    pub ty: TypeId,
    /// Names the way that leads to it.
    pub key: Key,
    /// The node whose link it was made for.
    origin: Option<usize>,
    is_detached: bool,
}

#[derive(Default)]
pub struct Heap {
    pub nodes: Vec<Node>,
    pub cells: IndexMap<Cell, u128, FxBuildHasher>,
}

/// Why an expression has no value.
enum Gap {
    Open(Cell),
    /// It reads where no object is.
    Invalid,
    /// It is of a kind that is left to the interpreter to judge.
    Foreign,
}

/// The cells that are filled first come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// A link between nodes of one type, which only the axioms of its own node read.
    Onward,
    /// One that those of another node read.
    Back,
    /// A pointer to another type.
    Entrance,
    Argument,
    Number,
}

#[derive(Clone, Copy)]
enum Candidate {
    Known(u128),
    New(TypeId),
}

/// The subject of an axiom, or the variable of a quantifier.
#[derive(Clone, Copy, Default)]
struct Scope {
    subject: u64,
    variable: Option<(LocalId, u64)>,
}

pub struct Grower<'a, 'd> {
    program: &'a Program,
    entry: &'a Function,
    numbers: &'a [u128],
    dice: &'a mut Dice<'d>,
    heap: Heap,
    choices: usize,
    /// How many axioms and clauses have been evaluated.
    pub work: u64,
}

fn start_of(node: usize) -> u64 {
    ENTRY_OBJECTS + node as u64 * BLOCK
}

impl<'a, 'd> Grower<'a, 'd> {
    pub fn new(
        program: &'a Program,
        entry: &'a Function,
        numbers: &'a [u128],
        dice: &'a mut Dice<'d>,
    ) -> Self {
        Self {
            program,
            entry,
            numbers,
            dice,
            heap: Heap::default(),
            choices: 0,
            work: 0,
        }
    }

    pub fn grow(&mut self) -> Option<Heap> {
        self.extend().then(|| std::mem::take(&mut self.heap))
    }

    /// Fills the open cells, or else leaves the heap as it was.
    fn extend(&mut self) -> bool {
        let Some(open) = self.open_cells() else {
            return false;
        };
        let Some((cell, role)) = open.into_iter().min_by_key(|&(_, role)| role) else {
            return true;
        };
        let (owner, count) = (self.owner(cell), self.heap.nodes.len());
        let key = match cell.location {
            Location::Parameter(local) => Key::ROOT.then(local),
            Location::Memory(at) => {
                let key = owner.map_or(Key::ROOT, |owner| self.heap.nodes[owner].key);
                key.then(address::split(at).1)
            }
        };
        let is_full = count >= MOST_OBJECTS - self.dice.trial.number % (MOST_OBJECTS - 2);
        for candidate in self.candidates(cell, role, key) {
            self.choices += 1;
            if self.choices > MOST_CHOICES {
                break;
            }
            let value = match candidate {
                Candidate::Known(value) => value,
                Candidate::New(_) if is_full && role != Role::Argument => continue,
                Candidate::New(ty) => {
                    self.heap.nodes.push(Node {
                        ty,
                        key,
                        origin: owner,
                        is_detached: self.is_detached(cell),
                    });
                    start_of(count).into()
                }
            };
            self.heap.cells.insert(cell, value);
            if self.extend() {
                return true;
            }
            self.heap.cells.pop();
            self.heap.nodes.truncate(count);
        }
        false
    }

    /// The cells that something waits for. Nothing if an axiom or a clause is false already.
    fn open_cells(&mut self) -> Option<IndexMap<Cell, Role, FxBuildHasher>> {
        let mut demands = Vec::new();
        for axioms in self.program.axioms.chunk_by(|a, b| a.subject == b.subject) {
            let subjects = Vec::from_iter(self.parts(axioms[0].subject));
            for axiom in axioms {
                demands.extend(subjects.iter().map(|&subject| (&axiom.holds, subject)));
            }
        }
        let clauses = self.entry.contract.iter().flat_map(|it| &it.requires);
        demands.extend(clauses.map(|clause| (&clause.condition, 0)));
        self.work += demands.len() as u64;

        let mut open = IndexMap::default();
        let is_pointer = |cell: &Cell| self.program.types.pointee(cell.ty).is_some();
        let parameters = self.entry.parameters.iter().map(|&it| self.parameter(it));
        for cell in parameters.filter(|cell| is_pointer(cell) && self.leads_to_members(cell.ty)) {
            open.extend((!self.heap.cells.contains_key(&cell)).then_some((cell, Role::Argument)));
        }
        for (demand, subject) in demands {
            let scope = Scope {
                subject,
                variable: None,
            };
            match self.value(demand, scope) {
                Ok(0) | Err(Gap::Invalid) => return None,
                Ok(_) | Err(Gap::Foreign) => {}
                Err(Gap::Open(cell)) => {
                    let role = self.role(cell, subject);
                    let known = open.entry(cell).or_insert(role);
                    *known = role.max(*known);
                }
            }
        }
        Some(open)
    }

    fn leads_to_members(&self, ty: TypeId) -> bool {
        let Program { types, axioms, .. } = self.program;
        let is_subject = |part| axioms.iter().any(|axiom| axiom.subject == part);
        types.pointee(ty).is_some_and(|pointee| {
            types.record(pointee).is_some() && types.contains(pointee, &is_subject)
        })
    }

    fn role(&self, cell: Cell, reader: u64) -> Role {
        let types = &self.program.types;
        let (Some(pointee), owner) = (types.pointee(cell.ty), self.owner(cell)) else {
            return Role::Number;
        };
        let Some(owner) = owner else {
            return Role::Argument;
        };
        match types.contains(self.heap.nodes[owner].ty, &|part| part == pointee) {
            true if reader != 0 && self.node_at(reader) != Some(owner) => Role::Back,
            true => Role::Onward,
            false => Role::Entrance,
        }
    }

    fn candidates(&mut self, cell: Cell, role: Role, key: Key) -> Vec<Candidate> {
        let (types, owner) = (&self.program.types, self.owner(cell));
        let is_below = |node: usize| {
            let mut line = std::iter::successors(Some(node), |&it| self.heap.nodes[it].origin);
            line.any(|ancestor| Some(ancestor) == owner)
        };
        let Some(pointee) = types.pointee(cell.ty) else {
            // A number that the axioms speak of is often the size of a container.
            let is_held = |&node: &usize| {
                is_below(node)
                    && owner.map(|it| self.heap.nodes[it].ty) != Some(self.heap.nodes[node].ty)
            };
            let size = (0..self.heap.nodes.len()).filter(is_held).count() as u128;
            let unusual = self.dice.pick(Topic::Field, key, self.numbers);
            let first = unusual.filter(|_| size == 0).into_iter().copied();
            let numbers = first.chain([size, 0]).chain(self.numbers.iter().copied());
            let mask = crate::logic::bits::mask(self.width(cell.ty));
            return numbers.map(|it| Candidate::Known(it & mask)).collect();
        };
        let mut old = Vec::from_iter(self.parts(pointee));
        let has_own = old.iter().any(|&at| self.node_at(at).is_some_and(is_below));
        old.sort_by_key(|&at| {
            (
                !self.node_at(at).is_some_and(is_below),
                std::cmp::Reverse(at),
            )
        });
        if role == Role::Argument
            && let Some(&turn) =
                (self.dice).pick(Topic::Company, key, &Vec::from_iter(0..old.len()))
        {
            old.rotate_left(turn);
        }
        let old = Vec::from_iter(old.into_iter().map(|at| Candidate::Known(at.into())));
        let can_be_made = types[pointee] != Type::Function && types.size(pointee) > 0;
        let new = Vec::from_iter(can_be_made.then_some(Candidate::New(pointee)));
        let null = vec![Candidate::Known(0)];
        let order = match role {
            _ if self.is_detached(cell) => return new,
            Role::Argument if self.dice.happens(Topic::Aliasing, key) => [new, old, null],
            Role::Argument | Role::Back => [old, new, null],
            Role::Entrance if has_own => [old, null, new],
            _ if self.dice.happens(Topic::Company, key) => [new, null, old],
            _ => [null, old, new],
        };
        order.concat()
    }

    fn parameter(&self, local: LocalId) -> Cell {
        Cell {
            location: Location::Parameter(local),
            ty: self.entry.locals[local].ty,
            field: None,
        }
    }

    fn is_detached(&self, cell: Cell) -> bool {
        let contract = self.entry.contract.iter();
        let mut detached = contract.flat_map(|it| &it.detached_on_entry);
        detached.any(|it| {
            matches!(it.pointer.kind, ExprKind::Read(Place { kind: PlaceKind::Local(local), .. })
                if cell.location == Location::Parameter(local))
        })
    }

    fn node_at(&self, at: u64) -> Option<usize> {
        address::index_in(ENTRY_OBJECTS, self.heap.nodes.len(), address::split(at).0)
    }

    fn owner(&self, cell: Cell) -> Option<usize> {
        match cell.location {
            Location::Memory(at) => self.node_at(at),
            Location::Parameter(_) => None,
        }
    }

    /// The addresses of the objects of a type, but for those that are detached.
    fn parts(&self, ty: TypeId) -> impl Iterator<Item = u64> {
        let nodes = self.heap.nodes.iter().enumerate();
        let attached = nodes.filter(|(_, node)| !node.is_detached);
        attached.flat_map(move |(position, node)| {
            let offsets = (self.program.types).offsets_of(node.ty, &|part| part == ty, MOST_PARTS);
            (offsets.into_iter().flatten()).map(move |offset| start_of(position) + offset)
        })
    }

    fn width(&self, ty: TypeId) -> u32 {
        match self.program.types[ty] {
            Type::Int(width, _) => width,
            _ => 64,
        }
    }

    fn value(&self, expr: &Expr, scope: Scope) -> Result<u128, Gap> {
        let (types, of) = (&self.program.types, |part| self.value(part, scope));
        Ok(match &expr.kind {
            &ExprKind::Constant(value) => value,
            ExprKind::Subject => scope.subject.into(),
            ExprKind::AddressOf(place) => self.address(place, scope)?.into(),
            ExprKind::Read(place) => self.read(place, scope)?,
            ExprKind::Convert(inner) => {
                let (from, to) = (self.width(inner.ty), self.width(expr.ty));
                types.sign(inner.ty).resize(of(inner)?, from, to)
            }
            ExprKind::Binary(operator, a, b) => operator.apply(of(a)?, of(b)?, self.width(expr.ty)),
            ExprKind::Compare(Comparison::Equal, a, b) => (of(a)? == of(b)?).into(),
            ExprKind::Compare(Comparison::Less, a, b) => {
                (types.sign(a.ty).less(of(a)?, of(b)?, self.width(a.ty))).into()
            }
            ExprKind::Not(inner) => (of(inner)? == 0).into(),
            ExprKind::And(a, b) => (of(a)? != 0 && of(b)? != 0).into(),
            ExprKind::Or(a, b) => (of(a)? != 0 || of(b)? != 0).into(),
            ExprKind::Valid(pointer) | ExprKind::Member(pointer) => {
                let node = self.node_at(of(pointer)? as u64);
                let may_be_detached = matches!(expr.kind, ExprKind::Valid(_));
                (node.is_some_and(|node| may_be_detached || !self.heap.nodes[node].is_detached))
                    .into()
            }
            &ExprKind::ForAll(variable, ref body) => {
                let pointee = types.pointee(self.entry.locals[variable].ty);
                let mut outcome = Ok(1);
                for part in self.parts(pointee.ok_or(Gap::Foreign)?) {
                    let variable = Some((variable, part));
                    match self.value(body, Scope { variable, ..scope }) {
                        Ok(0) => return Ok(0),
                        other => outcome = outcome.and(other),
                    }
                }
                outcome?
            }
            _ => return Err(Gap::Foreign),
        })
    }

    fn read(&self, place: &Place, scope: Scope) -> Result<u128, Gap> {
        let cell = match (&place.kind, scope.variable) {
            (&PlaceKind::Local(local), Some((bound, value))) if local == bound => {
                return Ok(value.into());
            }
            (&PlaceKind::Local(local), _) if self.entry.parameters.contains(&local) => {
                self.parameter(local)
            }
            (kind, _) => Cell {
                location: Location::Memory(self.address(place, scope)?),
                ty: place.ty,
                // Only these fields are not told apart by their addresses.
                field: match *kind {
                    PlaceKind::Field(_, id) => Some(id).filter(|&id| {
                        let field = &self.program.types[id];
                        field.is_ghost || field.bits.is_some()
                    }),
                    _ => None,
                },
            },
        };
        if matches!(cell.location, Location::Memory(at) if self.node_at(at).is_none()) {
            return Err(Gap::Invalid);
        }
        self.heap.cells.get(&cell).copied().ok_or(Gap::Open(cell))
    }

    fn address(&self, place: &Place, scope: Scope) -> Result<u64, Gap> {
        let types = &self.program.types;
        let (outer, offset) = match &place.kind {
            PlaceKind::Dereference(pointer, _) => return Ok(self.value(pointer, scope)? as u64),
            PlaceKind::Field(outer, field) => (outer, types[*field].offset),
            PlaceKind::Index(array, index, _) => {
                let index = self.value(index, scope)? as u64;
                (array, index.wrapping_mul(types.size(place.ty)))
            }
            PlaceKind::Local(_) | PlaceKind::Global(_) => return Err(Gap::Foreign),
        };
        Ok(self.address(outer, scope)?.wrapping_add(offset))
    }
}
