//! Axioms as users state them, before they are bound to any C type.

use crate::base::{IdVec, Span, index_type};

index_type!(pub AxiomId);

/// The content of an axiom file, with its includes expanded.
#[derive(Debug, Clone, Default)]
pub struct AxiomSet {
    pub axioms: IdVec<AxiomId, Axiom>,
    pub ghosts: Vec<GhostField>,
}

/// `name: forall variable: struct tag. guard => conclusion`
///
/// It holds of an object when the guard, read left to right with C's short circuits, is false, or the conclusion is
/// true. Every dereference reached on the way must be of a member.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Axiom {
    pub name: Option<String>,
    pub variable: String,
    /// The struct's tag or typedef name. Without one, the axiom speaks of every struct in which its paths type-check.
    pub subject: Option<String>,
    pub guard: Option<Condition>,
    pub conclusion: Condition,
    pub span: Span,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Condition {
    Compare(Operand, Relation, Operand),
    And(Vec<Condition>),
    Or(Vec<Condition>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value at a path, plus a constant that is zero for pointers. The sum is mathematical: it never wraps.
    Path(Path, i64),
    /// The address of the path's last cell. The path has at least one step, and that step's dereference counts.
    AddressOf(Path),
    /// `NULL` is `Integer(0)`.
    Integer(i128),
    /// An enumerator of the C program, such as `RED`.
    Constant(String),
}

/// The dereferences that lead from the axiom's variable to a value. No steps: the variable itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

/// One dereference and the selections after it: `->link.next`, `->level[1]`. No selectors: `*`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Step(pub Vec<Selector>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Selector {
    Field(String),
    Index(u32),
}

/// `ghost struct node { struct list *owner; }`: a field that only axioms and annotations can see.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GhostField {
    /// The tag of the struct that gains the field.
    pub subject: String,
    pub name: String,
    /// The field's type as C spells it: `struct list *`, `int`.
    pub c_type: String,
    pub span: Span,
}
