//! One check of one document, in a process of its own. It reads a [`Job`] and writes [`News`], as lines of JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crossbeam_channel::Receiver;
use serde::{Deserialize, Serialize};

use super::fingerprint::Dependencies;
use super::remarks::{Home, Remark};
use super::setting;
use crate::base::{Diagnostic, Overlay, Sources};
use crate::cli::Status;
use crate::ir::FunctionId;
use crate::report::{Obligation, Report, Verdict};
use crate::rewrite::Theory;
use crate::verify::{Depth, Session};

/// After the edited entry, the others are sent so many at a time.
const BATCH: usize = 8;
/// So many of those that an edit affects are first searched for plain bugs.
const HUNTED: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub path: OsString,
    /// The path and the text of each open document.
    pub buffers: Vec<(OsString, String)>,
    /// The entries around this offset are checked first.
    pub focus: usize,
    /// The fingerprint of each entry that need not be checked again unless it has changed.
    pub known: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
pub enum News {
    Refused(Remark),
    Read {
        entries: BTreeSet<String>,
        warnings: Vec<Remark>,
    },
    /// With no fingerprint, more about this entry is to come.
    Checked {
        entry: String,
        fingerprint: Option<u64>,
        remarks: Vec<Remark>,
    },
    Done,
}

impl News {
    pub fn failure(message: &str) -> Self {
        Self::Refused(Remark::error(0..0, message.into(), Vec::new()))
    }

    pub fn is_last(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Done)
    }
}

/// The server's end. Dropping it cancels the check.
pub struct Worker {
    process: Child,
    news: Receiver<News>,
}

impl Worker {
    pub fn start(job: &Job) -> std::io::Result<Self> {
        // This name still leads to the running program after an upgrade has replaced its file.
        let mut command = Command::new("/proc/self/exe");
        command
            .args(["lsp", "--worker"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let (job, mut process) = (serde_json::to_vec(job)?, command.spawn()?);
        let (mut input, output) = process
            .stdin
            .take()
            .zip(process.stdout.take())
            .expect("both are pipes");
        let (sender, news) = crossbeam_channel::unbounded();
        let worker = Self { process, news };
        std::thread::Builder::new().spawn(move || {
            // If the worker has died, the end of its news says so.
            let _ = input.write_all(&job);
            drop(input);
            let lines = BufReader::new(output).lines();
            let mut all = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
            let _ = all.try_for_each(|news| sender.send(news));
        })?;
        Ok(worker)
    }

    pub fn news(&self) -> Receiver<News> {
        self.news.clone()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn serve() -> Result<Status, Diagnostic> {
    let job =
        std::io::read_to_string(std::io::stdin()).and_then(|text| Ok(serde_json::from_str(&text)?));
    let mut job: Job =
        job.map_err(|error| Diagnostic::new(format!("cannot read the job: {error}")))?;
    let buffers = job
        .buffers
        .drain(..)
        .map(|(path, text)| (path.into(), text));
    let mut sources = Sources::over(Overlay::new(buffers));
    tell(&match check(&job, &mut sources) {
        Ok(()) => News::Done,
        Err(error) => News::Refused(Home::new(job.path.as_ref(), &sources).error(&error)),
    });
    Ok(Status::Success)
}

/// With no server left to tell, there is nothing to work for.
fn tell(news: &News) {
    let line = serde_json::to_string(news).expect("news is plain data") + "\n";
    if std::io::stdout().write_all(line.as_bytes()).is_err() {
        std::process::exit(0);
    }
}

fn check(job: &Job, sources: &mut Sources) -> Result<(), Diagnostic> {
    let path = Path::new(&job.path);
    let check = match path.extension() {
        Some(extension) if extension == "ax" => Theory::load(path, sources).map(|_| None)?,
        _ => setting::check_of(path, sources)?,
    };
    let Some(mut check) = check else {
        tell(&News::Read {
            entries: BTreeSet::new(),
            warnings: Vec::new(),
        });
        return Ok(());
    };
    check.options.explain = true;
    check.options.source.exits_when_too_large = true;
    let session = Session::open(&check.axioms, &check.files, &check.options, sources)
        .map_err(|error| check.blame(error))?;
    Checker::new(&session, Home::new(path, sources)).run(job)
}

struct Checker<'a> {
    session: &'a Session<'a>,
    home: Home<'a>,
    dependencies: Dependencies,
}

impl<'a> Checker<'a> {
    fn new(session: &'a Session, home: Home<'a>) -> Self {
        let dependencies = Dependencies::new(session.program(), &home);
        Self {
            session,
            home,
            dependencies,
        }
    }

    fn run(&self, job: &Job) -> Result<(), Diagnostic> {
        let mut entries = self.entries();
        let warnings = self
            .session
            .warnings()
            .filter_map(|warning| self.home.warning(&warning));
        let names = entries.iter().map(|&entry| self.name(entry));
        tell(&News::Read {
            entries: names.collect(),
            warnings: warnings.collect(),
        });

        entries.retain(|&entry| {
            job.known.get(&self.name(entry)) != Some(&self.dependencies.fingerprint(entry))
        });
        // First the entry that is being edited, and then its callers, the smallest first.
        entries.sort_by_cached_key(|&entry| {
            let reached = self.dependencies.reach(&[entry]);
            let is_edited = |&function: &FunctionId| {
                self.dependencies
                    .body(function)
                    .is_some_and(|body| body.contains(&job.focus))
            };
            (
                !is_edited(&entry),
                !reached.iter().any(is_edited),
                reached.len(),
            )
        });
        let (first, rest) = entries.split_at(entries.len().min(1));
        self.hunt(&entries[..entries.len().min(HUNTED)])?;
        for mut entries in [first, rest].map(Vec::from) {
            for depth in [Depth::Glance, Depth::Full] {
                let mut open = Vec::new();
                for batch in entries.chunks(BATCH) {
                    open.extend(self.check(batch, depth)?);
                }
                entries = open;
            }
        }
        Ok(())
    }

    /// Tells of plain bugs before any proof is tried, since one that fails can take seconds.
    fn hunt(&self, batch: &[FunctionId]) -> Result<(), Diagnostic> {
        let reports = self.session.check(batch, Depth::Hunt, self.home.sources)?;
        for (&entry, report) in batch.iter().zip(reports) {
            if report.obligations.iter().any(is_refuted) {
                self.tell(entry, report, false);
            }
        }
        Ok(())
    }

    /// Those that the file defines. For a header, those that come to its functions too.
    fn entries(&self) -> Vec<FunctionId> {
        let is_here = |&function: &FunctionId| self.dependencies.body(function).is_some();
        let is_shown = |entry: &FunctionId| {
            is_here(entry)
                || self.home.is_header() && self.dependencies.reach(&[*entry]).iter().any(is_here)
        };
        self.session
            .program()
            .entries
            .iter()
            .copied()
            .filter(is_shown)
            .collect()
    }

    /// Entries may share a name, if they are static or if their file is built in several ways.
    fn name(&self, entry: FunctionId) -> String {
        let program = self.session.program();
        let name = &program.functions[entry].name;
        let earlier = program.entries.iter().take_while(|&&other| other != entry);
        format!(
            "{name} {}",
            earlier
                .filter(|&&other| program.functions[other].name == *name)
                .count()
        )
    }

    /// Returns the entries of which a full check may say more.
    fn check(&self, batch: &[FunctionId], depth: Depth) -> Result<Vec<FunctionId>, Diagnostic> {
        let (program, mut open) = (self.session.program(), Vec::new());
        // A proof may rest only on contracts that are proved in the same run.
        let promising = |roots: &[FunctionId]| {
            let mut reached = self.dependencies.reach(roots);
            reached.retain(|function| {
                !roots.contains(function)
                    && program.functions[*function].contract.is_some()
                    && program.entries.contains(function)
            });
            reached
        };
        let mut entries = batch.to_vec();
        if depth == Depth::Full {
            entries.extend(promising(batch));
        }
        for (&entry, report) in
            batch
                .iter()
                .zip(self.session.check(&entries, depth, self.home.sources)?)
        {
            let is_unknown = |obligation: &Obligation| obligation.verdict() == Verdict::Unknown;
            let is_final = depth == Depth::Full
                || promising(&[entry]).is_empty() && !report.obligations.iter().any(is_unknown);
            open.extend((!is_final).then_some(entry));
            self.tell(entry, report, is_final);
        }
        Ok(open)
    }

    /// Of a report that is not final, only the refutations are sure to stand.
    fn tell(&self, entry: FunctionId, mut report: Report, is_final: bool) {
        report.obligations.retain(|it| is_final || is_refuted(it));
        let function = &self.session.program().functions[entry];
        let body = self.dependencies.body(entry);
        tell(&News::Checked {
            entry: self.name(entry),
            fingerprint: is_final.then(|| self.dependencies.fingerprint(entry)),
            remarks: self.home.remarks(&report, function, body, is_final),
        });
    }
}

fn is_refuted(obligation: &Obligation) -> bool {
    obligation.verdict() == Verdict::Refuted
}
