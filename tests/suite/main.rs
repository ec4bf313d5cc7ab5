//! The only integration binary, so that Z3 is linked once. Inputs live in `tests/cases`.

mod kernel;
mod separation;
mod support;
mod theory;
