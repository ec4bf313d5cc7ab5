//! The alias oracle: hypotheses in, must-alias, no-alias or may-alias out.
