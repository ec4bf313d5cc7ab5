//! What is known of one entry.

use std::collections::BTreeMap;

use super::Context;
use super::needs::Reliance;
use super::vacuity::Vacuity;
use crate::ir::{Claim, ClaimKind, FunctionId, Program};
use crate::report::{Doubt, Engine, Finding, InferredInvariant, Warning};

#[derive(Debug)]
pub struct Settlement {
    pub finding: Finding,
    pub engine: Engine,
    pub smt_lib: Option<String>,
}

#[derive(Debug)]
pub struct Checked {
    pub entry: FunctionId,
    pub claims: BTreeMap<Claim, Settlement>,
    /// The functions whose contracts the proofs take for true.
    pub trusted: Vec<FunctionId>,
    /// Those of them whose contracts stand in for their bodies.
    pub summarised: Vec<FunctionId>,
    pub reliance: Reliance,
    pub unseen: Vec<String>,
    pub vacuity: Vacuity,
    pub warnings: Vec<Warning>,
    pub inferred: Vec<InferredInvariant>,
    /// Preconditions, in ACSL, under which refuted claims are proved.
    pub cures: BTreeMap<Claim, String>,
    pub exploration: Exploration,
}

/// What has come of exploring the lists and trees that an entry is handed. A larger allowance does not help that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exploration {
    Untried,
    InVain,
    Fruitful,
}

impl Checked {
    pub fn new(entry: FunctionId) -> Self {
        let (claims, trusted, vacuity, warnings, inferred) = Default::default();
        Self {
            entry,
            claims,
            summarised: Vec::new(),
            reliance: Reliance::default(),
            unseen: Vec::new(),
            cures: BTreeMap::new(),
            exploration: Exploration::Untried,
            trusted,
            vacuity,
            warnings,
            inferred,
        }
    }

    /// Every claim that the entry may meet, each unknown for this reason.
    pub fn given_up(context: Context, entry: FunctionId, doubt: &Doubt) -> Self {
        let mut claims = context.outline.written_claims(entry, &[]);
        claims.extend(context.outline.obligations_within(&[entry]));
        let function = &context.program.functions[entry];
        if function.result.is_some() || context.options.memory_safety {
            claims.push(Claim::new(ClaimKind::Memory, function.span));
        }

        claims.retain(|claim| context.program.safety.checks(claim.kind));
        let unknown = || Settlement {
            finding: Finding::Unknown(doubt.clone()),
            engine: Engine::NormalForm,
            smt_lib: None,
        };
        Self {
            claims: claims.into_iter().map(|claim| (claim, unknown())).collect(),
            ..Self::new(entry)
        }
    }

    /// Takes over the counterexamples of an earlier round, and unless this one `stands_alone`, its proofs with all that they rest on.
    pub fn inherit(&mut self, earlier: Self, stands_alone: bool) {
        for (claim, settlement) in earlier.claims {
            match settlement.finding {
                Finding::Refuted(_) => _ = self.claims.insert(claim, settlement),
                Finding::Proved { .. } if !stands_alone => {
                    _ = self.claims.entry(claim).or_insert(settlement)
                }
                _ => {}
            }
        }
        if !stands_alone {
            self.trusted.extend(earlier.trusted);
            self.summarised.extend(earlier.summarised);
            self.unseen.extend(earlier.unseen);
            self.warnings.extend(earlier.warnings);
            self.inferred.extend(earlier.inferred);
            self.reliance.absorb(earlier.reliance);
            self.vacuity.reached.extend(earlier.vacuity.reached);
            self.exploration = earlier.exploration;
        }
    }

    pub fn is_settled(&self) -> bool {
        self.claims
            .values()
            .all(|it| !matches!(it.finding, Finding::Unknown(_)))
    }

    /// Whether a call that meets the contract may still fail in the function, or be left with pointers that dangle.
    pub fn is_needy(&self, program: &Program) -> bool {
        let is_open = |(claim, settlement): (&Claim, &Settlement)| {
            claim.kind.depends_on_caller() && !matches!(settlement.finding, Finding::Proved { .. })
        };
        program.functions[self.entry].contract.is_some()
            && (!self.reliance.needs.is_empty()
                || !self.reliance.keeps_promises
                || self.claims.iter().any(is_open))
    }

    /// Whether all that a caller would assume on return is proved.
    pub fn keeps_contract(&self, program: &Program) -> bool {
        let function = &program.functions[self.entry];
        // A caller also relies on the function's staying within its footprint, and leaking nothing.
        let is_promised = |claim: &Claim| {
            claim.site == function.span
                || claim.kind != ClaimKind::Assert && function.has_spatial_contract()
        };
        let mut promises = self.claims.iter().filter(|(claim, _)| is_promised(claim));
        function.contract.is_none()
            || promises.all(|(_, it)| matches!(it.finding, Finding::Proved { .. }))
    }
}
