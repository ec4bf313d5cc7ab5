//! Checks C files against axioms: everything that asks the prover more than once.
//!
//! `schedule` takes one entry through ever dearer tries. An `attempt` at a proof first settles which guessed
//! `invariants` hold, and a `refutation` looks for a run that the kernel can replay. The rest puts results into words.

mod attempt;
mod checked;
mod cure;
mod doubt;
mod excerpts;
mod explain;
mod export;
mod hints;
mod inquiry;
mod invariants;
mod needs;
mod refine;
mod refutation;
mod schedule;
mod session;
mod shapes;
mod statements;
mod summary;
mod testing;
#[cfg(test)]
mod tests;
mod vacuity;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use self::checked::Checked;
pub use self::refine::refines;
pub use self::session::{Depth, Session};
use crate::base::{Diagnostic, Sources, stack_bytes};
use crate::ir::{ClaimKind, Contract, FunctionId, Program, Safety};
use crate::lower;
use crate::report::Report;
use crate::rewrite::Theory;
use crate::vc::Outline;

/// Each entry gets the first allowance, and the second for the claims which that leaves unknown. So no verdict depends on what else
/// the program holds.
const FIRST_ALLOWANCE: u64 = 300_000;
const SECOND_ALLOWANCE: u64 = 5_000_000;

#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "checking")]
pub struct Options {
    /// Leave nothing to callers beyond the written `requires`, and let no pointer dangle on return
    #[arg(long)]
    pub memory_safety: bool,
    /// Leave these kinds of obligation unchecked
    #[arg(
        long,
        value_name = "KIND,...",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    pub skip: Vec<ClaimKind>,
    /// Take it that malloc and its kin never return NULL
    #[arg(long)]
    pub allocations_succeed: bool,
    /// Print each proof, and the loop invariants that were inferred
    #[arg(long)]
    pub explain: bool,
    /// Multiply the number of steps that each function may take [default: 1]
    #[arg(long, value_name = "FACTOR")]
    pub effort: Option<NonZeroU32>,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Whether each obligation is also written as SMT-LIB.
    #[arg(skip)]
    pub export: bool,
    #[command(flatten)]
    pub source: lower::Options,
}

impl Options {
    fn apply_to(&self, program: &mut Program) {
        program.safety = Safety {
            is_strict: self.memory_safety,
            skipped: self.skip.clone(),
        };
        if self.allocations_succeed {
            program.let_allocations_succeed();
        }
    }
}

/// What all the entries of a run share.
#[derive(Clone, Copy)]
struct Context<'a> {
    program: &'a Program,
    outline: &'a Outline<'a>,
    theory: &'a Theory,
    options: &'a Options,
    /// The functions whose contracts are not proved. Their callers run their bodies.
    distrusted: &'a [FunctionId],
    /// Those whose checks leave something to their callers, who run their bodies too.
    needy: &'a [FunctionId],
    /// The steps that an entry may take at the default effort, apart from those that its size earns it.
    allowance: u64,
    /// Preconditions that the entry is given on top of its own.
    supposed: Option<&'a Contract>,
}

impl<'a> Context<'a> {
    fn new(outline: &'a Outline<'a>, theory: &'a Theory, options: &'a Options) -> Self {
        Self {
            program: outline.program,
            outline,
            theory,
            options,
            distrusted: &[],
            needy: &[],
            allowance: FIRST_ALLOWANCE,
            supposed: None,
        }
    }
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
    on_threads(options, || {
        let lowered = prepare(files, options, &theory, sources)?;
        let outline = Outline::new(&lowered.program);
        let context = Context::new(&outline, &theory, options);
        let checked = check_entries(context, &lowered.program.entries, progress);
        Ok(summary::report(lowered, checked, options, sources))
    })
}

fn prepare(
    files: &[PathBuf],
    options: &Options,
    theory: &Theory,
    sources: &mut Sources,
) -> Result<lower::Lowered, Diagnostic> {
    let mut lowered = lower::lower(files, &options.source, &theory.axioms, sources)?;
    options.apply_to(&mut lowered.program);
    Ok(lowered)
}

fn on_threads<T: Send>(
    options: &Options,
    work: impl FnOnce() -> Result<T, Diagnostic> + Send,
) -> Result<T, Diagnostic> {
    let count = options
        .jobs
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get);
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(count)
        .stack_size(stack_bytes(count))
        .build();
    threads
        .map_err(|error| Diagnostic::new(format!("cannot start threads: {error}")))?
        .install(work)
}

/// A proof may rest only on contracts that are themselves proved, so the callers of the others are checked again.
fn check_entries(
    context: Context,
    entries: &[FunctionId],
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Vec<Checked> {
    let done = AtomicUsize::new(0);
    progress(0, entries.len());
    let check = |&entry: &FunctionId| {
        let checked = check_entry(context, entry);
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, entries.len());
        checked
    };
    let mut results: Vec<Checked> = entries.par_iter().with_max_len(1).map(check).collect();
    let (mut distrusted, mut needy) = (Vec::new(), Vec::new());
    loop {
        for checked in &results {
            if !checked.keeps_contract(context.program) && !distrusted.contains(&checked.entry) {
                distrusted.push(checked.entry);
            }
            if checked.is_needy(context.program) && !needy.contains(&checked.entry) {
                needy.push(checked.entry);
            }
        }
        let is_misled = |checked: &&mut Checked| {
            checked
                .trusted
                .iter()
                .any(|callee| distrusted.contains(callee))
                || checked
                    .summarised
                    .iter()
                    .any(|callee| needy.contains(callee))
        };
        let misled = Vec::from_iter(results.iter_mut().filter(is_misled));
        let context = Context {
            distrusted: &distrusted,
            needy: &needy,
            ..context
        };
        if misled.is_empty() {
            return results
                .into_par_iter()
                .map(|checked| cure::add(context, checked))
                .collect();
        }
        misled
            .into_par_iter()
            .for_each(|checked| *checked = check_entry(context, checked.entry));
    }
}

fn check_entry(context: Context, entry: FunctionId) -> Checked {
    let first = schedule::check(context, entry);
    if first.is_settled() {
        return first;
    }
    let context = Context {
        allowance: SECOND_ALLOWANCE,
        ..context
    };
    schedule::resume(context, first)
}
