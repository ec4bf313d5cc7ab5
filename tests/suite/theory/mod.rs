//! Axiom files, completion, queries and the alias oracle.
