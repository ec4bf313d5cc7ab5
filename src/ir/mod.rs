//! A C program as control-flow graphs over a few instructions, with its contracts and its bound axioms.
//!
//! Nothing here is peculiar to C's syntax. Expressions have no side effects, and every conversion is written out.

pub mod address;
mod body;
mod checks;
mod claim;
mod contract;
mod expression;
mod layout;
mod observation;
mod primitive;
mod print;
mod safety;
mod spatial;
mod types;

pub use body::{Allocation, Block, BlockId, Body, Instruction, InstructionKind, Site, Terminator};
pub use checks::*;
pub use claim::{Claim, ClaimKind};
pub use contract::{Clause, Contract, Detached, Footprint, Trust};
pub use expression::{Comparison, Expr, ExprKind, Moment, Place, PlaceKind, Stall};
pub use layout::Leaf;
pub use observation::{Observation, PointerSet};
pub use primitive::Primitive;
pub use safety::Safety;
pub use spatial::{Capability, Family, Formula, Separation, Spatial, Usage};
pub use types::{BitField, Field, FieldId, Record, RecordId, Type, TypeId, Types};

use crate::base::{IdVec, Span, index_type};
use crate::logic::axiom::{AxiomId, Step};

index_type!(pub FunctionId);
index_type!(pub GlobalId);
index_type!(pub LocalId);

/// All the files of a run, linked. It holds only what some entry can reach.
#[derive(Debug, Default)]
pub struct Program {
    pub types: Types,
    pub globals: IdVec<GlobalId, Global>,
    /// The types of the public globals that no function names. Only unseen code can use them.
    pub unnamed_types: Vec<TypeId>,
    pub functions: IdVec<FunctionId, Function>,
    /// The functions to check, in the order of their definitions.
    pub entries: Vec<FunctionId>,
    /// The entries that other entries call, and that are entries only because their addresses get out.
    pub exposed: Vec<FunctionId>,
    /// Functions with no body, one for each type of result, at which a counterexample may aim a pointer from outside.
    pub callbacks: Vec<FunctionId>,
    /// The functions that stand for calls through a pointer with a contract, which is their last argument. Each has the
    /// targets that its own check holds to that contract.
    pub dispatchers: rustc_hash::FxHashMap<FunctionId, Vec<FunctionId>>,
    /// If there are dispatchers: the functions whose addresses may get into any pointer unnoticed.
    pub loose_functions: Vec<FunctionId>,
    /// For each call through a pointer: the typedefs, fields and variables on which a contract for it might stand.
    pub pointer_names: rustc_hash::FxHashMap<Span, Vec<String>>,
    pub axioms: Vec<BoundAxiom>,
    pub links: Vec<Link>,
    pub separation: Separation,
    pub safety: Safety,
}

/// An object of static storage: a global, a static local or a string literal.
#[derive(Debug)]
pub struct Global {
    pub name: String,
    pub ty: TypeId,
    /// It is `const`, and its definition is known, so it always holds its initial value.
    pub is_constant: bool,
    pub is_volatile: bool,
    /// No other file can name it.
    pub is_private: bool,
    /// It is a private scalar whose address is never taken, so no pointer leads to it.
    pub is_sealed: bool,
    /// The scalars that are not zero when `main` starts, by offset. Nothing if it is defined in a file that we lack.
    pub initial: Option<Vec<Initial>>,
}

#[derive(Debug)]
pub struct Initial {
    pub offset: u64,
    pub bits: Option<BitField>,
    /// A scalar that reads no memory.
    pub value: Expr,
    /// It stands so many times side by side, and has no `bits` if that is more than once.
    pub count: u64,
}

impl Initial {
    /// The offset just past it.
    pub fn end(&self, types: &Types) -> u64 {
        self.offset + self.count * types.size(self.value.ty)
    }
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// The name in the definition, or else in the declaration.
    pub span: Span,
    pub locals: IdVec<LocalId, Local>,
    /// The body never changes a parameter or takes its address: where the source does, the body works on a copy.
    /// A call may pass more arguments than there are parameters, but never fewer, and their types match.
    pub parameters: Vec<LocalId>,
    /// What the body assigns before it returns, and what `\result` reads. Its address is never taken.
    pub result: Option<LocalId>,
    pub contract: Option<Contract>,
    /// With neither body nor contract, the function may write whatever it can reach and return anything.
    pub body: Option<Body>,
    /// A system header declares it.
    pub is_from_system: bool,
    /// It has no body, but is known not to take over the blocks that its arguments point into, as `qsort` is.
    pub only_borrows: bool,
    /// It is of the library, and its result may lead into an argument or into the library's own memory.
    pub lends_result: bool,
}

#[derive(Debug, Clone)]
pub struct Local {
    pub name: String,
    pub ty: TypeId,
    pub role: Role,
    /// It is an aggregate, or its address is taken. Unless it is a parameter or the result, it is then usable only
    /// between a `Declare` and a `Retire`.
    pub in_memory: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A variable or parameter that the source names.
    Named,
    /// A parameter for which the body has a copy of the same name.
    Superseded,
    /// The result, a quantifier's variable, or an intermediate value.
    Temporary,
}

/// An axiom as it applies to one struct.
#[derive(Debug)]
pub struct BoundAxiom {
    pub axiom: AxiomId,
    /// The type of the struct. [`ExprKind::Subject`] points at an object of it.
    pub subject: TypeId,
    /// Whether the axiom holds of the subject. It tests with [`ExprKind::Member`] each pointer that it dereferences.
    pub holds: Expr,
    /// The axiom as the user wrote it.
    pub text: String,
    pub span: Span,
}

/// A step of the axioms' paths, as it is taken from one struct: a letter of the rewrite system.
#[derive(Debug)]
pub struct Link {
    pub subject: TypeId,
    pub step: Step,
    /// The step taken from [`ExprKind::Subject`].
    pub value: Expr,
}

impl Program {
    /// Whether the entry may leave a claim of this kind to its callers, as a need.
    pub fn may_need(&self, entry: FunctionId, claim: Claim) -> bool {
        !self.safety.is_strict
            && !self.functions[entry].is_main()
            && matches!(claim.kind, ClaimKind::Memory | ClaimKind::Arithmetic)
    }

    /// The structs from which the axioms take a step, in the order of `links`.
    pub fn linked_structs(&self) -> Vec<TypeId> {
        let subjects = self.links.iter().map(|link| link.subject);
        Vec::from_iter(indexmap::IndexSet::<TypeId>::from_iter(subjects))
    }
}

impl Global {
    /// Library calls set it unasked, so it needs no place in a footprint.
    pub fn is_literal(&self) -> bool {
        self.name.ends_with('"')
    }

    pub fn is_errno(&self) -> bool {
        self.name == "errno"
    }
}

impl Function {
    /// Whether the run starts here, so that globals hold their initial values and no other struct is live.
    pub fn is_main(&self) -> bool {
        self.name == "main"
    }
}
