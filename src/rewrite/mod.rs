//! Field paths as words: Knuth-Bendix completion offline, and hypotheses on top of it online.

pub mod closure;
mod theory;

pub use theory::Theory;
