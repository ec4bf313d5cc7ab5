//! What a state holds.

use std::rc::Rc;

use crate::base::index_type;
use crate::ir::{Capability, FunctionId, TypeId};
use crate::logic::{Term, Terms};
use crate::vc::memory::Class;

index_type!(pub WandId);
index_type!(pub FamilyId);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cell {
    pub address: Term,
    pub ty: TypeId,
    pub class: Class,
}

/// `base[first .. last]`, with their padding. The elements are no arrays. A union is a range of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub base: Term,
    pub ty: TypeId,
    pub class: Class,
    pub first: Term,
    pub last: Term,
}

/// The right to free `count` objects. Of a struct with a flexible array there is one, and that array has `count` elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub start: Term,
    pub ty: TypeId,
    pub count: Term,
}

/// Those of a family that have the indices from `first` up to `end`, but for the holes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Members {
    pub family: FamilyId,
    pub first: Term,
    pub end: Term,
    /// They may be equal, or lie outside the interval.
    pub holes: Vec<Term>,
}

/// A recursive predicate, folded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Instance {
    pub predicate: FunctionId,
    pub arguments: Vec<Term>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resource {
    Cell(Cell),
    Range(Range),
    Block(Block),
    Instance(Instance),
    Members(Members),
    Wand(WandId),
    /// Memory of which nothing is known.
    Anything,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

/// What can be seen of an instance without unfolding it.
#[derive(Debug, PartialEq, Eq)]
pub struct Surface {
    /// What its first step has, and for a doubly linked segment its last, each with its condition.
    pub parts: Vec<(End, Term, Resource)>,
    pub is_occupied: Term,
    /// Of a segment: the arguments of the innermost call, which is empty.
    pub innermost: Vec<Term>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chunk {
    pub resource: Resource,
    pub condition: Term,
    pub capability: Capability,
    /// Each instance that a state holds has one.
    pub surface: Option<Rc<Surface>>,
}

#[derive(Debug, Clone)]
pub struct Holdings {
    /// In any one run, those whose conditions hold are disjoint.
    chunks: Rc<Vec<Chunk>>,
    /// What all this rests on: invariants, and steps that have yet to be proved. Each goal includes it, so that a step
    /// which is not proved leaves all that follows unknown.
    pub are_right: Term,
}

impl Chunk {
    pub fn new(resource: Resource, condition: Term, capability: Capability) -> Self {
        Self {
            resource,
            condition,
            capability,
            surface: None,
        }
    }

    /// Whether they differ at most in their conditions.
    pub fn is_like(&self, other: &Chunk) -> bool {
        (&self.resource, self.capability, &self.surface)
            == (&other.resource, other.capability, &other.surface)
    }
}

impl Members {
    pub fn without(&self, index: Term) -> Members {
        let mut rest = self.clone();
        rest.holes.push(index);
        rest
    }
}

impl Resource {
    /// Whether it may have cells whose addresses are not known.
    pub fn is_folded(&self) -> bool {
        matches!(
            self,
            Resource::Instance(_) | Resource::Members(_) | Resource::Wand(_) | Resource::Anything
        )
    }

    pub fn address(&self) -> Option<Term> {
        match *self {
            Resource::Cell(Cell { address, .. })
            | Resource::Range(Range { base: address, .. })
            | Resource::Block(Block { start: address, .. }) => Some(address),
            _ => None,
        }
    }
}

impl Default for Holdings {
    fn default() -> Self {
        Self {
            chunks: Rc::default(),
            are_right: Term::TRUE,
        }
    }
}

impl Holdings {
    pub(super) fn chunks(&self) -> Rc<Vec<Chunk>> {
        self.chunks.clone()
    }

    pub(super) fn edit(&mut self) -> &mut Vec<Chunk> {
        Rc::make_mut(&mut self.chunks)
    }

    pub(super) fn has_folded(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.resource.is_folded())
    }

    /// Adds a chunk that is disjoint from all the others.
    pub(super) fn insert(&mut self, terms: &mut Terms, chunk: Chunk) {
        // Any other resource that is held twice is empty, or is unknown memory, of which two parts are one. A predicate
        // may choose its cells, so two instances are one only if no run holds both.
        let can_merge = |held: &Chunk| {
            held.is_like(&chunk)
                && match chunk.resource {
                    Resource::Wand(_) => false,
                    Resource::Instance(_) => {
                        terms.and(held.condition, chunk.condition) == Term::FALSE
                    }
                    _ => true,
                }
        };
        match self.chunks.iter().position(can_merge) {
            _ if chunk.condition == Term::FALSE => {}
            Some(index) => {
                let held = &mut self.edit()[index].condition;
                *held = terms.or(*held, chunk.condition);
            }
            None => self.edit().push(chunk),
        }
    }

    /// Becomes the holdings of a join, in which `is_ours` tells the runs that had these from those that had the other.
    pub fn join(&mut self, terms: &mut Terms, is_ours: Term, other: &Holdings) {
        self.are_right = terms.ite(is_ours, self.are_right, other.are_right);
        if Rc::ptr_eq(&self.chunks, &other.chunks) {
            return;
        }
        let mut theirs = Vec::clone(&other.chunks);
        for ours in self.edit() {
            let twin = theirs.iter().position(|chunk| chunk.is_like(ours));
            let condition = twin.map_or(Term::FALSE, |index| theirs.remove(index).condition);
            ours.condition = terms.ite(is_ours, ours.condition, condition);
        }
        for chunk in theirs {
            let condition = terms.and(!is_ours, chunk.condition);
            self.edit().push(Chunk { condition, ..chunk });
        }
        self.edit().retain(|chunk| chunk.condition != Term::FALSE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::Sort;

    fn cell(terms: &mut Terms) -> Chunk {
        let address = terms.fresh("p", Sort::Pointer, None);
        let cell = Cell {
            address,
            ty: TypeId::LONG,
            class: Class::Any,
        };
        Chunk::new(Resource::Cell(cell), Term::TRUE, Capability::Own)
    }

    #[test]
    fn a_join_makes_conditional_only_what_one_side_lacks() {
        let mut terms = Terms::default();
        let [both, left, right] = [(); 3].map(|()| cell(&mut terms));
        let is_left = terms.fresh("c", Sort::Bool, None);
        let (mut ours, mut theirs) = (Holdings::default(), Holdings::default());
        ours.edit().extend([both.clone(), left]);
        theirs.edit().extend([right, both]);
        ours.join(&mut terms, is_left, &theirs);
        let conditions = Vec::from_iter(ours.chunks.iter().map(|chunk| chunk.condition));
        assert_eq!(conditions, [Term::TRUE, is_left, !is_left]);
    }
}
