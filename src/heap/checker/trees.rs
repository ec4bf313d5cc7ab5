//! Lists and trees that an entry is handed, where no axioms describe them.
//!
//! The entry *needs* them to share nothing: no two paths from its parameters and globals lead to one object. A link
//! that has not been read yet is then NULL or leads to an object that no state has met, so the heap on entry is made up
//! as the run explores it. Any other pointer from the caller leads `outside`.

use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;

use super::evaluate::Evaluator;
use super::path::{Need, Question, Remark, Step, Stop};
use super::sharing::Way;
use super::{Cell, Frame, Node, NodeId, Range, SLOT, Storage, Value};
use crate::base::{Id, IdVec};
use crate::ir::{Claim, Expr, Leaf, LocalId, Place, PlaceKind, Program, Type, TypeId};

/// The links of an object that is larger, or has more, lead outside.
const LARGEST_NODE: u64 = 1024;
const MOST_LINKS: usize = 4;
/// The slot of [`Storage::Anchors`] that is set while a parameter is NULL and no NULL has been tested since.
const HAS_UNTESTED_NULL: u32 = 0;

/// The slot that keeps hold of what the caller still reaches when the parameter has moved on.
fn anchor_of(parameter: LocalId) -> u32 {
    (1 + parameter.index() as u32) * SLOT
}

/// The types of the pointers that are explored: those from which links can be followed without end.
pub struct Links(FxHashSet<TypeId>);

impl Links {
    pub fn of(program: &Program) -> Self {
        let (types, mut graph) = (&program.types, DiGraphMap::<TypeId, ()>::new());
        // Axioms say which objects are shared.
        let is_free = |&ty: &TypeId| program.axioms.iter().all(|axiom| axiom.subject != ty);
        for ty in types.ids().filter(is_free) {
            let parts = match (types[ty], types.record(ty)) {
                (Type::Pointer(part) | Type::Array(part, _), _) => vec![part],
                (_, Some(record)) if !record.is_union => {
                    Vec::from_iter(record.fields.iter().map(|&field| types[field].ty))
                }
                _ => Vec::new(),
            };
            graph.extend(parts.into_iter().map(|part| (ty, part)));
        }
        // What a type leads to comes before it.
        let mut leading = FxHashSet::default();
        for group in petgraph::algo::tarjan_scc(&graph) {
            if group.len() > 1 || graph.neighbors(group[0]).any(|it| leading.contains(&it)) {
                leading.extend(group);
            }
        }
        let is_small = |ty| types.size(ty) <= LARGEST_NODE;
        leading.retain(|&ty| types.pointee(ty).is_some_and(is_small));
        Self(leading)
    }
}

impl Evaluator<'_> {
    fn is_link(&self, ty: TypeId) -> bool {
        self.links.is_some_and(|links| links.0.contains(&ty))
    }

    pub fn leave_parameters_unexplored(&mut self) {
        for &local in &self.function.parameters {
            if self.is_link(self.function.locals[local].ty) {
                self.path.state.frame_mut().set(local, Value::Unexplored);
            }
        }
    }

    pub fn leave_unexplored(&mut self, node: NodeId, ty: TypeId) {
        for (_, cell) in self.links_in(ty) {
            self.object_mut(node)
                .overwrite(cell.start, cell.end(), [cell]);
        }
    }

    /// The type of each link in an object, and its cell while it is unexplored.
    fn links_in(&self, ty: TypeId) -> Vec<(TypeId, Cell)> {
        let types = &self.program.types;
        let is_union = |part| types.record(part).is_some_and(|it| it.is_union);
        if self.links.is_none() || types.size(ty) > LARGEST_NODE || types.contains(ty, &is_union) {
            return Vec::new();
        }
        let is_link = |leaf: &Leaf| {
            self.is_link(leaf.ty)
                && types
                    .pointee(leaf.ty)
                    .and_then(|it| types.record(it))
                    .is_some()
                && leaf.field.is_none_or(|it| types[it].is_addressable())
        };
        let cell = |leaf: Leaf| Cell {
            start: leaf.offset as u32 * 8,
            width: types.pointer_width(),
            value: Value::Unexplored,
        };
        let leaves = types.leaves(ty, 0..types.size(ty)).into_iter();
        let links = Vec::from_iter(leaves.filter(is_link).map(|leaf| (leaf.ty, cell(leaf))));
        Some(links)
            .filter(|it| it.len() <= MOST_LINKS)
            .unwrap_or_default()
    }

    /// The value of a link that is read for the first time. Unless it is a parameter, it starts at this bit of an object.
    pub fn explore(&mut self, place: &Place, holder: Option<(NodeId, u32)>) -> Step<Value> {
        let types = &self.program.types;
        let (way, declared) = match (holder, &place.kind) {
            (Some((node, start)), _) => self.way_through(node, start).ok_or(Stop::Unmodelled)?,
            (None, &PlaceKind::Local(local)) => (Some(Way::Parameter(local)), place.ty),
            _ => return Err(Stop::Unmodelled),
        };
        let ty = types.pointee(place.ty).filter(|_| declared == place.ty);
        let ty = ty.ok_or(Stop::Unmodelled)?;
        let question = Question::Outcome(std::ptr::from_ref(place).cast());
        if self.path.guess(question, Range::TRUTH)? == 0 {
            if holder.is_none() {
                self.keep(HAS_UNTESTED_NULL, Some(Value::number(1)));
            }
            return Ok(Value::ZERO);
        }
        let pointer = self.create(Storage::Given, types.size(ty).into(), Some(ty))?;
        self.leave_unexplored(pointer.target().expect("it is an object"), ty);
        self.path
            .remarks
            .extend(way.map(|way| Remark::Explored(way, ty)));
        if let Some(Way::Parameter(local)) = way
            && (!self.owed.is_empty() || types.pointee(ty).is_some())
        {
            self.keep(anchor_of(local), Some(pointer));
        }
        Ok(pointer)
    }

    /// The link that starts at this bit, and its type. The place that reads it may be only `*link`. A pointer that
    /// stands alone counts as the parameter that leads to it.
    fn way_through(&self, holder: NodeId, start: u32) -> Option<(Option<Way>, TypeId)> {
        let (object, offset) = (self.object(holder), u64::from(start / 8));
        let leaves = self.program.types.leaves(object.ty?, offset..offset + 1);
        let leaf = leaves.first()?;
        let way = match (leaf.field, object.storage) {
            (Some(field), _) => Some(Way::Field(field)),
            (None, Storage::Global(global)) => Some(Way::Global(global)),
            _ => None,
        };
        Some((way, leaf.ty))
    }

    fn keep(&mut self, start: u32, value: Option<Value>) {
        let cell = value.map(|value| Cell {
            start,
            width: SLOT,
            value,
        });
        self.object_mut(NodeId::keeper(self.program))
            .overwrite(start, start + SLOT, cell);
    }

    fn kept(&self, start: u32) -> Option<Value> {
        let mut cells = self.object(NodeId::keeper(self.program)).cells.iter();
        Some(cells.find(|cell| cell.start == start)?.value)
    }

    pub fn note_comparison(&mut self, test: &Expr, sides: [Value; 2], holds: bool) {
        match sides.map(Value::target) {
            _ if self.links.is_none() => {}
            [None, None] if sides == [Value::ZERO; 2] => self.keep(HAS_UNTESTED_NULL, None),
            [a, b] if a.or(b).is_none() || sides.contains(&Value::ZERO) => {}
            [a, b] => {
                let are_one = holds && a.and(b).is_some();
                self.path.remarks.push(Remark::Compared(test, are_one));
            }
        }
    }

    /// A parameter that is used before any test is needed to be valid. If the NULL is another, then the run with an object
    /// for that parameter has come the same way, and fails here.
    pub fn meet_null(&mut self, claim: Claim) -> Stop {
        if self.links.is_none() || self.kept(HAS_UNTESTED_NULL).is_none() {
            return Stop::Fails(claim);
        }
        let need = Remark::Need(claim.site, Need::Valid);
        self.path.remarks.push(need);
        Stop::Ends
    }

    /// When the entry returns: leaves its own claim in doubt, unless the result and each pointer whose address it was
    /// given are NULL or lead to live objects.
    pub fn hand_out(&mut self, result: Option<Value>) {
        let (types, nodes) = (&self.program.types, &self.path.state.heap.nodes);
        let has_pointer = |ty| types.contains(ty, &|part| types.pointee(part).is_some());
        let is_sound = |value: Value| match value {
            Value::Pointer(node, _) => nodes[node].is_live() && !self.leads_outside(value),
            _ => matches!(value, Value::ZERO | Value::Unexplored),
        };
        let leads_to_sound_pointer = |&parameter: &LocalId| {
            let ty = self.function.locals[parameter].ty;
            let held = |cell: Value| Some(nodes[cell.target()?].object()?.cells.first()?.value);
            types.pointee(ty).and_then(|it| types.pointee(it)).is_none()
                || self.is_link(ty)
                    && (self.kept(anchor_of(parameter)))
                        .is_none_or(|it| held(it).is_some_and(is_sound))
        };
        let returned = self.function.result.map(|it| self.function.locals[it].ty);
        let are_sound = self.function.parameters.iter().all(leads_to_sound_pointer)
            && (!returned.is_some_and(has_pointer) || result.is_some_and(is_sound));
        let claim = self.memory_claim(None);
        self.meet(claim);
        self.path
            .remarks
            .extend((!are_sound).then_some(Remark::Doubt(claim)));
    }

    /// Takes a link to be unexplored again if it is NULL, or the only way to an object whose links all are. That forgets
    /// something and adds nothing, and it leaves far fewer states.
    pub fn forget_subtrees(&mut self) {
        let (types, state) = (&self.program.types, &self.path.state);
        let given = |content: &Node| {
            content
                .object()
                .filter(|it| it.storage == Storage::Given)
                .cloned()
        };
        let mut uses: IdVec<NodeId, u32> = vec![0; state.heap.nodes.len()].into();
        let objects = state.heap.nodes.iter().filter_map(Node::object);
        (objects.flat_map(|object| object.targets()))
            .chain(state.frames.iter().flat_map(Frame::targets))
            .chain(state.heap.parts.iter().flat_map(|it| it.arguments.clone()))
            .for_each(|node| uses[node] += 1);
        let mut leaves = FxHashSet::default();
        // An object is mostly made after the one that leads to it.
        for node in state.heap.nodes.ids().rev() {
            let Some(object) = given(&self.path.state.heap.nodes[node]) else {
                continue;
            };
            let mut is_leaf = true;
            for (link, cell) in self.links_in(object.ty.expect("it was made from a link")) {
                let held = object.slice(cell.start, cell.end()).next();
                match held.filter(|it| it.width == cell.width).map(|it| it.value) {
                    Some(Value::Unexplored) => continue,
                    Some(Value::ZERO) => {}
                    Some(Value::Pointer(child, 0))
                        if leaves.contains(&(child, types.pointee(link))) => {}
                    _ => {
                        is_leaf = false;
                        continue;
                    }
                }
                self.object_mut(node)
                    .overwrite(cell.start, cell.end(), [cell]);
            }
            if is_leaf && uses[node] == 1 && self.object(node).targets().next().is_none() {
                leaves.insert((node, object.ty));
            }
        }
    }
}
