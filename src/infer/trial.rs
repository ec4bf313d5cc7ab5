//! Puts a specification to the checker.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::law::Law;
use super::specification::{Line, Specification};
use crate::base::{Diagnostic, Overlay, Sources, Span};
use crate::ir::{ClaimKind, FunctionId, Program};
use crate::report::{Concern, Finding, Report, Verdict};
use crate::verify::{self, Depth, Session};

/// The name under which the checker reads a draft. No such file is made.
const DRAFT: &str = "<inferred>.ax";

pub struct Court<'a> {
    pub program: &'a Program,
    pub files: &'a [PathBuf],
    pub options: &'a verify::Options,
}

/// How one function fares.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub refuted: usize,
    pub unknown: usize,
    /// Those of the refuted that a contract brings with it: its `assigns`, and what it asks of a call.
    pub breaches: usize,
    /// Those of the refuted that a need could cover.
    pub faults: usize,
    /// No heap meets its `requires`.
    pub is_vacuous: bool,
    /// It is not proved to keep the axioms.
    pub is_doubtful: bool,
    /// By the text of the clause.
    pub postconditions: BTreeMap<String, Verdict>,
    /// A law that it leaves false, on return or at a call, and the line of the last store that bears on that.
    pub broken: Option<(Law, String)>,
}

impl Outcome {
    pub fn is_no_worse_than(&self, other: &Self) -> bool {
        self.refuted <= other.refuted
            && self.refuted + self.unknown <= other.refuted + other.unknown
    }
}

impl Court<'_> {
    /// Checks these functions. A line that the checker cannot read, say for a type that its file lacks, is struck out.
    pub fn hear(
        &self,
        draft: &mut Specification,
        functions: &BTreeSet<FunctionId>,
    ) -> Result<BTreeMap<FunctionId, Outcome>, Diagnostic> {
        let mut options = self.options.clone();
        let names = functions
            .iter()
            .map(|&id| self.program.functions[id].name.clone());
        options.source.functions = names.collect();
        while !functions.is_empty() {
            let lines = draft.lines(&self.program.types);
            let mut sources = Sources::over(Overlay::new([(
                DRAFT.into(),
                draft.text(&self.program.types),
            )]));
            let result = Session::open(Path::new(DRAFT), self.files, &options, &mut sources)
                .and_then(|session| {
                    session.check(&session.program().entries, Depth::Probe, &sources)
                });
            let line_at = |span: Span| {
                (sources[span.file].name == DRAFT).then(|| &lines[sources.line(span) - 1].0)
            };
            let error = match result {
                Ok(reports) => {
                    return Ok(functions
                        .iter()
                        .map(|&id| (id, self.outcome(id, &reports, &sources, line_at)))
                        .collect());
                }
                Err(error) => error,
            };
            match error.span.and_then(line_at) {
                Some(Line::Law(law)) => draft.laws.retain(|other| other != law),
                Some(Line::Heading(function)) => _ = draft.contracts.remove(function),
                Some(Line::Clause(function, clause)) => {
                    let contract = draft.contracts.get_mut(function).expect("it has a line");
                    contract.clauses.retain(|other| other != clause);
                }
                Some(Line::Idle(unseen)) => _ = draft.idle.remove(unseen),
                _ => {
                    return Err(Diagnostic {
                        span: None,
                        ..error
                    });
                }
            }
        }
        Ok(BTreeMap::new())
    }

    fn outcome<'l>(
        &self,
        id: FunctionId,
        reports: &[Report],
        sources: &Sources,
        line_at: impl Fn(Span) -> Option<&'l Line>,
    ) -> Outcome {
        let name = &self.program.functions[id].name;
        let mut outcome = Outcome::default();
        for obligation in reports
            .iter()
            .flat_map(|report| &report.obligations)
            .filter(|obligation| obligation.function == *name)
        {
            let (claim, verdict) = (obligation.claim, obligation.verdict());
            outcome.is_doubtful |= claim.kind == ClaimKind::Preserves && verdict != Verdict::Proved;
            if let (ClaimKind::Ensures, Some((span, _))) = (claim.kind, claim.clause)
                && let Some(Line::Clause(_, clause)) = line_at(span)
            {
                outcome.postconditions.insert(clause.text.clone(), verdict);
            }
            match &obligation.finding {
                Finding::Proved { .. } => {}
                Finding::Unknown(_) => outcome.unknown += 1,
                Finding::Refuted(run) => {
                    outcome.refuted += 1;
                    outcome.faults += usize::from(claim.kind.depends_on_caller());
                    outcome.breaches += usize::from(matches!(
                        claim.kind,
                        ClaimKind::Assigns | ClaimKind::Requires
                    ));
                    if let Some(Line::Law(law)) = run.failure().axiom.and_then(&line_at)
                        && matches!(claim.kind, ClaimKind::Preserves | ClaimKind::Requires)
                    {
                        let place =
                            sources.locate(run.last_store().unwrap_or(obligation.claim.site));
                        outcome.broken =
                            Some((law.clone(), format!("{}:{}", place.file, place.line)));
                    }
                }
            }
        }
        let mut vacuities = reports
            .iter()
            .flat_map(|report| &report.warnings)
            .filter(|warning| warning.concern == Concern::Vacuity);
        outcome.is_vacuous =
            vacuities.any(|warning| warning.span.is_some_and(|span| sources.text(span) == name));
        outcome
    }
}
