//! The functions that stand for a call through a pointer: a dispatcher's body, and callbacks from outside.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Linker;
use crate::base::{IdVec, Span};
use crate::ir::{
    Block, Body, ClaimKind, Expr, ExprKind, Function, FunctionId, Instruction, InstructionKind,
    Local, LocalId, Place, PlaceKind, Role, Terminator, TypeId,
};
use crate::lower::build;

/// What the body of a dispatcher is made of.
pub(super) struct Dispatch {
    pub targets: Vec<FunctionId>,
    /// The function with the contract and no body, which stands for any other target.
    pub outside: FunctionId,
    pub doubts: Vec<Span>,
}

impl Linker<'_> {
    pub(super) fn dispatching_body(&self, id: FunctionId, dispatch: &Dispatch) -> Body {
        let Function {
            locals,
            parameters,
            result,
            span,
            ..
        } = &self.program.functions[id];
        let read =
            |&local: &LocalId| Expr::read(Place::new(PlaceKind::Local(local), locals[local].ty));
        let (pointer, given) = parameters.split_last().expect("it takes the pointer");
        let (pointer, mut body) = (read(pointer), Body::default());
        let mut push = |instructions: Vec<Instruction>, terminator: &dyn Fn(u32) -> Terminator| {
            let terminator = terminator(body.blocks.len() as u32);
            body.blocks.push(Block {
                instructions,
                terminator,
                span: *span,
                is_library: true,
                ends_loop: false,
            });
        };
        let address = |function| Expr::new(ExprKind::Function(function), pointer.ty);
        let call = |function| {
            let (callee, arguments) = (address(function), given.iter().map(read).collect());
            vec![Instruction {
                kind: InstructionKind::Call {
                    result: *result,
                    callee,
                    arguments,
                },
                span: *span,
            }]
        };
        let block = |index: u32| <crate::ir::BlockId as crate::base::Id>::new(index as usize);
        for &target in &dispatch.targets {
            let is_it = self.make.equal(pointer.clone(), address(target));
            push(Vec::new(), &|here| {
                Terminator::Branch(is_it.clone(), block(here + 1), block(here + 2))
            });
            push(call(target), &|_| Terminator::Return);
        }
        let doubt = |&span: &Span| {
            let meets = build::unmodelled(
                "whether what is stored here meets the pointer's contract",
                TypeId::BOOL,
                span,
            );
            Instruction {
                kind: InstructionKind::Assert(ClaimKind::Requires, meets),
                span,
            }
        };
        push(
            dispatch
                .doubts
                .iter()
                .map(doubt)
                .chain(call(dispatch.outside))
                .collect(),
            &|_| Terminator::Return,
        );
        body
    }
}

impl Linker<'_> {
    /// Makes [`crate::ir::Program::callbacks`]. None returns a pointer, since nothing says what a fair one would be.
    pub(super) fn add_callbacks(&mut self) {
        let mut results = IndexMap::<_, _, FxBuildHasher>::default();
        for function in self.program.functions.iter() {
            let blocks = function.body.iter().flat_map(|body| body.blocks.iter());
            for instruction in blocks.flat_map(|block| &block.instructions) {
                if let InstructionKind::Call { result, .. } = &instruction.kind
                    && self.program.pointer_names.contains_key(&instruction.span)
                    && let ty = result.map(|local| function.locals[local].ty)
                    && ty.is_none_or(|ty| self.make.is_integer(ty))
                {
                    results.entry(ty).or_insert(instruction.span);
                }
            }
        }
        // The pointer to an allocator is never called, but must lead somewhere.
        if let Some(&span) = self.program.pointer_names.keys().min() {
            results.entry(None).or_insert(span);
        }
        for (position, (ty, span)) in results.into_iter().enumerate() {
            let mut locals = IdVec::default();
            let result = ty.map(|ty| {
                locals.push(Local {
                    name: "\\result".into(),
                    ty,
                    role: Role::Temporary,
                    in_memory: false,
                })
            });
            let callback = self.program.functions.push(Function {
                name: format!("unseen_callback_{}", position + 1),
                span,
                locals,
                parameters: Vec::new(),
                result,
                contract: None,
                body: None,
                is_from_system: false,
                only_borrows: false,
                lends_result: false,
            });
            self.program.callbacks.push(callback);
        }
    }
}
