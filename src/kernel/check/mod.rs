//! The proof checker. It searches for nothing and shares no code with the search, only the meaning of terms.

mod lemmas;
mod paths;
mod rewriting;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

pub use self::lemmas::Lemmas;
pub use self::paths::{Guards, PathChecker};

use crate::base::Id;
use crate::logic::bits::Sign;
use crate::logic::derivation::{Corollary, Derivation, Rule, Step, StepId};
use crate::logic::{Hypotheses, Node, Sort, Term, Terms};

/// Evidence that some formulas contradict the hypotheses. Only [`Checker`] can make one.
#[derive(Debug, Clone, Copy)]
pub struct Proof {
    last: StepId,
}

impl Proof {
    pub fn last_step(self) -> StepId {
        self.last
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("a step cites a later one")]
    Circular,
    #[error("a step states a term that is not a formula")]
    NotAFormula,
    #[error("a step is not the hypothesis that it cites")]
    NotAHypothesis,
    #[error("a step does not follow from the connective that it cites")]
    NotADefinition,
    #[error("a resolution does not end in a contradiction")]
    Unresolved,
    #[error("a rewrite is not justified")]
    BadRewrite,
    #[error("rewriting does not end in a contradiction")]
    NoContradiction,
    #[error("the rules, where they hold, do not join two paths")]
    BadPaths,
    #[error("the last step speaks of something that was not assumed")]
    WrongConclusion,
}

/// Checks the steps of one growing derivation, each once, however many proofs cite it.
#[derive(Debug, Default)]
pub struct Checker {
    checked: Vec<bool>,
    /// Without it, no proof may use a derived rule.
    pub paths: Option<PathChecker>,
}

impl Checker {
    /// Confirms that step `last` shows that `assumed` cannot all hold under the hypotheses.
    pub fn check(
        &mut self,
        terms: &mut Terms,
        hypotheses: &Hypotheses,
        derivation: &Derivation,
        last: StepId,
        assumed: &[Term],
    ) -> Result<Proof, Flaw> {
        // A proof mostly rests on the latest assumptions, or else on very many.
        let mut denied: FxHashSet<Term> = derivation[last].clause.iter().copied().collect();
        let is_spent = denied.is_empty()
            || assumed
                .iter()
                .rev()
                .any(|&formula| denied.remove(&!formula) && denied.is_empty());
        require(is_spent, Flaw::WrongConclusion)?;
        self.checked.resize(derivation.len(), false);
        let mut waiting = vec![last];
        while let Some(id) = waiting.pop() {
            if std::mem::replace(&mut self.checked[id.index()], true) {
                continue;
            }
            let step = &derivation[id];
            let mut verdict = check_step(terms, hypotheses, self.paths.as_mut(), derivation, step);
            if let Rule::Resolution(cited) = &step.rule {
                waiting.extend(cited);
                verdict = verdict.and(require(
                    cited.iter().all(|&earlier| earlier < id),
                    Flaw::Circular,
                ));
            }
            // Steps marked on the way here may rest on the flawed one.
            verdict.inspect_err(|_| self.checked.clear())?;
        }
        Ok(Proof { last })
    }

    /// Confirms a step that cites no other, and gives it as a formula.
    pub fn check_lemma(
        &mut self,
        terms: &mut Terms,
        hypotheses: &Hypotheses,
        step: &Step,
    ) -> Result<Term, Flaw> {
        require(!matches!(step.rule, Rule::Resolution(_)), Flaw::Circular)?;
        check_step(
            terms,
            hypotheses,
            self.paths.as_mut(),
            &Derivation::default(),
            step,
        )?;
        Ok(terms.any(step.clause.iter().copied()))
    }
}

fn require(holds: bool, flaw: Flaw) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(flaw) }
}

fn check_step(
    terms: &mut Terms,
    hypotheses: &Hypotheses,
    paths: Option<&mut PathChecker>,
    derivation: &Derivation,
    step: &Step,
) -> Result<(), Flaw> {
    let clause = step.clause.as_slice();
    require(
        clause
            .iter()
            .all(|&formula| terms.sort(formula) == Sort::Bool),
        Flaw::NotAFormula,
    )?;
    let states = |formula: Option<Term>| {
        require(
            formula.is_some_and(|f| clause.contains(&f)),
            Flaw::NotAHypothesis,
        )
    };
    match &step.rule {
        Rule::Fact(index) => states(hypotheses.facts.get(*index).copied()),
        Rule::Instance(id, pointer) => {
            let universal = hypotheses
                .universals
                .get(id.index())
                .filter(|_| terms.sort(*pointer) == Sort::Pointer);
            states(universal.map(|universal| terms.substitute(universal.body, *pointer)))
        }
        Rule::Corollary(corollary, pointer) => require(
            paths.is_some_and(|paths| {
                is_corollary(terms, paths, hypotheses, clause, *corollary, *pointer)
            }),
            Flaw::NotAHypothesis,
        ),
        Rule::Paths(proof) => paths
            .and_then(|paths| paths.check(terms, hypotheses, clause, proof))
            .ok_or(Flaw::BadPaths),
        Rule::Limit(term) => states(terms.limit(*term).map(|limit| {
            let limit = terms.constant(Sort::Pointer, limit.into());
            terms.less_atom(Sign::Signed, *term, limit)
        })),
        Rule::Definition(gate) => require(
            defines(terms, gate.positive(), clause),
            Flaw::NotADefinition,
        ),
        Rule::ExcludedMiddle => require(
            clause.iter().any(|&formula| clause.contains(&!formula)),
            Flaw::NotADefinition,
        ),
        Rule::Trichotomy => require(is_trichotomy(terms, clause), Flaw::NotADefinition),
        Rule::Rewriting(rewrites, end) => rewriting::check(terms, clause, rewrites, end),
        Rule::Resolution(cited) => resolves(derivation, clause, cited),
    }
}

fn is_corollary(
    terms: &mut Terms,
    paths: &mut PathChecker,
    hypotheses: &Hypotheses,
    clause: &[Term],
    corollary: Corollary,
    pointer: Term,
) -> bool {
    let Corollary {
        universal,
        antecedent,
        consequent,
    } = corollary;
    let universal = hypotheses.universals.get(universal.index());
    let guards = universal.and_then(|it| paths.guards(terms, it.body, antecedent, consequent));
    guards.is_some_and(|guards| guards.iter().all(|&guard| clause.contains(&!guard)))
        && terms.sort(pointer) == Sort::Pointer
        && clause.contains(&!paths.substitute(terms, antecedent, pointer))
        && clause.contains(&paths.substitute(terms, consequent, pointer))
}

/// Whether the clause holds on every row of the gate's truth table.
fn defines(terms: &Terms, gate: Term, clause: &[Term]) -> bool {
    let has = |formula: Term| clause.contains(&formula);
    terms.sort(gate) == Sort::Bool
        && match terms.node(gate) {
            Node::Constant(_) => has(Term::TRUE),
            Node::And(a, b) => {
                (has(!gate) && (has(a) || has(b))) || (has(gate) && has(!a) && has(!b))
            }
            Node::Ite(condition, a, b) => {
                [(condition, a), (!condition, b)]
                    .iter()
                    .any(|&(taken, branch)| {
                        has(!taken) && ((has(!gate) && has(branch)) || (has(gate) && has(!branch)))
                    })
            }
            _ => false,
        }
}

fn is_trichotomy(terms: &mut Terms, clause: &[Term]) -> bool {
    clause.iter().any(|&formula| match terms.node(formula) {
        Node::Less(sign, a, b) if !formula.is_negated() => {
            clause.contains(&terms.less_atom(sign, b, a))
                && clause.contains(&terms.equal_atom(a, b))
        }
        _ => false,
    })
}

fn resolves(derivation: &Derivation, clause: &[Term], cited: &[StepId]) -> Result<(), Flaw> {
    let mut refuted: FxHashSet<Term> = clause.iter().copied().collect();
    for id in cited {
        let step = derivation.get(id.index()).ok_or(Flaw::Circular)?;
        let mut open = step
            .clause
            .iter()
            .filter(|formula| !refuted.contains(formula));
        let Some(&forced) = open.next() else {
            return Ok(());
        };
        require(open.all(|&other| other == forced), Flaw::Unresolved)?;
        refuted.insert(!forced);
    }
    Err(Flaw::Unresolved)
}
