//! Axiom files, completion and queries.

mod language;
mod saturation;
