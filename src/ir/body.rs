//! Control-flow graphs and their instructions.

use std::sync::Arc;

use super::Primitive;
use super::{ClaimKind, Clause, Detached, Expr, FunctionId, LocalId, Place, PlaceKind, TypeId};
use crate::base::{IdVec, Span, index_type};

index_type!(pub BlockId);

#[derive(Debug, Default)]
pub struct Body {
    /// The run starts in the first, to which nothing jumps. Some may be unreachable.
    pub blocks: IdVec<BlockId, Block>,
    /// It can only abort. That is no fault of its own, but of the code that calls it.
    pub is_fatal: bool,
    /// The locals in memory that are `const`, which unseen code does not write.
    pub constants: Vec<LocalId>,
    /// The sides of branches that a constant condition rules out, each after the block that branches.
    pub untaken: Vec<(BlockId, BlockId)>,
}

impl BlockId {
    pub const START: BlockId = BlockId(0);
}

#[derive(Debug)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
    /// The condition, `return` or jump that ends the block. In a loop's first block: the loop's keyword or label.
    pub span: Span,
    /// It is part of the model of a library function, so what it tests is no doubt on the program's part.
    pub is_library: bool,
    /// The test of a `while`, `for` or `do` leads here when it fails.
    pub ends_loop: bool,
}

#[derive(Debug)]
pub enum Terminator {
    Jump(BlockId),
    /// To the first block if the condition is true.
    Branch(Expr, BlockId, BlockId),
    /// The function's locals end their lives.
    Return,
    /// The program ends, by `exit`.
    Exit,
    /// The run ends and owes nothing: a failure, a `longjmp`, or what follows a call that never returns.
    Halt,
}

#[derive(Debug)]
pub struct Instruction {
    pub kind: InstructionKind,
    /// For what comes from a macro, the outermost use of the macro.
    pub span: Span,
}

/// Each local that an instruction names as its result has the type of that result, and a scalar one is not in memory.
#[derive(Debug)]
pub enum InstructionKind {
    /// A scalar, or a whole aggregate that is read from a place of the same type.
    Assign(Place, Expr),
    /// Sets a scalar, or all of an aggregate, to zero.
    Zero(Place),
    /// The local holds anything. If it is in memory its life begins, unless it has begun.
    /// A scalar that is read before anything assigns or declares it holds anything too.
    Declare(LocalId),
    /// The life of a local in memory ends, if it has begun, or that of the array of variable length at which it points.
    Retire(LocalId),
    /// The scalar takes any value, as the source asks for or as a volatile object gives.
    Choose(LocalId),
    Assume(Expr),
    /// A check of this kind on a condition in code, whose reads are dereferences. Only the runs that pass go on.
    Assert(ClaimKind, Expr),
    /// A condition in an annotation.
    AssertAnnotation(Expr),
    /// A clause that is only checked or only admitted, such as `check P` or what a `loop variant` asks of a turn.
    Clause(ClaimKind, Box<Clause>),
    /// The first instruction of the block where a loop starts each turn. The span is that of the loop's keyword.
    Invariant {
        clauses: Vec<Clause>,
        detached: Vec<Detached>,
    },
    /// `callee` is any pointer to a function.
    Call {
        result: Option<LocalId>,
        callee: Expr,
        arguments: Vec<Expr>,
    },
    /// `size` is a `SIZE`, and the result is a `void *`.
    Allocate {
        result: LocalId,
        size: Expr,
        manner: Allocation,
    },
    /// Of NULL it does nothing.
    Free(Expr),
    /// Frees `old` unless it is NULL, after copying as much of it as fits into `new`, which is not NULL.
    Relocate {
        new: Expr,
        old: Expr,
    },
    /// `memset`. The count is a `SIZE`. With no byte (a `BYTE`) to write, the contents become unmodelled.
    SetBytes {
        target: Expr,
        byte: Option<Expr>,
        count: Expr,
    },
    /// `memmove`.
    CopyBytes {
        target: Expr,
        source: Expr,
        count: Expr,
    },
    Primitive(Primitive),
    /// Unseen code, such as an `asm` with a memory clobber, that is handed these values and may write what it can reach.
    Clobber(Vec<Expr>),
    /// A construct, named here, that may do anything to memory. It assigns no scalar that is not in memory.
    Unmodelled(Arc<str>),
}

#[derive(Debug, Clone, Copy)]
pub struct Allocation {
    /// The type of the objects in the block, if the source shows it on the spot. Otherwise the block takes its type
    /// when its address is first converted to a pointer to something that is not raw.
    pub ty: Option<TypeId>,
    /// The size is a product. Otherwise a struct that axioms speak of, or that has such a struct in it, is alone in its
    /// block, with raw bytes after it. Of any other type there are always as many as fit.
    pub is_array: bool,
    pub is_zeroed: bool,
    pub may_fail: bool,
    /// It comes from `alloca` or an array of variable length, and ends with the function.
    pub on_stack: bool,
    /// It is a `FILE` or a mapping, which only the library may end.
    pub is_stream: bool,
    /// Whoever makes it may keep hold of it, so it never leaks.
    pub is_kept: bool,
}

/// An instruction's place in the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub function: FunctionId,
    pub block: BlockId,
    pub index: u32,
}

impl Block {
    /// [`Expr::walk`] on each expression of the instructions and of the branch.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.instructions
            .iter()
            .for_each(|instruction| instruction.kind.walk(visit));
        if let Terminator::Branch(condition, ..) = &self.terminator {
            condition.walk(visit);
        }
    }
}

impl Terminator {
    pub fn redirect(&mut self, from: BlockId, to: BlockId) {
        let targets = match self {
            Terminator::Jump(target) => vec![target],
            Terminator::Branch(_, then, otherwise) => vec![then, otherwise],
            Terminator::Return | Terminator::Exit | Terminator::Halt => Vec::new(),
        };
        targets
            .into_iter()
            .filter(|target| **target == from)
            .for_each(|target| *target = to);
    }

    pub fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        let targets = match *self {
            Terminator::Jump(target) => [Some(target), None],
            Terminator::Branch(_, then, otherwise) => [Some(then), Some(otherwise)],
            Terminator::Return | Terminator::Exit | Terminator::Halt => [None, None],
        };
        targets.into_iter().flatten()
    }
}

impl InstructionKind {
    /// The local that it gives a new value.
    pub fn target(&self) -> Option<LocalId> {
        match self {
            Self::Assign(place, _) | Self::Zero(place) => match place.kind {
                PlaceKind::Local(local) => Some(local),
                _ => None,
            },
            Self::Declare(local) | Self::Choose(local) => Some(*local),
            Self::Allocate { result, .. } => Some(*result),
            Self::Call { result, .. } => *result,
            Self::Primitive(primitive) => primitive.result(),
            _ => None,
        }
    }

    /// [`Expr::walk`] on each expression of the instruction.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        use InstructionKind::*;
        if let Assign(place, _) | Zero(place) = self {
            place.walk(visit);
        }
        let mut each = |expressions: &mut dyn Iterator<Item = &'a Expr>| {
            expressions.for_each(|it| it.walk(visit))
        };
        match self {
            Zero(_) | Declare(_) | Retire(_) | Choose(_) | Unmodelled(_) => {}
            Assign(_, a)
            | Assume(a)
            | Assert(_, a)
            | AssertAnnotation(a)
            | Free(a)
            | Allocate { size: a, .. } => {
                each(&mut [a].into_iter());
            }
            Clause(_, clause) => each(&mut [&clause.condition].into_iter()),
            Invariant { clauses, detached } => {
                each(&mut clauses.iter().map(|clause| &clause.condition));
                each(
                    &mut detached
                        .iter()
                        .flat_map(|it| it.condition.iter().chain([&it.pointer])),
                );
            }
            Call {
                callee, arguments, ..
            } => each(&mut [callee].into_iter().chain(arguments)),
            Relocate { new, old } => each(&mut [new, old].into_iter()),
            SetBytes {
                target,
                byte,
                count,
            } => each(&mut [target].into_iter().chain(byte).chain([count])),
            CopyBytes {
                target,
                source,
                count,
            } => each(&mut [target, source, count].into_iter()),
            Primitive(primitive) => each(&mut primitive.operands().into_iter()),
            Clobber(values) => each(&mut values.iter()),
        }
    }
}
