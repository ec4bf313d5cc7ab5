//! `kbprove sl`

use super::Status;
use crate::base::{Diagnostic, Sources};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments, _sources: &mut Sources) -> Result<Status, Diagnostic> {
    Err(Diagnostic::new("`sl` is not built yet"))
}
