//! Contracts, loop invariants and the other annotations, split into clauses.

use rucc_ast::BinaryOp;
use rucc_sema::{ExprId, ExprKind as C};

use super::Builder;
use super::annotations::Setting;
use super::footprints::local_of;
use super::labels::{at, observe};
use crate::base::Span;
use crate::ir::{
    BlockId, ClaimKind, Clause, Contract, Detached, Expr, ExprKind, Footprint, Instruction,
    InstructionKind, Moment, Observation, Spatial, Trust, TypeId,
};
use crate::lower::acsl::Mark;
use crate::lower::build;
use crate::lower::link::Declared;

/// The conjuncts of some annotations.
#[derive(Default)]
pub struct Conjuncts {
    pub clauses: Vec<Clause>,
    pub detached: Vec<Detached>,
    /// What follows from the clauses, and so needs no proof.
    consequences: Vec<Clause>,
}

/// A clause as the type checker has left it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub expr: ExprId,
    pub mark: &'a Mark,
    pub arguments: &'a [ExprId],
}

impl Written<'_> {
    /// Clauses that list locations add up. This is the first of a kind, and the locations of them all.
    pub fn gather(clauses: &[Self], kind: &Mark) -> Option<(ExprId, Vec<ExprId>)> {
        let clauses = clauses.iter().filter(|clause| clause.mark == kind);
        let first = clauses.clone().next()?.expr;
        Some((
            first,
            clauses
                .flat_map(|clause| clause.arguments)
                .copied()
                .collect(),
        ))
    }
}

/// The clauses under one `behavior`. Those of the function as a whole have no name.
struct Behavior<'a> {
    name: Option<&'a str>,
    clauses: Vec<Written<'a>>,
    /// What it assumes of the state on entry.
    guard: Expr,
}

/// A contract that is being put together from the declarations of its function.
#[derive(Default)]
struct Draft {
    requires: Conjuncts,
    ensures: Conjuncts,
    assigns: Option<Vec<Footprint>>,
    frees: bool,
}

impl<'a> Builder<'_, 'a> {
    /// A mark that stands in code.
    pub(super) fn marked_statement(
        &mut self,
        mark: &Mark,
        arguments: &[ExprId],
        expr: ExprId,
    ) -> Expr {
        let (whole, keyword) = (
            self.unit.expr_span(expr),
            self.unit.first_token(self.unit.tast.expr_span(expr)),
        );
        match (mark, arguments) {
            (Mark::Choice, _) => return self.arbitrary(TypeId::BOOL, whole),
            (Mark::Calls, _) => {
                let targets = Vec::from_iter(arguments.iter().map(|&target| self.value(target)));
                let is_function = |target: &Expr| {
                    matches!(
                        self.make().uncast(target.clone()).kind,
                        ExprKind::Function(_)
                    )
                };
                if !targets.iter().all(is_function)
                    || self.named_targets.replace((targets, whole)).is_some()
                {
                    self.linker.fail(
                        whole,
                        "`calls` takes functions, and must stand before a call through a pointer",
                    );
                }
            }
            // The assertion stands for those that the body may hold.
            (&Mark::Unread(construct), _) => {
                self.emit(
                    InstructionKind::Assert(
                        ClaimKind::Assert,
                        build::unmodelled(construct, TypeId::BOOL, whole),
                    ),
                    whole,
                );
                self.emit(InstructionKind::Unmodelled(construct.into()), whole);
                if let Some(result) = self.result {
                    self.overwrite(self.local(result), construct, whole);
                }
                self.return_value(None, whole);
            }
            (Mark::Assert, &[formula]) if self.is_spatial(formula) => {
                let condition = self.in_annotation(Setting::Statement, |this| {
                    this.spatial_condition(formula, None)
                });
                self.emit(InstructionKind::AssertAnnotation(condition), whole);
            }
            (Mark::Assert, &[check])
                if let Some((Mark::Check, &[formula])) = self.unit.mark(check) =>
            {
                let condition = self.in_annotation(Setting::Statement, |this| this.truth(formula));
                let clause = Clause {
                    trust: Trust::Withheld,
                    ..self.written_clause(condition, formula)
                };
                self.emit(
                    InstructionKind::Clause(ClaimKind::Assert, clause.into()),
                    whole,
                );
            }
            (Mark::Assert, &[formula]) => {
                let condition = self.in_annotation(Setting::Statement, |this| this.truth(formula));
                self.emit(InstructionKind::AssertAnnotation(condition), whole);
            }
            (Mark::Assume, &[formula]) => self.admit(formula, whole),
            (Mark::Invariant, _) => self.annotate_loop(arguments, keyword),
            _ => self.linker.fail(whole, "this belongs in an annotation"),
        }
        Expr::constant(0, self.make().int)
    }

    pub(super) fn admit(&mut self, formula: ExprId, span: Span) {
        let condition = self.in_annotation(Setting::Statement, |this| this.truth(formula));
        let clause = Clause {
            trust: Trust::Given,
            ..self.written_clause(condition, formula)
        };
        self.note_admitted(&clause);
        self.emit(
            InstructionKind::Clause(ClaimKind::Assert, clause.into()),
            span,
        );
    }

    fn note_admitted(&mut self, clause: &Clause) {
        let place = self.linker.sources.locate(clause.span);
        self.linker
            .assume(&format!("`{}` is admitted, at {place}.", clause.text));
    }

    /// Checks a clause before the body does anything.
    pub(super) fn check_on_entry(&mut self, kind: ClaimKind, clause: Clause, span: Span) {
        let kind = InstructionKind::Clause(
            kind,
            Box::new(Clause {
                trust: Trust::Withheld,
                ..clause
            }),
        );
        self.blocks[BlockId::START]
            .instructions
            .insert(0, Instruction { kind, span });
    }

    /// All the contracts of the function as one.
    pub(super) fn contract(&mut self) -> Option<Contract> {
        let function = self.linker.symbols.subject_of(self.owner);
        let holders = self.linker.symbols.contracts(function).to_vec();
        holders.first()?;
        let mut draft = Draft::default();
        for holder in holders {
            self.adopt_parameters(holder);
            let known = [&draft.requires, &draft.ensures].map(|it| it.clauses.len());
            let behaviors = self.behaviors(holder);
            for behavior in &behaviors {
                self.add_behavior(behavior, &mut draft);
            }
            self.relate_behaviors(&behaviors, &mut draft);
            for (clauses, known) in [&draft.requires.clauses, &draft.ensures.clauses]
                .into_iter()
                .zip(known)
            {
                if let (Some(_), Some((at, _))) = (
                    Spatial::among(&clauses[..known]),
                    Spatial::among(&clauses[known..]),
                ) {
                    self.linker.fail(
                        clauses[known + at].span,
                        "another declaration states this function's footprint too",
                    );
                }
            }
        }
        let Draft {
            mut requires,
            mut ensures,
            assigns,
            frees,
        } = draft;
        self.join_spatial(&mut requires.clauses);
        self.join_spatial(&mut ensures.clauses);
        // The entry for the claims of a mere declaration owes nothing else.
        if function != self.owner {
            return Some(Contract {
                requires: requires.clauses,
                detached_on_entry: requires.detached,
                ..Contract::default()
            });
        }
        Some(Contract {
            // What it is given to own, it may free.
            frees: frees || Spatial::among(&requires.clauses).is_some(),
            requires: requires.clauses,
            ensures: ensures.clauses,
            detached_on_entry: requires.detached,
            detached_on_exit: ensures.detached,
            assigns,
        })
    }

    /// The first is the function as a whole.
    fn behaviors(&mut self, holder: Declared<'a>) -> Vec<Behavior<'a>> {
        let behavior = |name| Behavior {
            name,
            clauses: Vec::new(),
            guard: build::boolean(true),
        };
        let (mut behaviors, mut current) = (vec![behavior(None)], 0);
        for (expr, mark, arguments) in holder.unit.marks_in(holder.id) {
            let (written, span) = (
                Written {
                    expr,
                    mark,
                    arguments,
                },
                holder.unit.expr_span(expr),
            );
            match (mark, arguments) {
                (Mark::Behavior(name), _) => {
                    let known = behaviors
                        .iter()
                        .position(|known| known.name == name.as_deref());
                    if known.is_some() && name.is_some() {
                        self.linker.fail(span, "another behavior has this name");
                    }
                    current = known.unwrap_or_else(|| {
                        behaviors.push(behavior(name.as_deref()));
                        behaviors.len() - 1
                    });
                }
                (Mark::Assumes, _) if current == 0 => self
                    .linker
                    .fail(span, "`assumes` belongs to a behavior in the same comment"),
                (Mark::Assumes, &[formula]) => {
                    let assumed = self.in_annotation(Setting::OnEntry, |this| this.truth(formula));
                    behaviors[current].guard =
                        build::and(behaviors[current].guard.clone(), assumed);
                }
                (Mark::Terminates | Mark::Decreases, _) => {
                    let function = self.linker.symbols.subject_of(self.owner);
                    if self
                        .linker
                        .symbols
                        .clause(function, mark)
                        .is_some_and(|(other, first, _)| (other, first) != (holder, expr))
                    {
                        self.linker
                            .fail(span, "the function has such a clause already");
                    }
                }
                (Mark::Complete(_) | Mark::Disjoint(_), _) => {
                    current = 0;
                    behaviors[0].clauses.push(written);
                }
                _ => behaviors[current].clauses.push(written),
            }
        }
        behaviors
    }

    fn add_behavior(&mut self, behavior: &Behavior<'a>, draft: &mut Draft) {
        let applied = at(Moment::Call, behavior.guard.clone());
        for &Written {
            expr,
            mark,
            arguments,
        } in &behavior.clauses
        {
            match (mark, arguments) {
                (&Mark::Requires(trust), &[formula]) => self.clause(
                    Setting::OnEntry,
                    formula,
                    &behavior.guard,
                    trust,
                    &mut draft.requires,
                ),
                (&Mark::Ensures(trust), &[formula]) => self.clause(
                    Setting::OnExit,
                    formula,
                    &applied,
                    trust,
                    &mut draft.ensures,
                ),
                (Mark::Exits, &[formula]) if self.owner.body.is_some() && !self.is_holder() => {
                    let holds = build::implies(behavior.guard.clone(), self.exits(formula));
                    self.check_on_entry(
                        ClaimKind::Ensures,
                        self.written_clause(holds, expr),
                        self.name_span(),
                    );
                }
                _ => {}
            }
        }
        for (mark, setting) in [
            (Mark::Frees, Setting::Footprint),
            (Mark::Allocates, Setting::OnExit),
        ] {
            if let Some((first, pointers)) = Written::gather(&behavior.clauses, &mark) {
                draft.frees |= mark == Mark::Frees && !pointers.is_empty();
                let holds = self.in_annotation(setting, |this| {
                    this.block_changes(&mark, &pointers, Moment::Call)
                });
                let clause = self.written_clause(build::implies(applied.clone(), holds), first);
                // A caller runs the body instead, if there is one.
                let trust = if self.owner.body.is_some() {
                    Trust::Withheld
                } else {
                    Trust::Earned
                };
                draft.ensures.clauses.push(Clause { trust, ..clause });
            }
        }
        self.add_assigns(behavior, applied, draft);
    }

    /// The first plain `assigns` of the function as a whole is the contract's own. Any other is a formula among its `ensures`.
    fn add_assigns(&mut self, behavior: &Behavior<'a>, applied: Expr, draft: &mut Draft) {
        let Some((first, locations)) = Written::gather(&behavior.clauses, &Mark::Assigns) else {
            return;
        };
        let is_own = behavior.name.is_none() && draft.assigns.is_none();
        let span = self.unit.expr_span(first);
        let (holds, trust) = match self.assigned(&locations) {
            None => (
                build::unmodelled("this form of `assigns`", TypeId::BOOL, span),
                Trust::Withheld,
            ),
            Some(footprints) if is_own && is_known_on_entry(&footprints) => {
                let all = draft.assigns.insert(footprints);
                // A call lets the whole of each element change, and this takes back the fields that are not named.
                if !all
                    .iter()
                    .any(|item| matches!(item, Footprint::Range { part, .. } if !part.is_empty()))
                {
                    return;
                }
                (frame(all.clone()), Trust::Given)
            }
            Some(footprints) => (frame(footprints), Trust::Earned),
        };
        let clause = self.written_clause(build::implies(applied, holds), first);
        draft.ensures.clauses.push(Clause { trust, ..clause });
    }

    /// Parameters are left out, since callers cannot see them change.
    fn assigned(&mut self, locations: &[ExprId]) -> Option<Vec<Footprint>> {
        let mut footprints =
            self.in_annotation(Setting::Footprint, |this| this.footprints(locations))?;
        footprints.retain(|footprint| local_of(footprint).is_none());
        Some(footprints)
    }

    /// `complete behaviors` and `disjoint behaviors`.
    fn relate_behaviors(&mut self, behaviors: &[Behavior<'a>], draft: &mut Draft) {
        for &Written { expr, mark, .. } in &behaviors[0].clauses {
            let (Mark::Complete(names) | Mark::Disjoint(names)) = mark else {
                continue;
            };
            let named = |name: &String| {
                behaviors
                    .iter()
                    .find(|behavior| behavior.name == Some(name))
            };
            if let Some(name) = names.iter().find(|name| named(name).is_none()) {
                self.linker.fail(
                    self.unit.expr_span(expr),
                    format!("this contract has no behavior `{name}`"),
                );
            }
            let listed: Vec<_> = if names.is_empty() {
                behaviors[1..].iter().collect()
            } else {
                names.iter().filter_map(named).collect()
            };
            let (mut any, mut at_most_one) = (build::boolean(false), build::boolean(true));
            for behavior in &listed {
                at_most_one = build::and(
                    at_most_one,
                    build::not(build::and(any.clone(), behavior.guard.clone())),
                );
                any = build::or(any, behavior.guard.clone());
            }
            let is_complete = matches!(mark, Mark::Complete(_));
            let clause = self.written_clause(if is_complete { any } else { at_most_one }, expr);
            self.check_on_entry(ClaimKind::Ensures, clause, self.name_span());
            // With no body to run, this is all that spares a caller from losing the whole heap.
            if is_complete && self.owner.body.is_none() && draft.assigns.is_none() {
                let assigned = |behavior: &&Behavior| {
                    self.assigned(&Written::gather(&behavior.clauses, &Mark::Assigns)?.1)
                };
                let each: Option<Vec<_>> = listed.iter().map(assigned).collect();
                draft.assigns = each
                    .map(|each| each.concat())
                    .filter(|all| is_known_on_entry(all));
            }
        }
    }

    fn is_holder(&self) -> bool {
        self.owner.name().starts_with(Mark::HOLDER)
    }

    fn name_span(&self) -> Span {
        self.owner.unit.name_span(self.owner.id)
    }

    /// Goes on with the expressions of a function that holds clauses.
    pub(super) fn read_from(&mut self, holder: Declared<'a>) {
        self.unit = holder.unit;
        self.shared.clear();
        self.effects.clear();
        self.variables.clear();
    }

    /// Makes the names of one declaration stand for the function's parameters.
    fn adopt_parameters(&mut self, holder: Declared<'a>) {
        self.read_from(holder);
        self.variables.extend(
            holder
                .parameters()
                .iter()
                .copied()
                .zip(self.parameters.iter().copied()),
        );
        let types: Vec<_> = holder
            .parameters()
            .iter()
            .map(|&it| self.ty(holder.unit.tast[it].ty))
            .collect();
        let agrees = |(&ty, &local): (&TypeId, &_)| {
            let own: &crate::ir::Local = &self.locals[local];
            ty == own.ty || self.make().is_modelled(ty) && self.make().is_modelled(own.ty)
        };
        if types.len() > self.parameters.len() || !types.iter().zip(&self.parameters).all(agrees) {
            let message = format!(
                "this declaration of `{}` disagrees with its definition on the parameters",
                self.owner.name()
            );
            self.linker.fail(holder.unit.name_span(holder.id), message);
        }
    }

    fn clause(
        &mut self,
        setting: Setting,
        formula: ExprId,
        guard: &Expr,
        trust: Trust,
        found: &mut Conjuncts,
    ) {
        let (guard, known) = (
            Some(guard).filter(|guard| build::constant(guard) != Some(1)),
            found.clauses.len(),
        );
        self.in_annotation(setting, |this| this.split(formula, guard, found));
        let consequences = std::mem::take(&mut found.consequences);
        for clause in &mut found.clauses[known..] {
            if clause.condition.spatial().is_some() {
                if !trust.is_assumed() {
                    let message =
                        "a spatial clause hands cells over, so it cannot be a mere `check`";
                    self.linker.fail(clause.span, message);
                }
                continue;
            }
            clause.trust = trust;
            if trust == Trust::Given {
                self.note_admitted(clause);
            }
        }
        if trust.is_assumed() {
            found.clauses.extend(consequences);
        }
    }

    /// Adds the conjuncts of `guard ==> formula`.
    pub(super) fn split(&mut self, formula: ExprId, guard: Option<&Expr>, found: &mut Conjuncts) {
        let unit = self.unit;
        let inner = unit.unconverted(formula);
        let within = |extra: Expr| build::all(guard.cloned().into_iter().chain([extra]));
        match (unit.tast[inner].kind, unit.mark(inner)) {
            (
                C::Binary {
                    op: BinaryOp::LogAnd,
                    lhs,
                    rhs,
                },
                _,
            ) if !self.is_spatial(lhs) || !self.is_spatial(rhs) => [lhs, rhs]
                .into_iter()
                .for_each(|it| self.split(it, guard, found)),
            _ if self.is_spatial(inner) => {
                let condition = self.spatial_condition(formula, guard);
                found.clauses.push(self.written_clause(condition, formula));
            }
            (
                C::Binary {
                    op: BinaryOp::LogOr,
                    lhs,
                    rhs,
                },
                _,
            ) if self.detaches(lhs) != self.detaches(rhs) => {
                let (excuse, rest) = if self.detaches(rhs) {
                    (lhs, rhs)
                } else {
                    (rhs, lhs)
                };
                let excuse = self.truth(excuse);
                self.split(rest, Some(&within(build::not(excuse))), found);
            }
            (
                C::Cond {
                    cond,
                    then,
                    otherwise,
                },
                _,
            ) if self.detaches(inner) => {
                let condition = self.truth(cond);
                self.split(then, Some(&within(condition.clone())), found);
                self.split(otherwise, Some(&within(build::not(condition))), found);
            }
            (_, Some((Mark::Detached, pointers))) => {
                for &written in pointers {
                    let (condition, pointer) = (guard.cloned(), self.pointer_argument(written));
                    let make = self.make();
                    if make.pointee(pointer.ty).is_some_and(|ty| make.is_raw(ty)) {
                        self.linker.fail(
                            self.unit.expr_span(written),
                            "`\\detached` must know its object: cast this to a pointer to the struct",
                        );
                    }
                    found.detached.push(Detached { condition, pointer });
                }
            }
            (_, mark) => {
                let guarded = |condition| {
                    guard
                        .into_iter()
                        .fold(condition, |it, guard| build::implies(guard.clone(), it))
                };
                let condition = self.truth(formula);
                found
                    .clauses
                    .push(self.written_clause(guarded(condition), formula));
                if let Some((Mark::Valid, &[pointers])) = mark
                    && let Some(limit) = self.length_limit(pointers)
                {
                    found.consequences.push(Clause {
                        trust: Trust::Given,
                        ..self.written_clause(guarded(limit), formula)
                    });
                }
            }
        }
    }

    /// Whether `\detached` is among the formula's conclusions.
    fn detaches(&self, formula: ExprId) -> bool {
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
            } => self.detaches(b) || self.detaches(a),
            _ => matches!(self.unit.mark(formula), Some((Mark::Detached, _))),
        }
    }

    pub(super) fn written_clause(&self, condition: Expr, formula: ExprId) -> Clause {
        let span = self.balanced(self.with_arguments(self.unit.expr_span(formula)));
        Clause {
            condition,
            text: self.one_line(span),
            span,
            trust: Trust::Earned,
        }
    }

    /// The text of an annotation, without what only carries it from line to line.
    pub(super) fn one_line(&self, span: Span) -> String {
        let lines = self
            .linker
            .sources
            .text(span)
            .lines()
            .map(|line| line.trim_start().trim_start_matches("//@"));
        let words = lines.flat_map(|line| {
            line.split("//")
                .next()
                .unwrap_or_default()
                .split([' ', '\t', '@'])
        });
        words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The span with the parentheses that its text leaves unmatched. An expression's own omits those of its operands.
    fn balanced(&self, span: Span) -> Span {
        let text = &self.linker.sources[span.file].text;
        let (mut open, mut unopened) = (0, 0);
        for byte in self.linker.sources.text(span).bytes() {
            match byte {
                b'(' => open += 1,
                b')' if open > 0 => open -= 1,
                b')' => unopened += 1,
                _ => {}
            }
        }
        let (Some(before), Some(after)) = (
            text.get(..span.start as usize),
            text.get(span.end as usize..),
        ) else {
            return span;
        };
        let start = before
            .rmatch_indices('(')
            .take(unopened)
            .last()
            .map_or(span.start, |(at, _)| at as u32);
        let end = after
            .match_indices(')')
            .take(open)
            .last()
            .map_or(span.end, |(at, _)| span.end + at as u32 + 1);
        Span { start, end, ..span }
    }
}

/// That nothing else has changed since the call, with the footprints read as they were then.
fn frame(footprints: Vec<Footprint>) -> Expr {
    at(
        Moment::Call,
        observe(Observation::Assigns {
            since: Moment::Call,
            footprints,
        }),
    )
}

fn is_known_on_entry(footprints: &[Footprint]) -> bool {
    let mut is_known = true;
    for footprint in footprints {
        footprint.walk(&mut |part| is_known &= part.moment().is_none());
    }
    is_known
}
