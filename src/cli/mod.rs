//! Arguments, printing and exit status. One file for each command.

mod compile;
mod query;
mod sl;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::{Diagnostic, Sources};

#[derive(Parser)]
#[command(name = "kbprove", version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Compile(compile::Arguments),
    Query(query::Arguments),
    Sl(sl::Arguments),
}

/// The exit statuses of every command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Refuted = 1,
    BadInput = 2,
    Unknown = 3,
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut sources = Sources::default();
    let status = run(arguments, &mut sources).unwrap_or_else(|error| {
        anstream::eprintln!("{}", error.render(&sources, true));
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

fn run(arguments: Arguments, sources: &mut Sources) -> Result<Status, Diagnostic> {
    match arguments.command {
        Some(Command::Compile(arguments)) => compile::run(arguments, sources),
        Some(Command::Query(arguments)) => query::run(arguments, sources),
        Some(Command::Sl(arguments)) => sl::run(arguments, sources),
        None => Err(Diagnostic::new("no command given")),
    }
}

/// Writes to standard output. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Diagnostic> {
    match std::io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
