//! The values of expressions in the present state.

use super::ApproximationKind;
use super::conditions::Narrowing;
use super::generator::Generator;
use super::memory::{Area, Naming, Provenance, kind_of};
use super::needs::Fitness;
use super::observations::Observer;
use super::state::State;
use crate::base::Span;
use crate::ir::{
    Claim, ClaimKind, Clause, Comparison, Expr, ExprKind, LocalId, Place, PlaceKind, Role, TypeId,
};
use crate::logic::bits::Sign;
use crate::logic::{Declaration, Node, Origin, Sort, Term, UniversalId};

/// How the expression at hand is being read.
#[derive(Debug, Clone)]
pub struct Reading {
    /// In code a dereference is demanded to be valid. In an annotation that is only noted, in `defined`.
    pub is_code: bool,
    /// When the short circuits round it let it be evaluated.
    pub guard: Term,
    pub defined: Term,
    /// Of an annotation that is being claimed: when it reads what the run has freed.
    pub stale: Option<Term>,
    /// Of an axiom: what it speaks of, and the objects that are no members.
    pub subject: Term,
    pub exempt: Vec<Area>,
    pub loop_entry: Option<State>,
    pub observer: Observer,
    /// The quantified variables in scope.
    bound: Vec<(usize, Term)>,
    pub is_open: bool,
    /// The universals whose variable is an integer, and the indices that the run has used.
    over_integers: Vec<(UniversalId, Term)>,
    indices: Vec<Term>,
}

impl Default for Reading {
    fn default() -> Self {
        let (exempt, loop_entry, bound, over_integers, indices) = Default::default();
        let (guard, defined, subject) = (Term::TRUE, Term::TRUE, Term::BOUND);
        Self {
            is_code: true,
            guard,
            defined,
            stale: None,
            subject,
            exempt,
            loop_entry,
            observer: Observer::default(),
            bound,
            is_open: false,
            over_integers,
            indices,
        }
    }
}

impl Generator<'_> {
    /// Evaluates as in an annotation. Also says when all the dereferences were valid.
    pub(super) fn as_annotation<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> (T, Term) {
        let before = (
            self.reading.is_code,
            self.reading.guard,
            self.reading.defined,
        );
        (
            self.reading.is_code,
            self.reading.guard,
            self.reading.defined,
        ) = (false, Term::TRUE, Term::TRUE);
        let result = (evaluate(self), self.reading.defined);
        (
            self.reading.is_code,
            self.reading.guard,
            self.reading.defined,
        ) = before;
        result
    }

    pub(super) fn annotation(&mut self, expression: &Expr) -> Term {
        self.as_annotation(|this| this.value(expression)).0
    }

    /// An annotation that is assumed. A search keeps to the runs in which it has a definite value.
    pub(super) fn assume_annotation(&mut self, expression: &Expr, reason: &'static str) {
        if self.spatial(expression).is_some() {
            return;
        }
        let (holds, defined) = self.as_annotation(|this| this.value(expression));
        self.assume(
            if self.is_searching() {
                defined
            } else {
                Term::TRUE
            },
            reason,
        );
        self.assume(holds, reason);
    }

    /// Claims an annotation. It may be without a value in the runs that are `excused`. Returns whether it holds.
    pub(super) fn claim_annotation(
        &mut self,
        claim: Claim,
        expression: &Expr,
        excused: Term,
    ) -> Term {
        if self.spatial(expression).is_some() {
            return Term::TRUE;
        }
        self.reading.stale = self.now.has_freed.then_some(Term::FALSE);
        let (holds, defined) = self.as_annotation(|this| this.value(expression));
        let stale = self.reading.stale.take().unwrap_or(Term::FALSE);
        let is_spared = self.terms.and(
            !defined,
            if self.is_searching() {
                Term::TRUE
            } else {
                excused
            },
        );
        let is_true = self.terms.and(holds, !stale);
        let formula = self.terms.or(is_true, is_spared);
        if let Some(goal) = self.claim(claim, formula) {
            goal.defined = defined;
        }
        holds
    }

    /// Claims each clause by itself, and returns what may then be assumed. One that only an earlier one gives a value
    /// to is not blamed if that fails.
    pub(super) fn claim_clauses(
        &mut self,
        kind: ClaimKind,
        site: Span,
        clauses: &[Clause],
    ) -> Term {
        let mut earlier = Term::TRUE;
        for (position, clause) in clauses.iter().enumerate() {
            let holds = if clause.trust.is_checked() {
                let claim = Claim::of_clause(kind, site, clause, position);
                self.claim_annotation(claim, &clause.condition, !earlier)
            } else {
                self.annotation(&clause.condition)
            };
            if clause.trust.is_assumed() {
                earlier = self.terms.and(earlier, holds);
            }
        }
        earlier
    }

    /// The runs in which an access is not valid fail, and end here.
    pub(super) fn demand(&mut self, valid: Term, site: Option<Span>) {
        self.demand_fit(valid, site, Term::NULL, Fitness::Valid);
    }

    /// [`Self::demand`], where the entry may leave it to its callers that `value` is fit.
    pub(super) fn demand_fit(
        &mut self,
        valid: Term,
        site: Option<Span>,
        value: Term,
        fitness: Fitness,
    ) {
        if matches!(fitness, Fitness::Extends(_)) && self.goes_by_footprint() {
            return;
        }
        let formula = self.terms.implies(self.reading.guard, valid);
        if !self.reading.is_code {
            self.reading.defined = self.terms.and(self.reading.defined, formula);
        } else if let Some(span) = site.filter(|_| self.now.is_reached) {
            let formula = self.without_known_conjuncts(formula);
            self.claim_fit(Claim::new(ClaimKind::Memory, span), formula, value, fitness);
            let (before, instruction) = (self.now.path, std::mem::replace(&mut self.span, span));
            self.assume(formula, "it is dereferenced");
            self.span = instruction;
            if !self.now.is_reached {
                self.findings.faults.push((before, span));
            } else if self.now.path != before {
                let after = self.now.path;
                self.findings.dereferences.push(Narrowing {
                    before,
                    after,
                    span,
                });
            }
        }
    }

    fn without_known_conjuncts(&mut self, formula: Term) -> Term {
        match self.terms.node(formula) {
            Node::And(a, b) if !formula.is_negated() => {
                self.terms.and(self.refine(a), self.refine(b))
            }
            _ => formula,
        }
    }

    pub(super) fn value(&mut self, expression: &Expr) -> Term {
        match &expression.kind {
            ExprKind::Constant(bits) if self.types.pointee(expression.ty).is_some() => {
                let number = self.terms.constant(self.number_sort(), *bits);
                self.integer_to_pointer(number)
            }
            ExprKind::Constant(bits) => self.terms.constant(self.sort(expression.ty), *bits),
            ExprKind::Read(place) => self.read_place(place),
            ExprKind::AddressOf(place) => {
                let (address, row) = self.locate(place, self.types.row_of(expression));
                if let PlaceKind::Field(..) = place.kind {
                    self.memory.members.note(address, Naming::Part);
                }
                self.mark(address, row)
            }
            ExprKind::Function(function) => {
                let pointer = self.function_address(*function);
                self.names
                    .entry(pointer)
                    .or_insert_with(|| self.program.functions[*function].name.clone());
                pointer
            }
            ExprKind::Convert(inner) => {
                let value = self.value(inner);
                self.convert(value, inner.ty, expression.ty)
            }
            ExprKind::Binary(operator, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                self.arithmetic(*operator, a, b, expression.ty)
            }
            ExprKind::Compare(comparison, left, right) => {
                let (a, b) = (self.unmarked(left), self.unmarked(right));
                let is_pointer = self.types.pointee(left.ty).is_some();
                let is_cast = |it: &Expr| matches!(&it.kind, ExprKind::Convert(inner) if self.types.pointee(inner.ty).is_some());
                let mixes = left.ty != right.ty
                    || is_cast(left)
                    || is_cast(right)
                    || left.ty == TypeId::VOID_POINTER;
                self.note_comparison([a, b], *comparison == Comparison::Less);
                self.tests.constant +=
                    u64::from(self.terms.value(a).and(self.terms.value(b)).is_some());
                self.memory.mixes_types |=
                    is_pointer && mixes && a != Term::NULL && b != Term::NULL;
                // A `void *` that is found equal to a pointer points at that one's object.
                if [left.ty, right.ty].contains(&TypeId::VOID_POINTER)
                    && a != Term::NULL
                    && b != Term::NULL
                {
                    [a, b]
                        .into_iter()
                        .for_each(|pointer| self.note_stray(pointer));
                }
                let outcome = match comparison {
                    Comparison::Equal => self.equal(a, b),
                    Comparison::Less if is_pointer => {
                        if let Some(ranks) = self.pointer_ranks(a, b) {
                            self.note_comparison(ranks, true);
                        }
                        self.pointer_less(a, b)
                    }
                    Comparison::Less => self.less_here(self.types.sign(left.ty), a, b),
                };
                self.note_outcome([a, b], outcome);
                outcome
            }
            ExprKind::Not(inner) => !self.value(inner),
            ExprKind::And(a, b) => {
                let a = self.value(a);
                let b = self.guarded(a, b).unwrap_or(Term::FALSE);
                self.terms.and(a, b)
            }
            ExprKind::Or(a, b) => {
                let a = self.value(a);
                let b = self.guarded(!a, b).unwrap_or(Term::TRUE);
                self.terms.or(a, b)
            }
            ExprKind::Choose(condition, a, b) => {
                let condition = self.value(condition);
                let condition = self.refine(condition);
                match (self.guarded(condition, a), self.guarded(!condition, b)) {
                    (Some(a), Some(b)) => self.terms.ite(condition, a, b),
                    (a, b) => a.or(b).expect("a condition is not both true and false"),
                }
            }
            ExprKind::Advance(pointer, count) => {
                let pointee = self
                    .types
                    .pointee(pointer.ty)
                    .expect("only a pointer is advanced");
                let (pointer, count) = (self.value(pointer), self.value(count));
                self.open_members(count);
                let (pointer, row) = self.unmark(pointer);
                let row = self.along(row, count, self.types.size(pointee));
                let address = self.advance(pointer, count, pointee, None);
                self.mark(address, row)
            }
            ExprKind::Distance(a, b) => {
                let (a, b) = (self.unmarked(a), self.unmarked(b));
                self.distance(a, b)
            }
            ExprKind::Unmodelled(what, span) => {
                if self.reading.is_code && self.types.pointee(expression.ty).is_some() {
                    self.escape_everything();
                }
                let value = self.unknown_value(what, expression.ty);
                if self.origins.is_in_library {
                    self.origins.add_input(value);
                }
                self.approximate(
                    ApproximationKind::Unmodelled(what.to_string()),
                    *span,
                    Some(value),
                );
                value
            }
            ExprKind::At(moment, inner) => self.value_at(*moment, inner),
            ExprKind::Valid(pointer) | ExprKind::Member(pointer) => {
                let ty = (self.types.pointee(pointer.ty)).expect("only a pointer is valid");
                let (kind, size) = (kind_of(self.types, ty), self.long(self.types.size(ty)));
                let is_member = matches!(expression.kind, ExprKind::Member(_));
                let (address, exempt) = (
                    self.value(pointer),
                    if is_member {
                        self.reading.exempt.clone()
                    } else {
                        vec![]
                    },
                );
                let (address, row) = self.unmark(address);
                self.note_measured(address, matches!(pointer.kind, ExprKind::Advance(..)));
                let is_live = self.was_member(self.now.heap.life, &exempt, kind, address);
                let is_in_row = self.fits_row(row, size);
                let mut is_valid = self.terms.and(is_live, is_in_row);
                if matches!(pointer.kind, ExprKind::Advance(..)) {
                    let stays = self.stays_in_member(address);
                    is_valid = self.terms.and(is_valid, stays);
                }
                // It follows, but only by a case split.
                let is_null = self.is_nowhere(address);
                self.terms.and(self.refine(!is_null), self.refine(is_valid))
            }
            ExprKind::IsString(pointer) => {
                let pointer = self.unmarked(pointer);
                self.is_string(pointer)
            }
            ExprKind::Separated(a, b) => self.separated(a, b),
            ExprKind::ForAll(variable, body) => self.for_all(*variable, body),
            ExprKind::Holds(predicate, arguments) => self.holds(*predicate, arguments),
            // Only an entry with a footprint can tell what it means.
            ExprKind::Spatial(_) => {
                let value = self.unknown_value("spatial", TypeId::BOOL);
                self.approximate(
                    ApproximationKind::Unmodelled("a spatial formula".into()),
                    self.span,
                    Some(value),
                );
                value
            }
            ExprKind::Observe(observation) => self.observe_run(observation),
            ExprKind::Subject => self.reading.subject,
            // Only a guess reads it as a value. A run goes by `stall`.
            ExprKind::Stalls(_) => Term::FALSE,
        }
    }

    /// The value, without the row that it may point into.
    pub(super) fn unmarked(&mut self, expression: &Expr) -> Term {
        let value = self.value(expression);
        self.unmark(value).0
    }

    /// Under a quantifier it is a function of the variable, since it need not be the same for all.
    pub(super) fn unknown_value(&mut self, name: &str, ty: TypeId) -> Term {
        if !self.reading.is_open {
            return self.garbage(name, ty);
        }
        let function = self.terms.declare(Declaration {
            name: format!("{name}(%)"),
            sort: self.sort(ty),
            below: None,
        });
        self.terms.apply(function, Term::BOUND)
    }

    /// Nothing if the guard is plainly false.
    fn guarded(&mut self, guard: Term, expression: &Expr) -> Option<Term> {
        let outer = self.reading.guard;
        let guard = Some(guard).filter(|&guard| guard != Term::FALSE)?;
        self.reading.guard = self.terms.and(outer, guard);
        let value = self.value(expression);
        self.reading.guard = outer;
        Some(value)
    }

    fn read_place(&mut self, place: &Place) -> Term {
        match place.kind {
            PlaceKind::Local(local) if !self.function().locals[local].in_memory => {
                self.variable(local)
            }
            _ => {
                let (goals, accesses) = (self.findings.goals.len(), self.accesses(place));
                let Some(&first) = accesses.first() else {
                    return self.garbage("nothing", place.ty);
                };
                let value = self.read(&accesses, place.fault_site());
                if self.reading.is_code && self.types.is_raw(place.ty) {
                    let address = self.start_of(first);
                    self.note_character(value, address, accesses.len() > 1, goals);
                }
                value
            }
        }
    }

    pub(super) fn variable(&mut self, local: LocalId) -> Term {
        let slot = self.slot(local);
        let bound = self
            .reading
            .bound
            .iter()
            .rev()
            .find(|(bound, _)| *bound == slot)
            .map(|&(_, value)| value);
        let value = bound.or(self.now.variables.get(slot)).unwrap_or_else(|| {
            let local = &self.function().locals[local];
            let value = self.garbage(&local.name, local.ty);
            self.now.variables.set(slot, Some(value));
            value
        });
        let value = self.refine(value);
        // An annotation may read an earlier state, and compare it with this one.
        let runs = match self.reading.is_code {
            true => super::ranges::Runs::OnThisPath,
            false => super::ranges::Runs::All,
        };
        self.recall(value, runs);
        value
    }

    pub(super) fn set_variable(&mut self, local: LocalId, value: Term) {
        let declared = &self.function().locals[local];
        if declared.role == Role::Named && matches!(self.terms.node(value), Node::Ite(..)) {
            self.names
                .entry(value)
                .or_insert_with(|| declared.name.clone());
        }
        if declared.role == Role::Named
            && self.terms.sort(value) == Sort::Pointer
            && !self.function().parameters.contains(&local)
        {
            self.custodies
                .insert((value, super::custody::Custody::Kept));
        }
        self.now.variables.set(self.slot(local), Some(value));
    }

    /// The expression's value when a variable has the one given.
    pub(super) fn value_with(&mut self, variable: LocalId, value: Term, expression: &Expr) -> Term {
        self.reading.bound.push((self.slot(variable), value));
        let result = self.annotation(expression);
        self.reading.bound.pop();
        result
    }

    fn separated(&mut self, a: &Expr, b: &Expr) -> Term {
        let [(a, type_a), (b, type_b)] = [a, b].map(|it| {
            (
                self.unmarked(it),
                self.types.pointee(it.ty).unwrap_or(TypeId::VOID),
            )
        });
        self.memory.mixes_types |= type_a != type_b;
        // Typed objects overlap only if one is a part of the other, unless unions or bytes are in play.
        let is_typed = |ty| {
            !self.types.is_raw(ty) && !self.outline.has_union(ty) && !self.outline.is_in_union(ty)
        };
        let are_typed = is_typed(type_a)
            && is_typed(type_b)
            && self.is_plain_pointer(a, type_a)
            && self.is_plain_pointer(b, type_b);
        let overlaps = if are_typed || type_a == type_b {
            let [within_a, within_b] =
                [(a, type_a, b, type_b), (b, type_b, a, type_a)].map(|(outer, ty, inner, part)| {
                    let area = self.area(outer, ty, super::memory::Class::Any);
                    self.holds_object(area, kind_of(self.types, part), inner)
                });
            self.terms.or(within_a, within_b)
        } else {
            let [within_a, within_b] =
                [(a, type_a, b), (b, type_b, a)].map(|(outer, ty, inner)| {
                    let (distance, size) = (
                        self.distance_within(inner, outer),
                        self.long(self.types.size(ty)),
                    );
                    self.terms.less(Sign::Unsigned, distance, size)
                });
            self.terms.or(within_a, within_b)
        };
        let (a_is_null, b_is_null) = (self.is_null(a), self.is_null(b));
        self.terms.any([a_is_null, b_is_null, !overlaps])
    }

    /// A new formula that implies the body everywhere, and whose negation has a witness.
    fn for_all(&mut self, variable: LocalId, body: &Expr) -> Term {
        if self.reading.is_open {
            // A universal has one variable, so an inner quantifier stays unknown there.
            return self.unknown_value("forall", TypeId::BOOL);
        }
        let local = &self.function().locals[variable];
        let (holds, sort) = (self.coin("forall"), self.sort(local.ty));
        let witness = self.terms.fresh(&local.name, sort, None);
        self.adopt(witness, local.ty, Provenance::Entry);
        let open = match sort {
            Sort::Bool => self.unknown_value("forall", TypeId::BOOL),
            _ => self.terms.resize(Sign::Signed, Term::BOUND, sort),
        };
        let [at_witness, everywhere] = [witness, open].map(|value| {
            self.reading.is_open = value == open;
            let body = self.value_with(variable, value, body);
            self.reading.is_open = false;
            body
        });
        let (fails, body) = (
            self.terms.or(holds, !at_witness),
            self.terms.implies(holds, everywhere),
        );
        self.add_fact(fails);
        let universal = self.add_universal(body, Origin::Annotation(self.span), None);
        if let Sort::Int(_) = sort {
            self.reading.over_integers.push((universal, body));
            let index = self
                .terms
                .resize(self.types.sign(local.ty), witness, Sort::Int(64));
            self.note_index(index);
        }
        holds
    }

    pub(super) fn note_index(&mut self, index: Term) {
        const MOST: usize = 24;
        if !self.terms.has_bound(index)
            && self.reading.indices.len() < MOST
            && !self.reading.indices.contains(&index)
        {
            self.reading.indices.push(index);
        }
    }

    /// Each universal over integers, at each index that the run has used.
    pub(super) fn index_instances(&mut self) -> Vec<(UniversalId, Term)> {
        let is_kept = |&(id, body): &(UniversalId, Term)| {
            self.hypotheses
                .universals
                .entries()
                .any(|it| (it.0, it.1.body) == (id, body))
        };
        let universals: Vec<UniversalId> = self
            .reading
            .over_integers
            .iter()
            .copied()
            .filter(is_kept)
            .map(|it| it.0)
            .collect();
        let mut instances = Vec::new();
        for universal in universals {
            for &index in &self.reading.indices {
                instances.push((
                    universal,
                    self.terms.resize(Sign::Signed, index, Sort::Pointer),
                ));
            }
        }
        instances
    }
}
