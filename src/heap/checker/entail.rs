//! Confirms that a heap entails another, given the folds that lead from the one to the other.

use smallvec::SmallVec;

use super::{
    Gather, Heap, Node, NodeId, Object, Part, PredicateId, Predicates, Rule, State, Value,
};
use crate::base::IdVec;

/// For each node of a pattern, the node of the heap that it stands for.
pub type Matching = IdVec<NodeId, NodeId>;

/// A use of a rule from right to left.
#[derive(Debug)]
pub struct Fold {
    pub predicate: PredicateId,
    pub rule: usize,
    pub matching: Matching,
}

#[derive(Debug)]
pub enum Rewrite {
    Fold(Fold),
    Gather(Gather),
}

/// The steps after which what is left of the heap matches the target.
#[derive(Debug)]
pub struct Derivation {
    pub steps: Vec<Rewrite>,
    /// The position of a state in the invariant, or of a case among those of its port.
    pub target: usize,
    pub matching: Matching,
}

pub fn state_entails(
    mut state: State,
    target: &State,
    proof: &Derivation,
    predicates: &Predicates,
) -> bool {
    let matching = &proof.matching;
    let same_frames = state.frames.len() == target.frames.len()
        && state
            .frames
            .iter()
            .zip(&target.frames)
            .all(|(frame, wanted)| {
                let holds = |&(local, value): &(_, Value)| {
                    (frame.get(local))
                        .is_some_and(|held| covers(value, held, matching, &state.heap))
                };
                // A local in memory has begun its life in both, or in neither.
                let is_kept = |&(local, value): &(_, Value)| {
                    value.target().is_none() || wanted.get(local).is_some()
                };
                frame.site == wanted.site
                    && frame.caller == wanted.caller.map(|node| matching[node])
                    && wanted.locals.iter().all(holds)
                    && frame.locals.iter().all(is_kept)
            });
    same_frames
        && state.globals().all(|node| matching[node] == node)
        && (target.has_garbage || !state.has_garbage)
        && derive(
            &mut state.heap,
            &target.heap,
            proof,
            target.has_garbage,
            predicates,
        )
}

pub fn rule_entails(
    mut rule: Rule,
    target: &Rule,
    proof: &Derivation,
    has_garbage: bool,
    predicates: &Predicates,
) -> bool {
    let ports = target.ports.iter().map(|&port| proof.matching[port]);
    ports.eq(rule.ports) && derive(&mut rule.body, &target.body, proof, has_garbage, predicates)
}

fn derive(
    heap: &mut Heap,
    target: &Heap,
    proof: &Derivation,
    has_garbage: bool,
    predicates: &Predicates,
) -> bool {
    // Once an object is hidden in a predicate, nothing that is matched later may point at it.
    let mut is_hidden: IdVec<NodeId, bool> = vec![false; heap.nodes.len()].into();
    for step in &proof.steps {
        let Fold {
            predicate,
            rule,
            matching,
        } = match step {
            Rewrite::Fold(fold) => fold,
            &Rewrite::Gather(gather) => {
                let Some(hidden) = heap.gather(gather, predicates) else {
                    return false;
                };
                hidden.into_iter().for_each(|node| is_hidden[node] = true);
                continue;
            }
        };
        let rule = &predicates[*predicate].rules[*rule];
        if !take(heap, &rule.body, matching, &is_hidden) {
            return false;
        }
        for node in rule.body.nodes.ids().skip(1) {
            is_hidden[matching[node]] = !rule.ports.contains(&node);
        }
        heap.parts.push(Part {
            predicate: *predicate,
            arguments: rule.ports.iter().map(|&port| matching[port]).collect(),
        });
    }
    take(heap, target, &proof.matching, &is_hidden) && (has_garbage || !heap.is_owed(predicates))
}

/// Takes the objects and parts of the pattern out of the heap. Their nodes stay behind as folded ones.
fn take(
    heap: &mut Heap,
    pattern: &Heap,
    matching: &Matching,
    is_hidden: &IdVec<NodeId, bool>,
) -> bool {
    let mut distinct: SmallVec<[NodeId; 16]> = matching.iter().copied().collect();
    distinct.sort_unstable();
    distinct.dedup();
    if distinct.len() != pattern.nodes.len()
        || matching.len() != distinct.len()
        || matching[NodeId::DANGLING] != NodeId::DANGLING
    {
        return false;
    }
    for (node, wanted) in pattern.nodes.entries() {
        let found = &heap.nodes[matching[node]];
        let fits = match (wanted, found) {
            (Node::Object(wanted), Node::Object(found)) => {
                covers_object(wanted, found, matching, heap)
            }
            (Node::Outside, _) | (Node::Stale, Node::Freed) => true,
            _ => wanted == found,
        };
        if !fits || is_hidden[matching[node]] {
            return false;
        }
        if wanted.object().is_some() {
            heap.nodes[matching[node]] = Node::Folded;
        }
    }
    pattern.parts.iter().all(|wanted| {
        let fits = |part: &Part| {
            let mut pairs = wanted.arguments.iter().zip(&part.arguments);
            part.predicate == wanted.predicate
                && pairs.all(|(&wanted, &found)| covers_node(wanted, found, matching, heap))
        };
        let position = heap.parts.iter().position(fits);
        position
            .map(|position| heap.parts.swap_remove(position))
            .is_some()
    })
}

fn covers_object(wanted: &Object, found: &Object, matching: &Matching, heap: &Heap) -> bool {
    let mut cells = found.cells.iter();
    // The link and the blocks of a suspended frame cannot be forgotten, so no pointer can.
    let pointers = |object: &Object| {
        let values = object.cells.iter().map(|cell| cell.value);
        values
            .filter(|value| matches!(value, Value::Pointer(..) | Value::Slots(_)))
            .count()
    };
    (wanted.storage, wanted.size, wanted.ty) == (found.storage, found.size, found.ty)
        && pointers(wanted) == pointers(found)
        && wanted.cells.iter().all(|wanted| {
            cells
                .find(|cell| cell.start == wanted.start)
                .is_some_and(|cell| {
                    cell.width == wanted.width && covers(wanted.value, cell.value, matching, heap)
                })
        })
}

fn covers(wanted: Value, found: Value, matching: &Matching, heap: &Heap) -> bool {
    match (wanted, found) {
        (Value::Number(wanted, None), Value::Number(found, _)) => wanted.covers(found),
        (Value::Pointer(wanted, i), Value::Pointer(found, j)) => {
            covers_node(wanted, found, matching, heap) && (i == j || wanted == NodeId::DANGLING)
        }
        (Value::Function(_) | Value::Count(..) | Value::Slots(_) | Value::Unexplored, _) => {
            wanted == found
        }
        _ => false,
    }
}

fn covers_node(wanted: NodeId, found: NodeId, matching: &Matching, heap: &Heap) -> bool {
    matching[wanted] == found || wanted == NodeId::DANGLING && heap.nodes[found].is_dead()
}

/// Whether exactly one part owns each folded node, no part owns another, and no part has a live node twice.
pub fn is_well_formed(heap: &Heap, predicates: &Predicates) -> bool {
    let mut owners: IdVec<NodeId, u32> = vec![0; heap.nodes.len()].into();
    for part in &heap.parts {
        let ports = &predicates[part.predicate].ports;
        if ports.len() != part.arguments.len() {
            return false;
        }
        for (position, (port, &node)) in ports.iter().zip(&part.arguments).enumerate() {
            owners[node] += u32::from(port.is_owned);
            if node != NodeId::DANGLING && part.arguments[..position].contains(&node) {
                return false;
            }
        }
    }
    let mut nodes = heap.nodes.entries();
    heap.nodes[NodeId::DANGLING] == Node::Stale
        && nodes.all(|(node, content)| owners[node] == u32::from(*content == Node::Folded))
}

/// Whether the rule owns just the ports that the predicate says, and all its other nodes, and has no count.
pub fn has_ports_of(rule: &Rule, predicate: PredicateId, predicates: &Predicates) -> bool {
    let ports = &predicates[predicate].ports;
    let fits = |(node, content): (NodeId, &Node)| {
        let mut positions = (0..ports.len()).filter(|&port| rule.ports[port] == node);
        match (positions.next(), positions.next()) {
            (_, Some(_)) => false,
            (Some(port), _) if !ports[port].is_owned => *content == Node::Outside,
            _ => content.is_live(),
        }
    };
    let mut cells = rule
        .body
        .nodes
        .iter()
        .filter_map(Node::object)
        .flat_map(|object| &object.cells);
    rule.ports.len() == ports.len()
        && !cells.any(|cell| matches!(cell.value, Value::Count(..)))
        && !rule.ports.contains(&NodeId::DANGLING)
        && is_well_formed(&rule.body, predicates)
        && rule.body.nodes.entries().skip(1).all(fits)
}

/// Whether what the predicate says about reachability holds of the rule, if it holds of the rule's parts.
pub fn keeps_reachability(rule: &Rule, predicate: PredicateId, predicates: &Predicates) -> bool {
    let claimed = &predicates[predicate];
    let ports = || claimed.ports.iter().zip(rule.ports.iter().copied());
    let owned = ports().filter(|(port, _)| port.is_owned).map(|pair| pair.1);
    (claimed.is_owed || !rule.body.is_owed(predicates))
        && (claimed.has_garbage || !rule.body.has_garbage(owned.collect(), predicates))
        && ports().all(|(port, node)| {
            let is_reached = rule.body.reached(vec![node], predicates);
            (0..rule.ports.len())
                .all(|other| port.reaches >> other & 1 == 0 || is_reached[rule.ports[other]])
        })
}
