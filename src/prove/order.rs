//! Chains of `<` and `<=`: difference constraints, kept together with their greatest solution.

use std::collections::{BinaryHeap, VecDeque};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::{IdVec, index_type};
use crate::logic::bits::Sign;
use crate::logic::derivation::Bound;
use crate::logic::{Term, Terms};

index_type!(VertexId);
index_type!(EdgeId);

#[derive(Debug, Clone, Copy)]
pub enum Premise {
    Bound(Bound),
    /// The terms have one normal form.
    Equal(Term, Term),
}

#[derive(Debug, Clone, Copy)]
struct Vertex {
    term: Term,
    is_constant: bool,
    least: i128,
    /// The greatest number that the edges allow.
    ceiling: i128,
    /// The edge that gave the ceiling, unless it is the sort's or the constant's own.
    cause: Option<EdgeId>,
    /// The edges in which it is the greater side.
    edges: Option<EdgeId>,
}

/// `lesser <= greater + gap`
#[derive(Debug, Clone, Copy)]
struct Edge {
    lesser: VertexId,
    greater: VertexId,
    gap: i128,
    premise: Premise,
    next: Option<EdgeId>,
}

#[derive(Debug, Clone, Copy)]
pub struct Mark {
    edges: usize,
    lowered: usize,
}

/// The constraints on terms of up to 64 bits, read as numbers of one sign.
#[derive(Debug)]
pub struct Order {
    pub sign: Sign,
    ids: FxHashMap<Term, VertexId>,
    vertices: IdVec<VertexId, Vertex>,
    edges: IdVec<EdgeId, Edge>,
    lowered: Vec<(VertexId, i128, Option<EdgeId>)>,
    /// Ceilings lowered since the search last paid for them.
    pub work: u64,
}

impl Order {
    pub fn new(sign: Sign) -> Self {
        let (ids, vertices, edges) = Default::default();
        Self {
            sign,
            ids,
            vertices,
            edges,
            lowered: Vec::new(),
            work: 0,
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            edges: self.edges.len(),
            lowered: self.lowered.len(),
        }
    }

    pub fn undo(&mut self, mark: Mark) {
        for (vertex, ceiling, cause) in self.lowered.drain(mark.lowered..).rev() {
            self.vertices[vertex] = Vertex {
                ceiling,
                cause,
                ..self.vertices[vertex]
            };
        }
        for edge in self.edges.iter().skip(mark.edges).rev() {
            self.vertices[edge.greater].edges = edge.next;
        }
        self.edges.truncate(mark.edges);
    }

    /// Adds `lesser <= greater + gap`. The error holds premises that add up to a contradiction.
    pub fn add(
        &mut self,
        terms: &Terms,
        sides: (Term, Term),
        gap: i128,
        premise: Premise,
    ) -> Result<(), Vec<Premise>> {
        let (lesser, greater) = (self.vertex(terms, sides.0), self.vertex(terms, sides.1));
        let edge = self.edges.push(Edge {
            lesser,
            greater,
            gap,
            premise,
            next: self.vertices[greater].edges,
        });
        self.vertices[greater].edges = Some(edge);

        let mut waiting = VecDeque::new();
        let mut next = Some(edge);
        while let Some(id) = next.take().or_else(|| waiting.pop_front()) {
            let Edge { lesser, gap, .. } = self.edges[id];
            let ceiling = self.vertices[self.edges[id].greater].ceiling + gap;
            let before = self.vertices[lesser];
            if ceiling >= before.ceiling {
                continue;
            }
            // The other edges were consistent, so a cycle must come back to where the new one starts.
            if lesser == greater || ceiling < before.least {
                return Err(self.contradiction(id, edge));
            }
            self.work += 1;
            self.lowered.push((lesser, before.ceiling, before.cause));
            self.vertices[lesser] = Vertex {
                ceiling,
                cause: Some(id),
                ..before
            };
            waiting.extend(std::iter::successors(before.edges, |&edge| {
                self.edges[edge].next
            }));
        }
        Ok(())
    }

    /// A solution of small numbers that differ from one another where they easily can, for the terms that the edges tie.
    pub fn solution(&self) -> Vec<(Term, i128)> {
        let mut tied = Vec::from_iter(self.edges.iter().flat_map(|it| [it.lesser, it.greater]));
        tied.sort_unstable();
        tied.dedup();
        let place = |id| tied.binary_search(&id).expect("an edge has it");
        let vertex = |at: usize| &self.vertices[tied[at]];
        let mut counter = 0;
        let start = |vertex: &Vertex| {
            counter += i128::from(!vertex.is_constant);
            counter.clamp(vertex.least, vertex.ceiling)
        };
        let mut numbers = Vec::from_iter((0..tied.len()).map(vertex).map(start));
        let mut outgoing = vec![SmallVec::<[_; 2]>::new(); tied.len()];
        for edge in self.edges.iter() {
            outgoing[place(edge.lesser)].push((place(edge.greater), edge.gap));
        }
        // Dijkstra's algorithm. The ceilings are a solution, so no edge brings a number nearer to its own.
        let slack = |at: usize, number| (number - vertex(at).ceiling, at);
        let mut waiting = BinaryHeap::from_iter((0..tied.len()).map(|at| slack(at, numbers[at])));
        while let Some(next @ (_, at)) = waiting.pop() {
            if next != slack(at, numbers[at]) {
                continue;
            }
            for &(greater, gap) in &outgoing[at] {
                let needed = numbers[at] - gap;
                if numbers[greater] < needed {
                    numbers[greater] = needed;
                    waiting.push(slack(greater, needed));
                }
            }
        }
        let terms = (0..tied.len()).map(|at| vertex(at).term);
        terms.zip(numbers).collect()
    }

    /// Follows `last` back through the causes of the ceilings: round a cycle, which must hold the `newest` edge, or
    /// else to where the ceiling began, which was too low for the least value of `last`'s lesser side.
    fn contradiction(&self, last: EdgeId, newest: EdgeId) -> Vec<Premise> {
        let bound = |vertex: VertexId, bound: fn(Term) -> Bound| {
            let Vertex {
                term, is_constant, ..
            } = self.vertices[vertex];
            (!is_constant).then_some(Premise::Bound(bound(term)))
        };
        let (mut premises, mut id, mut first_passed) = (Vec::new(), last, None);
        loop {
            if id == newest
                && let Some(start) = first_passed.replace(premises.len())
            {
                return premises.split_off(start);
            }
            let Edge {
                greater, premise, ..
            } = self.edges[id];
            premises.push(premise);
            match self.vertices[greater].cause {
                _ if id == newest && greater == self.edges[last].lesser => return premises,
                Some(cause) => id = cause,
                None => {
                    premises.extend(bound(greater, Bound::AtMostGreatest));
                    premises.extend(bound(self.edges[last].lesser, Bound::AtLeastLeast));
                    return premises;
                }
            }
        }
    }

    fn vertex(&mut self, terms: &Terms, term: Term) -> VertexId {
        *self.ids.entry(term).or_insert_with(|| {
            let (width, value) = (terms.sort(term).width(), terms.value(term));
            let (least, greatest) = value.map_or(self.sign.extremes(width), |value| (value, value));
            let (least, ceiling) = (
                self.sign.number(least, width),
                self.sign.number(greatest, width),
            );
            self.vertices.push(Vertex {
                term,
                is_constant: value.is_some(),
                least,
                ceiling,
                cause: None,
                edges: None,
            })
        })
    }
}
