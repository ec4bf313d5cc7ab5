//! Checks C files against axioms: everything that asks the prover more than once.

use std::path::{Path, PathBuf};

use crate::base::{Diagnostic, Sources};
use crate::lower;
use crate::report::Report;
use crate::rewrite::Theory;

#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "checking")]
pub struct Options {
    /// Also prove that no run dereferences NULL or freed memory, or leaves a pointer dangling
    #[arg(long)]
    pub memory_safety: bool,
    /// Print each proof, and the loop invariants that were inferred
    #[arg(long)]
    pub explain: bool,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Whether each obligation is also written as SMT-LIB.
    #[arg(skip)]
    pub export: bool,
    #[command(flatten)]
    pub source: lower::Options,
}

/// `progress` is told how many entries are done, and how many there are.
pub fn check(
    axioms: &Path,
    files: &[PathBuf],
    options: &Options,
    sources: &mut Sources,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report, Diagnostic> {
    let theory = Theory::load(axioms, sources)?;
    let lowered = lower::lower(files, &options.source, &theory.axioms, sources)?;
    progress(0, lowered.program.entries.len());
    Err(Diagnostic::new("checking C is not built yet"))
}
