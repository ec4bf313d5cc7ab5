//! Access paths that go through *walkers*: the values that a loop or a recursion moves on in each turn.
//!
//! A walker stands for its start followed by any number of its steps. Two paths may be needed to lead into different
//! blocks only if no choice of those numbers makes them one path.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;

use crate::ir::{FieldId, Type, TypeId, Types};
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::memory::{Cell, RegionId};

#[derive(Debug)]
pub struct Walker {
    pub starts: Vec<Term>,
    /// What it may be in the next turn, as paths from it. There are none if it counts, or goes through an array.
    pub nexts: Vec<Term>,
}

fn depth_first(term: Term, steps: impl Fn(Term) -> Vec<Term>) -> impl Iterator<Item = Term> {
    let (mut waiting, mut seen) = (vec![term], FxHashSet::default());
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(
            steps(next)
                .into_iter()
                .rev()
                .filter(|&back| seen.insert(back)),
        );
        Some(next)
    })
}

/// Those of the fields by which, with the help of the others, a path can come back to the kind of object that it has left.
fn links_on_cycles(types: &Types, fields: &FxHashSet<FieldId>) -> Vec<FieldId> {
    let leads_to = |from: FieldId, to: FieldId| {
        let has_it = |part| types[part] == Type::Record(types[to].record);
        let target = types.pointee(types.element(types[from].ty));
        target.is_some_and(|target| {
            types.contains(target, &has_it)
                || target == types[to].ty
                || target == TypeId::VOID && (types[from].leads_up() || types[from].leads_down())
        })
    };
    let pairs = fields
        .iter()
        .flat_map(|&a| fields.iter().map(move |&b| (a, b)));
    let graph = DiGraphMap::<_, ()>::from_edges(pairs.filter(|&(a, b)| leads_to(a, b)));
    let mut cycles = tarjan_scc(&graph);
    cycles.retain(|it| it.len() > 1 || leads_to(it[0], it[0]));
    cycles.concat()
}

impl Generator<'_> {
    /// The terms from which this one is one step on: a field's owner, or an element's array and index.
    pub(super) fn steps_back(&self, term: Term) -> Vec<Term> {
        match self.terms.node(term) {
            Node::Offset(inner, _) | Node::Resize(_, inner) | Node::Apply(_, inner) => vec![inner],
            Node::Ite(_, a, b) => vec![a, b],
            _ => self.element_parts(term).map_or(Vec::new(), Vec::from),
        }
    }

    /// The term and all that it is some steps on from, each once, since choices share their branches.
    pub(super) fn way_back(&self, term: Term) -> impl Iterator<Item = Term> {
        depth_first(term, |next| self.steps_back(next))
    }

    /// [`Self::way_back`], and on from each walker to where it started.
    fn ancestry(&self, term: Term) -> impl Iterator<Item = Term> {
        depth_first(term, |next| {
            let walker = self.origins.ownership.walkers.get(&next);
            [
                self.steps_back(next),
                walker.map_or(Vec::new(), |it| it.starts.clone()),
            ]
            .concat()
        })
    }

    pub(super) fn is_reached_from(&self, term: Term, roots: &[Term]) -> bool {
        self.ancestry(term).any(|back| roots.contains(&back))
    }

    /// Whether all that the path starts from is known to be a walker, or to come from outside. A variable that a loop
    /// sets in any other way may lie anywhere on any chain.
    pub(super) fn has_known_starts(&self, path: Term) -> bool {
        self.ancestry(path).all(|back| {
            !matches!(self.terms.node(back), Node::Variable(_))
                || self.terms.sort(back) != Sort::Pointer
                || self.origins.ownership.walkers.contains_key(&back)
                || self.origins.is_root(&self.terms, back)
        })
    }

    /// Whether the path may go both down and up among nodes, as their links' names tell. It may then come back to its start
    /// in every heap, so no caller could keep the two apart. Where names do not tell, that is neither excused nor refuted.
    pub(super) fn turns_back(&mut self, path: Term) -> bool {
        let mut steps = Vec::from_iter(self.ancestry(path));
        let walkers = steps
            .iter()
            .filter_map(|it| self.origins.ownership.walkers.get(it));
        steps.extend(Vec::from_iter(walkers.flat_map(|it| &it.nexts).copied()));
        let fields = FxHashSet::from_iter(steps.into_iter().filter_map(|it| self.field_of(it)));
        let types = self.types;
        let mut links = links_on_cycles(types, &fields);
        if self.is_searching() && !links.iter().any(|&it| types[it].leads_up()) {
            links.retain(|&it| types.is_self_link(it));
        }
        links.len() > 1 && !links.iter().all(|&it| types[it].leads_down())
    }

    pub(super) fn is_counter_or_cursor(&self, term: Term) -> bool {
        let walker = self.origins.ownership.walkers.get(&term);
        walker.is_some_and(|it| it.nexts.is_empty())
    }

    /// Whether the path goes through a counter or a cursor that starts from one of these, and so may run behind it.
    pub(super) fn may_trail(&self, path: Term, leaders: &[Term]) -> bool {
        let walkers = &self.origins.ownership.walkers;
        let counts = |it: &Term| self.is_counter_or_cursor(*it);
        let mut inner = self.ancestry(path).filter(counts);
        inner.any(|walker| {
            let mut starts = (walkers[&walker].starts.iter())
                .flat_map(|&it| self.operands(it).into_iter().chain([it]));
            !leaders.contains(&walker) && starts.any(|it| leaders.contains(&it) && counts(&it))
        })
    }

    /// Whether the path is reached from the root whichever way its choices go.
    fn is_always_reached_from(&self, path: Term, root: Term) -> bool {
        let is_reached = |it| self.is_reached_from(it, &[root]);
        is_reached(path)
            && self.way_back(path).all(|back| match self.terms.node(back) {
                Node::Ite(_, a, b) if self.terms.sort(a) == Sort::Pointer && is_reached(back) => {
                    [a, b]
                        .into_iter()
                        .all(|it| it == Term::NULL || is_reached(it))
                }
                _ => true,
            })
    }

    /// The links along which the walker moves.
    pub(super) fn links_of(&mut self, walker: Term) -> FxHashSet<Option<RegionId>> {
        let nexts = self.origins.ownership.walkers[&walker].nexts.clone();
        nexts.into_iter().map(|next| self.region_of(next)).collect()
    }

    /// Makes a value at the head of a loop a walker, if each of the values that follow it has moved on.
    pub(in crate::vc) fn try_walker(&mut self, at_head: Term, first: Term, next: &[Term]) -> bool {
        let mut leaves = Vec::from_iter(next.iter().flat_map(|&next| self.sources(next)));
        leaves.retain(|&(base, _)| base != Term::NULL && !self.numbers.is_overflow(base));
        let follows_link = |&(base, _): &(Term, u64)| {
            matches!(self.terms.node(base), Node::Apply(..))
                && self.is_always_reached_from(base, at_head)
        };
        let moves = matches!(leaves[..], [(base, 1..)] if base == at_head)
            || self.terms.sort(at_head) == Sort::Pointer && leaves.iter().all(follows_link);
        if moves {
            let starts = self
                .sources(first)
                .into_iter()
                .map(|(start, _)| start)
                .collect();
            let nexts = leaves
                .iter()
                .filter(|it| follows_link(it))
                .map(|it| it.0)
                .collect();
            self.origins
                .ownership
                .walkers
                .insert(at_head, Walker { starts, nexts });
        }
        moves
    }

    /// The cell that the value is read from.
    pub(super) fn source_cell(&mut self, value: Term) -> Option<Cell> {
        let Node::Apply(contents, owner) = self.terms.node(value) else {
            return None;
        };
        self.memory.cell_behind(&mut self.terms, contents, owner)
    }

    pub(super) fn region_of(&mut self, value: Term) -> Option<RegionId> {
        Some(self.source_cell(value)?.region)
    }

    /// The field that the value is read from, be that in a region of its own or not.
    pub(super) fn field_of(&mut self, value: Term) -> Option<FieldId> {
        let (region, Node::Apply(_, argument)) = (self.region_of(value)?, self.terms.node(value))
        else {
            return None;
        };
        self.memory.regions[region].field.or_else(|| {
            let (base, offset) = self.terms.split_offset(argument);
            let owner =
                Some(self.declared_pointee(base)).filter(|&it| offset < self.types.size(it))?;
            self.types.leaves(owner, offset..offset + 1).first()?.field
        })
    }

    /// Whether the pointer is a link that leads from a walker's node to another of its kind.
    pub(super) fn leads_to_node(&self, pointer: Term) -> Option<Term> {
        let walker = self
            .walker_under(pointer)
            .filter(|&walker| walker != pointer)?;
        let node = self.declared_pointee(walker);
        (self.types.record(node).is_some() && self.declared_pointee(pointer) == node)
            .then_some(walker)
    }

    pub(in crate::vc) fn walker_under(&self, path: Term) -> Option<Term> {
        if self.origins.ownership.walkers.contains_key(&path) {
            return Some(path);
        }
        match self.terms.node(path) {
            _ if self.origins.ownership.walkers.is_empty() => None,
            Node::Ite(..) => None,
            _ => self
                .steps_back(path)
                .into_iter()
                .rev()
                .find_map(|back| self.walker_under(back)),
        }
    }

    /// Whether some turns of the walkers make a path pass through `root`. The turn is the same for a walker that both go through.
    pub(super) fn may_pass_through(&mut self, path: Term, root: Term) -> bool {
        let mut shared = Vec::from_iter(self.ancestry(root));
        shared.retain(|it| {
            self.origins.ownership.walkers.contains_key(it) && self.is_reached_from(path, &[*it])
        });
        // With each pair goes whether the first may still be cut short.
        let (mut waiting, mut seen) = (vec![(path, root, true)], FxHashSet::default());
        while let Some(next @ (a, b, is_prefix)) = waiting.pop() {
            self.steps += 1;
            if !seen.insert(next) || a == Term::NULL {
                continue;
            }
            if a == b {
                return true;
            }
            let [ours, theirs] = [a, b].map(|it| self.same_node(it, &shared));
            waiting.extend(ours.into_iter().map(|a| (a, b, is_prefix)));
            waiting.extend(theirs.into_iter().map(|b| (a, b, is_prefix)));
            if let Node::Apply(_, owner) = self.terms.node(a) {
                waiting.extend(is_prefix.then_some((owner, b, true)));
                if let Node::Apply(_, other) = self.terms.node(b)
                    && self.region_of(a) == self.region_of(b)
                {
                    waiting.push((owner, other, false));
                }
            }
        }
        false
    }

    /// What a pointer may stand for, or be made from without leaving its block. The `fixed` walkers stay as they are.
    fn same_node(&self, pointer: Term, fixed: &[Term]) -> Vec<Term> {
        match self.origins.ownership.walkers.get(&pointer) {
            Some(_) if fixed.contains(&pointer) => Vec::new(),
            Some(walker) => [&walker.starts[..], &walker.nexts].concat(),
            None if matches!(self.terms.node(pointer), Node::Apply(..)) => Vec::new(),
            None => self
                .steps_back(pointer)
                .into_iter()
                .filter(|&it| self.terms.sort(it) == Sort::Pointer)
                .collect(),
        }
    }

    /// Whether one of the paths may pass through the other.
    pub(super) fn may_be_in_line(&mut self, a: Term, b: Term) -> bool {
        self.may_pass_through(a, b) || self.may_pass_through(b, a)
    }
}
