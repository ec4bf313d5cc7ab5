//! The rules of a theory as users see them.

use super::Theory;
use super::complete::{Instance, Rule, System};
use super::word::Equations;
use crate::base::Budget;
use crate::logic::axiom::{AxiomId, Path};

/// The steps for spelling out one rule's derivation, which can be exponentially longer than the stored one.
const INSTANCE_BUDGET: u64 = 20_000;

/// `p.left -> p.right`. Wherever all that the left side dereferences is a member, so is all that the right side does,
/// and the two are equal. So a rule needs no guard, but may only be used from left to right.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathRule {
    pub left: Path,
    pub right: Path,
    /// The path in which two left sides overlapped to give this rule, if it came about that way.
    pub overlap: Option<Path>,
    /// The rule at `t` follows from each of these axioms at `t.path`. Empty if they are too many to list.
    pub instances: Vec<(Path, AxiomId)>,
}

impl PathRule {
    /// The axiom that this rule merely orients. Any other rule is derived.
    pub fn axiom(&self) -> Option<AxiomId> {
        match &self.instances[..] {
            [(position, axiom)] if position.0.is_empty() && self.overlap.is_none() => Some(*axiom),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Rules {
    pub rules: Vec<PathRule>,
    pub confluent: bool,
}

impl Rules {
    pub fn of(theory: &Theory) -> Self {
        let system = &theory.analysis.system;
        let rules = system.rules.iter().map(|rule| theory.equations.path_rule(system, rule)).collect();
        Self { rules, confluent: system.confluent }
    }
}

/// These take a system that was completed from a prefix of the equations.
impl Equations {
    pub(super) fn axiom_instances<'a>(&self, instances: impl Iterator<Item = &'a Instance>) -> Vec<(Path, AxiomId)> {
        let mut instances: Vec<_> =
            instances.map(|(position, number)| (self.alphabet.path(position), self.axioms[*number as usize])).collect();
        instances.dedup();
        instances
    }

    pub(super) fn instances_of(&self, system: &System, rule: &Rule) -> Vec<(Path, AxiomId)> {
        let Some(derivations) = &system.derivations else { return Vec::new() };
        let instances = derivations.instances([(Vec::new(), rule.lemma)], &mut Budget::new(INSTANCE_BUDGET));
        self.axiom_instances(instances.iter().flatten())
    }

    fn path_rule(&self, system: &System, rule: &Rule) -> PathRule {
        let overlap = system.derivations.as_ref().and_then(|all| all.0[rule.lemma as usize].overlap.as_ref());
        PathRule {
            left: self.alphabet.path(&rule.left),
            right: self.alphabet.path(&rule.right),
            overlap: overlap.map(|word| self.alphabet.path(word)),
            instances: self.instances_of(system, rule),
        }
    }
}
