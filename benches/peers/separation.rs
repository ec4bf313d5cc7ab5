//! The `separation` section.

pub fn run(_inputs: &[String]) {}
