//! Runs a function on a concrete heap, byte by byte, to confirm a counterexample.
//!
//! Every `refuted` rests on this module and on nothing in the prover. `start` checks that the witness is a state in
//! which the function may be entered, `machine`, `eval` and `calls` run it, and `claims` judges it. `describe` only puts
//! a finished run into words, so a fault there changes no verdict.

mod calls;
mod claims;
mod contents;
mod describe;
mod eval;
mod holdings;
mod leaks;
mod library;
mod machine;
mod memory;
mod numbering;
mod observations;
mod outcome;
mod quantify;
mod recursive;
#[cfg(test)]
mod runs;
mod spatial;
mod start;
#[cfg(test)]
mod tests;
mod trace;
mod witness;

pub use claims::Exempt;
pub use contents::{Unknown, Value};
pub use describe::{
    Counterexample, Culprit, Evidence, Failure, Heap, HeapObject, RunStep, Slot, globals_of,
};
pub use memory::{Memory, Origin, Region};
pub use outcome::Inconclusive;
#[cfg(test)]
pub use runs::{Run, run, run_with, run_within};
pub use start::Tables;
pub use trace::Decision;
pub use witness::{Choice, Chooser, Object, Question, Witness, Write};

use crate::ir::{Claim, ClaimKind, FunctionId, Program};
use machine::Machine;
use outcome::Stop;
use witness::Script;

/// Runs `entry` as the witness says, and succeeds only if that run is a legal one and fails `target`.
pub fn confirm(
    program: &Program,
    entry: FunctionId,
    witness: &Witness,
    target: Claim,
    memory_safety: bool,
) -> Result<Counterexample, Inconclusive> {
    let mut script = Script::new(witness);
    let mut machine = Machine::new(program, &mut script, memory_safety);
    machine.target = Some(target);
    machine.trace = Some(trace::Trace::default());
    match machine.run(entry, witness) {
        Err(Stop::Target(fault)) => Ok(Counterexample::of(&mut machine, target, &fault)),
        Err(Stop::Early(why)) => Err(*why),
        Ok(()) => Err(machine
            .undecided
            .remove(&target)
            .unwrap_or(Inconclusive::ClaimHolds)),
    }
}

/// Runs an implementation until it fails `target` or, if that is the claim that it refines, until it returns.
pub fn exhibit(
    program: &Program,
    [implementation, specification]: [FunctionId; 2],
    witness: &Witness,
    target: Claim,
    memory_safety: bool,
) -> Result<Counterexample, Inconclusive> {
    let mut script = Script::new(witness);
    // Either function's contract may be the one that says what is detached.
    let is_admitted = Machine::new(program, &mut script, memory_safety)
        .start(specification, witness)
        .is_ok();
    let mut machine = Machine::new(program, &mut script, memory_safety);
    (machine.target, machine.trace, machine.is_admitted) =
        (Some(target), Some(trace::Trace::default()), is_admitted);
    match machine.run(implementation, witness) {
        Err(Stop::Target(fault)) => Ok(Counterexample::of(&mut machine, target, &fault)),
        Err(Stop::Early(why)) => Err(*why),
        Ok(()) if target.kind == ClaimKind::Refines => Ok(Counterexample::of(
            &mut machine,
            target,
            &outcome::Fault::Unmatched,
        )),
        Ok(()) => Err(Inconclusive::ClaimHolds),
    }
}
