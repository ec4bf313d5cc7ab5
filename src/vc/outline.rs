//! What can be told about a program without running it. Each part is worked out on first use, for all entries.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::flow::{self, Unit};
use super::memory::{Kind, kind_of};
use crate::base::{IdVec, Span};
use crate::ir::{
    Claim, ClaimKind, Clause, Contract, Expr, ExprKind, FieldId, Function, FunctionId, GlobalId,
    Instruction, InstructionKind, PlaceKind, Program, Role, Type, TypeId,
};

pub struct Outline<'a> {
    pub program: &'a Program,
    units: IdVec<FunctionId, OnceLock<Vec<Unit>>>,
    has_union: IdVec<TypeId, OnceLock<bool>>,
    has_axioms: IdVec<TypeId, OnceLock<bool>>,
    in_unions: OnceLock<FxHashSet<TypeId>>,
    imports_members: OnceLock<bool>,
    targets: OnceLock<Vec<FunctionId>>,
    behind_callbacks: OnceLock<Vec<TypeId>>,
    published: [OnceLock<Vec<FunctionId>>; 2],
    is_light: IdVec<FunctionId, OnceLock<bool>>,
    has_claims: IdVec<FunctionId, OnceLock<bool>>,
    callers: OnceLock<IdVec<FunctionId, Vec<FunctionId>>>,
    allocates: Inherited,
    may_free: Inherited,
    calls_bodiless: Inherited,

    forges_pointers: Inherited,
    governed_fields: OnceLock<FxHashSet<FieldId>>,
    initially_punned: OnceLock<FxHashSet<Kind>>,
}

/// For each function, whether it does a certain thing or calls one that does.
type Inherited = OnceLock<IdVec<FunctionId, bool>>;

fn unset<I, T>(count: usize) -> IdVec<I, OnceLock<T>> {
    (0..count).map(|_| OnceLock::new()).collect()
}

pub(super) fn instructions(function: &Function) -> impl Iterator<Item = &Instruction> {
    function
        .body
        .iter()
        .flat_map(|body| body.blocks.iter())
        .flat_map(|block| &block.instructions)
}

fn clauses(kind: ClaimKind, site: Span, clauses: &[Clause]) -> impl Iterator<Item = Claim> {
    clauses
        .iter()
        .enumerate()
        .filter(|(_, clause)| clause.trust.is_checked())
        .map(move |(position, clause)| Claim::of_clause(kind, site, clause, position))
}

/// [`Expr::walk`] on each expression of the body.
fn walk_body<'a>(function: &'a Function, visit: &mut impl FnMut(&'a Expr)) {
    function
        .body
        .iter()
        .flat_map(|body| body.blocks.iter())
        .for_each(|block| block.walk(visit));
}

/// Whether an expression in the body or in the contract passes the test.
fn has_expression(function: &Function, mut test: impl FnMut(&Expr) -> bool) -> bool {
    let mut is_found = false;
    let mut visit = |expression: &Expr| is_found |= test(expression);
    walk_body(function, &mut visit);
    let clauses = function
        .contract
        .iter()
        .flat_map(|it| it.requires.iter().chain(&it.ensures));
    clauses.for_each(|clause| clause.condition.walk(&mut visit));
    is_found
}

/// The global that the expression reads or takes the address of.
fn named_global(expression: &Expr) -> Option<GlobalId> {
    let (ExprKind::Read(place) | ExprKind::AddressOf(place)) = &expression.kind else {
        return None;
    };
    if let PlaceKind::Global(global) = place.root().kind {
        Some(global)
    } else {
        None
    }
}

pub(super) fn direct_callee(instruction: &Instruction) -> Option<FunctionId> {
    match &instruction.kind {
        InstructionKind::Call { callee, .. } if let ExprKind::Function(callee) = callee.kind => {
            Some(callee)
        }
        _ => None,
    }
}

impl<'a> Outline<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (functions, types) = (program.functions.len(), program.types.ids().count());
        Self {
            program,
            units: unset(functions),
            has_union: unset(types),
            has_axioms: unset(types),
            in_unions: OnceLock::new(),
            imports_members: OnceLock::new(),
            targets: OnceLock::new(),
            behind_callbacks: OnceLock::new(),
            published: Default::default(),
            is_light: unset(functions),
            has_claims: unset(functions),
            callers: OnceLock::new(),
            allocates: OnceLock::new(),
            may_free: OnceLock::new(),
            calls_bodiless: OnceLock::new(),

            forges_pointers: OnceLock::new(),
            governed_fields: OnceLock::new(),
            initially_punned: OnceLock::new(),
        }
    }

    pub(crate) fn units(&self, function: FunctionId) -> &[Unit] {
        self.units[function].get_or_init(|| {
            self.program.functions[function]
                .body
                .as_ref()
                .map_or(vec![], flow::units)
        })
    }

    /// These functions and all that they call by name, as far as `enters` allows.
    pub(super) fn reach(
        &self,
        roots: &[FunctionId],
        enters: impl Fn(&Function) -> bool,
    ) -> Vec<FunctionId> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<FunctionId> = roots
            .iter()
            .copied()
            .filter(|&root| seen.insert(root))
            .collect();
        let mut next = 0;
        while let Some(&function) = found.get(next) {
            next += 1;
            let callees = instructions(&self.program.functions[function]).filter_map(direct_callee);
            found.extend(
                callees.filter(|&callee| {
                    enters(&self.program.functions[callee]) && seen.insert(callee)
                }),
            );
        }
        found
    }

    fn callers(&self, function: FunctionId) -> &[FunctionId] {
        let find = || {
            let mut callers: IdVec<FunctionId, Vec<FunctionId>> =
                vec![Vec::new(); self.program.functions.len()].into();
            for (caller, function) in self.program.functions.entries() {
                instructions(function)
                    .filter_map(direct_callee)
                    .for_each(|callee| callers[callee].push(caller));
            }
            callers
        };
        &self.callers.get_or_init(find)[function]
    }

    /// Whether the function, or any that it comes to call by name, passes the test. All are answered at once.
    fn inherits(
        &self,
        known: &Inherited,
        function: FunctionId,
        does: impl Fn(&Function) -> bool,
    ) -> bool {
        let spread = || {
            let mut answers: IdVec<FunctionId, bool> =
                self.program.functions.iter().map(does).collect();
            let mut waiting = Vec::from_iter(answers.ids().filter(|&it| answers[it]));
            while let Some(callee) = waiting.pop() {
                waiting.extend(
                    self.callers(callee)
                        .iter()
                        .filter(|&&it| !std::mem::replace(&mut answers[it], true)),
                );
            }
            answers
        };
        known.get_or_init(spread)[function]
    }

    /// Whether a call may allocate or free on the heap, which an `assigns` clause would not show.
    pub(super) fn manages_memory(&self, function: FunctionId) -> bool {
        let allocates = |it: &Instruction| matches!(it.kind, InstructionKind::Allocate { manner, .. } if !manner.on_stack);
        self.may_free(function)
            || self.inherits(&self.allocates, function, |callee| {
                instructions(callee).any(allocates)
            })
    }

    pub(super) fn may_free(&self, function: FunctionId) -> bool {
        let does = |function: &Function| {
            let is_unseen = function.body.is_none()
                && function
                    .contract
                    .as_ref()
                    .is_none_or(|contract| contract.frees);
            is_unseen
                || instructions(function).any(|instruction| match &instruction.kind {
                    InstructionKind::Call { .. } => direct_callee(instruction).is_none(),
                    InstructionKind::Free(_) | InstructionKind::Relocate { .. } => true,
                    InstructionKind::Clobber(_) | InstructionKind::Unmodelled(_) => true,
                    _ => false,
                })
        };
        self.inherits(&self.may_free, function, does)
    }

    /// Whether a function that has no body, and so may allocate unseen, can be called from this one.
    pub(super) fn calls_bodiless(&self, function: FunctionId) -> bool {
        self.inherits(&self.calls_bodiless, function, |callee| {
            callee.body.is_none()
        })
    }

    /// Whether a check of the function as an entry would cover a call of it. That of `main` starts from the initial
    /// globals, and of a header's static function only one is checked of the copies that agree.
    pub(super) fn is_checked_for_callers(&self, id: FunctionId) -> bool {
        let (functions, entries) = (&self.program.functions, &self.program.entries);
        let is_twin = |&entry: &FunctionId| {
            (functions[entry].span, &functions[entry].name)
                == (functions[id].span, &functions[id].name)
        };
        !functions[id].is_main() && (entries.contains(&id) || !entries.iter().any(is_twin))
    }

    /// Whether the function is small even with all that it calls inlined.
    pub(super) fn is_light(&self, function: FunctionId) -> bool {
        const MOST_INSTRUCTIONS: usize = 300;
        let weigh = || {
            let (mut waiting, mut weight) = (vec![function], 0);
            while let Some(next) = waiting.pop().filter(|_| weight <= MOST_INSTRUCTIONS) {
                weight += instructions(&self.program.functions[next]).count();
                waiting
                    .extend(instructions(&self.program.functions[next]).filter_map(direct_callee));
            }
            weight <= MOST_INSTRUCTIONS
        };
        *self.is_light[function].get_or_init(weigh)
    }

    /// Whether the function looks like a run of operations, and not like one.
    pub(super) fn makes_many_calls(&self, function: FunctionId) -> bool {
        const MANY: usize = 8;
        let calls = instructions(&self.program.functions[function]).filter_map(direct_callee);
        calls.take(MANY).count() == MANY
    }

    /// The fields that the axioms read.
    pub fn governed_fields(&self) -> &FxHashSet<FieldId> {
        let find = || {
            let mut fields = FxHashSet::default();
            for axiom in &self.program.axioms {
                axiom.holds.walk(&mut |expression| {
                    if let ExprKind::Read(place) = &expression.kind
                        && let PlaceKind::Field(_, field) = place.kind
                    {
                        fields.insert(field);
                    }
                });
            }
            fields
        };
        self.governed_fields.get_or_init(find)
    }

    /// Whether an expression in the function, in what it calls, or in their contracts passes the test.
    pub fn mentions(&self, function: FunctionId, mut test: impl FnMut(&Expr) -> bool) -> bool {
        self.reach(&[function], |_| true)
            .into_iter()
            .any(|it| has_expression(&self.program.functions[it], &mut test))
    }

    /// The globals that a call can reach without being handed a pointer to them.
    pub fn globals_known_to(&self, function: FunctionId) -> Vec<GlobalId> {
        let mut named = Vec::new();
        self.mentions(function, |expression| {
            named.extend(named_global(expression));
            false
        });
        self.behind_globals(named).0
    }

    /// These globals, and all the globals and functions that their initialisers lead to.
    pub(super) fn behind_globals(
        &self,
        roots: impl IntoIterator<Item = GlobalId>,
    ) -> (Vec<GlobalId>, Vec<FunctionId>) {
        let (mut globals, mut functions) =
            (indexmap::IndexSet::<GlobalId>::from_iter(roots), Vec::new());
        let mut next = 0;
        while let Some(&global) = globals.get_index(next) {
            next += 1;
            for initial in self.program.globals[global].initial.iter().flatten() {
                initial.value.walk(&mut |part| match part.kind {
                    ExprKind::Function(function) => functions.push(function),
                    _ => globals.extend(named_global(part)),
                });
            }
        }
        (globals.into_iter().collect(), functions)
    }

    /// The functions that unseen code can find through the globals that it can name. After other entries have `run`, it
    /// may also find all that they can store, or can hand out the address of.
    pub(super) fn published(&self, run: bool) -> &[FunctionId] {
        self.published[usize::from(run)].get_or_init(|| {
            let Program {
                functions: all,
                globals,
                types,
                ..
            } = self.program;
            let mut known =
                FxHashSet::from_iter(globals.ids().filter(|&it| !globals[it].is_private));
            for function in all.iter().filter(|_| run) {
                walk_body(function, &mut |it| {
                    known.extend(
                        named_global(it).filter(|_| matches!(it.kind, ExprKind::AddressOf(_))),
                    )
                });
            }
            let mut functions = self
                .behind_globals(globals.ids().filter(|it| known.contains(it)))
                .1;
            for instruction in all.iter().filter(|_| run).flat_map(instructions) {
                let InstructionKind::Assign(place, value) = &instruction.kind else {
                    continue;
                };
                match (&place.root().kind, &value.kind) {
                    (PlaceKind::Local(_), _) | (_, ExprKind::Constant(_)) => {}
                    (PlaceKind::Global(global), _) if !known.contains(global) => {}
                    (_, &ExprKind::Function(function)) => functions.push(function),
                    _ if types.has_function_pointer(place.ty) => return self.targets().to_vec(),
                    _ => value.walk(&mut |it| {
                        functions.extend(if let ExprKind::Function(id) = it.kind {
                            Some(id)
                        } else {
                            None
                        })
                    }),
                }
            }
            functions
        })
    }

    /// Whether a pointer to this type may be one to a function of the program, or to a table of them.
    pub(super) fn leads_to_function(&self, pointee: TypeId) -> bool {
        let types = &self.program.types;
        !self.targets().is_empty()
            && (pointee == TypeId::VOID
                || types[pointee] == Type::Function
                || types.has_function_pointer(pointee))
    }

    /// Whether a call may make a pointer from a number that is not constant.
    pub(super) fn forges_pointers(&self, function: FunctionId) -> bool {
        let is_pointer = |it: &Expr| self.program.types.pointee(it.ty).is_some();
        let forges = |it: &Expr| {
            matches!(&it.kind, ExprKind::Convert(from) if !is_pointer(from) && !matches!(from.kind, ExprKind::Constant(_)))
                && is_pointer(it)
        };
        self.inherits(&self.forges_pointers, function, |callee| {
            has_expression(callee, forges)
        })
    }

    pub(super) fn has_claims_within(&self, function: FunctionId) -> bool {
        *self.has_claims[function].get_or_init(|| !self.claims_within(&[function]).is_empty())
    }

    /// The claims that a run of these bodies may meet, through pointers to functions too.
    pub(super) fn claims_within(&self, roots: &[FunctionId]) -> Vec<Claim> {
        self.inner_claims(&self.with_targets(roots))
    }

    /// These functions, and if they can come to a call through a pointer, all that it may lead to.
    pub(super) fn with_targets(&self, roots: &[FunctionId]) -> Vec<FunctionId> {
        let functions = &self.program.functions;
        let is_indirect = |it: &Instruction| {
            matches!(it.kind, InstructionKind::Call { .. }) && direct_callee(it).is_none()
        };
        let calls_any = self
            .reach(roots, |_| true)
            .into_iter()
            .any(|it| instructions(&functions[it]).any(is_indirect));
        let targets = if calls_any { self.targets() } else { &[] };
        [roots, targets].concat()
    }

    /// Whether some call in the program may go by the function's contract.
    pub(super) fn is_called_by_contract(&self, function: FunctionId) -> bool {
        self.program.functions[function].contract.is_some()
            && (!self.callers(function).is_empty() || self.targets().contains(&function))
    }

    /// The functions that are named other than to be called.
    pub fn targets(&self) -> &[FunctionId] {
        self.targets.get_or_init(|| {
            let mut uses: IdVec<FunctionId, i64> = vec![0; self.program.functions.len()].into();
            let all = || self.program.functions.iter().flat_map(instructions);
            all()
                .filter_map(direct_callee)
                .for_each(|callee| uses[callee] -= 1);
            let mut visit = |it: &Expr| {
                if let ExprKind::Function(function) = it.kind {
                    uses[function] += 1;
                }
            };
            all().for_each(|instruction| instruction.kind.walk(&mut visit));
            self.program
                .globals
                .iter()
                .flat_map(|it| it.initial.iter().flatten())
                .for_each(|it| it.value.walk(&mut visit));
            uses.ids().filter(|&function| uses[function] > 0).collect()
        })
    }

    /// What the pointers point at before and after each cast that the function or its callees make.
    pub(super) fn casts_within(&self, function: FunctionId) -> Vec<[TypeId; 2]> {
        let (types, mut casts) = (&self.program.types, indexmap::IndexSet::new());
        for function in self.reach(&[function], |_| true) {
            walk_body(&self.program.functions[function], &mut |it| {
                if let ExprKind::Convert(from) = &it.kind
                    && let (Some(old), Some(new)) = (types.pointee(from.ty), types.pointee(it.ty))
                {
                    casts.insert([old, new]);
                }
            });
        }
        casts.into_iter().collect()
    }

    /// The types that unseen code can find by calling the program: those of the globals, and of all that the functions
    /// whose addresses are taken point at.
    pub(super) fn types_behind_callbacks(&self) -> &[TypeId] {
        self.behind_callbacks.get_or_init(|| {
            let Program {
                types,
                globals,
                functions,
                ..
            } = self.program;
            let mut roots = Vec::new();
            for function in self.reach(self.targets(), |_| true) {
                walk_body(&functions[function], &mut |it| {
                    roots.extend(types.pointee(it.ty))
                });
            }
            let variables = globals
                .iter()
                .filter(|it| !it.is_constant && !it.is_stream());
            roots.extend(variables.map(|it| it.ty));
            roots
        })
    }

    /// The claims that stand in the text of an entry and of what it inlines, whether or not a run reaches them.
    pub fn written_claims(&self, entry: FunctionId, visited: &[FunctionId]) -> Vec<Claim> {
        let mut claims = Vec::new();
        let Function { span, contract, .. } = &self.program.functions[entry];
        claims.extend(
            (!self.program.axioms.is_empty()).then_some(Claim::new(ClaimKind::Preserves, *span)),
        );
        if let Some(contract) = contract {
            claims.extend(clauses(ClaimKind::Ensures, *span, &contract.ensures));
            claims.extend(
                contract
                    .assigns
                    .as_ref()
                    .map(|_| Claim::new(ClaimKind::Assigns, *span)),
            );
        }
        claims.extend(self.inner_claims(&[&[entry], visited].concat()));
        claims
    }

    /// What a call owes a contract: its `requires`, and the axioms.
    pub(super) fn claims_of_call(
        &self,
        contract: &Contract,
        site: Span,
    ) -> impl Iterator<Item = Claim> {
        let axioms =
            (!self.program.axioms.is_empty()).then_some(Claim::new(ClaimKind::Requires, site));
        clauses(ClaimKind::Requires, site, &contract.requires).chain(axioms)
    }

    /// Where the function's instructions stand.
    pub fn own_sites(&self, function: FunctionId) -> impl Iterator<Item = Span> {
        instructions(&self.program.functions[function]).map(|instruction| instruction.span)
    }

    /// The claims in the bodies of these functions, and of what they inline.
    pub(super) fn inner_claims(&self, functions: &[FunctionId]) -> Vec<Claim> {
        let mut claims = Vec::new();
        for function in self.reach(functions, |callee| callee.contract.is_none()) {
            for instruction in instructions(&self.program.functions[function]) {
                match &instruction.kind {
                    &InstructionKind::Assert(kind, _) => {
                        claims.push(Claim::new(kind, instruction.span))
                    }
                    InstructionKind::Clause(kind, clause) => {
                        claims.extend(clauses(
                            *kind,
                            instruction.span,
                            std::slice::from_ref(clause),
                        ));
                    }
                    InstructionKind::AssertAnnotation(_) => {
                        claims.push(Claim::new(ClaimKind::Assert, instruction.span));
                    }
                    InstructionKind::Invariant {
                        clauses: written, ..
                    } => {
                        claims.extend(clauses(ClaimKind::Invariant, instruction.span, written));
                    }
                    _ => {}
                }
                let callee = direct_callee(instruction)
                    .and_then(|callee| self.program.functions[callee].contract.as_ref());
                claims.extend(
                    callee
                        .into_iter()
                        .flat_map(|it| self.claims_of_call(it, instruction.span)),
                );
            }
        }
        claims
    }

    /// Whether a global's initialiser has cast a pointer to something else into one to this type.
    pub(super) fn is_initially_punned(&self, pointee: TypeId) -> bool {
        self.initially_punned()
            .contains(&kind_of(&self.program.types, pointee))
    }

    pub(super) fn initially_punned(&self) -> &FxHashSet<Kind> {
        let types = &self.program.types;
        let punned = |value: &Expr| {
            let source = value.before_casts();
            let (from, to) = (types.pointee(source.ty)?, types.pointee(value.ty)?);
            let is_vague =
                |ty| types.size(ty) == 0 || ty == TypeId::VOID || types[ty] == Type::Function;
            let is_alike = kind_of(types, from) == kind_of(types, to)
                || types.is_aggregate(to) && types.has_at(from, 0, to);
            (!is_alike && !is_vague(from) && !is_vague(to)).then(|| kind_of(types, to))
        };
        self.initially_punned.get_or_init(|| {
            let globals = self.program.globals.iter();
            let initials = globals.flat_map(|global| global.initial.iter().flatten());
            initials
                .filter_map(|initial| punned(&initial.value))
                .collect()
        })
    }

    /// Whether an object of the type may be more than a field: something is declared as one or as a pointer to one.
    pub(super) fn may_stand_alone(&self, ty: TypeId) -> bool {
        let Program {
            types,
            globals,
            functions,
            ..
        } = self.program;
        let points_at_it = |it: TypeId| types.pointee(types.element(it)) == Some(ty);
        let locals = functions.iter().flat_map(|it| it.locals.iter());
        let named = locals
            .filter(|it| it.role != Role::Temporary)
            .map(|it| it.ty);
        let mut variables = named.chain(globals.iter().map(|it| it.ty));
        variables.any(|it| types.element(it) == ty || points_at_it(it))
            || types.fields.iter().any(|field| points_at_it(field.ty))
    }

    pub(super) fn has_union(&self, ty: TypeId) -> bool {
        let types = &self.program.types;
        *self.has_union[ty].get_or_init(|| {
            types.contains(ty, &|part| types.record(part).is_some_and(|it| it.is_union))
        })
    }

    /// Whether objects of this struct type can overlap others, as parts of a union.
    pub(super) fn is_in_union(&self, ty: TypeId) -> bool {
        let types = &self.program.types;
        let find = || {
            let mut waiting: Vec<TypeId> = types
                .ids()
                .filter(|&ty| types.record(ty).is_some_and(|it| it.is_union))
                .collect();
            let mut found = FxHashSet::default();
            while let Some(ty) = waiting.pop().map(|ty| types.element(ty)) {
                if let Type::Record(record) = types[ty]
                    && found.insert(ty)
                {
                    waiting.extend(
                        types.records[record]
                            .fields
                            .iter()
                            .map(|&field| types[field].ty),
                    );
                }
            }
            found
        };
        self.in_unions.get_or_init(find).contains(&ty)
    }

    pub(super) fn is_in_union_record(&self, record: crate::ir::RecordId) -> bool {
        self.program
            .types
            .find(Type::Record(record))
            .is_some_and(|ty| self.is_in_union(ty))
    }

    /// Whether a global that is defined elsewhere, or a value that is not modelled, may lead to a struct that axioms speak of.
    pub(super) fn imports_members(&self) -> bool {
        let Program {
            types,
            globals,
            functions,
            axioms,
            ..
        } = self.program;
        let find = || {
            let imported = globals.iter().filter(|global| global.initial.is_none());
            let mut roots = Vec::from_iter(imported.map(|global| types.element(global.ty)));
            for function in functions.iter() {
                walk_body(function, &mut |part| {
                    roots.extend(matches!(part.kind, ExprKind::Unmodelled(..)).then_some(part.ty))
                });
            }
            let reached = types.reachable_from(roots.iter().copied());
            roots.contains(&TypeId::VOID_POINTER)
                || axioms.iter().any(|axiom| reached.contains(&axiom.subject))
        };
        *self.imports_members.get_or_init(find)
    }

    /// Whether an object of this type is, or has in it, a struct that axioms speak of.
    pub fn has_axioms(&self, ty: TypeId) -> bool {
        let Program { types, axioms, .. } = self.program;
        let is_subject = |part| axioms.iter().any(|axiom| axiom.subject == part);
        *self.has_axioms[ty].get_or_init(|| types.contains(ty, &is_subject))
    }
}
