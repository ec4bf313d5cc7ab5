//! The one form of each state and each case, so that a search knows by hashing whether it has seen it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Precision;
use super::grammar::{Folding, Grammar};
use super::tables::{Survey, Tables};
use crate::base::IdVec;
use crate::heap::checker::{
    Executor, GiveUp, Heap, Matching, Node, NodeId, Object, Part, Predicates, Range, Rewrite, Rule,
    State, Storage, Value,
};
use crate::ir::{LocalId, Site, TypeId};
use crate::logic::bits::Sign;

/// A number that is further than this from a count of blocks does not keep step with it.
const FURTHEST_COUNT: i32 = 2;

/// Keeps the first few values of each variable and field, and of the others only their signs.
pub struct Widening {
    most: usize,
    kept: FxHashMap<Slot, SmallVec<[Range; 2]>>,
    /// The fields of heap objects and suspended frames that have had too many. They hold data, of which only zero is told apart.
    data: FxHashSet<Slot>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Local(Site, LocalId),
    Cell {
        storage: Storage,
        ty: Option<TypeId>,
        start: u32,
    },
}

impl Widening {
    pub fn new(most: usize) -> Self {
        Self {
            most,
            kept: FxHashMap::default(),
            data: FxHashSet::default(),
        }
    }

    /// When this grows, the states so far make needless distinctions.
    pub fn data_fields(&self) -> usize {
        self.data.len()
    }

    /// Nothing if the value may be anything.
    fn widen(&mut self, slot: Slot, value: Value, width: u32) -> Option<Value> {
        let range = match value {
            Value::Number(range, _) => range,
            Value::Count(_, constant) => {
                return (constant.abs() <= FURTHEST_COUNT).then_some(value);
            }
            _ => return Some(value),
        };
        if range == Range::ZERO {
            return Some(Value::ZERO);
        }
        let is_all = |range: Range| range.count() >> width > 0;
        if is_all(range) || self.data.contains(&slot) {
            return None;
        }
        if self.most == usize::MAX {
            return Some(Value::Number(range, None));
        }
        let kept = self.kept.entry(slot).or_default();
        if kept.len() < self.most && !kept.contains(&range) {
            kept.push(range);
        }
        if !kept.contains(&range)
            && matches!(
                slot,
                Slot::Cell {
                    storage: Storage::Heap { .. }
                        | Storage::Entry { .. }
                        | Storage::Given
                        | Storage::Frame(_),
                    ..
                }
            )
        {
            self.data.insert(slot);
            return None;
        }
        let [signed, unsigned] =
            [Sign::Signed, Sign::Unsigned].map(|sign| Range::of_width(width, sign));
        let low = [1, 0, signed.low]
            .into_iter()
            .find(|&low| low <= range.low)?;
        let high = [-1, 0, signed.high, unsigned.high]
            .into_iter()
            .find(|&high| high >= range.high)?;
        let range = if kept.contains(&range) {
            range
        } else {
            Range::new(low, high)
        };
        (!is_all(range)).then_some(Value::Number(range, None))
    }

    fn widen_object(&mut self, object: &mut Rc<Object>) {
        let Object { storage, ty, .. } = **object;
        if matches!(storage, Storage::Constant(_)) {
            return;
        }
        for position in (0..object.cells.len()).rev() {
            let cell = object.cells[position];
            match self.widen(
                Slot::Cell {
                    storage,
                    ty,
                    start: cell.start,
                },
                cell.value,
                cell.width,
            ) {
                Some(value) if value == cell.value => {}
                Some(value) => Rc::make_mut(object).cells[position].value = value,
                None => _ = Rc::make_mut(object).cells.remove(position),
            }
        }
    }
}

/// What puts states in their forms, at one precision.
pub struct Folder<'a> {
    pub executor: &'a Executor<'a>,
    pub grammar: Option<Grammar>,
    pub widening: Widening,
    /// Nothing if each slot is kept apart.
    tables: Option<Tables<'a>>,
}

impl<'a> Folder<'a> {
    pub fn new(executor: &'a Executor<'a>, precision: Precision) -> Self {
        let gathers = precision.detail.is_some_and(|detail| !detail.has_slots) && !executor.audits;
        Self {
            executor,
            grammar: precision.detail.map(Grammar::new),
            widening: Widening::new(precision.values),
            tables: gathers.then(|| Tables::new(executor.program)),
        }
    }

    /// Drops garbage, widens numbers, and with a grammar folds all that no variable points at.
    pub fn canonical(
        &mut self,
        mut state: State,
        record: Option<&mut Vec<Rewrite>>,
    ) -> Result<(State, Matching), GiveUp> {
        let Self {
            executor,
            grammar,
            widening,
            tables,
        } = self;
        let roots = executor.pinned(&state);
        let survey = tables
            .as_mut()
            .map_or_else(Survey::default, |tables| tables.survey(&state));
        for (depth, frame) in state.frames.iter_mut().enumerate() {
            let site = frame.site;
            frame.locals.retain_mut(|(local, value)| {
                let widened = match *value {
                    Value::Number(range, _) if survey.is_index(depth, *local) => {
                        Some(Value::Number(range, None))
                    }
                    value => widening.widen(
                        Slot::Local(site, *local),
                        value,
                        executor.width(site.function, *local),
                    ),
                };
                widened.map(|widened| *value = widened).is_some()
            });
        }
        let heap = &mut state.heap;
        let none = Predicates::default();
        let predicates = grammar
            .as_ref()
            .map_or(&none, |grammar| &grammar.predicates);
        let order = Order::of(heap, &roots, predicates);
        state.has_garbage |= order.drop_rest(heap, predicates);
        let is_forgotten: IdVec<NodeId, bool> = (heap.nodes.entries())
            .map(|(node, content)| content.is_dead() && !roots.contains(&node))
            .collect();
        let forget = |node| {
            if is_forgotten[node] {
                NodeId::DANGLING
            } else {
                node
            }
        };
        for node in heap.nodes.iter_mut() {
            if let Node::Object(object) = node
                && !matches!(object.storage, Storage::Constant(_))
            {
                widening.widen_object(object);
                *object = object.renamed(forget);
            }
        }
        for node in heap.parts.iter_mut().flat_map(|part| &mut part.arguments) {
            *node = forget(*node);
        }
        let order = match grammar {
            Some(grammar) => {
                let kept = [&roots[..], &survey.kept].concat();
                let mut folding = Folding {
                    is_exposed: exposed(heap, &kept),
                    heap,
                    record,
                };
                for &node in order.matching.iter().filter(|node| !kept.contains(node)) {
                    if folding.heap.nodes[node].object().is_some() {
                        grammar.wrap(&mut folding, node)?;
                    }
                }
                grammar.join_all(&mut folding)?;
                survey.gather(grammar, &mut folding, &roots);
                let order = Order::of(heap, &roots, &grammar.predicates);
                state.has_garbage |= order.drops_owed_part(heap, &grammar.predicates);
                order
            }
            None => Order::of(heap, &roots, &none),
        };

        state.heap = order.apply(heap);
        for frame in &mut state.frames {
            frame.caller = frame.caller.map(|node| order.rename(node));
            for (_, value) in &mut frame.locals {
                *value = value.renamed(|node| order.rename(node));
            }
        }
        Ok((state, order.matching))
    }
}

/// Joins the parts of a rule that has one object, at a port.
pub fn of_case(
    mut rule: Rule,
    grammar: &mut Grammar,
    record: Option<&mut Vec<Rewrite>>,
) -> Result<(Rule, Matching), GiveUp> {
    let heap = &mut rule.body;
    let mut folding = Folding {
        is_exposed: exposed(heap, &rule.ports),
        heap,
        record,
    };
    grammar.join_all(&mut folding)?;
    let order = Order::of(heap, &rule.ports, &grammar.predicates);
    let ports = rule.ports.iter().map(|&port| order.rename(port)).collect();
    Ok((
        Rule {
            body: order.apply(heap),
            ports,
        },
        order.matching,
    ))
}

fn exposed(heap: &Heap, roots: &[NodeId]) -> IdVec<NodeId, bool> {
    let mut is_exposed: IdVec<NodeId, bool> = vec![false; heap.nodes.len()].into();
    for &root in roots {
        is_exposed[root] = true;
        let targets = heap.nodes[root]
            .object()
            .into_iter()
            .flat_map(|object| object.targets());
        targets.for_each(|target| is_exposed[target] = true);
    }
    is_exposed
}

/// The nodes and parts that may be reached from some roots, breadth first.
struct Order {
    matching: Matching,
    new_names: IdVec<NodeId, Option<NodeId>>,
    parts: SmallVec<[usize; 8]>,
}

impl Order {
    fn of(heap: &Heap, roots: &[NodeId], predicates: &Predicates) -> Self {
        let mut order = Order {
            matching: Vec::with_capacity(heap.nodes.len()).into(),
            new_names: vec![None; heap.nodes.len()].into(),
            parts: SmallVec::new(),
        };
        order.visit(NodeId::DANGLING);
        roots.iter().for_each(|&root| order.visit(root));
        let mut next = 0;
        while let Some(&node) = order.matching.get(next) {
            next += 1;
            if let Node::Object(object) = &heap.nodes[node] {
                object.targets().for_each(|target| order.visit(target));
            } else if let Some((position, _)) = heap.owner(node, predicates)
                && !order.parts.contains(&position)
            {
                order.parts.push(position);
                heap.parts[position]
                    .arguments
                    .iter()
                    .for_each(|&node| order.visit(node));
            }
        }
        order
    }

    fn visit(&mut self, node: NodeId) {
        self.new_names[node].get_or_insert_with(|| self.matching.push(node));
    }

    fn rename(&self, node: NodeId) -> NodeId {
        self.new_names[node].expect("it has been reached")
    }

    fn drops_owed_part(&self, heap: &Heap, predicates: &Predicates) -> bool {
        let mut parts = heap.parts.iter().enumerate();
        parts.any(|(position, part)| {
            predicates[part.predicate].is_owed && !self.parts.contains(&position)
        })
    }

    /// Takes out what has not been reached, and says whether any of it was owed.
    fn drop_rest(&self, heap: &mut Heap, predicates: &Predicates) -> bool {
        let mut has_garbage = self.drops_owed_part(heap, predicates);
        if self.parts.len() < heap.parts.len() {
            heap.parts = self
                .parts
                .iter()
                .map(|&position| heap.parts[position].clone())
                .collect();
        }
        for (node, name) in heap.nodes.iter_mut().zip(self.new_names.iter()) {
            if name.is_none() {
                has_garbage |= std::mem::replace(node, Node::Stale).is_owed();
            }
        }
        has_garbage
    }

    fn apply(&self, heap: &Heap) -> Heap {
        let nodes = self.matching.iter().map(|&node| match &heap.nodes[node] {
            Node::Object(object) => Node::Object(object.renamed(|node| self.rename(node))),
            other => other.clone(),
        });
        let parts = self.parts.iter().map(|&position| {
            let Part {
                predicate,
                ref arguments,
            } = heap.parts[position];
            Part {
                predicate,
                arguments: arguments.iter().map(|&node| self.rename(node)).collect(),
            }
        });
        Heap {
            nodes: nodes.collect(),
            parts: parts.collect(),
        }
    }
}
