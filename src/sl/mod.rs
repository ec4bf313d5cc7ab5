//! Separation logic.
