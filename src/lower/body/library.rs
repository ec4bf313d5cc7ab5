//! The functions whose meaning is built in: those of verification, of memory, and of control.

use rucc_sema::Effects as Promise;

use super::{Builder, Effects};
use crate::base::Span;
use crate::ir::Primitive;
use crate::ir::{
    Allocation, ClaimKind, Expr, InstructionKind, LocalId, Place, PlaceKind, Role, Terminator,
    TypeId,
};
use crate::logic::axiom::Relation;
use crate::logic::bits::Operator;
use crate::lower::build;
use crate::lower::library::{Meaning, plain_name};
use crate::lower::link::Declared;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin<'a> {
    Assert,
    Assume,
    Havoc,
    /// Reaching it is a failure.
    Fail,
    Abort,
    Exit,
    /// The run is not followed further.
    Halt,
    Longjmp,
    Nondeterministic,
    GetInt,
    /// It changes nothing, and its result is unmodelled.
    Pure,
    /// The same, but that it sets `errno`.
    Numeric,
    /// One of the compiler's own that nothing is known of.
    Unknown,
    /// The size is the last argument.
    Malloc,
    /// One that the user has named.
    Allocator,
    Calloc,
    Realloc,
    Free,
    Setjmp,
    Errno,
    Model(Declared<'a>),
    /// One of those that models are written in.
    Primitive {
        writes: bool,
    },
}

pub struct Call<'a> {
    pub function: Declared<'a>,
    /// Of the result.
    pub ty: TypeId,
    pub shape: Shape,
    pub span: Span,
}

/// What a call shows of the block that it allocates.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shape {
    pub ty: Option<TypeId>,
    pub is_array: bool,
    /// The argument that has a `sizeof`.
    pub size_position: Option<usize>,
}

impl<'a> Call<'a> {
    pub fn plain(function: Declared<'a>, ty: TypeId, span: Span) -> Self {
        Self {
            function,
            ty,
            shape: Shape::default(),
            span,
        }
    }
}

impl Shape {
    pub fn on_heap(self) -> Allocation {
        Allocation {
            ty: self.ty,
            is_array: self.is_array,
            is_zeroed: false,
            may_fail: true,
            on_stack: false,
            is_stream: false,
            is_kept: false,
        }
    }

    /// Of a block that a function with no body has made.
    pub fn kept(self, is_stream: bool) -> Allocation {
        Allocation {
            is_zeroed: true,
            may_fail: false,
            is_stream,
            is_kept: true,
            ..self.on_heap()
        }
    }
}

impl Builtin<'_> {
    pub fn allocates(self) -> bool {
        matches!(
            self,
            Self::Malloc | Self::Allocator | Self::Calloc | Self::Realloc
        )
    }

    /// Those of a model are found from its body.
    pub fn effects(self) -> Effects {
        match self {
            Self::Nondeterministic
            | Self::GetInt
            | Self::Errno
            | Self::Malloc
            | Self::Allocator
            | Self::Calloc => Effects::EMITS,
            Self::Pure | Self::Numeric | Self::Primitive { writes: false } => Effects::CALL_READS,
            _ => Effects::CALL_WRITES,
        }
    }
}

/// The names whose meaning is fixed even if the program defines them.
fn reserved(name: &str) -> Option<Builtin<'static>> {
    Some(match name {
        "__kb_assert" | "__VERIFIER_assert" => Builtin::Assert,
        "__VERIFIER_assume" => Builtin::Assume,
        "reach_error" | "__VERIFIER_error" => Builtin::Fail,
        "__VERIFIER_atomic_begin" | "__VERIFIER_atomic_end" => Builtin::Pure,
        "__VERIFIER_nondet_memory" => return None,
        _ if name.starts_with("__VERIFIER_nondet_") => Builtin::Nondeterministic,
        _ => return None,
    })
}

/// Whether a definition of this name is ignored.
pub fn is_replaced(name: &str) -> bool {
    reserved(name).is_some()
}

/// The names that ISO C does not reserve have their meanings only if they come from the library.
fn standard(name: &str, is_from_library: bool) -> Option<Builtin<'static>> {
    Some(match name {
        "assert" => Builtin::Assert,
        "assume" | "__CPROVER_assume" => Builtin::Assume,
        "havoc" => Builtin::Havoc,
        "impossible" | "__assert_fail" | "__assert_perror_fail" | "__assert" => Builtin::Fail,
        "getInt" => Builtin::GetInt,
        "abort" => Builtin::Abort,
        "exit" => Builtin::Exit,
        "_exit" | "_Exit" | "quick_exit" => Builtin::Halt,
        "longjmp" | "_longjmp" => Builtin::Longjmp,
        "siglongjmp" if is_from_library => Builtin::Longjmp,
        "malloc" | "aligned_alloc" | "memalign" => Builtin::Malloc,
        "valloc" if is_from_library => Builtin::Malloc,
        "calloc" => Builtin::Calloc,
        "realloc" => Builtin::Realloc,
        "reallocarray" if is_from_library => Builtin::Realloc,
        "free" => Builtin::Free,
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "getcontext" | "vfork" => {
            Builtin::Setjmp
        }
        "__errno_location" => Builtin::Errno,
        _ => return None,
    })
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn builtin(&self, function: Declared<'a>) -> Option<Builtin<'a>> {
        let (spelled, options) = (function.name(), self.linker.options);
        if function.unit.is_library() {
            let writes = [
                "copy", "fill", "receive", "scribble", "store", "scan", "unseen", "open", "map",
            ];
            let primitive = spelled
                .strip_prefix("__kb_")
                .map(|name| Builtin::Primitive {
                    writes: writes.contains(&name),
                });
            let model = function.body.map(|_| Builtin::Model(function));
            return model
                .or(primitive)
                .or(reserved(spelled))
                .or(standard(spelled, true));
        }
        let is_in = |names: &[String]| names.iter().any(|name| name == spelled);
        let named = is_in(&options.allocators).then_some(Builtin::Allocator);
        if let Some(builtin) = named
            .or(is_in(&options.deallocators).then_some(Builtin::Free))
            .or(reserved(spelled))
        {
            return Some(builtin);
        }
        let resolved = self.linker.symbols.resolve(function);
        if resolved.body.is_some() || !self.linker.symbols.contracts(resolved).is_empty() {
            return None;
        }
        let modelled = || match self.linker.library.meaning(function)? {
            Meaning::Model(model) => Some(Builtin::Model(model)),
            Meaning::Numeric => {
                let takes_pointer = |&ty: &_| rucc_types::is_pointer(&function.unit.types, ty);
                (!function.signature()?.params.iter().any(takes_pointer))
                    .then_some(Builtin::Numeric)
            }
        };
        let is_pure = [function, resolved]
            .iter()
            .any(|it| it.effects != Promise::Any);
        standard(plain_name(spelled), function.is_from_library())
            .or_else(modelled)
            .or(is_pure.then_some(Builtin::Pure))
            .or(spelled
                .starts_with("__builtin_")
                .then_some(Builtin::Unknown))
    }

    /// Gives the arguments back if they are not what the function of that name takes.
    pub(super) fn library_call(
        &mut self,
        builtin: Builtin<'a>,
        call: &Call<'a>,
        mut arguments: Vec<Expr>,
    ) -> Result<Expr, Vec<Expr>> {
        let &Call {
            function, ty, span, ..
        } = call;
        let wanted = match builtin {
            Builtin::Assert
            | Builtin::Assume
            | Builtin::Malloc
            | Builtin::Allocator
            | Builtin::Longjmp
            | Builtin::Free => 1,
            Builtin::Setjmp if function.name() != "vfork" => 1,
            Builtin::Realloc if function.name() == "reallocarray" => 3,
            Builtin::GetInt | Builtin::Calloc | Builtin::Realloc => 2,
            Builtin::Model(model) => return self.model_call(model, call, arguments),
            Builtin::Primitive { .. } => return Ok(self.primitive_call(call, arguments)),
            Builtin::Havoc => return Err(arguments),
            _ => 0,
        };
        if matches!(builtin, Builtin::Assert | Builtin::Assume) && arguments.len() == 1 {
            arguments = arguments
                .into_iter()
                .map(|condition| self.convert(condition, TypeId::BOOL, span))
                .collect();
        }
        if arguments.len() < wanted
            || !arguments[..wanted]
                .iter()
                .all(|it| self.make().is_modelled(it.ty))
        {
            if matches!(builtin, Builtin::Assert | Builtin::Assume) {
                self.linker
                    .fail(span, format!("`{}` takes a condition", function.name()));
            }
            return Err(arguments);
        }
        // These take their one argument of interest from among others.
        let make = self.make();
        let chosen = match builtin {
            Builtin::Malloc => Some(arguments.len() - 1),
            Builtin::Allocator => call
                .shape
                .size_position
                .or(arguments.iter().position(|it| make.is_integer(it.ty))),
            Builtin::Free => arguments.iter().rposition(|it| make.is_pointer(it.ty)),
            _ => None,
        };
        chosen
            .into_iter()
            .for_each(|position| arguments.swap(0, position));
        let is_wide = arguments
            .iter()
            .any(|it| it.ty != ty && make.is_integer(it.ty) && make.width(it.ty) >= 32);
        let mut unused = arguments.split_off(wanted);
        if matches!(builtin, Builtin::Pure | Builtin::Unknown) && function.effects != Promise::Const
        {
            self.check_pointers(call, &mut unused);
        }
        unused
            .into_iter()
            .for_each(|value| self.discard(value, span));
        let mut arguments = arguments.into_iter();
        let mut next = |this: &Self, ty| {
            this.make()
                .convert(arguments.next().unwrap_or_else(build::nothing), ty)
        };
        let (size, pointer) = (TypeId::SIZE, TypeId::VOID_POINTER);
        match builtin {
            Builtin::Assert => self.emit(
                InstructionKind::Assert(ClaimKind::Assert, next(self, TypeId::BOOL)),
                span,
            ),
            Builtin::Assume => self.emit(InstructionKind::Assume(next(self, TypeId::BOOL)), span),
            Builtin::Fail => self.fail_here(ClaimKind::Assert, span),
            Builtin::Abort => self.fail_here(ClaimKind::Abort, span),
            Builtin::Exit => {
                self.finalise_at_exit(span);
                self.terminate(Terminator::Exit, span);
            }
            Builtin::Longjmp => {
                self.inspect(next(self, pointer), Expr::constant(1, size), span);
                // In a library, that is for its callers to see to.
                if self
                    .linker
                    .symbols
                    .functions()
                    .any(|it| it.name() == "main")
                {
                    self.doubt("whether the caller of `setjmp` is still running", span);
                }
                self.unwind(span)
            }
            Builtin::Halt => self.terminate(Terminator::Halt, span),
            Builtin::Nondeterministic => return Ok(self.arbitrary(ty, span)),
            Builtin::GetInt => {
                let ty = if self.make().is_integer(ty) {
                    ty
                } else {
                    self.make().int
                };
                let wide = self.make().wide;
                let bounds = [next(self, wide), next(self, wide)];
                let make = self.make();
                let fits = |bound: &Expr| {
                    build::constant(&make.convert(make.convert(bound.clone(), ty), wide))
                        == build::constant(bound)
                };
                if !bounds.iter().all(fits) {
                    self.linker
                        .fail(span, "a bound does not fit the type that `getInt` returns: declare it with a wider one");
                }
                let [low, high] = bounds.map(|bound| {
                    self.make()
                        .convert(bound, if is_wide { TypeId::LONG } else { ty })
                });
                return Ok(self.between(low, high, span));
            }
            Builtin::Malloc | Builtin::Allocator => {
                return Ok(self.allocate(next(self, size), call.shape.on_heap(), span));
            }
            Builtin::Calloc => {
                let (bytes, manner) = self.array([next(self, size), next(self, size)], call);
                return Ok(self.allocate(
                    bytes,
                    Allocation {
                        is_zeroed: true,
                        ..manner
                    },
                    span,
                ));
            }
            Builtin::Realloc => {
                let (old, first) = (next(self, pointer), next(self, size));
                let (bytes, manner) = match wanted {
                    2 => (first, call.shape.on_heap()),
                    _ => self.array([first, next(self, size)], call),
                };
                return Ok(self.realloc(old, bytes, manner, span));
            }
            Builtin::Free => {
                let mut block = self.make().uncast(next(self, pointer));
                let pointee = self
                    .make()
                    .pointee(block.ty)
                    .and_then(|ty| self.make().record(ty));
                if self.library_call.is_none()
                    && pointee.is_some_and(|record| record.name == "struct _IO_FILE")
                {
                    block = self.stable(block, span);
                    self.require(
                        build::not(self.make().truth(block.clone())),
                        "frees a stream",
                        span,
                    );
                }
                self.emit(InstructionKind::Free(block), span);
            }
            Builtin::Setjmp => {
                if wanted > 0 {
                    self.inspect(next(self, pointer), Expr::constant(1, size), span);
                }
                self.return_again(function.name(), span)
            }
            Builtin::Errno if let Some(errno) = self.errno() => {
                return Ok(self.linker.make.address(errno));
            }
            Builtin::Unknown => self.emit(
                InstructionKind::Unmodelled(format!("`{}`", function.name()).into()),
                span,
            ),
            Builtin::Numeric => self.set_errno(span),
            Builtin::Pure
            | Builtin::Errno
            | Builtin::Havoc
            | Builtin::Model(_)
            | Builtin::Primitive { .. } => {}
        }
        Ok(self.unmodelled(&format!("the result of `{}`", function.name()), ty, span))
    }

    pub(super) fn fail_here(&mut self, kind: ClaimKind, span: Span) {
        self.emit(InstructionKind::Assert(kind, build::boolean(false)), span);
        self.terminate(Terminator::Halt, span);
    }

    pub(super) fn unwind(&mut self, span: Span) {
        self.emit_primitive(Primitive::Unwind, span);
        self.terminate(Terminator::Halt, span);
    }

    /// The result of a library function, kept where `passes::answers` can follow it.
    pub(super) fn answerable(&mut self, call: &Call, result: Expr) -> Expr {
        let span = call.span;
        if !self.may_abort()
            || self.linker.library.only_computes(call.function)
            || !self.make().is_modelled(result.ty)
            || self.library_call.is_some()
            || self.logic.is_some()
        {
            return result;
        }
        let (local, function) = (
            self.temporary(result.ty, span),
            self.linker.function(self.owner),
        );
        self.set(local, result, span);
        self.linker.results.locals.insert((function, local));
        self.read(local)
    }

    fn may_abort(&self) -> bool {
        self.linker.units.iter().any(|unit| unit.uses.aborts)
    }

    pub(super) fn excuse(&mut self, has_failed: Expr, span: Span) {
        if self.may_abort() {
            self.emit_primitive(Primitive::Excuse(has_failed), span);
        }
    }

    /// Any value in the closed range.
    pub(super) fn between(&mut self, low: Expr, high: Expr, span: Span) -> Expr {
        let (value, make) = (self.arbitrary(low.ty, span), self.make());
        let is_within = build::and(
            make.relate(low, Relation::LessOrEqual, value.clone()),
            make.relate(value.clone(), Relation::LessOrEqual, high),
        );
        self.emit(InstructionKind::Assume(is_within), span);
        value
    }

    fn errno(&mut self) -> Option<Place> {
        Some(Place::new(
            PlaceKind::Global(self.linker.errno()?),
            self.make().int,
        ))
    }

    pub(super) fn set_errno(&mut self, span: Span) {
        self.errno()
            .into_iter()
            .for_each(|errno| self.overwrite(errno, "`errno` after a library call", span));
    }

    pub(super) fn allocate(&mut self, size: Expr, manner: Allocation, span: Span) -> Expr {
        let result = self.temporary(TypeId::VOID_POINTER, span);
        self.emit(
            InstructionKind::Allocate {
                result,
                size,
                manner,
            },
            span,
        );
        if manner.may_fail {
            self.excuse(build::not(self.make().truth(self.read(result))), span);
        }
        if manner.may_fail && self.linker.errno().is_some() {
            self.when(
                build::not(self.make().truth(self.read(result))),
                span,
                |this| this.set_errno(span),
            );
        }
        self.read(result)
    }

    /// The bytes that are asked for as a product of two numbers.
    fn array(&mut self, [count, size]: [Expr; 2], call: &Call) -> (Expr, Allocation) {
        let span = call.span;
        let is_array = call.shape.is_array
            || build::constant(&count) != Some(1) && build::constant(&size) != Some(1);
        let (count, size) = (self.stable(count, span), self.stable(size, span));
        let (fixed, other) = if build::constant(&count).is_some() {
            (&count, &size)
        } else {
            (&size, &count)
        };
        let (make, most) = (self.make(), self.make().integer(-1, TypeId::SIZE));
        // A product that does not fit asks for more than can be had.
        let room = make.binary(
            Operator::Divide(make.sign(TypeId::SIZE)),
            most.clone(),
            fixed.clone(),
        );
        let overflows = match build::constant(fixed) {
            Some(1) => build::boolean(false),
            _ => build::and(make.truth(fixed.clone()), make.less(room, other.clone())),
        };
        let bytes = if build::constant(fixed) == Some(1) {
            other.clone()
        } else {
            make.binary(Operator::Multiply, count.clone(), size.clone())
        };
        (
            build::choose(overflows, most, bytes),
            Allocation {
                is_array,
                ..call.shape.on_heap()
            },
        )
    }

    fn realloc(&mut self, old: Expr, size: Expr, manner: Allocation, span: Span) -> Expr {
        let (old, size) = (
            self.stable(self.make().uncast(old), span),
            self.stable(size, span),
        );
        let first = self.allocate(size.clone(), manner, span);
        if build::constant(&old) == Some(0) {
            return first;
        }
        let result = self.temporary(TypeId::VOID_POINTER, span);
        self.set(result, first.clone(), span);
        // The block moves twice, so that it may end up at its old address.
        self.when(self.make().truth(first.clone()), span, |this| {
            this.emit(
                InstructionKind::Relocate {
                    new: first.clone(),
                    old: old.clone(),
                },
                span,
            );
            let second = this.allocate(
                size.clone(),
                Allocation {
                    may_fail: false,
                    ..manner
                },
                span,
            );
            this.emit(
                InstructionKind::Relocate {
                    new: second.clone(),
                    old: first.clone(),
                },
                span,
            );
            this.set(result, second, span);
        });
        // glibc takes a size of zero as a request to free.
        let is_freed = build::and(
            build::not(self.make().truth(size)),
            build::not(self.make().truth(first)),
        );
        self.when(is_freed, span, |this| {
            this.emit(InstructionKind::Free(old), span)
        });
        self.read(result)
    }

    /// Control may come back here from anywhere later, with whatever memory and locals it then has.
    pub(super) fn return_again(&mut self, name: &str, span: Span) {
        self.lose_track(&format!("`{name}`, which may return twice"), span);
    }

    /// The construct may have changed anything in memory, and any variable that is ever assigned.
    pub(super) fn lose_track(&mut self, construct: &str, span: Span) {
        self.emit(InstructionKind::Unmodelled(construct.into()), span);
        let unit = self.unit;
        let changed = self
            .variables
            .iter()
            .filter(|(decl, _)| unit.uses.assigned.contains(decl))
            .map(|(_, &local)| local);
        let mut changed: Vec<LocalId> = changed
            .filter(|&it| self.locals[it].role == Role::Named && !self.locals[it].in_memory)
            .collect();
        changed.sort_unstable();
        changed
            .into_iter()
            .for_each(|local| self.overwrite(self.local(local), construct, span));
    }
}
