//! Where the addresses of functions may go, whatever the order in which the code runs.

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ir::{
    Expr, ExprKind, FunctionId, GlobalId, InstructionKind, LocalId, Place, PlaceKind, Program,
    Type, TypeId, Types,
};

/// A variable stands for all its parts, and for all that it points at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holder {
    Address(FunctionId),
    Local(FunctionId, LocalId),
    Global(GlobalId),
    /// The pointers through which this function calls.
    CalledBy(FunctionId),
    /// Anywhere that is not followed further, and where the program's callers may therefore find it.
    Anywhere,
}

pub struct Flows<'a> {
    types: &'a Types,
    moves: DiGraphMap<Holder, (), FxBuildHasher>,
}

/// Whether a value of this type can be or lead to a function without a cast.
pub fn may_lead_to_function(types: &Types, ty: TypeId) -> bool {
    let leads_on = |it| {
        let it = types.element(it);
        it == TypeId::VOID
            || types[it] == Type::Function
            || types.is_aggregate(it)
            || types.pointee(it).is_some()
    };
    types.contains(ty, &|part| types.pointee(part).is_some_and(leads_on))
}

fn holder(function: Option<FunctionId>, place: &Place) -> Option<Holder> {
    match place.root().kind {
        PlaceKind::Local(local) => Some(Holder::Local(function?, local)),
        PlaceKind::Global(global) => Some(Holder::Global(global)),
        _ => None,
    }
}

impl<'a> Flows<'a> {
    /// Other code can read the `published` holders. What is handed to unseen code is seen to at that call.
    pub fn of(
        program: &Program,
        types: &'a Types,
        published: impl Iterator<Item = Holder>,
    ) -> Self {
        let moves = published.map(|it| (it, Holder::Anywhere)).collect();
        let mut flows = Self { types, moves };
        for (id, global) in program.globals.entries() {
            for initial in global.initial.iter().flatten() {
                flows.add(None, &initial.value, Holder::Global(id));
                initial.value.walk(&mut |part| flows.add_cast(None, part));
            }
        }
        for (id, function) in program.functions.entries() {
            for block in function.body.iter().flat_map(|body| body.blocks.iter()) {
                for instruction in &block.instructions {
                    flows.add_instruction(program, id, &instruction.kind);
                    instruction
                        .kind
                        .walk(&mut |part| flows.add_cast(Some(id), part));
                }
            }
        }
        // Who gets the result of a call through a pointer is not followed.
        for (id, function) in program.functions.entries() {
            if let Some(result) = function.result.filter(|_| flows.is_taken(id)) {
                flows
                    .moves
                    .add_edge(Holder::Local(id, result), Holder::Anywhere, ());
            }
        }
        flows
    }

    fn is_taken(&self, function: FunctionId) -> bool {
        self.moves.contains_node(Holder::Address(function))
    }

    pub fn holders_of(&self, function: FunctionId) -> FxHashSet<Holder> {
        Dfs::new(&self.moves, Holder::Address(function))
            .iter(&self.moves)
            .collect()
    }

    fn add_instruction(
        &mut self,
        program: &Program,
        id: FunctionId,
        instruction: &InstructionKind,
    ) {
        match instruction {
            InstructionKind::Assign(place, value) => {
                // A union can make a number of it without a cast.
                let is_union = |ty| self.types.record(ty).is_some_and(|it| it.is_union);
                let to = holder(Some(id), place)
                    .filter(|_| !self.types.contains(place.root().ty, &is_union));
                self.add(Some(id), value, to.unwrap_or(Holder::Anywhere))
            }
            InstructionKind::CopyBytes { source, .. } => {
                self.add(Some(id), source, Holder::Anywhere)
            }
            InstructionKind::Call {
                result,
                callee,
                arguments,
            } => {
                let ExprKind::Function(callee) = callee.kind else {
                    self.add(Some(id), callee, Holder::CalledBy(id));
                    return arguments
                        .iter()
                        .for_each(|it| self.add(Some(id), it, Holder::Anywhere));
                };
                let function = &program.functions[callee];
                for (position, argument) in arguments
                    .iter()
                    .enumerate()
                    .filter(|_| function.body.is_some())
                {
                    let parameter = function.parameters.get(position);
                    self.add(
                        Some(id),
                        argument,
                        parameter.map_or(Holder::Anywhere, |&it| Holder::Local(callee, it)),
                    );
                }
                if let Some((from, to)) = function.result.zip(*result) {
                    self.moves
                        .add_edge(Holder::Local(callee, from), Holder::Local(id, to), ());
                }
            }
            _ => {}
        }
    }

    /// What is made a number or a string may go anywhere.
    fn add_cast(&mut self, function: Option<FunctionId>, value: &Expr) {
        if let ExprKind::Convert(inner) = &value.kind
            && !may_lead_to_function(self.types, value.ty)
        {
            self.add(function, inner, Holder::Anywhere);
        }
    }

    fn add(&mut self, function: Option<FunctionId>, value: &Expr, to: Holder) {
        if !may_lead_to_function(self.types, value.ty) {
            return;
        }
        value.walk(&mut |part| {
            let from = match &part.kind {
                &ExprKind::Function(id) => Some(Holder::Address(id)),
                ExprKind::Read(place) | ExprKind::AddressOf(place) => holder(function, place),
                _ => None,
            };
            self.moves.extend(from.map(|from| (from, to)));
        });
    }
}
