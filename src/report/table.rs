//! The text report's list of obligations, with a verdict and an engine for each.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Result, Write};

use super::text::Printer;
use super::{Obligation, Verdict};
use crate::ir::ClaimKind;

/// With more obligations than this, those that are proved are listed by line number alone.
const MANY: usize = 60;

impl Printer<'_> {
    pub(super) fn table(&mut self, obligations: &[Obligation]) -> Result {
        for group in obligations.chunk_by(|a, b| a.function == b.function) {
            let home = group[0].claim.site.file;
            let (bold, sources) = (self.bold(), self.sources);
            writeln!(self.out, "{bold}{}{bold:#} ({})", group[0].function, sources[home].name)?;
            let place = |it: &Obligation| match (it.claim.site.file, sources.line(it.claim.site)) {
                (file, line) if file == home => format!("line {line}"),
                (file, line) => format!("{}:{line}", sources[file].name),
            };
            let (brief, full): (Vec<_>, Vec<_>) =
                group.iter().partition(|it| obligations.len() > MANY && it.verdict() == Verdict::Proved);

            let mut lines = BTreeMap::<_, BTreeSet<_>>::new();
            for &&Obligation { claim, engine, .. } in &brief {
                lines.entry((claim.site.file, claim.kind, engine)).or_default().insert(sources.line(claim.site));
            }
            for ((file, kind, engine), lines) in lines {
                self.row_start(Verdict::Proved, engine.name(), super::kind_name(kind))?;
                let plural = if lines.len() > 1 { "s" } else { "" };
                let file = if file == home { String::new() } else { format!(" of {}", sources[file].name) };
                writeln!(self.out, "line{plural} {}{file}", ranges(lines))?;
            }

            let width = full.iter().map(|it| place(it).chars().count()).max().unwrap_or(0);
            let is_access = |it: &Obligation| it.claim.kind == ClaimKind::Memory && it.verdict() == Verdict::Proved;
            for row in
                full.chunk_by(|a, b| is_access(a) && is_access(b) && a.engine == b.engine && place(a) == place(b))
            {
                self.row_start(row[0].verdict(), row[0].engine.name(), row[0].kind())?;
                write!(self.out, "{:width$}  ", place(row[0]))?;
                match row.len() {
                    1 => writeln!(self.out, "{}", row[0].statement)?,
                    count => writeln!(self.out, "{count} accesses are valid")?,
                }
            }
        }
        Ok(())
    }

    fn row_start(&mut self, verdict: Verdict, engine: &str, kind: &str) -> Result {
        let colour = self.colour_of(verdict);
        write!(self.out, "  {colour}{:7}{colour:#}  {engine:11}  {kind:9}  ", verdict.name())
    }
}

/// `3-5, 8`
fn ranges(lines: BTreeSet<usize>) -> String {
    let lines = Vec::from_iter(lines);
    let show = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    lines.chunk_by(|a, b| a + 1 == *b).map(show).collect::<Vec<_>>().join(", ")
}
