//! A set of axioms together with what completion found out about it.

use std::path::Path as FilePath;

use crate::base::{Diagnostic, Sources};
use crate::logic::axiom::{AxiomId, AxiomSet, Path};
use crate::syntax::{Disk, read_axioms, shipped};

#[derive(Debug, Clone)]
pub struct Theory {
    pub axioms: AxiomSet,
    certified: bool,
    extra_instances: Vec<(Path, AxiomId)>,
}

impl Theory {
    /// Reads a `.ax` file, a `.kbc` file or the shipped set of that name.
    pub fn load(name_or_path: &FilePath, sources: &mut Sources) -> Result<Self, Diagnostic> {
        let mut disk = Disk::default();
        let shown = name_or_path.display();
        if name_or_path.extension().is_some_and(|it| ["c", "h", "i"].iter().any(|c| it == *c)) {
            return Err(Diagnostic::new(format!("{shown} is a C file, but the axioms come first"))
                .with_help(format!("try `kbprove dll {shown}`, or `kbprove none {shown}` for no axioms")));
        }
        let root = match name_or_path.to_str().and_then(shipped::find) {
            Some(set) if !name_or_path.is_file() => set.add_to(sources),
            _ => sources.read(name_or_path)?,
        };
        disk.place(root, name_or_path);
        Ok(Self { axioms: read_axioms(root, sources, &mut disk)?, certified: false, extra_instances: Vec::new() })
    }

    /// Whether completion is sure to stop under any hypotheses.
    pub fn certified(&self) -> bool {
        self.certified
    }

    /// Where a prover should instantiate axioms besides at its own terms: for each term `t`, the axiom at `t.path`.
    pub fn extra_instances(&self) -> &[(Path, AxiomId)] {
        &self.extra_instances
    }
}
