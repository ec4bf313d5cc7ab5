//! Pointers to functions that have contracts.
//!
//! A call through one is a call of its *dispatcher*: a function with that contract, which takes the pointer as a last
//! argument and calls its target. The dispatcher is an entry, so its own check holds each function that the program
//! may store in the pointer to the contract. A target from outside is taken to meet it. The scan for stores is only a
//! hint: a call runs any other function of the program that it finds in the pointer, or that the scan has lost sight of.

use indexmap::IndexSet;
use rucc_ast::UnaryOp;
use rucc_sema::{Conversion, DeclKind, ExprId, ExprKind as C, Linkage, Stmt, StorageDuration};
use rucc_types::TypeKind;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::dispatch::Dispatch;
use super::{Declared, Linker, Pending};
use crate::base::Span;
use crate::ir::{Function, FunctionId, Local, Role, Type};
use crate::lower::acsl::Hook;
use crate::lower::front::{Node, Unit};

/// Somewhere that holds pointers to functions. A field stands for that of every object, and an array for its elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Carrier<'a> {
    Named(Hook<'a>),
    Variable(Declared<'a>),
    Result(Declared<'a>),
    /// Whatever the scan does not follow. What gets there may turn up in any pointer.
    Anywhere,
    /// All that has no contract, and where the program's callers may look.
    Open,
}

/// A value that goes into all these carriers. Nothing if anything may, as when the address of one is taken.
struct Store<'a> {
    carriers: Vec<Carrier<'a>>,
    unit: &'a Unit,
    value: Option<ExprId>,
    span: Span,
}

fn leads_to_function(unit: &Unit, ty: rucc_types::TypeId) -> bool {
    match unit.kind(ty) {
        TypeKind::Array { elem, .. } => leads_to_function(unit, elem),
        TypeKind::Pointer(pointee) => matches!(unit.kind(pointee), TypeKind::Function(_)),
        _ => false,
    }
}

/// How many parameters the functions take that the type leads to.
fn arity(unit: &Unit, ty: rucc_types::TypeId) -> usize {
    match unit.kind(ty) {
        TypeKind::Array { elem: inner, .. } | TypeKind::Pointer(inner) => arity(unit, inner),
        TypeKind::Function(id) => unit.types.signature(id).params.len(),
        _ => 0,
    }
}

fn is_constant(unit: &Unit, lvalue: ExprId) -> bool {
    unit.variable(lvalue).is_some_and(|it| unit.is_constant(it))
}

/// The typedefs that the type is made of, from the outside in.
fn typedefs(unit: &Unit, mut ty: rucc_types::TypeId) -> Vec<Carrier<'_>> {
    let mut names = Vec::new();
    loop {
        ty = match unit.types.kind(ty) {
            TypeKind::Typedef {
                name, underlying, ..
            } => {
                names.push(Carrier::Named(Hook::Type(unit.names.resolve(name))));
                underlying
            }
            TypeKind::Pointer(inner)
            | TypeKind::Atomic(inner)
            | TypeKind::Array { elem: inner, .. } => inner,
            _ => return names,
        };
    }
}

fn field(unit: &Unit, record: rucc_types::RecordId, position: usize) -> Vec<Carrier<'_>> {
    let (info, word) = (unit.types.record_info(record), |name: Option<_>| {
        name.map_or("", |name| unit.names.resolve(name))
    });
    let field = &info.fields[position];
    let own = Carrier::Named(Hook::Field(word(info.tag), word(field.name)));
    let is_union = info.kind == rucc_types::RecordKind::Union;
    let shared = Vec::from_iter(is_union.then_some(Carrier::Anywhere));
    [vec![own], typedefs(unit, field.ty), shared].concat()
}

/// What the part of an object at this offset is, beside what `outer` says.
fn part<'a>(
    unit: &'a Unit,
    ty: rucc_types::TypeId,
    offset: u64,
    outer: Vec<Carrier<'a>>,
) -> Vec<Carrier<'a>> {
    let size =
        |ty| rucc_types::layout(&unit.types, ty, &unit.target).map_or(0, |layout| layout.size);
    match unit.kind(ty) {
        TypeKind::Array { elem, .. } => part(unit, elem, offset % size(elem).max(1), outer),
        TypeKind::Record(record) => {
            let fields = unit.types.record_info(record).fields.iter().enumerate();
            let holding =
                fields.filter(|(_, it)| (it.offset..it.offset + size(it.ty)).contains(&offset));
            holding
                .flat_map(|(at, it)| part(unit, it.ty, offset - it.offset, field(unit, record, at)))
                .collect()
        }
        _ if leads_to_function(unit, ty) => outer,
        _ => Vec::new(),
    }
}

impl<'a> Linker<'a> {
    fn variable_carriers(&self, variable: Declared<'a>) -> Vec<Carrier<'a>> {
        let own = match variable.duration {
            StorageDuration::Automatic => Carrier::Variable(variable),
            _ => Carrier::Named(Hook::Variable(variable.name())),
        };
        [vec![own], typedefs(variable.unit, variable.ty)].concat()
    }

    /// What the pointer is read from, the most particular first.
    fn carriers(&self, unit: &'a Unit, pointer: ExprId) -> Vec<Carrier<'a>> {
        let (pointer, tast) = (unit.unconverted(pointer), &unit.tast);
        let ty = tast[pointer].ty;
        match tast[pointer].kind {
            C::Decl(id) if tast[id].kind == DeclKind::Object => {
                self.variable_carriers(Declared { unit, id })
            }
            C::Member {
                base,
                field: position,
            } if let TypeKind::Record(record) = unit.kind(tast[base].ty) => {
                field(unit, record, position as usize)
            }
            C::Subscript { base, .. }
                if matches!(
                    unit.kind(tast[unit.unconverted(base)].ty),
                    TypeKind::Array { .. }
                ) =>
            {
                self.carriers(unit, base)
            }
            C::Unary {
                op: UnaryOp::Deref,
                operand,
            } if matches!(unit.kind(ty), TypeKind::Function(_)) => self.carriers(unit, operand),
            C::Call { callee, .. } if let Some(id) = unit.callee(callee) => {
                let function = self.symbols.resolve(Declared { unit, id });
                let own = function.body.map(|_| Carrier::Result(function));
                own.into_iter().chain(typedefs(unit, ty)).collect()
            }
            _ => typedefs(unit, ty),
        }
    }

    fn holder_of(&self, carrier: Carrier) -> Option<Declared<'a>> {
        let Carrier::Named(hook) = carrier else {
            return None;
        };
        self.symbols.external(&hook.function())
    }

    /// Whether `--allocator` or `--deallocator` can mean a pointer by this name.
    pub(super) fn has_pointer_named(&self, name: &str) -> bool {
        self.units.iter().any(|unit| {
            let fields = unit
                .types
                .records()
                .flat_map(|(_, info)| &info.fields)
                .map(|field| (field.name, field.ty));
            let variables = Declared::all(unit).map(|variable| (variable.name, variable.ty));
            let aliases = unit
                .types
                .aliases()
                .iter()
                .map(|alias| (Some(alias.name), alias.of));
            let symbol = unit.names.find(name);
            symbol.is_some()
                && fields
                    .chain(variables)
                    .chain(aliases)
                    .any(|(own, ty)| own == symbol && leads_to_function(unit, ty))
        })
    }

    /// The names of the variable or field that a pointer is read from, and of its types.
    pub fn names_of_pointer(&self, unit: &'a Unit, pointer: ExprId) -> Vec<&'a str> {
        let name = |carrier| match carrier {
            Carrier::Named(Hook::Type(name) | Hook::Field(_, name) | Hook::Variable(name)) => {
                Some(name)
            }
            Carrier::Variable(variable) => Some(variable.name()),
            Carrier::Result(_) | Carrier::Anywhere | Carrier::Open => None,
        };
        self.carriers(unit, pointer)
            .into_iter()
            .filter_map(name)
            .collect()
    }

    /// The type checker forgets a typedef that has no contract, so each one of the pointer's type is noted.
    pub fn note_pointer_call(&mut self, unit: &'a Unit, pointer: ExprId, span: Span) {
        let ty = unit.types.canonical(unit.tast[pointer].ty);
        let aliases = unit.types.aliases().iter();
        let aliases = aliases.filter(|alias| unit.types.canonical(alias.of) == ty);
        let mut names = self.names_of_pointer(unit, pointer);
        names.extend(aliases.map(|alias| unit.names.resolve(alias.name)));
        let names = names.into_iter().map(str::to_owned).collect();
        self.program.pointer_names.insert(span, names);
    }

    /// What a call through this pointer goes to, if the pointer has a contract.
    pub fn dispatcher_of(&self, unit: &'a Unit, pointer: ExprId) -> Option<FunctionId> {
        let carriers = self.carriers(unit, pointer);
        let holder = carriers
            .into_iter()
            .find_map(|carrier| self.holder_of(carrier))?;
        self.dispatchers.get(&holder).copied()
    }

    /// Makes the dispatchers. Gives those that have something to check, and the functions that are stored only where
    /// some contract speaks for them or no caller can look.
    pub(super) fn lower_dispatchers(&mut self) -> (Vec<FunctionId>, FxHashSet<FunctionId>) {
        let declared = self
            .units
            .iter()
            .flat_map(Declared::all)
            .filter(|it| it.name().starts_with(Hook::PREFIX));
        let holders = IndexSet::<_, FxBuildHasher>::from_iter(
            declared.map(|holder| self.symbols.resolve(holder)),
        );
        let stores = if holders.is_empty() {
            Vec::new()
        } else {
            self.stores()
        };
        let [loose, open] = [Carrier::Anywhere, Carrier::Open]
            .map(|end| self.targets(None, |it| it == end, &stores).0);
        self.program.loose_functions =
            Vec::from_iter(loose.into_iter().map(|it| self.function(it)));
        let (mut checked, mut covered) = (Vec::new(), FxHashSet::default());
        for holder in holders {
            let outside = self.function(holder);
            let ty = self.make.intern(Type::Function);
            let (ty, function) = (
                self.make.pointer_to(ty),
                &mut self.program.functions[outside],
            );
            function.name = Hook::shown(holder.name())
                .expect("it has the prefix")
                .into();
            let (mut locals, mut parameters) =
                (function.locals.clone(), function.parameters.clone());
            let (name, role) = (function.name.clone(), Role::Named);
            parameters.push(locals.push(Local {
                name: name.clone(),
                ty,
                role,
                in_memory: false,
            }));
            let (span, result) = (function.span, function.result);
            let (contract, body, is_from_system) = Default::default();
            let dispatcher = Function {
                name,
                span,
                locals,
                parameters,
                result,
                contract,
                body,
                is_from_system,
                only_borrows: false,
                lends_result: false,
            };
            let id = self.program.functions.push(dispatcher);
            self.dispatchers.insert(holder, id);
            let is_own = |it| self.holder_of(it) == Some(holder);
            let (targets, doubts) = self.targets(Some(holder), is_own, &stores);
            for &target in targets.iter().filter(|it| !open.contains(it)) {
                covered.insert(self.function(target));
            }
            let targets = Vec::from_iter(targets.into_iter().map(|target| self.function(target)));
            self.program.dispatchers.insert(id, targets.clone());
            self.pending.push_back(Pending::Dispatcher(
                id,
                holder,
                Dispatch {
                    targets: targets.clone(),
                    outside,
                    doubts: doubts.clone(),
                },
            ));
            if !targets.is_empty() || !doubts.is_empty() {
                checked.push(id);
            }
        }
        (checked, covered)
    }

    /// The functions that may come to be in the carriers that pass the test, which may be those of a holder, and the
    /// stores of which that cannot be told.
    fn targets(
        &self,
        holder: Option<Declared<'a>>,
        is_end: impl Fn(Carrier<'a>) -> bool,
        stores: &[Store<'a>],
    ) -> (Vec<Declared<'a>>, Vec<Span>) {
        let (mut functions, mut doubts) = (IndexSet::<_, FxBuildHasher>::default(), Vec::new());
        let all = stores
            .iter()
            .flat_map(|store| store.carriers.iter().copied());
        let mut sources = IndexSet::<_, FxBuildHasher>::from_iter(all.filter(|&it| is_end(it)));
        let mut next = 0;
        while let Some(&source) = sources.get_index(next) {
            next += 1;
            for store in stores
                .iter()
                .filter(|store| store.carriers.contains(&source))
            {
                let (unit, mut values) = (store.unit, vec![store.value]);
                while let Some(value) = values.pop() {
                    let Some(value) = value.map(|value| unit.unconverted(value)) else {
                        doubts.push(store.span);
                        continue;
                    };
                    let carriers = self.carriers(unit, value);
                    let own = holder.and(carriers.iter().find_map(|&it| self.holder_of(it)));
                    match unit.tast[value].kind {
                        _ if let Some(id) = unit.callee(value) => {
                            _ = functions.insert(self.symbols.resolve(Declared { unit, id }))
                        }
                        C::Const(_) => {}
                        C::Cast(operand)
                        | C::Comma { rhs: operand, .. }
                        | C::Assign { rhs: operand, .. } => values.push(Some(operand)),
                        C::Cond {
                            then, otherwise, ..
                        } => values.extend([Some(then), Some(otherwise)]),
                        _ if own.is_some() && own == holder => {}
                        _ if own.is_none()
                            && leads_to_function(unit, unit.tast[value].ty)
                            && !carriers.is_empty() =>
                        {
                            sources.insert(carriers[0]);
                        }
                        _ => doubts.push(store.span),
                    }
                }
            }
        }
        doubts.sort_unstable();
        doubts.dedup();
        (functions.into_iter().collect(), doubts)
    }

    /// Every store of a pointer to a function, in all the units.
    fn stores(&self) -> Vec<Store<'a>> {
        let (mut stores, mut addressed, mut blind) = (Vec::new(), Vec::new(), Vec::new());
        let mut lost = Vec::new();
        for declared in self.units.iter().flat_map(Declared::all) {
            let (unit, tast) = (declared.unit, &declared.unit.tast);
            let mut add = |carriers: Vec<Carrier<'a>>, value: Option<ExprId>, at: ExprId| {
                stores.push(Store {
                    carriers,
                    unit,
                    value,
                    span: unit.expr_span(at),
                });
            };
            let mut nodes = Vec::from_iter(declared.body.map(Node::Stmt));
            for item in declared.init.into_iter().flat_map(|list| &tast[list]) {
                nodes.extend(
                    (declared.duration != StorageDuration::Automatic)
                        .then_some(Node::Expr(item.value)),
                );
                if leads_to_function(unit, tast[item.value].ty) {
                    let carriers = part(
                        unit,
                        declared.ty,
                        item.offset,
                        self.variable_carriers(declared),
                    );
                    add(carriers, Some(item.value), item.value);
                }
            }
            // What is only indexed or compared gives none away.
            let mut kept = FxHashSet::default();
            while let Some(node) = nodes.pop() {
                unit.children(node, &mut |child| nodes.push(child));
                let is_pointer = |expr: ExprId| leads_to_function(unit, tast[expr].ty);
                match node {
                    Node::Stmt(statement) => {
                        if let Stmt::Return(Some(value)) = tast[statement]
                            && is_pointer(value)
                        {
                            // The canonical signature has no typedefs.
                            let mut carriers = vec![Carrier::Result(declared)];
                            if let TypeKind::Function(id) = unit.types.kind(declared.ty) {
                                carriers.extend(typedefs(unit, unit.types.signature(id).ret));
                            }
                            add(carriers, Some(value), value);
                        }
                    }
                    Node::Expr(expr) => match tast[expr].kind {
                        C::Assign { lhs, rhs, .. } if is_pointer(lhs) => {
                            match self.carriers(unit, lhs) {
                                none if none.is_empty() => blind.push((unit, lhs, rhs)),
                                carriers => add(carriers, Some(rhs), expr),
                            }
                        }
                        C::Subscript { base, .. } => _ = kept.insert(base),
                        C::Binary { lhs, rhs, .. } => {
                            kept.extend([lhs, rhs].into_iter().filter(|&it| {
                                matches!(
                                    tast[it].kind,
                                    C::Convert {
                                        kind: Conversion::Pointer,
                                        ..
                                    }
                                )
                            }))
                        }
                        C::Cast(operand) if is_pointer(expr) => {
                            add(typedefs(unit, tast[expr].ty), Some(operand), expr)
                        }
                        C::Cast(operand)
                        | C::Convert {
                            kind: Conversion::Pointer,
                            operand,
                        } if is_pointer(operand)
                            && !is_pointer(expr)
                            && !kept.contains(&expr)
                            && unit.kind(tast[expr].ty) != TypeKind::Void =>
                        {
                            add(vec![Carrier::Anywhere], Some(operand), expr)
                        }
                        C::Unary {
                            op: UnaryOp::AddrOf,
                            operand,
                        }
                        | C::Convert {
                            kind: Conversion::ArrayDecay,
                            operand,
                        } if is_pointer(operand) && !kept.contains(&expr) => {
                            lost.push((unit, operand));
                            if is_constant(unit, operand) {
                                continue;
                            }
                            // A pointer to it may keep its typedef, and loses the rest.
                            let (typed, others): (Vec<_>, _) =
                                (self.carriers(unit, operand).into_iter())
                                    .partition(|it| matches!(it, Carrier::Named(Hook::Type(_))));
                            addressed.push((typed, arity(unit, tast[operand].ty)));
                            add(others, None, expr);
                        }
                        C::Call { callee, args } => {
                            for (position, &argument) in tast[args]
                                .iter()
                                .enumerate()
                                .filter(|(_, it)| is_pointer(**it))
                            {
                                add(
                                    self.parameter(unit, callee, position, tast[args].len()),
                                    Some(argument),
                                    argument,
                                );
                            }
                        }
                        _ => {}
                    },
                }
            }
        }
        // A store through a pointer that has lost the typedef may be to any such object.
        for (unit, target, value) in blind {
            let alike = addressed
                .iter()
                .filter(|it| it.1 == arity(unit, unit.tast[target].ty));
            stores.push(Store {
                carriers: (alike.flat_map(|it| it.0.iter().copied()))
                    .chain([Carrier::Anywhere])
                    .collect(),
                unit,
                value: Some(value),
                span: unit.expr_span(target),
            });
        }
        for Store { carriers, .. } in &mut stores {
            let is_open = match carriers.first() {
                _ if carriers.iter().any(|&it| self.holder_of(it).is_some()) => false,
                Some(Carrier::Variable(_)) => false,
                Some(Carrier::Result(function)) => function.linkage == Linkage::External,
                Some(Carrier::Named(Hook::Variable(name))) => self.symbols.external(name).is_some(),
                _ => true,
            };
            carriers.extend(is_open.then_some(Carrier::Open));
        }
        // What is read by way of an address is not followed.
        stores.extend(lost.into_iter().map(|(unit, place)| Store {
            carriers: vec![Carrier::Anywhere],
            unit,
            value: Some(place),
            span: unit.expr_span(place),
        }));
        stores
    }

    /// Where an argument goes. A call through a pointer may be of any function whose address is taken.
    fn parameter(
        &self,
        unit: &'a Unit,
        callee: ExprId,
        position: usize,
        count: usize,
    ) -> Vec<Carrier<'a>> {
        let pointed = |it: &Declared| it.unit.uses.pointed_functions.contains(&it.id);
        let functions = match unit.callee(callee) {
            Some(id) => vec![Declared { unit, id }],
            None => self
                .units
                .iter()
                .flat_map(Declared::all)
                .filter(pointed)
                .collect(),
        };
        let named = functions.into_iter().filter_map(|function| {
            let function = self.symbols.resolve(function);
            let id = *function.parameters().get(position)?;
            (function.parameters().len() <= count).then_some(Declared { id, ..function })
        });
        let pointee =
            rucc_types::pointee(&unit.types, unit.tast[callee].ty).map(|ty| unit.kind(ty));
        let declared = match pointee {
            Some(TypeKind::Function(signature)) => {
                unit.types.signature(signature).params.get(position)
            }
            _ => None,
        };
        let own = named.flat_map(|parameter| self.variable_carriers(parameter));
        own.chain(declared.into_iter().flat_map(|&ty| typedefs(unit, ty)))
            .chain(declared.is_none().then_some(Carrier::Anywhere))
            .collect()
    }
}
