//! Joins the units by name, and lowers each function and global when something first reaches it.

mod addresses;
mod callees;
mod conflicts;
mod dispatch;
mod entries;
mod hooks;
mod library;
mod sentinels;
mod symbols;
mod types;

use std::collections::VecDeque;

use indexmap::IndexSet;
use rucc_sema::{DeclId, Definition, Linkage};
use rucc_types::TypeKind;
use rustc_hash::FxHashMap;

pub use self::symbols::{Declared, Symbols};
use self::types::TypeTable;
use super::body::{self, Effects};
use super::build::Factory;
use super::front::Unit;
use super::library::Library;
use super::passes::{answers, statics};
use super::{Lowered, Options};
use crate::base::{Diagnostic, IdVec, Sources, Span};
use crate::ir::{self, Expr, FunctionId, GlobalId, Initial, Local, Role, Type, TypeId};
use crate::logic::axiom::AxiomSet;

pub struct Linker<'a> {
    pub units: &'a [Unit],
    pub library: &'a Library,
    pub options: &'a Options,
    pub sources: &'a Sources,
    pub symbols: Symbols<'a>,
    pub make: Factory,
    /// Its types are in `make` until the end.
    pub program: ir::Program,
    /// What a call of a function with a body may do.
    pub call_effects: FxHashMap<Declared<'a>, Effects>,
    pub results: answers::Results,
    pub finalisers: body::Finalisers<'a>,
    writers: statics::Writers,
    /// By the function that holds the contract of a pointer.
    dispatchers: FxHashMap<Declared<'a>, FunctionId>,
    axioms: &'a AxiomSet,
    table: TypeTable<'a>,
    compared: conflicts::Compared,
    functions: FxHashMap<Declared<'a>, FunctionId>,
    globals: FxHashMap<Declared<'a>, GlobalId>,
    strings: FxHashMap<(TypeId, &'a [u32]), GlobalId>,
    errno: Option<GlobalId>,
    pending: VecDeque<Pending<'a>>,
    assumptions: IndexSet<String>,
    warnings: Vec<Diagnostic>,
    /// The first error. Lowering goes on after it with some stand-in, and the result is thrown away.
    error: Option<Diagnostic>,
}

enum Pending<'a> {
    Function(FunctionId, Declared<'a>),
    Global(GlobalId, Declared<'a>),
    Dispatcher(FunctionId, Declared<'a>, dispatch::Dispatch),
}

impl<'a> Linker<'a> {
    pub fn new(
        units: &'a [Unit],
        library: &'a Library,
        options: &'a Options,
        axioms: &'a AxiomSet,
        sources: &'a Sources,
    ) -> Result<Self, Diagnostic> {
        let mut make = Factory::default();
        make.types.pointer_size = units[0].target.scalars.pointer_size;

        let symbols = Symbols::new(units);
        let finalisers = body::Finalisers::of(units, &symbols);
        let linker = Self {
            units,
            library,
            options,
            sources,
            axioms,
            symbols,
            make,
            program: ir::Program::default(),
            compared: conflicts::Compared::default(),
            call_effects: FxHashMap::default(),
            results: answers::Results::default(),
            finalisers,
            writers: statics::Writers::new(),
            dispatchers: FxHashMap::default(),
            table: TypeTable::new(units),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            strings: FxHashMap::default(),
            errno: None,
            pending: VecDeque::new(),
            assumptions: super::front::remarks(units).into_iter().collect(),
            warnings: units
                .iter()
                .flat_map(|unit| unit.warnings.iter().cloned())
                .collect(),
            error: None,
        };
        for name in options.allocators.iter().chain(&options.deallocators) {
            if !linker
                .symbols
                .functions()
                .any(|function| function.name() == name)
                && !linker.has_pointer_named(name)
            {
                return Err(linker.no_such_function(name, linker.symbols.functions()));
            }
        }
        Ok(linker)
    }

    pub fn finish(mut self) -> Result<Lowered, Diagnostic> {
        // A header that several files include warns once.
        let mut seen = IndexSet::new();
        self.warnings
            .retain(|warning| seen.insert((warning.span, warning.message.clone())));
        self.add_callbacks();
        self.note_unnamed_types();
        let has_spatial_marks = self.has_spatial_marks();
        statics::state_invariants(&mut self.program, &self.make, &self.writers);
        let mut program = ir::Program {
            types: self.make.types,
            ..self.program
        };
        if has_spatial_marks {
            program.separation.entries = program
                .entries
                .iter()
                .copied()
                .filter(|&it| program.meets_spatial(it))
                .collect();
        }
        if self.units.iter().any(|unit| unit.uses.aborts) {
            answers::mark(&mut program, self.results);
        }
        let assumptions = self.assumptions.into_iter().collect();
        let targets: IndexSet<_> = self
            .units
            .iter()
            .map(|unit| unit.job.target.to_string())
            .collect();
        self.error.map_or(
            Ok(Lowered {
                target: Vec::from_iter(targets).join(" and "),
                program,
                assumptions,
                warnings: self.warnings,
            }),
            Err,
        )
    }

    pub fn has_spatial_marks(&self) -> bool {
        let mut marks = self.units.iter().flat_map(|unit| &unit.marks);
        marks.any(|mark| matches!(mark, super::acsl::Mark::Spatial(_)))
    }

    pub fn fail(&mut self, span: Span, message: impl Into<String>) {
        self.error
            .get_or_insert_with(|| Diagnostic::at(span, message));
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.warnings.push(Diagnostic::at(span, message));
    }

    pub fn assume(&mut self, sentence: &str) {
        if !self.assumptions.contains(sentence) {
            self.assumptions.insert(sentence.into());
        }
    }

    fn no_such_function(
        &self,
        name: &str,
        known: impl Iterator<Item = Declared<'a>>,
    ) -> Diagnostic {
        let help = super::nearest(name, known.map(Declared::name))
            .map(|near| format!("the nearest is `{near}`"));
        Diagnostic {
            help,
            ..Diagnostic::new(format!("the program has no function `{name}`"))
        }
    }

    /// The function has its signature at once, and its body and contract after [`Self::lower_pending`].
    pub fn function(&mut self, used: Declared<'a>) -> FunctionId {
        let declared = self.symbols.resolve(used);
        self.compare_definitions(used, declared);
        if let Some(&id) = self.functions.get(&declared) {
            return id;
        }
        let unit = declared.unit;
        // With no body, a contract's declaration has the best names and perhaps the only prototype.
        let contract = self.symbols.contracts(declared).first().copied();
        let model = contract
            .filter(|_| declared.body.is_none())
            .unwrap_or(declared);
        let signature = declared.signature();
        let written: Vec<_> = match model.body {
            Some(_) => model
                .parameters()
                .iter()
                .map(|&it| (model.unit.name(it).into(), model.unit.tast[it].ty))
                .collect(),
            None => signature
                .iter()
                .flat_map(|it| &it.params)
                .zip(1..)
                .map(|(&ty, n)| (format!("argument{n}"), ty))
                .collect(),
        };
        let mut locals = IdVec::default();
        let mut local = |this: &Self, name: String, ty: TypeId, role| {
            locals.push(Local {
                name,
                ty,
                role,
                in_memory: this.make.is_aggregate(ty),
            })
        };
        let mut parameters = Vec::new();
        for (name, ty) in written {
            let ty = self.ty(model.unit, ty);
            parameters.push(local(self, name, ty, Role::Named));
        }
        let result = signature
            .map(|signature| self.ty(unit, signature.ret))
            .filter(|&ty| ty != TypeId::VOID);
        let result = result.map(|ty| local(self, "\\result".into(), ty, Role::Temporary));
        let (name, span) = (declared.name().into(), unit.name_span(declared.id));
        // What `-isystem` finds is some other project's code, of which as little is known as of the user's own.
        let header = std::path::Path::new(&self.sources[span.file].name);
        let is_lent = (unit.job.flags.system_directories.iter())
            .any(|directory| header.starts_with(directory));
        let is_from_system = declared.is_system() && !is_lent;
        let function = ir::Function {
            name,
            span,
            locals,
            parameters,
            result,
            contract: None,
            body: None,
            is_from_system,
            only_borrows: false,
            lends_result: is_from_system && body::lends_result(declared),
        };
        let id = self.program.functions.push(function);
        self.functions.insert(declared, id);
        self.pending.push_back(Pending::Function(id, declared));
        id
    }

    fn note_unnamed_types(&mut self) {
        for object in Vec::from_iter(self.symbols.objects().map(|it| self.symbols.resolve(it))) {
            if object.linkage == Linkage::External
                && !object.is_system()
                && !object.unit.is_constant(object.id)
                && !self.globals.contains_key(&object)
            {
                let ty = self.ty(object.unit, object.ty);
                self.program.unnamed_types.push(ty);
            }
        }
    }

    pub fn global(&mut self, used: Declared<'a>) -> GlobalId {
        let declared = self.symbols.resolve(used);
        self.compare_definitions(used, declared);
        if let Some(&id) = self.globals.get(&declared) {
            return id;
        }
        let unit = declared.unit;
        let is_defined = declared.state != Definition::Declared && declared.register.is_none();
        let writers = unit
            .writers(declared.id)
            .filter(|_| is_defined && declared.name.is_some());
        let global = ir::Global {
            name: declared
                .name
                .map_or("a compound literal", |_| declared.name())
                .into(),
            ty: self.ty(unit, declared.ty),
            is_constant: is_defined && unit.is_constant(declared.id)
                || writers.is_some_and(<[_]>::is_empty),
            is_volatile: (unit.types.object_quals(unit.types.canonical(declared.ty)))
                .has(rucc_types::Qualifiers::VOLATILE),
            is_private: declared.linkage != Linkage::External,
            is_sealed: false,
            initial: None,
        };
        let id = self.program.globals.push(global);
        self.globals.insert(declared, id);
        self.pending
            .extend(is_defined.then_some(Pending::Global(id, declared)));
        if let Some(writers @ [_, ..]) =
            writers.filter(|_| self.make.is_modelled(self.program.globals[id].ty))
        {
            let writers = writers
                .iter()
                .map(|&id| self.function(Declared { unit, id }))
                .collect();
            self.writers.insert(id, writers);
            self.program.globals[id].is_sealed = true;
        }
        if !is_defined && declared.is_system() {
            self.define_standard_stream(id, declared);
        }
        id
    }

    /// Equal literals are one object, as they are in what gcc makes.
    pub fn string(
        &mut self,
        unit: &'a Unit,
        string: rucc_sema::StrId,
        ty: rucc_types::TypeId,
    ) -> GlobalId {
        let literal = &unit.tast[string];
        let ty = self.ty(unit, ty);
        let element = self.make.element(ty);
        let ty = self.make.intern(Type::Array(
            element,
            Some(literal.elements.len() as u64 + 1),
        ));
        *self
            .strings
            .entry((ty, &literal.elements))
            .or_insert_with(|| {
                let values = literal
                    .elements
                    .iter()
                    .zip(0..)
                    .filter(|(value, _)| **value != 0)
                    .map(|(&value, index)| {
                        let value: Expr = self.make.integer(value.into(), element);
                        Initial {
                            offset: index * self.make.size(element),
                            bits: None,
                            value,
                            count: 1,
                        }
                    });
                let initial = Some(values.collect());
                self.program.globals.push(ir::Global {
                    name: literal.spell(),
                    ty,
                    is_constant: true,
                    is_volatile: false,
                    is_private: true,
                    is_sealed: false,
                    initial,
                })
            })
    }

    /// Nothing if the program never looks at `errno`.
    pub fn errno(&mut self) -> Option<GlobalId> {
        if self.errno.is_none() && self.units.iter().any(|unit| unit.uses.has_errno) {
            let (name, ty) = ("errno".into(), self.make.int);
            let global = ir::Global {
                name,
                ty,
                is_constant: false,
                is_volatile: false,
                is_private: false,
                is_sealed: false,
                initial: Some(Vec::new()),
            };
            self.errno = Some(self.program.globals.push(global));
        }
        self.errno
    }

    fn lower_pending(&mut self) -> Result<(), Diagnostic> {
        while let Some(pending) = self.pending.pop_front() {
            match pending {
                Pending::Function(id, declared) => body::lower_function(self, id, declared),
                Pending::Dispatcher(id, holder, dispatch) => {
                    body::lower_function(self, id, holder);
                    self.program.functions[id].body = Some(self.dispatching_body(id, &dispatch));
                }
                Pending::Global(id, declared) => {
                    self.program.globals[id].initial = Some(body::initial_values(self, declared));
                }
            }
        }
        self.error.take().map_or(Ok(()), Err)
    }
}

impl<'a> Declared<'a> {
    pub fn signature(self) -> Option<&'a rucc_types::FunctionType> {
        if let TypeKind::Function(id) = self.unit.kind(self.ty) {
            Some(self.unit.types.signature(id))
        } else {
            None
        }
    }

    /// Only a definition has them.
    pub fn parameters(self) -> &'a [DeclId] {
        &self.unit.tast[self.params]
    }
}
