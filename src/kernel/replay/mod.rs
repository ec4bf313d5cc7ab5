//! Runs a function on a concrete heap, to confirm a counterexample.

mod witness;

pub use witness::{Choice, Object, Witness, Write};

/// A run that has been seen to fail. Only this module can make one.
#[derive(Debug)]
pub struct Counterexample {}
