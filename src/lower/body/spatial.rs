//! Spatial formulas, and the inductive predicates that they call.

use rucc_ast::BinaryOp;
use rucc_base::Symbol;
use rucc_sema::{Category, DeclId, ExprId, ExprKind as C, Stmt};

use super::Builder;
use super::annotations::Setting;
use super::quantifiers::Range;
use crate::ir::{
    Capability, Clause, Comparison, Expr, ExprKind, Footprint, Formula, LocalId, Place, PlaceKind,
    Spatial, Type, TypeId, Usage,
};
use crate::logic::axiom::Relation;
use crate::lower::acsl::{Mark, SpatialMark};
use crate::lower::build;
use crate::lower::numbers::Number;

/// No index of a range is as far from zero as this, so sums of indices and sizes do not wrap.
pub(super) const FURTHEST_INDEX: i128 = 1 << 47;

/// What encloses a formula.
#[derive(Clone, Copy, Default)]
struct Within {
    capability: Option<Capability>,
    /// A predicate, a wand or a `\forall`, which has the capability that it is used with.
    is_generic: bool,
}

impl Builder<'_, '_> {
    /// Whether a spatial formula is among those that the connectives join here.
    pub(super) fn is_spatial(&self, formula: ExprId) -> bool {
        let formula = self.unit.unconverted(formula);
        match self.unit.tast[formula].kind {
            C::Binary {
                op: BinaryOp::LogAnd | BinaryOp::LogOr,
                lhs: a,
                rhs: b,
            }
            | C::Cond {
                then: a,
                otherwise: b,
                ..
            } => self.is_spatial(b) || self.is_spatial(a),
            _ if let Some((_, body)) = self.quantified(formula, &Mark::Exists) => {
                self.is_spatial(body)
            }
            _ if let Some((_, body)) = self.quantified(formula, &Mark::ForAll) => {
                self.is_spatial(body)
            }
            _ => matches!(self.unit.mark(formula), Some((Mark::Spatial(_), _))),
        }
    }

    /// The variables and the body of an `\exists` or a `\forall`, whichever is asked for.
    pub(super) fn quantified(
        &self,
        formula: ExprId,
        quantifier: &Mark,
    ) -> Option<(Vec<DeclId>, ExprId)> {
        let tast = &self.unit.tast;
        let C::StmtExpr(block) = tast[formula].kind else {
            return None;
        };
        let Stmt::Block(statements) = tast[block] else {
            return None;
        };
        let (&last, before) = tast[statements].split_last()?;
        let Stmt::Expr(last) = tast[last] else {
            return None;
        };
        let (_, &[body]) = self.unit.mark(last).filter(|it| it.0 == quantifier)? else {
            return None;
        };
        let declared = |&it| {
            if let Stmt::Decls(decls) = tast[it] {
                &tast[decls]
            } else {
                &[]
            }
        };
        Some((before.iter().flat_map(declared).copied().collect(), body))
    }

    /// `guard ? formula : emp`, as a condition.
    pub(super) fn spatial_condition(&mut self, formula: ExprId, guard: Option<&Expr>) -> Expr {
        let usage = match self.logic().setting {
            Setting::OnEntry | Setting::Footprint => Usage::Requires,
            Setting::OnExit => Usage::Ensures,
            Setting::Invariant => Usage::Invariant,
            Setting::Statement => Usage::Assert,
        };
        let formula = self.formula(formula, Within::default());
        let formula = guard.into_iter().fold(formula, |formula, guard| {
            either(guard.clone(), formula, Formula::Emp)
        });
        self.as_condition(formula, usage)
    }

    fn as_condition(&mut self, formula: Formula, usage: Usage) -> Expr {
        Expr::new(
            ExprKind::Spatial(Spatial { formula, usage }.into()),
            TypeId::BOOL,
        )
    }

    /// Joins the spatial clauses of a list with `**`.
    pub(super) fn join_spatial(&mut self, clauses: &mut Vec<Clause>) {
        let Some((first, _)) = Spatial::among(clauses) else {
            return;
        };
        for later in clauses
            .extract_if(first + 1.., |it| it.condition.spatial().is_some())
            .collect::<Vec<_>>()
        {
            let (Some(left), Some(right)) = (
                clauses[first].condition.spatial(),
                later.condition.spatial(),
            ) else {
                continue;
            };
            let formula =
                Formula::Separate(left.formula.clone().into(), right.formula.clone().into());
            clauses[first].condition = self.as_condition(formula, left.usage);
            clauses[first].text += &format!(" ** {}", later.text);
        }
    }

    /// The name and the body, if the function that is being lowered holds a predicate.
    pub(super) fn predicate_definition(&mut self) -> Option<(String, Formula)> {
        let (_, &Mark::Spatial(SpatialMark::Definition(name)), &[body]) =
            self.unit.marks_in(self.owner.id).next()?
        else {
            return None;
        };
        self.variables = self
            .owner
            .parameters()
            .iter()
            .copied()
            .zip(self.parameters.iter().copied())
            .collect();
        let within = Within {
            is_generic: true,
            ..Within::default()
        };
        let body = self.in_annotation(Setting::OnEntry, |this| this.formula(body, within));
        Some((self.unit.names.resolve(name).into(), body))
    }

    fn formula(&mut self, written: ExprId, within: Within) -> Formula {
        let (unit, expr) = (self.unit, self.unit.unconverted(written));
        if !self.is_spatial(expr) {
            return Formula::Pure(self.truth(written));
        }
        match (unit.tast[expr].kind, unit.mark(expr)) {
            (
                C::Binary {
                    op: BinaryOp::LogAnd,
                    lhs,
                    rhs,
                },
                _,
            ) => self.formula(lhs, within).and(self.formula(rhs, within)),
            (C::Binary { lhs, rhs, .. }, _) => {
                let advice = "write `condition ? P : emp`, or add `&& emp`";
                Formula::Or(
                    self.operand_of(lhs, within, advice),
                    self.operand_of(rhs, within, advice),
                )
            }
            (
                C::Cond {
                    cond,
                    then,
                    otherwise,
                },
                _,
            ) => {
                let [then, otherwise] =
                    [then, otherwise].map(|it| *self.operand_of(it, within, "add `&& emp`"));
                either(self.truth(cond), then, otherwise)
            }
            (_, Some((&Mark::Spatial(mark), arguments))) => {
                self.marked_formula(mark, arguments, expr, within)
            }
            _ if let Some((decls, body)) = self.quantified(expr, &Mark::ForAll) => {
                let within = Within {
                    is_generic: true,
                    ..within
                };
                let construct = "a spatial `\\forall` that is not over one integer between two bounds, in one state";
                self.family(&decls, body, |this, member| this.formula(member, within))
                    .unwrap_or_else(|| self.unmodelled_formula(construct, expr))
            }
            _ => {
                let (decls, body) = self
                    .quantified(expr, &Mark::Exists)
                    .expect("nothing else is spatial");
                let variables: Option<Vec<_>> =
                    decls.iter().map(|&decl| self.bind_variable(decl)).collect();
                let Some(variables) = variables else {
                    return self.unmodelled_formula(
                        "a quantifier over what is no integer or pointer",
                        expr,
                    );
                };
                let body = self.formula(body, within);
                if decls
                    .iter()
                    .zip(&variables)
                    .any(|(&decl, &it)| self.is_mathematical(decl) && !confines(&body, it))
                {
                    let construct =
                        "an `integer` that no cell, equation or predicate gives a value";
                    return self.unmodelled_formula(construct, expr);
                }
                variables.into_iter().rfold(body, |body, variable| {
                    Formula::Exists(variable, body.into())
                })
            }
        }
    }

    /// An operand that brings its own part of the heap. A pure one brings any part, which is seldom meant.
    fn operand_of(&mut self, operand: ExprId, within: Within, advice: &str) -> Box<Formula> {
        let formula = self.formula(operand, within);
        if matches!(&formula, Formula::Pure(it) if !matches!(it.kind, ExprKind::Constant(_) | ExprKind::Unmodelled(..)))
        {
            let message =
                format!("this condition is true of any heap, so it can hide a leak; {advice}");
            self.linker.warn(self.unit.expr_span(operand), message);
        }
        formula.into()
    }

    pub(super) fn unmodelled_formula(&mut self, construct: &str, expr: ExprId) -> Formula {
        Formula::Pure(build::unmodelled(
            construct,
            TypeId::BOOL,
            self.unit.expr_span(expr),
        ))
    }

    fn marked_formula(
        &mut self,
        mark: SpatialMark,
        arguments: &[ExprId],
        expr: ExprId,
        within: Within,
    ) -> Formula {
        match (mark, arguments) {
            (SpatialMark::Separate, &[a, b]) => {
                let advice = "join it with `&&`";
                Formula::Separate(
                    self.operand_of(a, within, advice),
                    self.operand_of(b, within, advice),
                )
            }
            (SpatialMark::Wand, &[a, b]) => {
                let within = Within {
                    is_generic: true,
                    ..within
                };
                Formula::Wand(
                    self.formula(a, within).into(),
                    self.formula(b, within).into(),
                )
            }
            (SpatialMark::With(capability), &[body]) => {
                let body = self.formula(
                    body,
                    Within {
                        capability: Some(capability),
                        ..within
                    },
                );
                if within.is_generic && capability != Capability::Own {
                    let message = "a predicate, a wand or a `\\forall` has the capability that it is used with, so only `\\own` can stand in it";
                    self.linker.fail(self.unit.expr_span(expr), message);
                }
                if within.is_generic {
                    body
                } else {
                    Formula::With(capability, body.into())
                }
            }
            (SpatialMark::PointsTo, [location, contents @ ..]) => {
                let cells = self.cells(*location, within);
                contents
                    .iter()
                    .fold(cells, |cells, &it| cells.and(Formula::Pure(self.truth(it))))
            }
            (SpatialMark::Call(name), _) => self.predicate_call(name, arguments, expr),
            _ => Formula::Emp,
        }
    }

    fn cells(&mut self, location: ExprId, within: Within) -> Formula {
        let (unit, lvalue) = (self.unit, self.unit.unconverted(location));
        if !matches!(
            unit.tast[lvalue].category,
            Category::Lvalue | Category::Bitfield
        ) {
            let message = "the left side of `|->` is a field, an element or `*pointer`, as on the left of `=`";
            self.linker.fail(unit.expr_span(location), message);
            return Formula::Emp;
        }
        let (place, ranges) = self.with_ranges(|this| this.place(lvalue));
        if let PlaceKind::Local(local) = place.root().kind
            && !self.locals[local].in_memory
        {
            let name = &self.locals[local].name;
            let hint = if self.make().is_pointer(place.ty) {
                format!("; its target is `*{name}`")
            } else {
                "".into()
            };
            let message = format!("`{name}` is no cell, since its address is never taken{hint}");
            self.linker.fail(unit.expr_span(location), message);
        }
        let is_owned = within.capability == Some(Capability::Own);
        match <[Range; 1]>::try_from(ranges) {
            Ok([range]) => {
                let are_near = self.are_near([&range.first, &range.last]);
                let Some(region) = self.range_footprint(place, range) else {
                    return self.unmodelled_formula(
                        "a range that is not `pointer[first .. last]`",
                        location,
                    );
                };
                Formula::Cells {
                    region,
                    is_block: is_owned,
                }
                .and(Formula::Pure(are_near))
            }
            Err(ranges) if ranges.is_empty() => {
                let is_struct =
                    within.capability.is_none() && matches!(self.make()[place.ty], Type::Record(_));
                let is_whole = matches!(&place.kind, PlaceKind::Dereference(it, _) if !matches!(it.kind, ExprKind::Advance(..)));
                Formula::Cells {
                    is_block: is_whole && (is_owned || is_struct),
                    region: Footprint::Place(place),
                }
            }
            Err(_) => self.unmodelled_formula("a location with two ranges", location),
        }
    }

    /// That the ends of a range are nearer to zero than [`FURTHEST_INDEX`], unless the second is the lower.
    pub(super) fn are_near(&self, ends: [&Number; 2]) -> Expr {
        let make = self.make();
        let sides = ends.into_iter().flat_map(|end| {
            let open = [
                (
                    end.low <= -FURTHEST_INDEX,
                    Relation::Greater,
                    -FURTHEST_INDEX,
                ),
                (end.high >= FURTHEST_INDEX, Relation::Less, FURTHEST_INDEX),
            ];
            let open = open.into_iter().filter(|side| side.0);
            open.map(|(_, relation, limit)| {
                make.relate_numbers(end.clone(), relation, make.exactly(limit))
            })
        });
        let are_near = build::all(sides);
        if build::constant(&are_near).is_some() {
            return are_near;
        }
        build::or(
            make.relate_numbers(ends[1].clone(), Relation::Less, ends[0].clone()),
            are_near,
        )
    }

    /// The ends of a range as `LONG`s. If they do not fit, it is empty or [`Self::are_near`] is false.
    pub(super) fn narrowed(&self, [first, last]: [Number; 2]) -> [Expr; 2] {
        let (make, lowest, highest) = (self.make(), i64::MIN.into(), i64::MAX.into());
        let sides = [
            (first.high > highest, &first, Relation::Greater, highest),
            (last.low < lowest, &last, Relation::Less, lowest),
        ];
        let sides = sides.into_iter().filter(|side| side.0);
        let fit = build::all(sides.map(|(_, end, relation, limit)| {
            build::not(make.relate_numbers(end.clone(), relation, make.exactly(limit)))
        }));
        [(first, 0), (last, -1)].map(|(end, empty)| {
            let end = make.convert(end.expr, TypeId::LONG);
            build::choose(fit.clone(), end, make.integer(empty, TypeId::LONG))
        })
    }

    fn predicate_call(&mut self, name: Symbol, arguments: &[ExprId], expr: ExprId) -> Formula {
        let (unit, span) = (self.unit, self.unit.expr_span(expr));
        let holder = self
            .linker
            .symbols
            .predicate(unit, name)
            .expect("a name is a predicate once it has a definition");
        let (id, name) = (self.linker.function(holder), unit.names.resolve(name));
        let function = &self.linker.program.functions[id];
        let types: Vec<TypeId> = function
            .parameters
            .iter()
            .map(|&it| function.locals[it].ty)
            .collect();
        if types.len() != arguments.len() {
            self.linker.fail(
                span,
                format!(
                    "`{name}` has {}",
                    crate::base::counted(types.len(), "parameter")
                ),
            );
            return Formula::Emp;
        }
        let (mut values, mut in_range) = (Vec::new(), Vec::new());
        for (&argument, ty) in arguments.iter().zip(types) {
            let is_number = unit.is_integer(unit.tast[argument].ty);
            let number = is_number.then(|| self.number(argument));
            let value = number
                .as_ref()
                .map_or_else(|| self.value(argument), |number| number.expr.clone());
            let make = self.make();
            let fits = match make.is_pointer(ty) {
                true if is_number => build::constant(&value) == Some(0),
                true => {
                    value.ty == ty
                        || make.is_pointer(value.ty)
                            && [value.ty, ty].contains(&TypeId::VOID_POINTER)
                }
                false => is_number && make.is_integer(ty),
            };
            if !fits {
                let message = format!(
                    "`{name}` takes a `{}` here, and this is a `{}`",
                    make.show(ty),
                    make.show(value.ty)
                );
                self.linker.fail(unit.expr_span(argument), message);
                return Formula::Emp;
            }
            in_range.extend(
                number
                    .filter(|_| !make.is_pointer(ty))
                    .map(|number| make.is_in_range(number, ty)),
            );
            values.push(make.convert(value, ty));
        }
        // An argument never wraps: the predicate is false of a number that its parameter cannot hold.
        match build::all(in_range) {
            always if build::constant(&always) == Some(1) => Formula::Call(id, values),
            in_range => Formula::Call(id, values).and(Formula::Pure(in_range)),
        }
    }
}

/// Whether the formula, in each case that uses the variable, equates it with or passes it as a number of its own type.
/// An `integer` can then be given that type.
fn confines(formula: &Formula, variable: LocalId) -> bool {
    fn local(expr: &Expr) -> Option<LocalId> {
        match expr.kind {
            ExprKind::Read(Place {
                kind: PlaceKind::Local(it),
                ..
            }) => Some(it),
            _ => None,
        }
    }
    fn is_it(expr: &Expr, variable: LocalId) -> bool {
        local(expr) == Some(variable)
    }
    fn equates(condition: &Expr, variable: LocalId) -> bool {
        match &condition.kind {
            ExprKind::And(a, b) => equates(a, variable) || equates(b, variable),
            // A variable that is bound later may rest on this one.
            ExprKind::Compare(Comparison::Equal, a, b) => {
                [(a, b), (b, a)].into_iter().any(|(own, other)| {
                    is_it(own, variable) && local(other).is_none_or(|it| it < variable)
                })
            }
            _ => false,
        }
    }
    let is_used = |part: &Formula| {
        let mut is_used = false;
        part.walk(&mut |expr| is_used |= is_it(expr, variable));
        is_used
    };
    match formula {
        _ if !is_used(formula) => true,
        Formula::Pure(condition) => equates(condition, variable),
        Formula::Call(_, arguments) => arguments.iter().any(|it| is_it(it, variable)),
        // No cell lies as far away as a `long` can count, but an empty range may.
        Formula::Cells { region, .. } => matches!(region, Footprint::Place(_)),
        Formula::Or(a, b) => confines(a, variable) && confines(b, variable),
        Formula::Wand(..) | Formula::Each(_) => false,
        _ => formula
            .operands()
            .any(|part| is_used(part) && confines(part, variable)),
    }
}

pub(super) fn either(condition: Expr, then: Formula, otherwise: Formula) -> Formula {
    let denied = build::not(condition.clone());
    Formula::Or(
        Formula::Pure(condition).and(then).into(),
        Formula::Pure(denied).and(otherwise).into(),
    )
}
