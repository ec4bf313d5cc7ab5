//! Which terms matter to a question, given the cases that have been chosen.
//!
//! A function's formulas cover all its paths, and one run takes few of them. So only what *justifies* the assumptions is
//! split on: one false side of a false conjunction, and the branch that an `ite` takes. The rest is left open.

use smallvec::SmallVec;

use super::agenda::Agenda;
use super::assignment::Assignment;
use crate::logic::{Node, Sort, Term, Terms};

#[derive(Debug, Clone, Default)]
struct Entry {
    is_relevant: bool,
    /// The longest chain of subterms. A low formula is cheap to justify.
    height: u32,
    /// What matters whenever this does, besides its parts.
    companions: SmallVec<[Term; 2]>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Mark {
    found: usize,
    justified: usize,
    assumed: usize,
}

#[derive(Debug, Default)]
pub struct Relevance {
    entries: Vec<Entry>,
    /// The relevant terms, nearest to the goal first.
    found: Vec<Term>,
    /// How many of them have been gone through, and how many of the assumptions.
    justified: usize,
    assumed: usize,
    /// The terms gone through since the search last paid for them.
    pub work: u64,
}

impl Relevance {
    pub fn grow(&mut self, node_count: usize) {
        self.entries.resize(node_count, Entry::default());
    }

    /// Takes in a term whose children are registered.
    pub fn register(&mut self, term: Term, node: Node) {
        let highest = node.children().map(|child| self.height(child)).max();
        self.entries[term.node_index()].height = highest.map_or(0, |height| height + 1);
    }

    /// Makes `term` matter whenever `trigger` does. [`Term::TRUE`] always does.
    pub fn attach(&mut self, trigger: Term, term: Term) {
        self.entries[trigger.node_index()].companions.push(term);
    }

    pub fn companions(&self, term: Term) -> &[Term] {
        &self.entries[term.node_index()].companions
    }

    pub fn contains(&self, term: Term) -> bool {
        let entry = self.entries.get(term.node_index());
        entry.is_some_and(|entry| entry.is_relevant)
    }

    pub fn terms(&self) -> &[Term] {
        &self.found
    }

    pub fn mark(&self) -> Mark {
        Mark {
            found: self.found.len(),
            justified: self.justified,
            assumed: self.assumed,
        }
    }

    pub fn undo(&mut self, mark: Mark) {
        if mark.found <= self.found.len() {
            for term in self.found.drain(mark.found..) {
                self.entries[term.node_index()].is_relevant = false;
            }
            (self.justified, self.assumed) = (mark.justified, mark.assumed);
        }
    }

    fn height(&self, term: Term) -> u32 {
        self.entries[term.node_index()].height
    }

    fn add(&mut self, term: Term) {
        if !std::mem::replace(&mut self.entries[term.node_index()].is_relevant, true) {
            self.found.push(term.positive());
        }
    }

    /// The next case to choose. Nothing once the assumptions, the last first, and all that they call for are justified.
    pub fn next(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        assignment: &Assignment,
        agenda: &Agenda,
    ) -> Option<Term> {
        loop {
            let Some(&term) = self.found.get(self.justified) else {
                let left = assumptions.len().checked_sub(self.assumed)?;
                self.add(left.checked_sub(1).map_or(Term::TRUE, |it| assumptions[it]));
                self.assumed += 1;
                continue;
            };
            match (terms.node(term), assignment.value(term)) {
                (_, None) if terms.sort(term) == Sort::Bool => return Some(agenda.preferred(term)),
                (Node::And(a, b), Some(false)) => {
                    let cost = |&side: &Term| {
                        let is_open = assignment.value(side) != Some(false);
                        (is_open, !self.contains(side), self.height(side))
                    };
                    let side = std::cmp::min_by_key(a, b, cost);
                    if assignment.value(side).is_none() {
                        return Some(!side);
                    }
                    self.add(side);
                }
                (Node::Ite(condition, then, otherwise), _) => {
                    let Some(holds) = assignment.value(condition) else {
                        return Some(agenda.preferred(condition));
                    };
                    self.add(condition);
                    self.add(if holds { then } else { otherwise });
                }
                (node, _) => node.children().for_each(|child| self.add(child)),
            }
            for index in 0..self.entries[term.node_index()].companions.len() {
                self.add(self.entries[term.node_index()].companions[index]);
            }
            self.justified += 1;
            self.work += 1;
        }
    }
}
