//! What decides whether a result is believed. `check` checks proofs, and `replay` runs counterexamples. Neither searches.

pub mod check;
pub mod replay;
