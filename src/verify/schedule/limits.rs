//! How hard each kind of try works at one question.

use crate::prove::Effort;
use crate::verify::attempt::Limits;

pub const QUICK: Limits = Limits {
    steps_per_term: 30,
    effort: Effort {
        steps: 120_000,
        generations: 1,
        z3: 400_000,
        z3_takes_over: false,
    },
    z3_for_guesses: false,
};
/// For a first try, where the second has stepping stones or cut points.
pub const HASTY: Limits = Limits {
    steps_per_term: 4,
    effort: Effort {
        steps: 20_000,
        ..QUICK.effort
    },
    ..QUICK
};
pub const GLANCE: Limits = Limits {
    steps_per_term: 12,
    effort: Effort {
        z3: 0,
        ..HASTY.effort
    },
    ..HASTY
};
/// Each cut point that a proof looks back across takes a generation.
pub const FAR_SIGHTED: Limits = Limits {
    effort: Effort {
        generations: 6,
        ..QUICK.effort
    },
    ..QUICK
};
pub const THOROUGH: Limits = Limits {
    steps_per_term: 100,
    effort: Effort {
        steps: 500_000,
        generations: 3,
        z3: 1_000_000,
        z3_takes_over: true,
    },
    z3_for_guesses: true,
};
