//! Lvalues: where they are, and what reading and writing them means.

use rucc_ast::UnaryOp;
use rucc_sema::{Conversion, DeclId, ExprId, ExprKind as C, StorageDuration};
use rucc_types::{Qualifiers, TypeKind};

use super::Builder;
use super::order::Operand;
use crate::base::Span;
use crate::ir::{Expr, ExprKind, InstructionKind, Place, PlaceKind, Primitive, Type, TypeId};
use crate::lower::acsl::Mark;
use crate::lower::build;
use crate::lower::front::tokens::Zone;

pub const ONE_THREAD: &str =
    "no other thread runs, so atomic operations are plain accesses and locks have no effect";

impl Builder<'_, '_> {
    /// Where an lvalue is. Any other aggregate is put somewhere.
    pub(super) fn place(&mut self, expr: ExprId) -> Place {
        let (unit, ty) = (self.unit, self.type_of(expr));
        let span = unit.written_span(expr);
        match unit.tast[expr].kind {
            C::Decl(decl) | C::CompoundLiteral(decl) => self.variable(decl, expr, span),
            C::Str(string) => {
                let global = self.linker.string(unit, string, unit.tast[expr].ty);
                Place::new(
                    PlaceKind::Global(global),
                    self.linker.program.globals[global].ty,
                )
            }
            C::Member { base, field } => {
                let outer = self.place(base);
                let TypeKind::Record(record) = unit.kind(unit.tast[base].ty) else {
                    return outer;
                };
                match self.linker.field(unit, record, field, outer.ty) {
                    Some(_) if unit.types.record_info(record).reverse => {
                        self.unmodelled_place("a reversed byte order", ty, span)
                    }
                    Some(path) => {
                        let place = (path.into_iter())
                            .fold(outer, |outer, field| self.make().field(outer, field));
                        // Only where two files give one name to different structs do the types differ.
                        let is_aggregate = self.make().is_aggregate(ty);
                        if is_aggregate {
                            self.linker.make.reinterpret(place, ty, span)
                        } else {
                            place
                        }
                    }
                    None => self.unmodelled_place("a struct of variable size", ty, span),
                }
            }
            C::Unary {
                op: UnaryOp::Deref,
                operand,
            } => self.ghost_field(operand, span).unwrap_or_else(|| {
                let (pointer, wanted) = (self.value(operand), self.linker.make.pointer_to(ty));
                let pointer = self.convert(pointer, wanted, span);
                self.make().dereference(pointer, span)
            }),
            C::Subscript { base, index }
                if rucc_types::is_pointer(&unit.types, unit.tast[base].ty) =>
            {
                self.subscript(base, index, true, span)
            }
            C::Subscript { base, index } => {
                let (vector, index) = (self.place(base), self.value(index));
                let first = self.linker.make.reinterpret(vector, ty, span);
                let first = self.linker.make.address(first);
                self.make()
                    .dereference(self.make().advance(first, index), span)
            }
            C::Unary {
                op: op @ (UnaryOp::Real | UnaryOp::Imag),
                operand,
            } => {
                let whole = self.place(operand);
                let real = self.linker.make.reinterpret(whole, ty, span);
                let (real, make) = (self.linker.make.address(real), self.make());
                make.dereference(
                    make.advance(real, make.exactly((op == UnaryOp::Imag).into()).expr),
                    span,
                )
            }
            _ => match self.value(expr).kind {
                ExprKind::Read(place) => place,
                _ => self.unmodelled_place("a field of a struct that no object holds", ty, span),
            },
        }
    }

    fn variable(&mut self, decl: DeclId, expr: ExprId, span: Span) -> Place {
        let (declared, ty) = (self.declared(decl), self.type_of(expr));
        if self.is_ghost(decl) && self.unit.zone(self.unit.tast.expr_span(expr)) == Zone::Code {
            self.linker.fail(
                span,
                format!(
                    "`{}` is a ghost variable, which real code cannot use",
                    declared.name()
                ),
            );
        }
        if let Some(place) = self.logic_variable(decl, span) {
            return place;
        }
        if declared.duration != StorageDuration::Automatic {
            let global = self.linker.global(declared);
            let place = Place::new(
                PlaceKind::Global(global),
                self.linker.program.globals[global].ty,
            );
            return self.linker.make.reinterpret(place, ty, span);
        }
        if matches!(self.unit.tast[expr].kind, C::CompoundLiteral(_)) {
            let local = self
                .variables
                .get(&decl)
                .copied()
                .unwrap_or_else(|| self.named_local(decl));
            self.initialise_after(
                self.locals[local]
                    .in_memory
                    .then_some(InstructionKind::Declare(local)),
                local,
                decl,
                span,
            );
            self.add_to_scope(local, None, span);
        }
        match self.variables.get(&decl) {
            Some(&pointer) if self.unit.is_variable(declared.ty) => {
                let whole = self.linker.make.pointer_to(ty);
                self.make()
                    .dereference(self.make().convert(self.read(pointer), whole), span)
            }
            Some(&local) => self.local(local),
            None => self.unmodelled_place("a variable of another function", ty, span),
        }
    }

    pub(super) fn is_ghost(&self, decl: DeclId) -> bool {
        self.unit.zone(self.unit.tast.decl_span(decl)) == Zone::Ghost
    }

    /// The place, if `pointer` is what the front end wrote for a ghost field.
    fn ghost_field(&mut self, pointer: ExprId, span: Span) -> Option<Place> {
        let C::Comma { lhs, .. } = self.unit.tast[pointer].kind else {
            return None;
        };
        let (Mark::GhostField(name), &[object]) = self.unit.mark(lhs)? else {
            return None;
        };
        let object = self.value(object);
        let object = self.make().dereference(object, span);
        let Some(&[field]) = self.make().find_field(object.ty, name).as_deref() else {
            self.linker.fail(
                span,
                format!(
                    "`{}` has no field or ghost field `{name}`",
                    self.make().show(object.ty)
                ),
            );
            return Some(object);
        };
        Some(self.make().field(object, field))
    }

    /// An element that is not used, as in `&a[n]`, may lie just past its array.
    fn subscript(&mut self, base: ExprId, index: ExprId, is_used: bool, span: Span) -> Place {
        let tast = &self.unit.tast;
        let array = match tast[base].kind {
            C::Convert {
                kind: Conversion::ArrayDecay,
                operand,
            } => Some(operand),
            _ => None,
        };
        if let Some(array) = array.filter(|&it| !self.unit.is_variable(tast[it].ty)) {
            let [place, index] = self.both(Operand::Place(array), Operand::Count(index), span);
            let (make, place) = (self.make(), Operand::into_place(place));
            // Older code ends a struct with an array of one, allocates more and indexes past it.
            if !matches!(make[place.ty], Type::Array(_, Some(1)))
                || make.checked_length(&place).is_some()
            {
                return make.element_of(place, index, span);
            }
            let first = self.address_of_place(place, array, base);
            let pointer = self.advance(first, tast[base].ty, index, span);
            return self.make().dereference(pointer, span);
        }
        let [pointer, index] = self.both(Operand::Value(base), Operand::Count(index), span);
        if let Some(row) = array.filter(|&it| is_used && self.is_own_row(it))
            && self.logic.is_none()
        {
            self.require_within_row(tast[row].ty, index.clone(), span);
        }
        let pointer = self.advance(pointer, tast[base].ty, index, span);
        self.make().dereference(pointer, span)
    }

    /// A whole variable is a block, to whose bounds every access is held, and a parameter's are left to callers.
    fn is_own_row(&self, array: ExprId) -> bool {
        let outer = |&part: &ExprId| match self.unit.tast[part].kind {
            C::Subscript { base: outer, .. }
            | C::Convert { operand: outer, .. }
            | C::Unary { operand: outer, .. } => Some(outer),
            _ => None,
        };
        let root = std::iter::successors(outer(&array), outer).last();
        root.is_some_and(|root| {
            matches!(self.unit.tast[root].kind, C::Decl(it) if !self.owner.parameters().contains(&it))
        })
    }

    fn require_within_row(&mut self, row: rucc_types::TypeId, index: Expr, span: Span) {
        if let Some(length) = self.length_of(row, span) {
            let index = self.make().convert(index, TypeId::SIZE);
            let check = Primitive::Require {
                condition: self.make().less(index.clone(), length),
                count: Some(index),
                fault: "leaves its row".into(),
            };
            self.emit_primitive(check, span);
        }
    }

    /// `&lvalue`, or what an array decays to.
    pub(super) fn address(&mut self, lvalue: ExprId, expr: ExprId) -> Expr {
        let unit = self.unit;
        let place = match unit.tast[lvalue].kind {
            C::Subscript { base, index }
                if rucc_types::is_pointer(&unit.types, unit.tast[base].ty)
                    && !matches!(unit.tast[expr].kind, C::Convert { .. }) =>
            {
                self.subscript(base, index, false, unit.written_span(lvalue))
            }
            _ => self.place(lvalue),
        };
        self.address_of_place(place, lvalue, expr)
    }

    fn address_of_place(&mut self, place: Place, lvalue: ExprId, expr: ExprId) -> Expr {
        let (ty, span) = (self.type_of(expr), self.unit.expr_span(expr));
        let is_register = |local| {
            !self.locals[local].in_memory
                || self.parameters.contains(&local)
                || self.result == Some(local)
        };
        if self.make().is_ghost_field(&place)
            || matches!(place.root().kind, PlaceKind::Local(local) if is_register(local))
        {
            return self.unmodelled("the address of a value that has none", ty, span);
        }
        if self
            .unit
            .variable(lvalue)
            .is_some_and(|decl| self.linker.symbols.may_be_absent(self.declared(decl)))
        {
            return self.unmodelled("the address of a weak object, which may be NULL", ty, span);
        }
        let own = match (self.make()[place.ty], &place.kind) {
            // An array of variable length is named through a pointer to its first element.
            (Type::Array(_, None), PlaceKind::Dereference(pointer, _)) => {
                return self
                    .make()
                    .convert(self.make().uncast(Expr::clone(pointer)), ty);
            }
            (Type::Array(element, _), _)
                if matches!(self.unit.tast[expr].kind, C::Convert { .. }) =>
            {
                element
            }
            _ => place.ty,
        };
        let own = self.linker.make.pointer_to(own);
        self.make().convert(self.make().address_as(place, own), ty)
    }

    /// Reads `place`, which is where `lvalue` is.
    pub(super) fn load(&mut self, place: Place, lvalue: ExprId) -> Expr {
        let (ty, span) = (self.type_of(lvalue), self.unit.expr_span(lvalue));
        self.note_atomic(lvalue);
        if self.make().size(place.ty) == 0 || ty == TypeId::VOID {
            return self.unmodelled("a value of no size", ty, span);
        }
        let bits = self.make().bits_of(&place);
        let is_device = self.is_device(&place, lvalue);
        let guard = self
            .ghost_guard(&place, lvalue)
            .filter(|_| !self.make().is_aggregate(place.ty));
        let mut value = Expr::read(place);
        if let Some(is_valid) = guard {
            let unknown = build::unmodelled(
                "a ghost read through a pointer that is not valid",
                value.ty,
                span,
            );
            value = build::choose(is_valid, value, unknown);
        }
        let types = &self.unit.types;
        if types
            .object_quals(types.canonical(self.unit.tast[lvalue].ty))
            .has(Qualifiers::VOLATILE)
            && let Some(global) = self.specified_global(lvalue)
        {
            let name = self.unit.name(global);
            self.linker.assume(&format!("`{name}` is volatile, but the axiom file speaks of it, so only the program changes it."));
        }
        if self.logic.is_some() && self.is_volatile(lvalue) && !self.make().is_aggregate(ty) {
            value = build::unmodelled("a volatile object in an annotation", value.ty, span);
        } else if self.logic.is_none() && self.is_volatile(lvalue) {
            if !is_device {
                self.discard(value, span);
            }
            value = self.arbitrary(ty, span);
            value = self.make().truncate(value, bits.unwrap_or(u32::MAX));
        }
        self.convert(value, ty, span)
    }

    pub(super) fn store(&mut self, place: Place, lvalue: ExprId, value: Expr, span: Span) {
        self.check_write(&place, lvalue);
        self.note_atomic(lvalue);
        match self.ghost_guard(&place, lvalue) {
            None if self.is_device(&place, lvalue) => self.discard(value, span),
            Some(is_valid) => self.when(is_valid, span, |this| this.assign(place, value, span)),
            None => self.assign(place, value, span),
        }
    }

    /// When ghost code may use the place. Where it may not, the real run must still go on.
    fn ghost_guard(&self, place: &Place, lvalue: ExprId) -> Option<Expr> {
        let PlaceKind::Dereference(pointer, _) = &place.root().kind else {
            return None;
        };
        let is_ghost =
            self.logic.is_none() && self.unit.zone(self.unit.tast.expr_span(lvalue)) == Zone::Ghost;
        is_ghost.then(|| Expr::new(ExprKind::Valid(pointer.clone()), TypeId::BOOL))
    }

    /// Ghost code must leave real state alone, or what is proved with it would not hold without it.
    pub(super) fn check_write(&mut self, place: &Place, lvalue: ExprId) {
        let unit = self.unit;
        let mut whole = lvalue;
        while let C::Subscript { base: outer, .. }
        | C::Member { base: outer, .. }
        | C::Convert {
            kind: Conversion::ArrayDecay,
            operand: outer,
        } = unit.tast[whole].kind
        {
            whole = outer;
        }
        let is_ghost = self.make().is_ghost_field(place)
            || unit.variable(whole).is_some_and(|decl| self.is_ghost(decl));
        if !is_ghost && unit.zone(unit.tast.expr_span(lvalue)) == Zone::Ghost {
            self.linker.fail(
                unit.expr_span(lvalue),
                "ghost code may write only ghost variables and ghost fields",
            );
        }
    }

    fn note_atomic(&mut self, lvalue: ExprId) {
        if rucc_types::is_atomic(&self.unit.types, self.unit.tast[lvalue].ty) {
            self.linker.assume(ONE_THREAD);
        }
    }

    /// The global that the lvalue is a part of, if the axiom file speaks of it. That holds only if it keeps what is stored.
    fn specified_global(&self, mut lvalue: ExprId) -> Option<DeclId> {
        loop {
            lvalue = match self.unit.tast[lvalue].kind {
                C::Member { base, .. } => base,
                C::Subscript { base, .. }
                    if let C::Convert {
                        kind: Conversion::ArrayDecay,
                        operand,
                    } = self.unit.tast[base].kind =>
                {
                    operand
                }
                C::Decl(decl) => {
                    return self
                        .linker
                        .is_specified(self.declared(decl))
                        .then_some(decl);
                }
                _ => return None,
            };
        }
    }

    /// Whether the object may change at any time. A cast on the spot, as in `READ_ONCE`, does not make it so.
    pub(super) fn is_volatile(&self, lvalue: ExprId) -> bool {
        let (tast, types) = (&self.unit.tast, &self.unit.types);
        let is_qualified = |ty| {
            types
                .object_quals(types.canonical(ty))
                .has(Qualifiers::VOLATILE)
        };
        match tast[lvalue].kind {
            _ if !is_qualified(tast[lvalue].ty) || self.specified_global(lvalue).is_some() => false,
            C::Member { base, field } => match self.unit.kind(tast[base].ty) {
                TypeKind::Record(record)
                    if is_qualified(types.record_info(record).fields[field as usize].ty) =>
                {
                    true
                }
                _ => self.is_volatile(base),
            },
            C::Unary {
                op: UnaryOp::Deref,
                operand: mut pointer,
            }
            | C::Subscript {
                base: mut pointer, ..
            } => loop {
                match tast[pointer].kind {
                    C::Cast(inner)
                    | C::Convert {
                        kind: Conversion::Pointer,
                        operand: inner,
                    } => pointer = inner,
                    C::Unary {
                        op: UnaryOp::AddrOf,
                        operand,
                    }
                    | C::Convert {
                        kind: Conversion::ArrayDecay,
                        operand,
                    } => {
                        break self.is_volatile(operand);
                    }
                    _ => break true,
                }
            },
            _ => true,
        }
    }
}
