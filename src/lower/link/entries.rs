//! Chooses the functions to check.

use indexmap::IndexSet;
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use rucc_sema::{DeclFlags, Definition, Linkage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::{Flows, Holder, may_lead_to_function};
use super::{Declared, Linker};
use crate::base::{Diagnostic, Id};
use crate::ir::{ExprKind, FunctionId, GlobalId, InstructionKind, Program, TypeId};
use crate::lower::body::is_replaced;
use crate::lower::front::tokens::Zone;

impl<'a> Linker<'a> {
    pub fn lower_entries(&mut self) -> Result<(), Diagnostic> {
        let mut defined: Vec<_> = self
            .symbols
            .functions()
            .filter(|it| it.body.is_some())
            .collect();
        defined.retain(|&it| self.symbols.resolve(it) == it && !is_replaced(it.name()));
        defined.sort_by_key(|it| (it.unit.index, it.unit.tast.definition_span(it.id).lo));
        let wanted = &self.options.functions;
        if let Some(name) = wanted
            .iter()
            .find(|&name| !defined.iter().any(|it| it.name() == name))
        {
            let mut error = self.no_such_function(name, defined.into_iter());
            error.message += " with a body";
            return Err(error);
        }
        let published = self.published();
        let (dispatchers, covered) = self.lower_dispatchers();
        let dispatchers = dispatchers.into_iter().filter(|_| wanted.is_empty());
        let mut candidates = Vec::from_iter(dispatchers.map(|id| (id, true)));
        let mut copies = FxHashMap::<_, Vec<_>>::default();
        for declared in defined {
            let span = declared.unit.name_span(declared.id);
            let is_required = match wanted.is_empty() {
                false if wanted.iter().any(|name| name == declared.name()) => true,
                true if !self.symbols.contracts(declared).is_empty() => true,
                true if self.units.iter().any(|unit| unit.main == span.file) => {
                    published.contains(&declared) && is_code(declared)
                        || declared.startup.after.is_some()
                        || self.finalisers.has_handler(declared)
                }
                _ => continue,
            };
            let id = self.function(declared);
            candidates.push((id, is_required));
            copies
                .entry((span, declared.name(), declared.unit.job.variant))
                .or_default()
                .push(id);
        }
        for lemma in self
            .symbols
            .lemmas
            .clone()
            .into_iter()
            .filter(|_| wanted.is_empty())
        {
            let (id, span) = (self.function(lemma), lemma.unit.name_span(lemma.id));
            candidates.push((id, true));
            copies
                .entry((span, "", lemma.unit.job.variant))
                .or_default()
                .push(id);
        }
        let has_main = candidates
            .iter()
            .any(|it| self.program.functions[it.0].is_main());
        self.lower_unnamed_globals(&published, has_main && !self.axioms.axioms.is_empty());
        for object in self
            .symbols
            .objects()
            .filter(|object| self.is_specified(*object))
            .collect::<Vec<_>>()
        {
            self.global(object);
        }
        self.lower_pending()?;
        // Each file that includes a header has its own copy of the header's static functions and lemmas.
        let mut repeats = FxHashSet::default();
        for mut copies in copies.into_values() {
            while !copies.is_empty() {
                let first = copies.remove(0);
                repeats.extend(copies.extract_if(.., |&mut it| agree(&self.program, first, it)));
            }
        }
        candidates.retain(|it| !repeats.contains(&it.0));
        self.choose_entries(candidates, &published, &covered, has_main);
        if wanted.is_empty() {
            self.warn_of_idle_contracts();
        }
        Ok(())
    }

    /// The functions and objects that other code can find: by their names, by an alias, or in their sections.
    fn published(&self) -> FxHashSet<Declared<'a>> {
        let is_found = |it: &Declared| {
            it.linkage == Linkage::External || it.flags.contains(DeclFlags::RETAINED)
        };
        let all = self.symbols.functions().chain(self.symbols.objects());
        all.filter(is_found)
            .flat_map(|it| [it, self.symbols.resolve(it)])
            .collect()
    }

    /// Whether the axiom file speaks of this object of file scope.
    pub fn is_specified(&self, object: Declared<'a>) -> bool {
        object.linkage != Linkage::None && self.axioms.mentions(object.name())
    }

    pub fn has_global(&self, name: &str) -> bool {
        self.symbols.objects().any(|object| object.name() == name)
    }

    pub fn has_global_pointer(&mut self, name: &str, pointee: TypeId) -> bool {
        let named = Vec::from_iter(
            self.symbols
                .objects()
                .filter(|object| object.name() == name),
        );
        named.into_iter().any(|object| {
            let ty = self.ty(object.unit, object.ty);
            self.make.pointee(ty) == Some(pointee)
        })
    }

    /// The global that the axiom file means by a name, or else what is wrong with the name.
    pub fn global_named(&mut self, name: &str) -> Result<GlobalId, String> {
        let named = self
            .symbols
            .objects()
            .filter(|object| object.name() == name);
        let named = Vec::from_iter(named.map(|object| self.symbols.resolve(object)));
        match named[..] {
            [first, ..] if named.iter().all(|&other| other == first) => Ok(self.global(first)),
            [_, ..] => Err(format!("several files have a global `{name}` of their own")),
            [] => {
                let near = crate::lower::nearest(name, self.symbols.objects().map(Declared::name));
                let hint = near
                    .map(|near| format!(" (the nearest is `{near}`)"))
                    .unwrap_or_default();
                Err(format!("the program has no global `{name}`{hint}"))
            }
        }
    }

    /// Unseen code may call through a global that no function here names. With `all_structs`, for `main`, each such
    /// global must also satisfy the axioms.
    fn lower_unnamed_globals(&mut self, published: &FxHashSet<Declared<'a>>, all_structs: bool) {
        for object in self
            .symbols
            .objects()
            .filter(|it| it.state != Definition::Declared && !it.is_system())
        {
            let is_published = published.contains(&object) && object.state == Definition::Defined;
            if !all_structs && !is_published {
                continue;
            }
            let (ty, make) = (self.ty(object.unit, object.ty), &self.make);
            if all_structs && make.record(make.element(ty)).is_some()
                || is_published
                    && (make.has_function_pointer(ty)
                        || may_lead_to_function(make, ty)
                            && !object.unit.uses.pointed_functions.is_empty())
            {
                self.global(object);
            }
        }
    }

    /// A misspelt redeclaration declares a new function, and would leave the one that was meant unchecked.
    fn warn_of_idle_contracts(&mut self) {
        for function in self
            .symbols
            .functions()
            .map(|it| self.symbols.resolve(it))
            .collect::<Vec<_>>()
        {
            let Some(&holder) = self.symbols.contracts(function).first() else {
                continue;
            };
            let span = holder.unit.name_span(holder.id);
            if span.file == holder.unit.main
                && !self.functions.contains_key(&function)
                && function.body.is_none()
            {
                let name = function.name();
                self.warn(
                    span,
                    format!("this contract checks nothing: `{name}` has no body here, and nothing calls it"),
                );
            }
        }
    }

    /// Takes the required candidates, as few of the others as leaves each called by some entry, and those that the
    /// program's callers may get hold of, unless they are `covered` by the contracts of pointers.
    fn choose_entries(
        &mut self,
        candidates: Vec<(FunctionId, bool)>,
        published: &FxHashSet<Declared<'a>>,
        covered: &FxHashSet<FunctionId>,
        has_main: bool,
    ) {
        let (program, types) = (&self.program, &self.make.types);
        // Such a program has no callers.
        let is_whole =
            has_main && (program.functions.iter()).all(|it| it.body.is_some() || it.is_from_system);
        let required = || candidates.iter().filter(|it| it.1).map(|it| it.0);
        let (mut calls, indirect) = self.calls();
        // One that nothing calls by name may be called from outside, as the resolver of an `ifunc` is.
        let is_called = |id| {
            calls
                .neighbors_directed(node(id), Direction::Incoming)
                .next()
                .is_some()
        };
        let outermost = candidates.iter().filter(|it| it.1 || !is_called(it.0));
        let results =
            outermost.filter_map(|&(id, _)| Some(Holder::Local(id, program.functions[id].result?)));
        let globals = self.globals.iter().filter(|it| published.contains(it.0));
        let flows = Flows::of(
            program,
            types,
            results.chain(globals.map(|it| Holder::Global(*it.1))),
        );
        let mut exposed = Vec::new();
        for id in candidates.iter().filter(|it| !it.1).map(|it| it.0) {
            let (function, holders) = (&program.functions[id], flows.holders_of(id));
            let is_loose = holders.contains(&Holder::Anywhere);
            let shape = self.shape(function.parameters.iter().map(|&it| function.locals[it].ty));
            for &caller in indirect.get(&shape).into_iter().flatten() {
                if is_whole && is_loose || holders.contains(&Holder::CalledBy(caller)) {
                    calls.add_edge(node(caller), node(id), ());
                }
            }
            if is_loose && !is_whole && !covered.contains(&id) {
                exposed.push(id);
            }
        }
        let mut is_entry: FxHashMap<_, _> =
            candidates.iter().map(|it| (node(it.0), it.1)).collect();
        let mut search = Dfs::empty(&calls);
        // Callers come before their callees, and within a cycle the first function comes first.
        let others = petgraph::algo::kosaraju_scc(&calls)
            .into_iter()
            .rev()
            .flat_map(|mut cycle| {
                cycle.sort_unstable();
                cycle
            });
        for function in required().map(node).chain(others) {
            if let Some(is_entry) = is_entry.get_mut(&function) {
                search.move_to(function);
                *is_entry |= (&mut search).iter(&calls).count() > 0;
            }
        }
        exposed.retain(|&id| !is_entry[&node(id)]);
        let all = candidates.iter().map(|it| it.0);
        self.program.entries = all
            .filter(|id| is_entry[&node(*id)] || exposed.contains(id))
            .collect();
        self.program.exposed = exposed;
    }

    /// The calls by name, and by the shape of their arguments the functions that call through pointers.
    fn calls(&self) -> (DiGraph<(), ()>, FxHashMap<Vec<TypeId>, Vec<FunctionId>>) {
        let (mut calls, mut indirect) = (DiGraph::new(), FxHashMap::<_, Vec<_>>::default());
        self.program
            .functions
            .iter()
            .for_each(|_| _ = calls.add_node(()));
        for (id, function) in self.program.functions.entries() {
            let blocks = function.body.iter().flat_map(|body| body.blocks.iter());
            for instruction in blocks.flat_map(|block| &block.instructions) {
                let InstructionKind::Call {
                    callee, arguments, ..
                } = &instruction.kind
                else {
                    continue;
                };
                match callee.kind {
                    ExprKind::Function(callee) => _ = calls.add_edge(node(id), node(callee), ()),
                    _ => indirect
                        .entry(self.shape(arguments.iter().map(|it| it.ty)))
                        .or_default()
                        .push(id),
                }
            }
        }
        (calls, indirect)
    }

    /// The types, with all pointers alike.
    fn shape(&self, types: impl Iterator<Item = TypeId>) -> Vec<TypeId> {
        let plain = |ty| self.make.pointee(ty).map_or(ty, |_| TypeId::VOID_POINTER);
        types.map(plain).collect()
    }
}

/// Whether two functions are the same but for their own copies of functions and globals, which must agree in turn.
/// Their debug texts are compared, so that no part of them can be overlooked.
fn agree(program: &Program, a: FunctionId, b: FunctionId) -> bool {
    let text = |is_global, index| match is_global {
        true => format!("{:?}", program.globals[GlobalId::new(index)]),
        false => format!("{:?}", program.functions[FunctionId::new(index)]),
    };
    let (mut pairs, mut next) = (IndexSet::from([(false, [a.index(), b.index()])]), 0);
    while let Some(&(is_global, indices)) = pairs.get_index(next) {
        next += 1;
        let texts = indices.map(|index| text(is_global, index));
        let [ours, theirs] = [&texts[0], &texts[1]].map(|it| Vec::from_iter(it.split(['(', ')'])));
        if ours.len() != theirs.len() {
            return false;
        }
        for at in (0..ours.len()).filter(|&at| ours[at] != theirs[at]) {
            let (kind, indices) = (
                ours[at.saturating_sub(1)],
                (ours[at].parse(), theirs[at].parse()),
            );
            match indices {
                (Ok(a), Ok(b)) if kind.ends_with("GlobalId") || kind.ends_with("FunctionId") => {
                    pairs.insert((kind.ends_with("GlobalId"), [a, b]));
                }
                _ => return false,
            }
        }
    }
    true
}

fn is_code(declared: Declared) -> bool {
    let unit = declared.unit;
    unit.zone(unit.tast.decl_span(declared.id)) == Zone::Code
}

fn node(function: FunctionId) -> NodeIndex {
    NodeIndex::new(function.index())
}
