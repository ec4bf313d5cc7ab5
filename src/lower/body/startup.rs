//! What runs before `main`, and when the program ends.

use rucc_sema::{ExprKind as C, Priority, Startup};

use super::Builder;
use super::library::Call;
use crate::base::Span;
use crate::ir::{Expr, TypeId};
use crate::lower::build;
use crate::lower::front::{Node, Unit};
use crate::lower::link::Declared;

/// The functions that run when the program ends, in their order.
pub struct Finalisers<'a> {
    /// Those that are handed to `atexit` by name, each with the function that does so.
    handlers: Vec<(Declared<'a>, Declared<'a>)>,
    destructors: Vec<Option<Declared<'a>>>,
}

impl<'a> Finalisers<'a> {
    pub fn of(units: &'a [Unit]) -> Self {
        let mut handlers = Vec::new();
        let registering = units.iter().filter(|it| it.names.find("atexit").is_some());
        for function in registering.flat_map(Declared::all) {
            let (unit, mut nodes) = (function.unit, Vec::from_iter(function.body.map(Node::Stmt)));
            // The last in the text comes first.
            while let Some(node) = nodes.pop() {
                unit.children(node, &mut |child| nodes.push(child));
                if let Node::Expr(expr) = node {
                    handlers.extend(registered(unit, expr).map(|it| (it, function)));
                }
            }
        }
        let mut destructors = listed(units, |it| it.after, &[".fini_array", ".dtors"]);
        destructors.reverse();
        Self {
            handlers,
            destructors,
        }
    }

    pub fn has_handler(&self, function: Declared<'a>) -> bool {
        self.handlers.iter().any(|it| it.0 == function)
    }
}

/// The function that the expression hands to `atexit`.
fn registered(unit: &Unit, expr: rucc_sema::ExprId) -> Option<Declared<'_>> {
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
        for (handler, _) in self.linker.finalisers.handlers.clone() {
            let is_registered = self.temporary(TypeId::BOOL, span);
            self.set(is_registered, build::boolean(false), span);
            self.registrations.insert(handler, is_registered);
        }
        let tables = [".preinit_array", ".init_array", ".ctors"];
        for constructor in listed(self.linker.units, |it| it.before, &tables) {
            self.run(constructor, "what runs before `main`", span);
        }
    }

    /// Stands in for a call that hands a function to `atexit` by name. `main` knows which it has made itself.
    pub(super) fn register(
        &mut self,
        call: rucc_sema::ExprId,
        ty: TypeId,
        span: Span,
    ) -> Option<Expr> {
        if let Some(&local) = self.registrations.get(&registered(self.unit, call)?) {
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
        } = &self.linker.finalisers;
        !handlers.is_empty() || !destructors.is_empty()
    }

    pub(super) fn finalise_at_exit(&mut self, span: Span) {
        if !self.has_finalisers() {
            return;
        }
        let (symbols, finalisers) = (&self.linker.symbols, &self.linker.finalisers);
        let handlers = finalisers.handlers.iter().map(|it| it.0);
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
        for (handler, registrar) in self.linker.finalisers.handlers.clone() {
            let what = format!("whether `atexit` has been given `{}`", handler.name());
            let is_registered = match self.registrations.get(&handler) {
                Some(&local) if registrar == self.owner => self.read(local),
                _ => build::unmodelled(&what, TypeId::BOOL, span),
            };
            self.when(is_registered, span, |this| {
                this.run(Some(handler), "", span)
            });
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
