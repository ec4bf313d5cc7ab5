//! Assertions of separation logic, which describe a part of the heap and what may be done with it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::{
    Clause, Expr, ExprKind, Footprint, Function, FunctionId, GlobalId, InstructionKind, LocalId,
    Place, PlaceKind, Program,
};

/// What a program has of separation logic.
#[derive(Debug, Default)]
pub struct Separation {
    /// The spatial predicates, and the recursive ones. Each is a function without a body, which holds its name and its variables.
    pub predicates: BTreeMap<FunctionId, Formula>,
    /// Those of ACSL's own that are least solutions. Of the other ones with no footprint, any solution may be meant.
    pub inductive: BTreeSet<FunctionId>,
    /// The entries that hold only what their `requires` gives them and what they allocate.
    pub entries: BTreeSet<FunctionId>,
    own_statics: std::sync::OnceLock<BTreeSet<GlobalId>>,
}

impl Separation {
    /// The predicates that the condition uses, directly or not, with their definitions.
    pub fn used_by(&self, condition: &Expr) -> impl Iterator<Item = (FunctionId, &Formula)> {
        fn calls(formula: &Formula, found: &mut IndexSet<FunctionId>) {
            if let Formula::Call(predicate, _) = formula {
                found.insert(*predicate);
            }
            formula.operands().for_each(|it| calls(it, found));
        }
        fn note(part: &Expr, found: &mut IndexSet<FunctionId>) {
            match &part.kind {
                ExprKind::Holds(predicate, _) => _ = found.insert(*predicate),
                ExprKind::Spatial(spatial) => calls(&spatial.formula, found),
                _ => {}
            }
        }
        let (mut found, mut next) = (IndexSet::new(), 0);
        condition.walk(&mut |part| note(part, &mut found));
        while let Some(predicate) = found.get_index(next) {
            next += 1;
            if let Some(definition) = self.predicates.get(predicate) {
                calls(definition, &mut found);
                definition.walk(&mut |part| note(part, &mut found));
            }
        }
        (found.into_iter()).filter_map(|id| Some((id, self.predicates.get(&id)?)))
    }
}

/// A whole clause or assertion. A list of clauses has at most one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Spatial {
    pub formula: Formula,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// These three hold of a part of what the function holds. What an `ensures` leaves over is a leak.
    Requires,
    Ensures,
    Invariant,
    /// It holds of all that the function must give back, together with any of the rest.
    Assert,
}

/// Each allows what those before it do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Capability {
    None,
    Read,
    /// The cells must be given back.
    Write,
    /// The cells may be kept, and freed together with their block.
    Own,
}

/// Its expressions read the whole heap, and not only the part that it describes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Formula {
    Emp,
    /// True of any heap, or of none.
    Pure(Expr),
    /// The scalars of the region, whatever they hold. As a block, it is also all that one allocation gave.
    Cells {
        region: Footprint,
        is_block: bool,
    },
    Call(FunctionId, Vec<Expr>),
    Separate(Box<Formula>, Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
    Wand(Box<Formula>, Box<Formula>),
    Exists(LocalId, Box<Formula>),
    Each(Box<Family>),
    /// Without one, a contract means `Own`, and the other usages mean whatever is held.
    With(Capability, Box<Formula>),
}

/// The separating conjunction of a formula over the values of a variable. That and both ends are `LONG`s.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Family {
    pub variable: LocalId,
    pub first: Expr,
    /// One past the last value.
    pub end: Expr,
    /// It states no capability, and mentions no other state.
    pub member: Formula,
}

impl Capability {
    pub fn name(self) -> &'static str {
        match self {
            Capability::None => "none",
            Capability::Read => "read",
            Capability::Write => "write",
            Capability::Own => "own",
        }
    }
}

impl Usage {
    /// Whether a cell that is `held` may stand in a part that is marked `wanted`.
    pub fn accepts(self, wanted: Option<Capability>, held: Capability) -> bool {
        match (self, wanted) {
            // The caller takes these to be the very cells that it lent.
            (Usage::Ensures, Some(Capability::Write)) => held == Capability::Write,
            (Usage::Ensures, Some(wanted @ (Capability::None | Capability::Read))) => {
                (wanted..=Capability::Read).contains(&held)
            }
            (_, Some(wanted)) => held >= wanted,
            (Usage::Requires | Usage::Ensures, None) => held == Capability::Own,
            (Usage::Invariant | Usage::Assert, None) => true,
        }
    }
}

impl Formula {
    pub fn and(self, other: Formula) -> Self {
        Formula::And(self.into(), other.into())
    }

    pub fn operands(&self) -> impl Iterator<Item = &Formula> {
        use Formula::*;
        let operands: [Option<&Formula>; 2] = match self {
            Emp | Pure(_) | Cells { .. } | Call(..) => [None, None],
            Exists(_, body) | With(_, body) => [Some(body), None],
            Each(family) => [Some(&family.member), None],
            Separate(a, b) | And(a, b) | Or(a, b) | Wand(a, b) => [Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }

    /// [`Expr::walk`] on each expression of the formula.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match self {
            Formula::Pure(condition) => condition.walk(visit),
            Formula::Cells {
                region: Footprint::Place(place),
                ..
            } => place.walk(visit),
            Formula::Cells {
                region:
                    Footprint::Range {
                        pointer,
                        first,
                        last,
                        ..
                    },
                ..
            } => {
                [pointer, first, last]
                    .into_iter()
                    .for_each(|it| it.walk(visit));
            }
            Formula::Call(_, arguments) => arguments.iter().for_each(|it| it.walk(visit)),
            Formula::Each(family) => {
                family.first.walk(visit);
                family.end.walk(visit);
                family.member.walk(visit);
            }
            _ => self.operands().for_each(|operand| operand.walk(visit)),
        }
    }
}

impl Expr {
    pub fn spatial(&self) -> Option<&Spatial> {
        if let ExprKind::Spatial(spatial) = &self.kind {
            Some(spatial)
        } else {
            None
        }
    }
}

impl Spatial {
    /// The one among these clauses, and its position.
    pub fn among(clauses: &[Clause]) -> Option<(usize, &Spatial)> {
        clauses
            .iter()
            .enumerate()
            .find_map(|(position, clause)| Some((position, clause.condition.spatial()?)))
    }
}

impl Function {
    pub fn has_spatial_contract(&self) -> bool {
        self.contract.as_ref().is_some_and(|it| {
            Spatial::among(&it.requires)
                .or(Spatial::among(&it.ensures))
                .is_some()
        })
    }
}

impl Program {
    /// The static variables that the code of one function alone names, and to which there is no pointer.
    fn own_statics(&self) -> BTreeSet<GlobalId> {
        let mut users: BTreeMap<GlobalId, Option<FunctionId>> = BTreeMap::new();
        let mut note = |place: &Place, user: Option<FunctionId>| {
            if let PlaceKind::Global(global) = place.root().kind {
                users
                    .entry(global)
                    .or_insert(user)
                    .take_if(|known| Some(*known) != user);
            }
        };
        let mut expressions = Vec::new();
        for (id, function) in self.functions.entries() {
            for block in function.body.iter().flat_map(|body| body.blocks.iter()) {
                block.walk(&mut |expression| expressions.push((expression, Some(id))));
                for instruction in &block.instructions {
                    if let InstructionKind::Assign(place, _) | InstructionKind::Zero(place) =
                        &instruction.kind
                    {
                        note(place, Some(id));
                    }
                }
            }
            let clauses = function
                .contract
                .iter()
                .flat_map(|it| it.requires.iter().chain(&it.ensures));
            clauses.for_each(|clause| {
                clause
                    .condition
                    .walk(&mut |expression| expressions.push((expression, None)))
            });
        }
        for initial in self
            .globals
            .iter()
            .flat_map(|global| global.initial.iter().flatten())
        {
            initial
                .value
                .walk(&mut |expression| expressions.push((expression, None)));
        }
        let mut formulas = Vec::from_iter(self.separation.predicates.values());
        for (expression, user) in expressions {
            match &expression.kind {
                ExprKind::Read(place) => note(place, user),
                ExprKind::AddressOf(place) => note(place, None),
                ExprKind::Spatial(spatial) => formulas.push(&spatial.formula),
                _ => {}
            }
        }
        while let Some(formula) = formulas.pop() {
            formulas.extend(formula.operands());
            if let Formula::Cells {
                region: Footprint::Place(place),
                ..
            } = formula
            {
                note(place, None);
            }
        }
        users.retain(|&global, user| {
            user.is_some() && self.globals[global].is_private && !self.globals[global].is_constant
        });
        users.into_keys().collect()
    }

    /// Whether a global needs no place in a footprint.
    pub fn is_ambient(&self, global: GlobalId) -> bool {
        let own = self
            .separation
            .own_statics
            .get_or_init(|| self.own_statics());
        self.globals[global].is_errno() || own.contains(&global)
    }
    /// Whether a spatial assertion stands in the entry, in what it inlines, or in a contract that they call.
    pub fn meets_spatial(&self, entry: FunctionId) -> bool {
        let (mut waiting, mut seen) = (vec![entry], BTreeSet::from([entry]));
        while let Some(id) = waiting.pop() {
            let function = &self.functions[id];
            let mut found = function.has_spatial_contract();
            let body = function
                .body
                .as_ref()
                .filter(|_| id == entry || function.contract.is_none());
            for instruction in body
                .iter()
                .flat_map(|body| body.blocks.iter())
                .flat_map(|block| &block.instructions)
            {
                match &instruction.kind {
                    InstructionKind::AssertAnnotation(condition) => {
                        found |= condition.spatial().is_some()
                    }
                    InstructionKind::Invariant { clauses, .. } => {
                        found |= Spatial::among(clauses).is_some()
                    }
                    InstructionKind::Call {
                        callee:
                            Expr {
                                kind: ExprKind::Function(callee),
                                ..
                            },
                        ..
                    } => {
                        waiting.extend(seen.insert(*callee).then_some(*callee));
                    }
                    _ => {}
                }
            }
            if found {
                return true;
            }
        }
        false
    }
}
