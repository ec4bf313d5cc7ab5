//! What runs before `main`, and when the program ends.

use indexmap::{IndexMap, IndexSet};
use rucc_sema::{ExprId, ExprKind as C, LabelId, Priority, Startup, Stmt};
use rustc_hash::FxHashSet;

use super::Builder;
use super::library::Call;
use crate::base::Span;
use crate::ir::{Expr, TypeId};
use crate::lower::build;
use crate::lower::front::{Node, Unit};
use crate::lower::link::{Declared, Symbols};

/// Beyond this many, the order of the calls of `atexit` is not followed.
const MOST_REGISTRATIONS: usize = 64;

/// A call that hands a function to `atexit` by name.
#[derive(Clone, Copy, PartialEq)]
struct Registration<'a> {
    handler: Declared<'a>,
    caller: Declared<'a>,
    call: ExprId,
}

/// The functions that run when the program ends, in their order.
pub struct Finalisers<'a> {
    handlers: Vec<Registration<'a>>,
    /// Each of those is made at most once, and the last of them first. Otherwise any may be made at any time.
    is_ordered: bool,
    destructors: Vec<Option<Declared<'a>>>,
}

impl<'a> Finalisers<'a> {
    pub fn of(units: &'a [Unit], symbols: &Symbols<'a>) -> Self {
        let mut destructors = listed(units, |it| it.after, &[".fini_array", ".dtors"]);
        destructors.reverse();
        let mut tracer = Tracer {
            symbols,
            traces: IndexMap::new(),
            labels: FxHashSet::default(),
            repeating: FxHashSet::default(),
            is_ordered: true,
        };
        let is_used = units.iter().any(|it| it.names.find("atexit").is_some());
        let mut handlers = Vec::new();
        for function in symbols.functions().filter(|_| is_used) {
            let trace = tracer.function(function);
            let is_loose = function.unit.uses.pointed_functions.contains(&function.id)
                || function.startup.before.is_some();
            tracer.is_ordered &= trace.is_empty() || !is_loose;
            if function.name() == "main" {
                handlers = trace;
            }
        }
        for &registration in tracer.traces.values().flatten().flatten() {
            if !handlers.contains(&registration) {
                handlers.push(registration);
                tracer.is_ordered = false;
            }
        }
        handlers.reverse();
        Self {
            handlers,
            is_ordered: tracer.is_ordered,
            destructors,
        }
    }

    pub fn has_handler(&self, function: Declared<'a>) -> bool {
        self.handlers.iter().any(|it| it.handler == function)
    }
}

/// Lists the registrations that a call of each function may make, in the order in which it comes to them.
struct Tracer<'s, 'a> {
    symbols: &'s Symbols<'a>,
    /// Nothing while the function is being read.
    traces: IndexMap<Declared<'a>, Option<Vec<Registration<'a>>>>,
    labels: FxHashSet<(Declared<'a>, LabelId)>,
    /// The functions that recurse, or jump back.
    repeating: FxHashSet<Declared<'a>>,
    is_ordered: bool,
}

impl<'a> Tracer<'_, 'a> {
    fn function(&mut self, function: Declared<'a>) -> Vec<Registration<'a>> {
        let function = self.symbols.resolve(function);
        if let Some(known) = self.traces.get(&function) {
            self.repeating.extend(known.is_none().then_some(function));
            return known.clone().unwrap_or_default();
        }
        self.traces.insert(function, None);
        let body = function.body.map(Node::Stmt);
        let trace = body.map_or(Vec::new(), |body| self.node(function, body));
        self.is_ordered &= trace.is_empty() || !self.repeating.contains(&function);
        self.traces.insert(function, Some(trace.clone()));
        trace
    }

    fn node(&mut self, caller: Declared<'a>, node: Node) -> Vec<Registration<'a>> {
        let (unit, mut parts) = (caller.unit, Vec::new());
        // How many of its parts may register before their number or their order is open.
        let most = match node {
            Node::Expr(_) => 1,
            Node::Stmt(statement) => match unit.tast[statement] {
                Stmt::While { .. } | Stmt::DoWhile { .. } | Stmt::For { .. } => 0,
                Stmt::Label { label, .. } if self.labels.insert((caller, label)) => usize::MAX,
                Stmt::Goto(label) if !self.labels.contains(&(caller, label)) => usize::MAX,
                Stmt::Goto(_) | Stmt::IndirectGoto(_) => self.repeating.insert(caller).into(),
                _ => usize::MAX,
            },
        };
        unit.children(node, &mut |child| parts.push(self.node(caller, child)));
        parts.retain(|part| !part.is_empty());
        let mut trace = parts.concat();
        if let Node::Expr(call) = node
            && let C::Call { callee, .. } = unit.tast[call].kind
        {
            let handler = registered(unit, call);
            trace.extend(handler.map(|handler| Registration {
                handler,
                caller,
                call,
            }));
            if let Some(id) = unit.callee(callee) {
                trace.extend(self.function(Declared { unit, id }));
            }
        }
        self.is_ordered &= parts.len() <= most && trace.len() <= MOST_REGISTRATIONS;
        if !self.is_ordered {
            let all = std::mem::take(&mut trace).into_iter();
            all.for_each(|it| trace.extend((!trace.contains(&it)).then_some(it)));
        }
        trace
    }
}

/// The function that the expression hands to `atexit`.
fn registered(unit: &Unit, expr: ExprId) -> Option<Declared<'_>> {
    let C::Call { callee, args } = unit.tast[expr].kind else {
        return None;
    };
    unit.callee(callee)
        .filter(|&it| unit.name(it) == "atexit" && unit.tast[it].body.is_none())?;
    let id = unit.callee(*unit.tast[args].first()?)?;
    Some(Declared { unit, id })
}

/// The functions with an attribute, and those that one of the tables lists, by rising priority. Nothing stands for an
/// item that names no function.
fn listed<'a>(
    units: &'a [Unit],
    attribute: fn(Startup) -> Option<Priority>,
    tables: &[&str],
) -> Vec<Option<Declared<'a>>> {
    let priority = |section: &str| {
        let table = tables.iter().find(|&name| section.starts_with(name))?;
        match &section[table.len()..] {
            _ if section == ".preinit_array" => Some(-1),
            "" => Some(i64::MAX),
            rest => rest.strip_prefix('.')?.parse().ok(),
        }
    };
    let mut functions = Vec::new();
    for declared in units.iter().flat_map(Declared::all) {
        let (unit, tast) = (declared.unit, &declared.unit.tast);
        match attribute(declared.startup).filter(|_| declared.body.is_some()) {
            Some(Priority::Numbered(number)) => functions.push((number.into(), Some(declared))),
            Some(_) => functions.push((i64::MAX, Some(declared))),
            None => {}
        }
        if let Some(priority) = tast
            .section(declared.id)
            .and_then(|name| priority(&unit.string(name)))
        {
            for item in declared.init.into_iter().flat_map(|list| &tast[list]) {
                functions.push((
                    priority,
                    unit.callee(item.value).map(|id| Declared { unit, id }),
                ));
            }
        }
    }
    functions.sort_by_key(|&(priority, _)| priority);
    functions.into_iter().map(|it| it.1).collect()
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn begin_main(&mut self, span: Span) {
        for Registration { caller, call, .. } in self.linker.finalisers.handlers.clone() {
            if caller == self.owner {
                let is_made = self.temporary(TypeId::BOOL, span);
                self.set(is_made, build::boolean(false), span);
                self.registrations.insert(call, is_made);
            }
        }
        let tables = [".preinit_array", ".init_array", ".ctors"];
        for constructor in listed(self.linker.units, |it| it.before, &tables) {
            self.run(constructor, "what runs before `main`", span);
        }
    }

    /// Stands in for a call that hands a function to `atexit` by name. `main` knows which it has made itself.
    pub(super) fn register(&mut self, call: ExprId, ty: TypeId, span: Span) -> Option<Expr> {
        registered(self.unit, call)?;
        if let Some(&local) = self.registrations.get(&call) {
            self.set(local, build::boolean(true), span);
        }
        let result = self.unmodelled("the result of `atexit`", ty, span);
        let result = self.save(result, span);
        let has_failed = self.convert(result.clone(), TypeId::BOOL, span);
        self.excuse(has_failed, span);
        Some(result)
    }

    pub(super) fn has_finalisers(&self) -> bool {
        let Finalisers {
            handlers,
            destructors,
            ..
        } = &self.linker.finalisers;
        !handlers.is_empty() || !destructors.is_empty()
    }

    pub(super) fn finalise_at_exit(&mut self, span: Span) {
        if !self.has_finalisers() {
            return;
        }
        let (symbols, finalisers) = (&self.linker.symbols, &self.linker.finalisers);
        let handlers = finalisers.handlers.iter().map(|it| it.handler);
        let mut all = handlers.chain(finalisers.destructors.iter().flatten().copied());
        // They may be running already, and no footprint provides for them.
        if all.any(|it| symbols.leads_to(symbols.resolve(it), self.owner))
            || self.linker.has_spatial_marks()
        {
            let is_safe = build::unmodelled("what runs after this `exit`", TypeId::BOOL, span);
            return self.require(is_safe, "runs code that fails", span);
        }
        self.run_finalisers(span);
    }

    pub(super) fn run_finalisers(&mut self, span: Span) {
        let handlers = self.linker.finalisers.handlers.clone();
        let perhaps = |what: &str| build::unmodelled(what, TypeId::BOOL, span);
        let run = |this: &mut Self, handler: Declared<'a>, is_known: Option<Expr>| {
            let what = format!("how often `atexit` has been given `{}`", handler.name());
            let runs = is_known.unwrap_or_else(|| perhaps(&what));
            this.when(runs, span, |this| this.run(Some(handler), "", span));
        };
        if self.linker.finalisers.is_ordered {
            for it in handlers {
                let is_made = self
                    .registrations
                    .get(&it.call)
                    .filter(|_| it.caller == self.owner);
                let is_made = is_made.map(|&local| self.read(local));
                run(self, it.handler, is_made);
            }
        } else {
            let head = self.enter_head(span);
            self.when(
                perhaps("how often `atexit` has been called"),
                span,
                |this| {
                    for handler in IndexSet::<_>::from_iter(handlers.iter().map(|it| it.handler)) {
                        run(this, handler, None);
                    }
                    this.go_to(head, span);
                },
            );
        }
        for destructor in self.linker.finalisers.destructors.clone() {
            self.run(destructor, "what runs after `main`", span);
        }
    }

    fn run(&mut self, function: Option<Declared<'a>>, otherwise: &str, span: Span) {
        match function {
            Some(it) => _ = self.call_declared(&Call::plain(it, TypeId::VOID, span), Vec::new()),
            None => self.lose_track(otherwise, span),
        }
    }
}
