//! Puts a failed run into words.
use super::machine::Machine;
use super::outcome::Fault;
use crate::ir::Claim;

/// A run that has been seen to fail. Only this module can make one.
#[derive(Debug)]
pub struct Counterexample {
    claim: Claim,
}

pub(super) fn counterexample(_: &mut Machine, claim: Claim, _: &Fault) -> Counterexample {
    Counterexample { claim }
}
