//! What is reasoned about: axioms, terms and sequents. Data and printing only.

pub mod axiom;
