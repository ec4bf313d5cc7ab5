//! A program that is read once, and whose entries are then checked as they are asked for.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Context, Options, check_entries, cure, on_threads, prepare, schedule, summary};
use crate::base::{Diagnostic, Sources};
use crate::ir::{FunctionId, Program};
use crate::lower::Lowered;
use crate::report::{Report, Warning};
use crate::rewrite::Theory;
use crate::vc::Outline;

pub(super) const PROBE_ALLOWANCE: u64 = 150_000;

pub struct Session<'a> {
    theory: Theory,
    lowered: Lowered,
    options: &'a Options,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// With no try at a proof, so that a plain bug is found at once.
    Hunt,
    /// With the least budget, and with every contract taken for true.
    Glance,
    /// With less still and with no contract taken for true: enough for easy proofs and small counterexamples.
    Probe,
    /// As a run of these entries alone would.
    Full,
}

impl<'a> Session<'a> {
    pub fn open(
        axioms: &Path,
        files: &[PathBuf],
        options: &'a Options,
        sources: &mut Sources,
    ) -> Result<Self, Diagnostic> {
        let theory = Theory::load(axioms, sources)?;
        let lowered = on_threads(options, || prepare(files, options, &theory, sources))?;
        Ok(Self {
            theory,
            lowered,
            options,
        })
    }

    pub fn program(&self) -> &Program {
        &self.lowered.program
    }

    pub fn into_program(self) -> Program {
        self.lowered.program
    }

    /// The core program as text.
    pub fn listing(&self, sources: &Sources) -> String {
        Outline::new(self.program()).listing(sources)
    }

    /// Those that reading the program has given.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.lowered.warnings.iter().cloned().map(Warning::from)
    }

    /// A report on each entry, with nothing in it that is about the whole program.
    pub fn check(
        &self,
        entries: &[FunctionId],
        depth: Depth,
        sources: &Sources,
    ) -> Result<Vec<Report>, Diagnostic> {
        on_threads(self.options, || {
            let outline = Outline::new(self.program());
            let context = Context::new(&outline, &self.theory, self.options);
            let results = match depth {
                Depth::Hunt => entries
                    .par_iter()
                    .map(|&entry| schedule::hunt(context, entry))
                    .collect(),
                Depth::Glance => entries
                    .par_iter()
                    .map(|&entry| cure::add(context, schedule::check(context, entry)))
                    .collect(),
                Depth::Probe => {
                    let all = &Vec::from_iter(self.program().functions.ids());
                    let context = Context {
                        distrusted: all,
                        needy: all,
                        allowance: PROBE_ALLOWANCE,
                        ..context
                    };
                    entries
                        .par_iter()
                        .with_max_len(1)
                        .map(|&entry| schedule::check(context, entry))
                        .collect()
                }
                Depth::Full => check_entries(context, entries, &|_, _| {}),
            };
            Ok(summary::of_each(self.program(), results, sources))
        })
    }
}
