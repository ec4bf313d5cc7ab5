//! Which of the objects that are no members a callee can come to. The others need not satisfy the axioms at the call.

use indexmap::IndexSet;

use super::calls::Argument;
use super::generator::Generator;
use super::memory::{Area, Class, kind_of};
use crate::ir::{Expr, ExprKind, FunctionId, Type, TypeId};
use crate::logic::Term;

impl Generator<'_> {
    /// The objects that were detached on entry, in the runs in which the callee can come to them only by a pointer in
    /// memory. With no `callee`, that is unseen code.
    pub(super) fn beyond_reach(
        &mut self,
        callee: Option<FunctionId>,
        arguments: &[Argument],
    ) -> Vec<Area> {
        let (program, outline) = (self.program, self.outline);
        let has_body = callee.is_some_and(|it| program.functions[it].body.is_some());
        let is_unseen = callee.is_none_or(|it| outline.calls_bodiless(it));
        let mut areas = self.detached.clone();
        let unnamed = program.unnamed_types.iter().copied();
        let unnamed =
            (self.types).reachable_from(unnamed.filter(|_| is_unseen && !areas.is_empty()));
        areas.retain(|&area| {
            !self.has_escaped(area.start)
                && outline.has_axioms(area.ty)
                && (has_body || self.is_parameter(area))
                && !callee
                    .is_some_and(|it| outline.mentions(it, |it| self.may_step_to(it, area.ty)))
                && !(is_unseen && self.passes_array(arguments, area.ty))
                && !unnamed.contains(&area.ty)
        });
        if areas.is_empty() {
            return areas;
        }
        let mut globals = callee.map_or(Vec::new(), |it| outline.globals_known_to(it));
        let public = program.globals.entries().filter(|it| !it.1.is_private);
        globals.extend(
            public
                .filter(|it| is_unseen && outline.has_axioms(it.1.ty))
                .map(|it| it.0),
        );
        for global in globals {
            let global = self.global_area(global);
            for area in &mut areas {
                let is_in_it = self.touches(*area, global.start, global.ty);
                area.condition = self.terms.and(area.condition, !is_in_it);
            }
        }
        self.unless_passed(areas, arguments)
    }

    /// Whether a pointer leads to an object of the type, to one that has it, or to a struct in it.
    fn leads_near(&self, pointer: TypeId, ty: TypeId) -> bool {
        let has = |outer, inner| self.types.contains(outer, &|part| part == inner);
        let pointee = self.types.pointee(pointer);
        pointee.is_some_and(|it| self.types.is_aggregate(it) && (has(it, ty) || has(ty, it)))
    }

    /// Whether the expression may come to an object of the type from something else: by an index, from a number, or by
    /// `container_of` from another struct in its container.
    fn may_step_to(&self, expression: &Expr, ty: TypeId) -> bool {
        let types = self.types;
        let has_neighbour = |outer: TypeId| {
            let is_other = |part| part != outer && types.record(part).is_some();
            outer != ty && types.offsets_of(outer, &is_other, 1).is_none()
        };
        self.leads_near(expression.ty, ty)
            && match &expression.kind {
                ExprKind::Advance(..) => true,
                ExprKind::Convert(from) if !matches!(from.kind, ExprKind::Constant(_)) => {
                    types.pointee(from.ty).is_none()
                        || types.pointee(expression.ty).is_some_and(has_neighbour)
                }
                _ => false,
            }
    }

    fn passes_array(&self, arguments: &[Argument], ty: TypeId) -> bool {
        arguments.windows(2).any(|pair| {
            matches!(*pair, [Argument::Scalar(_, first), Argument::Scalar(_, count)]
                if self.leads_near(first, ty) && matches!(self.types[count], Type::Int(..)))
        })
    }

    /// Whether a parameter leads to the area, and not a global or a field, which any code might know of.
    pub(super) fn is_parameter(&self, area: Area) -> bool {
        let base = self.terms.split_offset(area.start).0;
        self.given.iter().any(|&(parameter, _)| parameter == base)
    }

    /// The areas, in the runs in which no argument points at them.
    pub(super) fn unless_passed(
        &mut self,
        mut areas: Vec<Area>,
        arguments: &[Argument],
    ) -> Vec<Area> {
        for area in &mut areas {
            for argument in arguments {
                if let Argument::Scalar(value, ty) = *argument
                    && let Some(pointee) = self.types.pointee(ty)
                    && (self.terms.value(area.start).is_none() || self.may_be_garbage(value))
                {
                    let is_passed = self.touches(*area, value, pointee);
                    area.condition = self.terms.and(area.condition, !is_passed);
                }
            }
        }
        areas
    }

    /// That nothing in memory points into the area, or at something round it that a callee can use. With no `callee`,
    /// that is unseen code.
    pub(super) fn nothing_reaches(
        &mut self,
        area: Area,
        exempt: &[Area],
        callee: Option<FunctionId>,
        arguments: &[Argument],
    ) -> Term {
        let (types, outline) = (self.types, self.outline);
        let has = |outer, inner| {
            types.contains(outer, &|part| kind_of(types, part) == kind_of(types, inner))
        };
        let is_related = |ty: TypeId| !types.is_raw(ty) && (has(area.ty, ty) || has(ty, area.ty));
        let mentions =
            |test: &dyn Fn(&Expr) -> bool| callee.is_some_and(|it| outline.mentions(it, test));
        let is_unseen = callee.is_none_or(|it| outline.calls_bodiless(it));
        let shown = match is_unseen && !self.is_searching() {
            true => self.types_shown(arguments),
            false => IndexSet::new(),
        };
        let casts = is_unseen && self.memory.mixes_types
            || shown.contains(&TypeId::VOID_POINTER)
            || mentions(&|it| {
                matches!(&it.kind, ExprKind::Convert(from) if types.pointee(from.ty).is_some_and(|ty| types.is_raw(ty)))
                    && types.pointee(it.ty).is_some_and(is_related)
            });
        let leads = |ty| is_related(ty) || casts && ty == TypeId::VOID;
        let mut pointers = self.pointer_fields(exempt, |_, _, pointee| leads(pointee));
        pointers.extend(
            self.global_pointers()
                .into_iter()
                .map(|(value, ty)| (Term::TRUE, value, ty)),
        );
        // The pointers that are no fields, where the callee has a way to them.
        for way in types.ids() {
            let is_passed = |it: &Argument| matches!(*it, Argument::Scalar(_, ty) if ty == way);
            if let Some(ty) = types
                .pointee(way)
                .filter(|&ty| types.pointee(ty).is_some_and(leads))
                && (arguments.iter().any(is_passed)
                    || shown.contains(&way)
                    || mentions(&|it| it.ty == way))
            {
                let (is_member, value) = self.any_pointer_cell(exempt, ty);
                pointers.push((is_member, value, ty));
            }
        }
        let mut any = Term::FALSE;
        for (is_member, value, ty) in pointers {
            let pointee = types.pointee(ty).filter(|&pointee| leads(pointee));
            let points_there =
                pointee.map_or(Term::FALSE, |pointee| self.touches(area, value, pointee));
            let (points_there, is_null) = (
                self.terms.and(is_member, points_there),
                self.is_null(area.start),
            );
            let points_there = self.terms.and(points_there, !is_null);
            any = self.terms.or(any, points_there);
        }
        self.anywhere(!any)
    }

    /// The types of all that the arguments and the public globals lead to in memory.
    pub(super) fn types_shown(&self, arguments: &[Argument]) -> IndexSet<TypeId> {
        let types = self.types;
        let passed = arguments.iter().filter_map(|argument| match *argument {
            Argument::Scalar(_, ty) => types.pointee(ty),
            Argument::Aggregate(.., ty) => Some(ty),
            Argument::Any(_) => None,
        });
        let globals = self.program.globals.iter();
        let globals = globals.filter(|it| !it.is_constant && !it.is_private && !it.is_stream());
        let globals = (globals.map(|it| it.ty)).chain(self.program.unnamed_types.iter().copied());
        types.reachable_from(passed.chain(globals))
    }

    /// Whether a pointer points into the area, or at something that has the area in it.
    pub(super) fn touches(&mut self, area: Area, pointer: Term, pointee: TypeId) -> Term {
        let around = Area {
            condition: area.condition,
            ..self.area(pointer, pointee, Class::Any)
        };
        let is_inside = self.holds_object(area, kind_of(self.types, pointee), pointer);
        let is_around = self.holds_object(around, kind_of(self.types, area.ty), area.start);
        self.terms.or(is_inside, is_around)
    }
}
