//! The `completion` section.

pub fn run(_inputs: &[String]) {}
