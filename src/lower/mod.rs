//! C files to an [`ir::Program`]. All that is peculiar to C is here, and no other module names the C front end.

mod options;

use std::path::PathBuf;

pub use options::{Options, normalise_arguments};

use crate::base::{Diagnostic, Sources};
use crate::ir;
use crate::logic::axiom::AxiomSet;

#[derive(Debug)]
pub struct Lowered {
    pub program: ir::Program,
    /// What the lowering takes for granted about this program, as sentences for the report.
    pub assumptions: Vec<String>,
    /// What the source asks for and nothing checks.
    pub warnings: Vec<Diagnostic>,
}

/// Reads, links and lowers the files, and binds the axioms to their structs. It needs a large stack.
pub fn lower(_: &[PathBuf], _: &Options, _: &AxiomSet, _: &mut Sources) -> Result<Lowered, Diagnostic> {
    Err(Diagnostic::new("C files cannot be read yet"))
}
