//! An invariant as ACSL, and as pictures.
//!
//! The text says less than the states do: it leaves out what the loop's own variables do not lead to, the values of
//! those that are numbers, and the slots of long arrays. A node is called by the first path that is found to it.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::checker::{
    Executor, Heap, Node, NodeId, Object, Part, PredicateId, Predicates, Range, Rule, State,
    Storage, Value,
};
use super::search::Invariant;
use crate::base::{Id, IdVec, Span};
use crate::ir::{
    ExprKind, Function, GlobalId, InstructionKind, Leaf, Place, PlaceKind, Program, Role, Site,
    Type, TypeId,
};
use crate::kernel::replay::{self, HeapObject, Slot};

/// Of the alternatives of a loop or of a predicate, and of the predicates of a loop.
const MOST_SHOWN: usize = 40;
const MOST_PICTURES: usize = 8;
/// A longer array is left out, and so is a longer run of zeros, in bytes.
const LONGEST_ARRAY: u64 = 4;
const LONGEST_ZEROS: u64 = 256;

/// What holds at the head of a loop.
#[derive(Debug)]
pub struct LoopShape {
    pub function: String,
    pub site: Span,
    /// Each is a `predicate` that the formula uses.
    pub definitions: Vec<String>,
    pub formula: String,
    /// Nothing has been cut short.
    pub is_whole: bool,
    /// One for each of the first few alternatives.
    pub pictures: Vec<replay::Heap>,
}

pub fn loops(executor: &Executor, invariant: &mut Invariant) -> Vec<LoopShape> {
    let is_at_loop = |state: &State| {
        let site = state.frame().site;
        site.index == 0 && executor.flow(site.function).is_loop_head[site.block]
    };
    let Some((predicates, cases)) = invariant.first_cases(is_at_loop) else {
        return Vec::new();
    };
    let mut by_site: BTreeMap<Site, Vec<&State>> = BTreeMap::new();
    for state in invariant.states.iter().filter(|state| is_at_loop(state)) {
        by_site.entry(state.frame().site).or_default().push(state);
    }
    let (mut shapes, mut earlier) = (Vec::new(), 0);
    for (site, states) in by_site {
        let function = &executor.program.functions[site.function];
        let mut printer = Printer {
            program: executor.program,
            predicates: &predicates,
            function,
            used: IndexSet::new(),
            earlier,
            is_whole: true,
        };
        let mut alternatives = IndexMap::new();
        for state in states {
            let mut scene = printer.state(state);
            alternatives
                .entry(scene.formula())
                .or_insert_with(|| scene.picture(state));
        }
        let formula = printer.any(alternatives.keys());
        let mut definitions = Vec::new();
        while let Some(&id) = printer
            .used
            .get_index(definitions.len())
            .filter(|_| definitions.len() < MOST_SHOWN)
        {
            definitions.push(printer.definition(id, &cases[&id]));
        }
        earlier += printer.used.len();
        shapes.push(LoopShape {
            function: function.name.clone(),
            site: executor.block(site).span,
            is_whole: printer.is_whole && definitions.len() == printer.used.len(),
            definitions,
            formula,
            pictures: alternatives.into_values().take(MOST_PICTURES).collect(),
        });
    }
    shapes
}

/// Prints what holds at one loop.
struct Printer<'a> {
    program: &'a Program,
    predicates: &'a Predicates,
    function: &'a Function,
    used: IndexSet<PredicateId>,
    /// How many names other loops have taken.
    earlier: usize,
    is_whole: bool,
}

/// An expression for the address of a node.
#[derive(Clone)]
struct Name {
    text: String,
    pointee: TypeId,
}

/// One heap, as far as some names lead into it.
struct Scene<'p, 'a> {
    printer: &'p mut Printer<'a>,
    heap: &'p Heap,
    names: IdVec<NodeId, Option<Name>>,
    /// The nodes that have names, in the order in which they got them.
    named: Vec<NodeId>,
    /// The variables that are not called after a node: each with its type and its value.
    equations: Vec<(String, TypeId, Value)>,
    bound: Vec<String>,
}

impl<'a> Printer<'a> {
    fn scene<'p>(&'p mut self, heap: &'p Heap) -> Scene<'p, 'a> {
        Scene {
            printer: self,
            heap,
            names: vec![None; heap.nodes.len()].into(),
            named: Vec::new(),
            equations: Vec::new(),
            bound: Vec::new(),
        }
    }

    fn state<'p>(&'p mut self, state: &'p State) -> Scene<'p, 'a> {
        let (program, function) = (self.program, self.function);
        let mut scene = self.scene(&state.heap);
        for id in globals_of(function)
            .into_iter()
            .filter(|&id| !program.globals[id].is_constant)
        {
            let global = &program.globals[id];
            scene.name(
                NodeId::of_global(id),
                format!("&{}", global.name),
                global.ty,
            );
        }
        for &(id, value) in &state.frame().locals {
            let local = function.locals.get(id.index());
            match (local.filter(|local| local.role == Role::Named), value) {
                (Some(local), Value::Pointer(node, _)) if local.in_memory => {
                    scene.name(node, format!("&{}", local.name), local.ty)
                }
                (Some(local), _)
                    if program.types.pointee(local.ty).is_some()
                        && !scene.names_after(&local.name, local.ty, value) =>
                {
                    scene.equations.push((local.name.clone(), local.ty, value))
                }
                _ => {}
            }
        }
        scene
    }

    fn definition(&mut self, id: PredicateId, cases: &[std::rc::Rc<Rule>]) -> String {
        let ports = Vec::from_iter((0..self.predicates[id].ports.len()).map(|port| Name {
            text: char::from(b'a' + port as u8).into(),
            pointee: self.port_type(id, port),
        }));
        let alternatives = IndexSet::<String>::from_iter(cases.iter().map(|case| {
            let mut scene = self.scene(&case.body);
            for (&node, port) in case.ports.iter().zip(&ports) {
                scene.name(node, port.text.clone(), port.pointee);
            }
            scene.formula()
        }));
        let parameters = Vec::from_iter(ports.iter().map(|port| self.declaration(port)));
        format!(
            "predicate {}({}) =\n      {};",
            self.predicate(id),
            parameters.join(", "),
            self.any(alternatives.iter())
        )
    }

    fn any<'s>(&mut self, alternatives: impl ExactSizeIterator<Item = &'s String>) -> String {
        let (count, mut shown) = (
            alternatives.len(),
            Vec::from_iter(alternatives.take(MOST_SHOWN).cloned()),
        );
        if count > MOST_SHOWN {
            self.is_whole = false;
            shown.push(format!("one of {} more", count - MOST_SHOWN));
        }
        shown.join("\n      || ")
    }

    fn predicate(&mut self, id: PredicateId) -> String {
        let number = self.earlier + self.used.insert_full(id).0 + 1;
        match self.function.is_main() {
            true => format!("shape{number}"),
            false => format!("{}_shape{number}", self.function.name),
        }
    }

    fn declaration(&self, name: &Name) -> String {
        format!("{} *{}", self.program.types.show(name.pointee), name.text).replace("* *", "**")
    }

    fn port_type(&self, predicate: PredicateId, port: usize) -> TypeId {
        let mut seen = IndexSet::from([(predicate, port)]);
        let mut done = 0;
        while let Some(&(predicate, port)) = seen.get_index(done) {
            done += 1;
            for rule in &self.predicates[predicate].rules {
                if let Some(ty) = self.type_in(&rule.body, rule.ports[port]) {
                    return ty;
                }
                seen.extend(uses(&rule.body, rule.ports[port]));
            }
        }
        TypeId::VOID
    }

    /// What a node is, if an object of the heap shows it and C can name it.
    fn type_in(&self, heap: &Heap, node: NodeId) -> Option<TypeId> {
        let types = &self.program.types;
        let own = heap.nodes[node].object().and_then(|object| object.ty);
        let fields = heap
            .nodes
            .iter()
            .filter_map(Node::object)
            .flat_map(|object| self.scalars(object));
        let pointees = fields
            .filter(|field| field.2 == Value::Pointer(node, 0))
            .filter_map(|field| types.pointee(field.1));
        let mut known = own.map(|ty| types.element(ty)).into_iter().chain(pointees);
        known.find(|&ty| {
            types
                .record(ty)
                .is_none_or(|record| !record.name.is_empty())
        })
    }

    /// The pointers of an object and its numbers that have one value, each with its selectors and its type.
    fn scalars(&self, object: &Object) -> Vec<(String, TypeId, Value)> {
        let types = &self.program.types;
        let is_long = |ty| matches!(types[ty], Type::Array(_, length) if length.is_none_or(|length| length > LONGEST_ARRAY));
        let Some(ty) = object
            .ty
            .filter(|&ty| !is_long(ty) && types.size(ty) * 2 > object.size.into())
        else {
            return Vec::new();
        };
        let bytes = object
            .cells
            .iter()
            .map(|cell| u64::from(cell.start / 8)..u64::from(cell.end().div_ceil(8)));
        let leaves = bytes
            .filter(|bytes| bytes.end - bytes.start <= LONGEST_ZEROS)
            .flat_map(|bytes| types.leaves(ty, bytes));
        let scalar = |leaf: Leaf| {
            let bits = types.bit_range(leaf);
            let cell = object.slice(bits.start as u32, bits.end as u32).next()?;
            let fits = match (cell.value, types[leaf.ty]) {
                (Value::ZERO | Value::Pointer(..), Type::Pointer(_))
                | (Value::ZERO, Type::Bool) => true,
                (Value::Number(range, _), Type::Int(..=64, sign)) => {
                    range.count() == 1 && Range::of_width(cell.width, sign).covers(range)
                }
                (value, ty) => (value, ty) == (Value::number(1), Type::Bool),
            };
            let is_shown = fits
                && u64::from(cell.width) == bits.end - bits.start
                && leaf.field.is_none_or(|field| !is_long(types[field].ty));
            let selectors = types.selectors(ty, leaf.offset, &|ty, field| {
                (ty, field) == (leaf.ty, leaf.field)
            })?;
            is_shown.then_some((selectors, leaf.ty, cell.value))
        };
        IndexSet::<Leaf>::from_iter(leaves)
            .into_iter()
            .filter_map(scalar)
            .collect()
    }
}

/// The ports at which a node is passed to predicates.
fn uses(heap: &Heap, node: NodeId) -> impl Iterator<Item = (PredicateId, usize)> {
    heap.parts.iter().filter_map(move |part| {
        Some((
            part.predicate,
            part.arguments.iter().position(|&it| it == node)?,
        ))
    })
}

/// Those that its text names, and that are therefore in its scope.
fn globals_of(function: &Function) -> IndexSet<GlobalId> {
    let mut places: Vec<&Place> = Vec::new();
    for block in function.body.iter().flat_map(|body| body.blocks.iter()) {
        block.walk(&mut |expr| {
            if let ExprKind::Read(place) | ExprKind::AddressOf(place) = &expr.kind {
                places.push(place);
            }
        });
        for instruction in &block.instructions {
            if let InstructionKind::Assign(place, _) = &instruction.kind {
                places.push(place);
            }
        }
    }
    let global = |place: &Place| match place.root().kind {
        PlaceKind::Global(global) => Some(global),
        _ => None,
    };
    places.into_iter().filter_map(global).collect()
}

/// The part of the object at an address that some selectors lead to.
fn select(address: &str, selectors: &str) -> String {
    match (address.strip_prefix('&'), selectors.strip_prefix('.')) {
        (Some(variable), _) => format!("{variable}{selectors}"),
        (None, _) if selectors.is_empty() => format!("(*{address})"),
        (None, Some(field)) => format!("{address}->{field}"),
        (None, None) => format!("(*{address}){selectors}"),
    }
}

impl Scene<'_, '_> {
    fn name(&mut self, node: NodeId, text: String, pointee: TypeId) {
        self.names[node] = Some(Name { text, pointee });
        self.named.push(node);
    }

    /// Calls a node after a pointer to its start, and says whether it has.
    fn names_after(&mut self, pointer: &str, ty: TypeId, value: Value) -> bool {
        match (value, self.printer.program.types.pointee(ty)) {
            (Value::Pointer(node, 0), Some(pointee))
                if self.names[node].is_none() && !self.heap.nodes[node].is_dead() =>
            {
                self.name(node, pointer.into(), pointee);
                true
            }
            _ => false,
        }
    }

    fn type_of(&self, node: NodeId) -> TypeId {
        let mut passed =
            uses(self.heap, node).map(|(predicate, port)| self.printer.port_type(predicate, port));
        let own = self.heap.nodes[node]
            .object()
            .and(self.printer.type_in(self.heap, node));
        let known = own.or_else(|| passed.find(|&ty| ty != TypeId::VOID));
        known
            .or_else(|| self.printer.type_in(self.heap, node))
            .unwrap_or(TypeId::VOID)
    }

    /// The address of a node, as a pointer to this type. A node that has no name gets a variable.
    fn address(&mut self, node: NodeId, pointee: TypeId) -> String {
        if self.names[node].is_none() {
            self.name(
                node,
                format!("_{}", self.bound.len() + 1),
                self.type_of(node),
            );
            let declaration = self
                .printer
                .declaration(self.names[node].as_ref().expect("it has been named"));
            self.bound.push(format!("\\exists {declaration}; "));
        }
        let name = self.names[node].as_ref().expect("it has been named");
        match name.pointee == pointee || pointee == TypeId::VOID {
            true => name.text.clone(),
            false => format!(
                "(({} *){})",
                self.printer.program.types.show(pointee),
                name.text
            ),
        }
    }

    /// Nothing for what may be anything, dangles, or points at a constant.
    fn value(&mut self, value: Value, ty: TypeId) -> Option<String> {
        let types = &self.printer.program.types;
        let (node, offset, pointee) = match (value, types.pointee(ty)) {
            (Value::ZERO, Some(_)) => return Some("\\null".into()),
            (Value::Number(range, _), None) => return Some(range.single()?.to_string()),
            (Value::Pointer(node, offset), Some(pointee)) => (node, offset, pointee),
            _ => return None,
        };
        let content = &self.heap.nodes[node];
        let is_constant = content
            .object()
            .is_some_and(|object| matches!(object.storage, Storage::Constant(_)));
        (!content.is_dead() && !is_constant).then_some(())?;
        let outer = self.names[node]
            .as_ref()
            .filter(|name| name.text.starts_with('&') || self.type_of(node) == TypeId::VOID);
        let outer = outer.map_or_else(|| self.type_of(node), |name| name.pointee);
        Some(
            match types.selectors(outer, offset as u64, &|ty, _| ty == pointee) {
                Some(selectors) if !selectors.is_empty() => {
                    format!("&{}", select(&self.address(node, outer), &selectors))
                }
                _ if offset == 0 => self.address(node, pointee),
                _ => format!(
                    "(void *)((char *){} + {offset})",
                    self.address(node, TypeId::VOID)
                ),
            },
        )
    }

    fn formula(&mut self) -> String {
        let (heap, predicates) = (self.heap, self.printer.predicates);
        let (mut spatial, mut parts, mut pure, mut done) = (Vec::new(), Vec::new(), Vec::new(), 0);
        // Paths are preferred to bound variables, so the objects come first.
        let (mut objects, mut equations) = (Vec::new(), self.equations.clone());
        loop {
            while let Some(&node) = self.named.get(done) {
                done += 1;
                if let Some(object) = heap.nodes[node].object() {
                    objects.extend(self.open(node, object, &mut equations));
                } else if let Some((position, _)) = heap
                    .owner(node, predicates)
                    .filter(|owner| !parts.contains(&owner.0))
                {
                    parts.push(position);
                }
            }
            for (place, ty, value) in std::mem::take(&mut equations) {
                pure.extend(
                    self.value(value, ty)
                        .map(|value| format!("{place} == {value}")),
                );
            }
            for (cells, members) in std::mem::take(&mut objects) {
                spatial.push(self.points_to(cells, members));
            }
            for &position in &parts {
                self.call(&heap.parts[position]);
            }
            if done == self.named.len() {
                break;
            }
        }
        spatial.extend(
            parts
                .into_iter()
                .map(|position| self.call(&heap.parts[position])),
        );
        pure.insert(
            0,
            if spatial.is_empty() {
                "\\emp".into()
            } else {
                spatial.join(" ** ")
            },
        );
        match self.bound.is_empty() {
            true => pure.join(" && "),
            false => format!("({}{})", self.bound.concat(), pure.join(" && ")),
        }
    }

    /// Names what an object points at. Of a block it returns the cells, and the members that have given no name.
    /// Those of a variable, which stays in the loop's frame, become equations.
    fn open(
        &mut self,
        node: NodeId,
        object: &Object,
        equations: &mut Vec<Scalar>,
    ) -> Option<(Cells, Vec<Scalar>)> {
        let types = &self.printer.program.types;
        let is_block = match object.storage {
            Storage::Heap { .. } | Storage::Entry { .. } | Storage::Given => true,
            Storage::Stack { .. } | Storage::Global(_) => false,
            Storage::Constant(_) | Storage::Anchors | Storage::Outside | Storage::Frame(_) => {
                return None;
            }
        };
        let name = self.names[node].clone()?;
        let ty = match object.ty {
            Some(ty) if !name.text.starts_with('&') => {
                Some(self.type_of(node)).filter(|&own| own == ty)?
            }
            _ if name.pointee == TypeId::VOID => TypeId::BYTE,
            _ => name.pointee,
        };
        let (address, mut members) = (self.address(node, ty), self.printer.scalars(object));
        members.retain(|(selectors, ty, value)| {
            !self.names_after(&select(&address, selectors), *ty, *value)
        });
        let (size, stride) = (u64::from(object.size), types.size(ty));
        if is_block && size == stride && types.record(ty).is_some() {
            return Some((Cells::Struct(address), members));
        }
        members.retain(|member| types.pointee(member.1).is_some());
        equations.extend(
            members
                .into_iter()
                .map(|(selectors, ty, value)| (select(&address, &selectors), ty, value)),
        );
        let count = size
            .checked_div(stride)
            .filter(|count| is_block && *count > 0 && count * stride == size)?;
        Some((Cells::Array(address, count), Vec::new()))
    }

    fn points_to(&mut self, cells: Cells, members: Vec<Scalar>) -> String {
        let member =
            |(selectors, ty, value)| Some(format!("{selectors} = {}", self.value(value, ty)?));
        match (
            cells,
            Vec::from_iter(members.into_iter().filter_map(member)),
        ) {
            (Cells::Array(address, count), _) => {
                format!("\\own({address}[0 .. {}] |-> _)", count - 1)
            }
            (Cells::Struct(address), members) if members.is_empty() => format!("*{address} |-> _"),
            (Cells::Struct(address), members) => {
                format!("*{address} |-> {{{}}}", members.join(", "))
            }
        }
    }

    fn call(&mut self, part: &Part) -> String {
        let arguments = Vec::from_iter(part.arguments.iter().enumerate().map(|(port, &node)| {
            let ty = self.printer.port_type(part.predicate, port);
            self.address(node, ty)
        }));
        format!(
            "{}({})",
            self.printer.predicate(part.predicate),
            arguments.join(", ")
        )
    }

    /// After the formula has been made: a box for each object and each part that it speaks of.
    fn picture(&mut self, state: &State) -> replay::Heap {
        let (heap, predicates, types) = (
            self.heap,
            self.printer.predicates,
            &self.printer.program.types,
        );
        let box_of = |node: NodeId| match heap.owner(node, predicates) {
            Some((position, _)) => Some(Err(position)),
            None => heap.nodes[node].object().map(|_| Ok(node)),
        };
        let boxes = IndexSet::<Result<NodeId, usize>>::from_iter(
            self.named.iter().filter_map(|&node| box_of(node)),
        );
        let slot = |this: &mut Self, name: &str, ty: TypeId, value: Value| {
            let unnamed = if value
                .target()
                .is_some_and(|node| heap.nodes[node].is_dead())
            {
                "(freed)"
            } else {
                "_"
            };
            Slot {
                name: name.trim_start_matches('.').into(),
                value: this.value(value, ty).unwrap_or(unnamed.into()),
                target: value
                    .target()
                    .and_then(box_of)
                    .and_then(|it| boxes.get_index_of(&it)),
                ..Slot::default()
            }
        };
        let mut picture = replay::Heap::default();
        for &shown in &boxes {
            let (name, ty, fields) = match shown {
                Ok(node) => {
                    let object = heap.nodes[node].object().expect("it has a box");
                    let name = self
                        .address(node, TypeId::VOID)
                        .trim_start_matches('&')
                        .to_owned();
                    (
                        name,
                        object.ty.map_or("bytes".into(), |ty| types.show(ty)),
                        self.printer.scalars(object),
                    )
                }
                Err(position) => {
                    let part = &heap.parts[position];
                    let ports = predicates[part.predicate].ports.iter().zip(&part.arguments);
                    let exits = ports.filter(|(port, _)| !port.is_owned);
                    let exits = exits.map(|(_, &node)| {
                        (
                            "leads to".into(),
                            TypeId::VOID_POINTER,
                            Value::Pointer(node, 0),
                        )
                    });
                    (self.call(part), "folded".into(), exits.collect())
                }
            };
            let fields = Vec::from_iter(
                fields
                    .into_iter()
                    .map(|(name, ty, value)| slot(self, &name, ty, value)),
            );
            picture.objects.push(HeapObject {
                name,
                path: None,
                ty,
                fields,
                is_abridged: false,
            });
        }
        for &(id, value) in &state.frame().locals {
            if let Some(local) = self.printer.function.locals.get(id.index())
                && local.role == Role::Named
                && !local.in_memory
                && types.pointee(local.ty).is_some()
            {
                picture
                    .variables
                    .push(slot(self, &local.name, local.ty, value));
            }
        }
        picture
    }
}

/// A path or some selectors, with the type and the value of what they lead to.
type Scalar = (String, TypeId, Value);

/// What a block is made of, with its address.
enum Cells {
    Struct(String),
    Array(String, u64),
}
