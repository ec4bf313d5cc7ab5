//! Limits on work. They count steps, never seconds, so that a verdict does not depend on the machine.

#[derive(Debug, Clone)]
pub struct Budget {
    left: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the step budget ran out")]
pub struct OutOfBudget;

impl Budget {
    pub fn new(steps: u64) -> Self {
        Self { left: steps }
    }

    /// Takes `steps` from the budget. Once that has failed, nothing is left.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<(), OutOfBudget> {
        let enough = steps <= self.left;
        self.left = self.left.saturating_sub(steps);
        if enough { Ok(()) } else { Err(OutOfBudget) }
    }

    /// Takes `steps` that have already been spent, or as many as are left.
    pub fn charge(&mut self, steps: u64) {
        self.left = self.left.saturating_sub(steps);
    }

    pub fn left(&self) -> u64 {
        self.left
    }
}
