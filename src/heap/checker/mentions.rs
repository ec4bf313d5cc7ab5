//! What the code that an entry may run speaks of.

use std::collections::BTreeSet;

use petgraph::graphmap::DiGraphMap;

use crate::ir::{
    Expr, ExprKind, FunctionId, GlobalId, InstructionKind, Place, PlaceKind, Program, Type, TypeId,
};

use crate::logic::bits::Operator;

#[derive(Default)]
pub struct Mentions {
    /// A function has an edge to each that it names. So does one that uses a global whose first value names it.
    pub functions: DiGraphMap<FunctionId, ()>,
    pub globals: BTreeSet<GlobalId>,
    /// The types to which computed pointers are cast, as in `container_of`.
    pub casts: BTreeSet<TypeId>,
    /// Some field or global as wide as an address is given a computed number.
    pub has_counters: bool,
    /// Of the remainders and masks that may make an index of a hash. Nothing stands for those that are no constants.
    pub divisors: BTreeSet<Option<i128>>,
}

impl Mentions {
    pub fn of(program: &Program, entry: FunctionId) -> Self {
        let mut mentions = Mentions::default();
        mentions.functions.add_node(entry);
        for clause in program.functions[entry]
            .contract
            .iter()
            .flat_map(|contract| &contract.requires)
        {
            clause
                .condition
                .walk(&mut |expr| mentions.add(program, entry, expr));
        }
        let mut done = 0;
        while let Some(function) = mentions.functions.nodes().nth(done) {
            done += 1;
            for block in program.functions[function]
                .body
                .iter()
                .flat_map(|body| body.blocks.iter())
            {
                block.walk(&mut |expr| mentions.add(program, function, expr));
                for instruction in &block.instructions {
                    if let InstructionKind::Assign(place, _) | InstructionKind::Zero(place) =
                        &instruction.kind
                    {
                        mentions.add_place(program, function, place);
                    }
                    if let InstructionKind::Assign(place, value) = &instruction.kind {
                        mentions.has_counters |= matches!(
                            place.kind,
                            PlaceKind::Field(..) | PlaceKind::Global(_)
                        ) && matches!(program.types[place.ty], Type::Int(width, _) if width == program.types.pointer_width())
                            && !matches!(value.kind, ExprKind::Constant(_));
                    }
                }
            }
        }
        mentions
    }

    fn add(&mut self, program: &Program, user: FunctionId, expr: &Expr) {
        match &expr.kind {
            &ExprKind::Function(function) => _ = self.functions.add_edge(user, function, ()),
            ExprKind::Read(place) | ExprKind::AddressOf(place) => {
                self.add_place(program, user, place)
            }
            ExprKind::Binary(operator @ (Operator::Remainder(_) | Operator::And), _, right) => {
                let divisor = match right.kind {
                    ExprKind::Constant(bits) if *operator != Operator::And => Some(bits as i128),
                    ExprKind::Constant(bits)
                        if bits < 3 || !bits.wrapping_add(1).is_power_of_two() =>
                    {
                        return;
                    }
                    _ => None,
                };
                self.divisors.insert(divisor);
            }
            ExprKind::Convert(inner)
                if inner.ty != TypeId::VOID_POINTER || !matches!(inner.kind, ExprKind::Read(_)) =>
            {
                let pointee = program.types.pointee(expr.ty);
                self.casts
                    .extend(pointee.filter(|_| !matches!(inner.kind, ExprKind::Constant(_))));
            }
            _ => {}
        }
    }

    fn add_place(&mut self, program: &Program, user: FunctionId, place: &Place) {
        if let PlaceKind::Global(global) = place.root().kind
            && self.globals.insert(global)
        {
            for initial in program.globals[global].initial.iter().flatten() {
                initial
                    .value
                    .walk(&mut |expr| self.add(program, user, expr));
            }
        }
    }
}
