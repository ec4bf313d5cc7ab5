//! The obligations that stand in the text of some functions, whether or not a run is followed to them.

use super::outline::Outline;
use crate::ir::{Claim, FunctionId, checks_of_branch, checks_of_instruction};

impl Outline<'_> {
    /// All that a call of one of these functions may have to show, in it or in what it calls.
    pub fn obligations_within(&self, roots: &[FunctionId]) -> Vec<Claim> {
        let functions = self.reach(&self.with_targets(roots), |_| true);
        let mut claims = self.inner_claims(&functions);
        for function in functions {
            let body = self.program.functions[function].body.iter();
            for block in body.flat_map(|body| body.blocks.iter()) {
                claims.extend(block.instructions.iter().flat_map(checks_of_instruction));
                claims.extend(checks_of_branch(block));
            }
        }
        claims.sort_unstable();
        claims.dedup();
        claims
    }
}
