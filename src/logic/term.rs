//! Hash-consed terms over Booleans, pointers and machine integers, with unary functions for the fields.

use std::hash::BuildHasher;
use std::ops::{Index, Not};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bits::{self, Operator, Sign};
use crate::base::{IdVec, index_type};

index_type!(
    /// An uninterpreted constant or unary function.
    pub Symbol
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Bool,
    /// 64 bits, of which programs can observe only equality and offsets.
    Pointer,
    Int(u32),
}

impl Sort {
    pub fn width(self) -> u32 {
        match self {
            Sort::Bool => 1,
            Sort::Pointer => 64,
            Sort::Int(width) => width,
        }
    }

    pub fn mask(self) -> u128 {
        bits::mask(self.width())
    }

    /// Whether adding a constant makes a [`Node::Offset`], which normal forms understand.
    pub fn has_offsets(self) -> bool {
        self.width() <= 64
    }
}

/// A node's number, with one more bit that negates it if it is a formula. Children are numbered before their parents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const TRUE: Term = Term(0);
    pub const FALSE: Term = Term(1);
    pub const NULL: Term = Term(2);
    /// The pointer variable of a [`super::Universal`].
    pub const BOUND: Term = Term(4);

    pub fn from_bool(value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    pub fn as_bool(self) -> Option<bool> {
        (self.node_index() == 0).then_some(self == Term::TRUE)
    }

    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub fn positive(self) -> Term {
        Term(self.0 & !1)
    }

    #[inline]
    pub fn negated_if(self, negate: bool) -> Term {
        Term(self.0 ^ u32::from(negate))
    }

    #[inline]
    pub fn node_index(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// An index that tells a formula from its negation.
    #[inline]
    pub fn literal_index(self) -> usize {
        self.0 as usize
    }
}

impl Not for Term {
    type Output = Term;

    #[inline]
    fn not(self) -> Term {
        Term(self.0 ^ 1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u128),
    Bound,
    Variable(Symbol),
    Apply(Symbol, Term),
    /// A term that is neither a constant nor an offset, plus a constant, wrapping.
    Offset(Term, u64),
    Ite(Term, Term, Term),
    And(Term, Term),
    Equal(Term, Term),
    Less(Sign, Term, Term),
    Binary(Operator, Term, Term),
    /// Truncated or extended to the term's own sort.
    Resize(Sign, Term),
}

impl Node {
    pub fn children(self) -> impl Iterator<Item = Term> {
        let children = match self {
            Node::Constant(_) | Node::Bound | Node::Variable(_) => [None; 3],
            Node::Apply(_, a) | Node::Offset(a, _) | Node::Resize(_, a) => [Some(a), None, None],
            Node::And(a, b) | Node::Equal(a, b) | Node::Less(_, a, b) | Node::Binary(_, a, b) => {
                [Some(a), Some(b), None]
            }
            Node::Ite(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        children.into_iter().flatten()
    }
}

#[derive(Debug, Clone)]
pub struct Declaration {
    /// How it is printed. In the name of a function, `%` stands for the argument: `%->next`.
    pub name: String,
    pub sort: Sort,
    /// Of a pointer: its values lie below this address (compared as signed), so they differ from later allocations.
    pub below: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    node: Node,
    sort: Sort,
    has_bound: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Digest(u32);

impl Digest {
    #[inline]
    fn of(node: Node, sort: Sort) -> Self {
        Self(FxBuildHasher.hash_one((node, sort)) as u32)
    }

    /// A table uses both ends of a hash.
    #[inline]
    fn hash(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

/// The terms of one proof problem. The constructors in `simplify` are the only way to make them.
#[derive(Debug, Clone)]
pub struct Terms {
    entries: Vec<Entry>,
    /// Each term with its digest, so that the table is small and grows without a look at the entries.
    numbers: HashTable<(Term, Digest)>,
    declarations: IdVec<Symbol, Declaration>,
    /// How often a term has been asked for, new or not.
    pub requests: u64,
}

impl Default for Terms {
    fn default() -> Self {
        let numbers = HashTable::with_capacity(400);
        let mut terms = Self {
            entries: Vec::with_capacity(400),
            numbers,
            declarations: IdVec::default(),
            requests: 0,
        };
        terms.intern(Node::Constant(1), Sort::Bool);
        terms.intern(Node::Constant(0), Sort::Pointer);
        terms.intern(Node::Bound, Sort::Pointer);
        terms
    }
}

impl Terms {
    pub(super) fn intern(&mut self, node: Node, sort: Sort) -> Term {
        self.requests += 1;
        let digest = Digest::of(node, sort);
        self.find(digest, node, sort)
            .unwrap_or_else(|| self.add(digest, node, sort))
    }

    #[inline]
    fn find(&self, digest: Digest, node: Node, sort: Sort) -> Option<Term> {
        let is_it = |&(term, other): &(Term, Digest)| {
            other == digest && self.node(term) == node && self.sort(term) == sort
        };
        Some(self.numbers.find(digest.hash(), is_it)?.0)
    }

    fn add(&mut self, digest: Digest, node: Node, sort: Sort) -> Term {
        let term = Term((self.entries.len() as u32) << 1);
        let mut has_bound = node == Node::Bound;
        node.children()
            .for_each(|child| has_bound |= self.has_bound(child));
        self.entries.push(Entry {
            node,
            sort,
            has_bound,
        });
        self.numbers
            .insert_unique(digest.hash(), (term, digest), |(_, digest)| digest.hash());
        term
    }

    pub(super) fn known(&self, node: Node, sort: Sort) -> Term {
        self.find(Digest::of(node, sort), node, sort)
            .expect("it has been made")
    }

    pub fn node_count(&self) -> usize {
        self.entries.len()
    }

    /// The node of a term, whatever its sign.
    #[inline]
    pub fn node(&self, term: Term) -> Node {
        self.entries[term.node_index()].node
    }

    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.entries[term.node_index()].sort
    }

    pub fn has_bound(&self, term: Term) -> bool {
        self.entries[term.node_index()].has_bound
    }

    pub fn declare(&mut self, declaration: Declaration) -> Symbol {
        self.declarations.push(declaration)
    }

    pub fn symbol_count(&self) -> usize {
        self.declarations.len()
    }

    /// A new uninterpreted constant.
    pub fn fresh(&mut self, name: impl Into<String>, sort: Sort, below: Option<u64>) -> Term {
        let symbol = self.declare(Declaration {
            name: name.into(),
            sort,
            below,
        });
        self.intern(Node::Variable(symbol), sort)
    }

    pub fn apply(&mut self, function: Symbol, argument: Term) -> Term {
        self.intern(Node::Apply(function, argument), self[function].sort)
    }

    pub fn constant(&mut self, sort: Sort, value: u128) -> Term {
        match sort {
            Sort::Bool => Term::from_bool(value & 1 == 1),
            _ => self.intern(Node::Constant(value & sort.mask()), sort),
        }
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        match self.node(term) {
            Node::Constant(value) => Some(value ^ u128::from(term.is_negated())),
            _ => None,
        }
    }

    /// The term as a base plus a constant.
    pub fn split_offset(&self, term: Term) -> (Term, u64) {
        match self.node(term) {
            Node::Offset(base, offset) => (base, offset),
            _ => (term, 0),
        }
    }

    /// The declared limit of a variable's or application's values.
    pub fn limit(&self, term: Term) -> Option<u64> {
        match self.node(term) {
            Node::Variable(symbol) | Node::Apply(symbol, _) => self[symbol].below,
            _ => None,
        }
    }

    /// A store of just these terms and their parts, and what each of them, without its sign, is called there. A
    /// term that `is_opened` does not let through becomes a variable, of which less can be proved.
    pub fn excerpt(
        &self,
        roots: impl IntoIterator<Item = Term>,
        is_opened: impl Fn(Term) -> bool,
    ) -> (Terms, FxHashMap<Term, Term>) {
        let (mut copy, mut images) = (Terms::default(), FxHashMap::<Term, Term>::default());
        let (mut symbols, mut sealed) = (FxHashMap::default(), Vec::new());
        let mut kept = self.subterms(roots, |term| {
            let is_sealed = !is_opened(term);
            sealed.extend(is_sealed.then_some(term));
            !is_sealed
        });
        sealed.sort_unstable();
        kept.extend(&sealed);
        // In their old order, so that operands stay in the order that the constructors give them.
        kept.sort_unstable();
        kept.dedup();
        for term in kept {
            if sealed.binary_search(&term).is_ok() {
                images.insert(term, copy.fresh("", self.sort(term), self.limit(term)));
                continue;
            }
            let new = |old: Term| images[&old.positive()].negated_if(old.is_negated());
            let mut declared = |old: Symbol| {
                *symbols
                    .entry(old)
                    .or_insert_with(|| copy.declare(self[old].clone()))
            };
            let node = match self.node(term) {
                leaf @ (Node::Constant(_) | Node::Bound) => leaf,
                Node::Variable(symbol) => Node::Variable(declared(symbol)),
                Node::Apply(function, a) => Node::Apply(declared(function), new(a)),
                Node::Offset(a, offset) => Node::Offset(new(a), offset),
                Node::Ite(a, b, c) => Node::Ite(new(a), new(b), new(c)),
                Node::And(a, b) => Node::And(new(a), new(b)),
                Node::Equal(a, b) => Node::Equal(new(a), new(b)),
                Node::Less(sign, a, b) => Node::Less(sign, new(a), new(b)),
                Node::Binary(operator, a, b) => Node::Binary(operator, new(a), new(b)),
                Node::Resize(sign, a) => Node::Resize(sign, new(a)),
            };
            images.insert(term, copy.intern(node, self.sort(term)));
        }
        (copy, images)
    }

    /// Every distinct subterm of `roots` that `descend` lets through, without signs, children first.
    pub fn subterms(
        &self,
        roots: impl IntoIterator<Item = Term>,
        mut descend: impl FnMut(Term) -> bool,
    ) -> Vec<Term> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut stack: Vec<Term> = roots.into_iter().collect();
        let mut found = Vec::new();
        while let Some(term) = stack.pop().map(Term::positive) {
            if descend(term) && seen.insert(term) {
                found.push(term);
                stack.extend(self.node(term).children());
            }
        }
        found.sort_unstable();
        found
    }
}

impl Index<Symbol> for Terms {
    type Output = Declaration;

    fn index(&self, symbol: Symbol) -> &Declaration {
        &self.declarations[symbol]
    }
}
