//! Lowers the primitives that the models of the library are written in.

use super::Builder;
use super::library::{Call, Shape};
use crate::base::Span;
use crate::ir::{Expr, ExprKind, InstructionKind, Place, PlaceKind, Primitive, Type, TypeId};
use crate::logic::bits::Operator;
use crate::lower::build;
use crate::lower::library::format;

impl<'a> Builder<'_, 'a> {
    pub(super) fn emit_primitive(&mut self, primitive: Primitive, span: Span) {
        self.emit(InstructionKind::Primitive(primitive), span);
    }

    pub(super) fn require(&mut self, condition: Expr, fault: &str, span: Span) {
        self.limit(condition, None, fault, span)
    }

    /// The same, where an entry may leave the count to its callers.
    fn limit(&mut self, condition: Expr, count: Option<Expr>, fault: &str, span: Span) {
        if build::constant(&condition) != Some(1) {
            let fault = fault.into();
            self.emit_primitive(
                Primitive::Require {
                    condition,
                    count,
                    fault,
                },
                span,
            );
        }
    }

    /// A check that can be neither proved nor refuted.
    pub(super) fn doubt(&mut self, what: &str, span: Span) {
        self.require(
            build::unmodelled(what, TypeId::BOOL, span),
            "is undefined",
            span,
        );
    }

    pub(super) fn primitive_call(&mut self, call: &Call<'a>, arguments: Vec<Expr>) -> Expr {
        let (&Call { ty, span, .. }, name) = (call, self.present_call().function.name());
        let pointer = |at: usize| self.make().uncast(arguments[at].clone());
        let size = |at: usize| self.make().convert(arguments[at].clone(), TypeId::SIZE);
        let given = |at: usize| arguments[at].clone();
        let text = |at: usize| self.literal(&arguments[at]).expect("it is a literal");
        let words = |at: usize| String::from_utf8_lossy(&text(at)).into_owned();
        match &call.function.name()["__kb_".len()..] {
            "inspect" => self.inspect(pointer(0), size(1), span),
            "apart" => self.apart([(pointer(0), size(1)), (pointer(2), size(3))], span),
            "require" => self.require(given(0), &words(1), span),
            "limit" => self.limit(given(0), Some(size(1)), &words(2), span),
            "find" => return self.find(pointer(0), given(1), size(2), ty, span),
            "compare" => {
                let (pointers, count) = ([pointer(0), pointer(1)], size(2));
                let is_text = build::constant(&arguments[3]) == Some(1);
                let result = self.temporary(ty, span);
                self.emit_primitive(
                    Primitive::Compare {
                        result,
                        pointers,
                        count,
                        is_text,
                    },
                    span,
                );
                return self.read(result);
            }
            "text" => self.use_as_text(pointer(0), span),
            "element" => {
                let (first, make) = (self.as_passed(given(0)), self.make());
                let stride = make.pointee(first.ty).map(|ty| make.size(ty).into());
                let element = match stride == build::constant(&size(2)) {
                    true => make.advance(first, size(1)),
                    false => {
                        make.advance(given(0), make.binary(Operator::Multiply, size(1), size(2)))
                    }
                };
                return make.convert(element, ty);
            }
            "time" => {
                let longest = self
                    .literal(&arguments[0])
                    .map(|text| format::longest_time(&text));
                return Expr::constant(longest.unwrap_or(u32::MAX.into()).into(), ty);
            }
            "example" => {
                let result = self.temporary(TypeId::BOOL, span);
                self.emit_primitive(Primitive::Example(result), span);
                return self.read(result);
            }
            "excuse" => self.excuse(given(0), span),
            "copy" => {
                let (target, source, count) = (pointer(0), pointer(1), size(2));
                self.stay_in_member(&source, &count, span);
                self.stay_in_member(&target, &count, span);
                self.emit(
                    InstructionKind::CopyBytes {
                        target,
                        source,
                        count,
                    },
                    span,
                );
            }
            "fill" => self.set_bytes(pointer(0), Some(given(1)), size(2), span),
            "scribble" => self.set_bytes(pointer(0), None, size(1), span),
            "receive" => self.receive(pointer(0), size(1), &text(2), span),
            "store" => {
                let object = self.make().dereference(self.as_passed(given(0)), span);
                match object.ty {
                    TypeId::VOID => self.emit(
                        InstructionKind::Unmodelled(format!("what `{name}` writes").into()),
                        span,
                    ),
                    _ => self.overwrite(object, &format!("what `{name}` writes"), span),
                }
            }
            "size" => {
                let pointee = self.make().pointee(self.as_passed(given(0)).ty);
                return Expr::constant(pointee.map_or(1, |it| self.make().size(it)).into(), ty);
            }
            kind @ ("choose" | "result") => {
                let local = self.temporary(ty, span);
                if kind == "result" {
                    self.locals[local].name = format!("{name}()");
                }
                self.emit(InstructionKind::Choose(local), span);
                return self.read(local);
            }
            "unknown" => return self.unmodelled(&format!("the result of `{name}`"), ty, span),
            "errno" => self.set_errno(span),
            "unseen" => self
                .library_call
                .iter_mut()
                .for_each(|call| call.is_unseen = true),
            "open" => return self.open_stream(span),
            "map" => return self.allocate(size(0), Shape::default().kept(true), span),
            "mapped" => self.emit_primitive(Primitive::Stream(pointer(0)), span),
            "use" => self.use_stream(Some(pointer(0)), span),
            "use_standard" => {
                let number = build::constant(&arguments[0]).expect("it is a constant");
                let stream = self.linker.standard_stream(number as usize);
                self.use_stream(stream, span);
            }
            "lend" => {
                let is_static = matches!(self.object_of(&arguments[0]), Some(PlaceKind::Global(_)));
                let outlives =
                    build::unmodelled("whether a buffer outlives its stream", TypeId::BOOL, span);
                self.require(
                    build::or(build::boolean(is_static), outlives),
                    "lends a buffer",
                    span,
                );
            }
            "resume" => {
                let position = match build::constant(&arguments[0]) {
                    Some(_) => {
                        Expr::read(self.linker.kept(format!("{name}()"), TypeId::VOID_POINTER))
                    }
                    None => given(0),
                };
                self.emit_primitive(Primitive::Intact(position), span);
            }
            "kept" => return self.kept(&words(0), &arguments[1], size(2), ty, span),
            "print" => _ = self.print(given(0), None, span),
            "format" => return self.print(given(0), Some((given(1), size(2))), span),
            "scan" => return self.scan(given(0), given(1), span),
            other => unreachable!("`{other}` is no primitive"),
        }
        build::nothing()
    }

    /// The pointer with the type that it had before it was made a `void *`.
    fn as_passed(&self, pointer: Expr) -> Expr {
        match pointer.kind {
            ExprKind::Convert(inner)
                if pointer.ty == TypeId::VOID_POINTER && self.make().is_pointer(inner.ty) =>
            {
                self.as_passed(*inner)
            }
            _ => pointer,
        }
    }

    /// The variable that the pointer plainly leads into.
    pub(super) fn object_of(&self, pointer: &Expr) -> Option<PlaceKind> {
        match self.make().uncast(pointer.clone()).kind {
            ExprKind::AddressOf(place) => Some(place.root().kind.clone())
                .filter(|kind| !matches!(kind, PlaceKind::Dereference(..))),
            ExprKind::Advance(start, _) => self.object_of(&start),
            _ => None,
        }
    }

    /// The characters of the constant array that the pointer is, up to the first zero.
    pub(super) fn literal(&self, pointer: &Expr) -> Option<Vec<u8>> {
        let ExprKind::AddressOf(Place {
            kind: PlaceKind::Global(global),
            ty,
        }) = self.make().uncast(pointer.clone()).kind
        else {
            return None;
        };
        let global = &self.linker.program.globals[global];
        let is_text = global.is_constant && self.make().is_raw(self.make().element(ty));
        let characters = global.initial.as_ref().filter(|_| is_text)?.iter().zip(0..);
        let text = characters
            .take_while(|(initial, at)| {
                initial.offset == *at && build::constant(&initial.value) != Some(0)
            })
            .map(|(initial, _)| {
                Some(build::constant(&initial.value).filter(|_| initial.count == 1)? as u8)
            })
            .collect::<Option<Vec<u8>>>()?;
        ((text.len() as u64) < self.make().size(ty)).then_some(text)
    }

    /// What starts in an array that is a member of a struct must not run on into the next member.
    fn stay_in_member(&mut self, pointer: &Expr, count: &Expr, span: Span) {
        let make = self.make();
        let (mut start, mut offset) = (
            make.uncast(pointer.clone()),
            Expr::constant(0, TypeId::SIZE),
        );
        let bytes = |index: Expr, ty| {
            let size = Expr::constant(make.size(ty).into(), TypeId::SIZE);
            make.binary(Operator::Multiply, make.convert(index, TypeId::SIZE), size)
        };
        if let ExprKind::Advance(first, index) = start.kind {
            offset = bytes(*index, make.pointee(first.ty).unwrap_or(TypeId::BYTE));
            start = make.uncast(*first);
        }
        let ExprKind::AddressOf(mut array) = start.kind else {
            return;
        };
        if let PlaceKind::Index(whole, index, _) = &array.kind
            && !make.is_aggregate(array.ty)
        {
            offset = make.binary(Operator::Add, offset, bytes((**index).clone(), array.ty));
            array = (**whole).clone();
        }
        let (&PlaceKind::Field(_, field), Type::Array(..)) = (&array.kind, make[array.ty]) else {
            return;
        };
        if make.checked_length(&array).is_none() || make.records[make[field].record].is_union {
            return;
        }
        let (name, size) = (&make[field].name, make.size(array.ty));
        let fault = format!("runs past the end of the member `{name}`, which has {size} bytes");
        let size = Expr::constant(size.into(), TypeId::SIZE);
        let rest = make.binary(Operator::Subtract, size.clone(), offset.clone());
        let overruns = build::or(make.less(size, offset), make.less(rest, count.clone()));
        if build::constant(&overruns) != Some(0) {
            self.limit(build::not(overruns), Some(count.clone()), &fault, span);
        }
    }

    pub(super) fn inspect(&mut self, pointer: Expr, count: Expr, span: Span) {
        let is_within = |text: Vec<u8>| {
            build::constant(&count).is_some_and(|count| count <= text.len() as u128 + 1)
        };
        if !self.literal(&pointer).is_some_and(is_within) {
            self.stay_in_member(&pointer, &count, span);
            self.emit_primitive(Primitive::Inspect { pointer, count }, span);
        }
    }

    pub(super) fn apart(&mut self, ranges: [(Expr, Expr); 2], span: Span) {
        let [a, b] = ranges
            .each_ref()
            .map(|(pointer, _)| self.object_of(pointer));
        let has_literal = ranges
            .iter()
            .any(|(pointer, _)| self.literal(pointer).is_some());
        if !has_literal && a.zip(b).is_none_or(|(a, b)| a == b) {
            self.emit_primitive(Primitive::Apart(ranges), span);
        }
    }

    /// Checks that the pointer leads to a string.
    pub(super) fn string_length(&mut self, pointer: Expr, span: Span) -> Expr {
        self.use_as_text(pointer.clone(), span);
        let (end, limit) = (
            Expr::constant(0, TypeId::BYTE),
            self.make().integer(-1, TypeId::SIZE),
        );
        self.find(pointer, end, limit, TypeId::SIZE, span)
    }

    fn use_as_text(&mut self, pointer: Expr, span: Span) {
        if !matches!(pointer.kind, ExprKind::AddressOf(_) | ExprKind::Constant(_)) {
            self.emit_primitive(Primitive::Text(pointer), span);
        }
    }

    fn find(&mut self, pointer: Expr, byte: Expr, limit: Expr, ty: TypeId, span: Span) -> Expr {
        if let (Some(text), Some(byte), Some(limit)) = (
            self.literal(&pointer),
            build::constant(&byte),
            build::constant(&limit),
        ) {
            let position = text
                .iter()
                .chain(&[0])
                .position(|&own| u128::from(own) == byte);
            if position.is_some() || limit <= text.len() as u128 + 1 {
                return Expr::constant(position.map_or(limit, |at| limit.min(at as u128)), ty);
            }
        }
        let result = self.temporary(TypeId::SIZE, span);
        let (start, is_end) = (pointer.clone(), build::constant(&byte) == Some(0));
        self.emit_primitive(
            Primitive::Find {
                result,
                pointer,
                byte,
                limit: limit.clone(),
            },
            span,
        );
        if is_end {
            let (make, position) = (self.make(), self.read(result));
            let found = make.convert(make.less(position.clone(), limit), TypeId::SIZE);
            self.stay_in_member(&start, &make.binary(Operator::Add, position, found), span);
        }
        self.make().convert(self.read(result), ty)
    }

    pub(super) fn set_bytes(&mut self, target: Expr, byte: Option<Expr>, count: Expr, span: Span) {
        self.stay_in_member(&target, &count, span);
        if build::constant(&count) != Some(0) {
            self.emit(
                InstructionKind::SetBytes {
                    target,
                    byte,
                    count,
                },
                span,
            );
        }
    }

    pub(super) fn receive(&mut self, target: Expr, count: Expr, except: &[u8], span: Span) {
        self.stay_in_member(&target, &count, span);
        let except = except.into();
        self.emit_primitive(
            Primitive::Receive {
                target,
                count,
                except,
            },
            span,
        );
    }

    fn open_stream(&mut self, span: Span) -> Expr {
        let make = self.make();
        let ty = make.pointee(self.present_call().ty);
        let ty = ty.filter(|&ty| !make.is_raw(ty) && make.size(ty) > 0);
        let size = Expr::constant(ty.map_or(1, |ty| make.size(ty)).into(), TypeId::SIZE);
        let manner = Shape {
            ty,
            ..Shape::default()
        }
        .kept(true);
        self.allocate(size, manner, span)
    }

    fn use_stream(&mut self, stream: Option<Expr>, span: Span) {
        let may_be_closed = self.linker.library.model("fclose").is_some();
        let is_standard = |stream: &Expr| match &stream.kind {
            ExprKind::Read(Place {
                kind: PlaceKind::Global(global),
                ..
            }) => self.linker.is_standard_stream(*global),
            _ => false,
        };
        if let Some(stream) = stream.filter(|stream| may_be_closed || !is_standard(stream)) {
            let pointee = self.make().pointee(stream.ty);
            let is_other =
                pointee.is_some_and(|ty| ty != TypeId::VOID && self.make().record(ty).is_none());
            self.require(
                build::boolean(!is_other),
                "is given something else for a stream",
                span,
            );
            self.emit_primitive(Primitive::Stream(stream.clone()), span);
            self.inspect(stream, Expr::constant(1, TypeId::SIZE), span);
        }
        if self
            .linker
            .units
            .iter()
            .any(|unit| unit.uses.lends_to_streams)
        {
            let what = "a stream that works in the program's own memory";
            self.emit(InstructionKind::Unmodelled(what.into()), span);
        }
    }

    /// Each call with the same literal, or else the same slot, gives the same string, unless unseen code has changed it.
    fn kept(&mut self, name: &str, argument: &Expr, slot: Expr, ty: TypeId, span: Span) -> Expr {
        const SLOTS: u64 = 512;
        let place = match self.literal(argument) {
            Some(text) => self
                .linker
                .kept(format!("{name}({:?})", String::from_utf8_lossy(&text)), ty),
            None => {
                let table = self.linker.make.intern(Type::Array(ty, Some(SLOTS)));
                let table = self.linker.kept(format!("{name}()"), table);
                self.make().element_of(table, slot, span)
            }
        };
        let value = self.save(Expr::read(place), span);
        let is_string = Expr::new(ExprKind::IsString(value.clone().into()), TypeId::BOOL);
        let is_set = self.make().truth(value.clone());
        self.library_call
            .iter_mut()
            .for_each(|call| call.test = Some(is_set.clone()));
        self.emit(
            InstructionKind::Assume(build::implies(is_set, is_string)),
            span,
        );
        value
    }
}
