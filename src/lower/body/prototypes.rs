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
use crate::ir::{Expr, ExprKind, Primitive, Type, TypeId};
use crate::logic::bits::Operator;
use crate::lower::build;
use crate::lower::front::tokens::Token;
use crate::lower::link::Declared;

/// The system functions whose pointers are only addresses, at which nothing need be live.
const TAKES_ANY_POINTER: [&str; 7] = [
    "mmap", "munmap", "mremap", "mprotect", "madvise", "brk", "dladdr",
];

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
                    (0..arguments.len()).for_each(|at| this.check_extent(call, arguments, at));
                });
                build::nothing()
            });
        }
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

    /// Bytes go with the count that follows them, characters without one are a string, and any other pointer leads to
    /// one object.
    fn check_extent(&mut self, call: &Call<'a>, arguments: &[Expr], position: usize) {
        let (function, span, unit) = (call.function, call.span, call.function.unit);
        let parameters = function.signature().map_or(&[][..], |it| &it.params);
        let Some(TypeKind::Pointer(written)) = parameters.get(position).map(|&ty| unit.kind(ty))
        else {
            return;
        };
        let is_constant =
            (unit.types.object_quals(unit.types.canonical(written))).has(Qualifiers::CONST);
        let (pointee, make) = (self.linker.ty(unit, written), self.make());
        let (pointer, is_text) = (
            make.uncast(arguments[position].clone()),
            pointee != TypeId::VOID,
        );
        if !make.is_pointer(pointer.ty) && build::constant(&pointer).is_none()
            || make[pointee] == Type::Function
        {
            return;
        }
        let later = &arguments[position + 1..parameters.len().min(arguments.len())];
        let is_size = |argument: &&Expr| {
            make[argument.ty]
                == Type::Int(
                    make.pointer_size as u32 * 8,
                    crate::logic::bits::Sign::Unsigned,
                )
        };
        let count = match (is_text, is_constant) {
            _ if !make.is_raw(pointee) => {
                Some(Expr::constant(make.size(pointee).into(), TypeId::SIZE))
            }
            (true, true) => later.first().filter(is_size).cloned(),
            _ => {
                let sizes = later
                    .iter()
                    .skip_while(|argument| !is_size(argument))
                    .take_while(is_size);
                let sizes = sizes.map(|size| make.convert(size.clone(), TypeId::SIZE));
                let next = later
                    .first()
                    .filter(|next| is_text && make.is_integer(next.ty));
                sizes
                    .reduce(|a, b| make.binary(Operator::Multiply, a, b))
                    .or(next.cloned())
            }
        };
        let count = count.map(|count| make.convert(count, TypeId::SIZE));
        let is_written = make.is_raw(pointee) && !is_constant;
        let is_used = build::or(
            build::boolean(is_nonnull(function, position)),
            make.truth(pointer.clone()),
        );
        self.when(is_used, span, |this| {
            let count =
                count.or_else(|| is_text.then(|| this.string_length(pointer.clone(), span)));
            match count {
                Some(count) if is_written => this.set_bytes(pointer, None, count, span),
                Some(count) => this.inspect(pointer, count, span),
                None => {}
            }
        });
    }
}

/// Whether a system function returns a pointer that its caller is not known to own.
pub fn lends_result(function: Declared) -> bool {
    const GIVERS: [&str; 4] = [
        "realpath",
        "freopen",
        "get_current_dir_name",
        "backtrace_symbols",
    ];
    let unit = function.unit;
    let is_malloc = |name| matches!(unit.names.resolve(name), "malloc" | "__malloc__");
    function
        .signature()
        .is_some_and(|it| rucc_types::is_pointer(&unit.types, it.ret))
        && !GIVERS.contains(&function.name())
        && !prototype(function)
            .iter()
            .filter_map(|token| token.name())
            .any(is_malloc)
}

/// The tokens of a declaration, with its attributes.
fn prototype(function: Declared<'_>) -> &[Token] {
    let unit = function.unit;
    let tokens = unit.tokens_from(unit.tast.decl_span(function.id));
    let end = tokens
        .iter()
        .position(|token| token.is(Punct::Semi) || token.is(Punct::LBrace));
    &tokens[..end.unwrap_or(0)]
}

/// Whether a `nonnull` attribute names the parameter. With no list it names them all.
fn is_nonnull(function: Declared, position: usize) -> bool {
    let (unit, tokens) = (function.unit, prototype(function));
    let word = |at: usize| {
        tokens
            .get(at)
            .and_then(|token| token.pp.value)
            .map(|value| unit.names.resolve(value))
    };
    let number = (position + 1).to_string();
    (0..tokens.len())
        .filter(|&at| matches!(word(at), Some("nonnull" | "__nonnull__")))
        .any(|at| {
            let has_list = tokens
                .get(at + 1)
                .is_some_and(|token| token.is(Punct::LParen));
            let mut list = (at + 2..tokens.len()).take_while(|&at| !tokens[at].closes());
            !has_list || list.any(|at| word(at) == Some(&number))
        })
}
