//! Checks the pointers that are handed to a function with neither body nor model.
//!
//! Of a system function, the prototype says by convention how much memory each must lead to. A convention may be
//! wrong, so those checks stand behind an unmodelled condition: they can keep a call from being proved, but no
//! counterexample passes through them.

use rucc_lex::Punct;
use rucc_types::{Qualifiers, TypeKind};

use super::Builder;
use super::library::{Builtin, Call};
use crate::base::Span;
use crate::ir::{Expr, ExprKind, FieldId, PlaceKind, Primitive, Type, TypeId};
use crate::logic::bits::{Operator, Sign};
use crate::lower::build;
use crate::lower::front::tokens::{Token, skip};
use crate::lower::link::Declared;

/// The system functions whose pointers are only addresses, at which nothing need be live.
const TAKES_ANY_POINTER: [&str; 3] = ["madvise", "brk", "dladdr"];

/// What the text of a prototype says of a parameter.
#[derive(Default, Clone, Copy)]
struct Written<'a> {
    name: &'a str,
    /// It is declared as an array, perhaps of a stated length.
    array: Option<Option<u64>>,
}

impl Written<'_> {
    fn is_size(self) -> bool {
        self.name.ends_with("len") || matches!(self.name, "size" | "length")
    }

    fn is_count(self) -> bool {
        let name = self.name;
        self.is_size()
            || name.starts_with('n') && !["name", "ne", "no"].iter().any(|it| name.starts_with(it))
            || name.starts_with("max")
            || name == "nelem"
            || ["count", "cnt"].iter().any(|it| name.ends_with(it))
    }
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn check_pointers(&mut self, call: &Call<'a>, arguments: &mut [Expr]) {
        let (function, span) = (call.function, call.span);
        let is_system = function.is_from_library();
        if self.logic.is_some() || is_system && TAKES_ANY_POINTER.contains(&function.name()) {
            return;
        }
        for argument in arguments.iter_mut() {
            // The project's own `void *` may be a handle, or a number.
            let make = self.make();
            let pointee = make.pointee(make.uncast(argument.clone()).ty);
            let is_typed = pointee.is_some_and(|ty| ty != TypeId::VOID && make.size(ty) > 0);
            let check = match is_system || is_typed {
                true => Primitive::Live,
                false => Primitive::Intact,
            };
            *argument = self.checked_argument(argument.clone(), check, span);
        }
        let has_model = matches!(self.builtin(function), Some(Builtin::Model(_)));
        if function.is_system()
            && !has_model
            && arguments
                .iter()
                .any(|argument| self.make().is_pointer(argument.ty))
        {
            for argument in arguments.iter_mut() {
                *argument = self.stable(argument.clone(), span);
            }
            let what = format!("how much memory `{}` uses", function.name());
            self.as_library(call, None, |this| {
                this.when(build::unmodelled(&what, TypeId::BOOL, span), span, |this| {
                    if has_hidden_arguments(function) && !this.has_plain_format(function, arguments)
                    {
                        this.doubt(&what, span);
                    }
                    (0..arguments.len()).for_each(|at| this.check_extent(call, arguments, at));
                });
                build::nothing()
            });
        }
    }

    /// Whether the format, which comes just before the variable arguments or their list, is a constant with no `%`.
    fn has_plain_format(&self, function: Declared, arguments: &[Expr]) -> bool {
        let format = function.signature().and_then(|it| {
            arguments.get(
                it.params
                    .len()
                    .checked_sub(if it.variadic { 1 } else { 2 })?,
            )
        });
        let Some(PlaceKind::Global(id)) = format.and_then(|it| self.object_of(it)) else {
            return false;
        };
        let global = &self.linker.program.globals[id];
        let mut characters = global.initial.iter().flatten();
        global.is_literal() && characters.all(|it| build::constant(&it.value) != Some(b'%'.into()))
    }

    /// Puts a check on an argument, if it points at an object that may have ended.
    pub(super) fn checked_argument(
        &mut self,
        argument: Expr,
        check: fn(Expr) -> Primitive,
        span: Span,
    ) -> Expr {
        let make = self.make();
        let pointer = make.uncast(argument.clone());
        let is_object = make
            .pointee(pointer.ty)
            .is_some_and(|ty| make[ty] != Type::Function);
        // A number may travel as a pointer, and a variable is live.
        let is_plain = matches!(pointer.kind, ExprKind::Constant(_) | ExprKind::Convert(_))
            || self.object_of(&pointer).is_some();
        if !is_object || is_plain {
            return argument;
        }
        let argument = self.stable(argument, span);
        self.emit_primitive(check(self.make().uncast(argument.clone())), span);
        argument
    }

    /// A pointer goes with the count or the length that its prototype gives it. Without one, constant characters are a
    /// string, a typed pointer leads to one object, and of any other buffer the call may use any amount.
    fn check_extent(&mut self, call: &Call<'a>, arguments: &[Expr], position: usize) {
        let (function, span, unit) = (call.function, call.span, call.function.unit);
        let pointer = self.make().uncast(arguments[position].clone());
        let Some(own) = self.make().pointee(arguments[position].ty) else {
            return;
        };
        let parameters = function.signature().map_or(&[][..], |it| &it.params);
        let is_text = own != TypeId::VOID && self.make().is_raw(own);
        let is_constant = match parameters.get(position).map(|&ty| unit.kind(ty)) {
            Some(TypeKind::Pointer(it)) => {
                (unit.types.object_quals(unit.types.canonical(it))).has(Qualifiers::CONST)
            }
            other => other.is_none() && is_text,
        };
        let (make, is_declared) = (self.make(), position < parameters.len());
        if make[own] == Type::Function {
            return;
        }
        let is_raw = make.is_raw(own);
        let count = is_declared
            .then(|| {
                self.stated_bytes(
                    call,
                    &arguments[..parameters.len().min(arguments.len())],
                    position,
                    is_constant,
                )
            })
            .flatten()
            .or_else(|| self.requested_bytes(function, arguments, position));
        let is_code = |it: &Expr| {
            make.pointee(it.ty)
                .is_some_and(|ty| make[ty] == Type::Function)
        };
        let is_handle = own == TypeId::VOID && arguments.iter().any(is_code)
            || keeps_pointer(function)
            || self.released(function, arguments).is_some()
            || build::constant(&pointer).is_some();
        let is_list = written(function, position).array.is_some() && !make.is_pointer(own);
        let is_one = !is_raw && !is_list && (is_declared || function.name() == "fcntl");
        // The outputs of `frexp` and its kin are not marked.
        let computes = (arguments.iter().take(parameters.len()))
            .any(|it| matches!(make[it.ty], Type::Opaque(_)));
        let is_used = build::or(
            build::boolean(computes || is_nonnull(function, position)),
            make.truth(pointer.clone()),
        );
        let one = Expr::constant(make.size(own).into(), TypeId::SIZE);
        let is_local = matches!(self.object_of(&pointer), Some(PlaceKind::Local(_)));
        if is_text && is_local && keeps_pointer(function) && self.owner.name() != "main" {
            self.doubt(
                &format!("how long `{}` keeps a local", function.name()),
                span,
            );
        }
        self.when(is_used, span, |this| {
            match count.or(is_one.then_some(one)) {
                Some(count) if is_raw && !is_constant => this.set_bytes(pointer, None, count, span),
                Some(count) => this.check_objects(call, arguments[position].clone(), count, true),
                None if is_text && is_constant => _ = this.string_length(pointer, span),
                None if is_text && written(function, position).name == "template" => {
                    let length = this.string_length(pointer.clone(), span);
                    this.set_bytes(pointer, None, length, span)
                }
                None if is_handle => {}
                None => {
                    // A caller can still be asked for so much.
                    let what = format!("how much memory `{}` uses", function.name());
                    let any = this.save(build::unmodelled(&what, TypeId::SIZE, span), span);
                    let most = Expr::constant((1 << 29) - 1, TypeId::SIZE);
                    this.inspect(pointer, this.make().binary(Operator::And, any, most), span);
                }
            }
        });
    }

    /// The number of bytes that a constant request uses. Linux puts that in the request, except in its oldest ones.
    fn requested_bytes(
        &self,
        function: Declared,
        arguments: &[Expr],
        position: usize,
    ) -> Option<Expr> {
        let request = build::constant(&arguments[position.checked_sub(1)?])? as u32;
        let bytes = match (function.name(), position, request) {
            ("prctl", 1, 16) => 16, // PR_GET_NAME
            ("ioctl", 2, 0x4000_0000..) => request >> 16 & 0x3fff,
            ("ioctl", 2, 0x5413 | 0x5414) => 8, // TIOCGWINSZ and TIOCSWINSZ
            // An `int`: the process group, the modem's lines, FIONREAD, FIONBIO and their kin.
            ("ioctl", 2, 0x540f..=0x5411 | 0x5415..=0x541b | 0x5421 | 0x5452) => 4,
            // A `struct ifreq`.
            ("ioctl", 2, 0x8910 | 0x8913..=0x8927 | 0x8933) => 24 + self.make().pointer_width() / 4,
            _ => 0,
        };
        (bytes > 0).then(|| Expr::constant(bytes.into(), TypeId::SIZE))
    }

    /// The number of bytes that a parameter's declaration, or the parameters beside it, give it.
    fn stated_bytes(
        &self,
        call: &Call<'a>,
        arguments: &[Expr],
        position: usize,
        is_constant: bool,
    ) -> Option<Expr> {
        let (make, function) = (self.make(), call.function);
        let (pointee, array) = (
            make.pointee(arguments[position].ty)?,
            written(function, position).array,
        );
        let times = |count: Expr, size: u64| {
            let size = Expr::constant(size.max(1).into(), TypeId::SIZE);
            make.binary(Operator::Multiply, make.convert(count, TypeId::SIZE), size)
        };
        let named = |at: usize| {
            let (name, mut count) = (written(function, at), arguments.get(at)?.clone());
            if make.is_pointer(count.ty) && name.is_size() && build::constant(&count).is_none() {
                count = Expr::read(make.dereference(count, call.span));
            }
            let is_in_bytes = name.is_size() && name.name != "vlen" && make.is_aggregate(pointee);
            (name.is_count() && make.is_integer(count.ty))
                .then(|| times(count, if is_in_bytes { 1 } else { make.size(pointee) }))
        };
        if let Some(Some(length)) = array {
            return Some(times(
                Expr::constant(length.into(), TypeId::SIZE),
                make.size(pointee),
            ));
        } else if !make.is_raw(pointee) {
            return named(position + 1).or_else(|| array.and(named(position.checked_sub(1)?)));
        }
        let (later, is_text) = (&arguments[position + 1..], pointee != TypeId::VOID);
        let is_size = |it: &&Expr| make[it.ty] == Type::Int(make.pointer_width(), Sign::Unsigned);
        if is_text && is_constant {
            return later.first().filter(is_size).map(|it| times(it.clone(), 1));
        }
        let sizes = later
            .iter()
            .skip_while(|it| !is_size(it))
            .take_while(is_size);
        let product = sizes
            .map(|it| times(it.clone(), 1))
            .reduce(|a, b| make.binary(Operator::Multiply, a, b));
        product.or_else(|| named(position + 1))
    }

    /// Checks an array, and in any one of its structs each pointer that a length follows, as in a `struct iovec`.
    fn check_objects(&mut self, call: &Call<'a>, first: Expr, bytes: Expr, is_outermost: bool) {
        let (make, span) = (self.make(), call.span);
        let ty = make.pointee(first.ty).unwrap_or(TypeId::VOID);
        let fields = make.record(ty).map_or(&[][..], |it| &it.fields);
        let is_buffer = |pair: &&[FieldId]| {
            make.pointee(make[pair[0]].ty)
                .is_some_and(|it| is_outermost || it == TypeId::VOID)
                && make.is_integer(make[pair[1]].ty)
                && make[pair[1]].name.ends_with("len")
        };
        let buffers = Vec::from_iter(fields.windows(2).filter(is_buffer).map(|it| (it[0], it[1])));
        let size = Expr::constant(make.size(ty).into(), TypeId::SIZE);
        self.inspect(self.make().uncast(first.clone()), bytes.clone(), span);
        if buffers.is_empty() {
            return;
        }
        let what = format!("how much memory `{}` uses", call.function.name());
        let index = self.save(build::unmodelled(&what, TypeId::SIZE, span), span);
        let count = self
            .make()
            .binary(Operator::Divide(Sign::Unsigned), bytes, size);
        self.when(self.make().less(index.clone(), count), span, |this| {
            for (start, length) in buffers {
                let object = this
                    .make()
                    .dereference(this.make().advance(first.clone(), index.clone()), span);
                let [start, length] = [start, length]
                    .map(|it| this.save(Expr::read(this.make().field(object.clone(), it)), span));
                let make = this.make();
                let size = make.pointee(start.ty).map_or(1, |it| make.size(it).max(1));
                let bytes = make.binary(
                    Operator::Multiply,
                    make.convert(length, TypeId::SIZE),
                    Expr::constant(size.into(), TypeId::SIZE),
                );
                this.when(make.truth(start.clone()), span, |this| {
                    this.check_objects(call, start, bytes, false)
                });
            }
        });
    }

    /// The argument that a system function ends, to go by its name. Most of those that end in `destroy`, or as `regfree`
    /// does, only empty an object of the caller's, whose type is then complete.
    pub(super) fn released(&self, function: Declared, arguments: &[Expr]) -> Option<Expr> {
        const ENDINGS: [&str; 7] = [
            "free", "close", "destroy", "release", "unref", "delete", "cleanup",
        ];
        let (make, name) = (self.make(), function.name().to_lowercase());
        let mut pointers = arguments.iter().filter(|it| make.is_pointer(it.ty));
        let pointer = pointers.next().filter(|_| pointers.next().is_none())?;
        let pointee = make.pointee(pointer.ty)?;
        let is_opaque =
            pointee == TypeId::VOID || make.record(pointee).is_some_and(|it| it.fields.is_empty());
        let ends = name.starts_with("free")
            || name.contains("_free")
            || is_opaque && ENDINGS.iter().any(|it| name.ends_with(it));
        let pointer = make.uncast(pointer.clone());
        (ends && !matches!(pointer.kind, ExprKind::AddressOf(_))).then_some(pointer)
    }

    /// The size of the new block that a function with no body is declared to return.
    pub(super) fn stated_size(&mut self, call: &Call<'a>, arguments: &mut [Expr]) -> Option<Expr> {
        (is_allocator(call.function) && self.make().is_pointer(call.ty) && self.logic.is_none())
            .then_some(())?;
        let mut size = Expr::constant(1, TypeId::SIZE);
        for number in attributes(call.function, "alloc_size").next()? {
            let argument = arguments.get_mut(number.checked_sub(1)?)?;
            self.make().is_integer(argument.ty).then_some(())?;
            *argument = self.stable(argument.clone(), call.span);
            size = self.make().binary(
                Operator::Multiply,
                size,
                self.make().convert(argument.clone(), TypeId::SIZE),
            );
        }
        Some(size)
    }

    /// Puts such a block in the place of a result that is not NULL.
    pub(super) fn sized_result(&mut self, call: &Call<'a>, value: Expr, size: Expr) -> Expr {
        let (span, result) = (call.span, self.temporary(value.ty, call.span));
        self.set(result, Expr::constant(0, value.ty), span);
        let is_never_null = build::boolean(
            attributes(call.function, "returns_nonnull")
                .next()
                .is_some(),
        );
        self.when(
            build::or(is_never_null, self.make().truth(value)),
            span,
            |this| {
                let size = this.stable(size, span);
                let block = this.allocate(size.clone(), call.shape.kept(false), span);
                this.set_bytes(block.clone(), None, size, span);
                this.set(result, block, span);
            },
        );
        self.read(result)
    }
}

/// Whether a system function holds on to a pointer that it is given. Any other only borrows.
pub fn keeps_pointer(function: Declared) -> bool {
    const KEEPERS: [&str; 16] = [
        "epoll_ctl",
        "sigaltstack",
        "initstate",
        "setstate",
        "pthread_attr_setstack",
        "putenv",
        "openlog",
        "on_exit",
        "fopencookie",
        "insque",
        "tsearch",
        "makecontext",
        "pthread_create",
        "pthread_setspecific",
        "thrd_create",
        "tss_set",
    ];
    KEEPERS.contains(&function.name())
}

/// Whether the function is declared to return a new block of a stated size.
pub fn is_allocator(function: Declared) -> bool {
    let has = |name| attributes(function, name).next().is_some();
    function.body.is_none() && has("alloc_size") && has("malloc")
}

/// Whether it takes a `va_list`, or the arguments of a format.
fn has_hidden_arguments(function: Declared) -> bool {
    let is_variadic = function.signature().is_some_and(|it| it.variadic);
    let mut words = prototype(function)
        .iter()
        .map(|&token| word(function, token));
    words.any(|word| word.ends_with("va_list") || is_variadic && matches!(word, "format" | "fmt"))
}

/// Whether a system function returns a pointer that its caller is not known to own.
pub fn lends_result(function: Declared) -> bool {
    const GIVERS: [&str; 2] = ["freopen", "backtrace_symbols"];
    function
        .signature()
        .is_some_and(|it| rucc_types::is_pointer(&function.unit.types, it.ret))
        && !GIVERS.contains(&function.name())
        && attributes(function, "malloc").next().is_none()
}

/// The tokens of a declaration, with its attributes.
fn prototype(function: Declared<'_>) -> &[Token] {
    let unit = function.unit;
    let tokens = unit.tokens_from(rucc_diag::Span::empty_at(0));
    let at = (unit.tast.decl_span(function.id).lo as usize).min(tokens.len());
    let parts = |token: &Token| {
        [Punct::Semi, Punct::LBrace, Punct::RBrace]
            .iter()
            .any(|&it| token.is(it))
    };
    let start = tokens[..at].iter().rposition(parts).map_or(0, |it| it + 1);
    let length = tokens[at..].iter().position(parts);
    length.map_or(&[], |length| &tokens[start..at + length])
}

/// The letters of a token, without the underscores round them.
fn word(function: Declared<'_>, token: Token) -> &str {
    let spelled = token.pp.value.map(|it| function.unit.names.resolve(it));
    spelled.unwrap_or_default().trim_matches('_')
}

/// What stands between the brackets that follow each use of a word in the prototype.
fn lists<'a>(function: Declared<'a>, name: &str) -> impl Iterator<Item = &'a [Token]> {
    let tokens = prototype(function);
    let uses = (1..=tokens.len()).filter(move |&at| word(function, tokens[at - 1]) == name);
    uses.map(move |at| match tokens.get(at) {
        Some(next) if next.is(Punct::LParen) => {
            tokens.get(at + 1..skip(tokens, at) - 1).unwrap_or_default()
        }
        _ => &[],
    })
}

/// The numbers in each attribute of this name.
fn attributes(function: Declared, name: &str) -> impl Iterator<Item = Vec<usize>> {
    lists(function, name).map(move |list| {
        Vec::from_iter(
            list.iter()
                .filter_map(|&it| word(function, it).parse().ok()),
        )
    })
}

fn written(function: Declared<'_>, position: usize) -> Written<'_> {
    let tokens = lists(function, function.name().trim_matches('_'))
        .next()
        .unwrap_or_default();
    let (mut found, mut at, mut commas) = (Written::default(), 0, 0);
    while let Some(&token) = tokens.get(at) {
        let next = skip(tokens, at);
        commas += usize::from(token.is(Punct::Comma));
        if commas == position && token.is(Punct::LBracket) {
            found.array = Some(word(function, tokens[next.saturating_sub(2)]).parse().ok());
        } else if commas == position && token.name().is_some() {
            found.name = word(function, token);
        }
        at = next;
    }
    found
}

/// Whether a `nonnull` attribute names the parameter. With no list it names them all.
fn is_nonnull(function: Declared, position: usize) -> bool {
    let is_declared = function
        .signature()
        .is_some_and(|it| position < it.params.len());
    is_declared
        && attributes(function, "nonnull")
            .any(|list| list.is_empty() || list.contains(&(position + 1)))
}
