//! Counterexamples and reports: the interpreter's judgement, each format, and the reproducers.

mod formats;
mod interpreter;
mod reproducers;
