//! Text to trees: axiom files and queries.
