//! The `queries` section.

pub fn run(_inputs: &[String]) {}
