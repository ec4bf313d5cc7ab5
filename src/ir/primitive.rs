//! The few operations over which the models of the C library are written, beside `SetBytes` and `CopyBytes`.

use std::sync::Arc;

use crate::ir::{Expr, LocalId};

/// Counts, limits and positions are `SIZE`s. A check that fails is a memory error at the instruction.
#[derive(Debug)]
pub enum Primitive {
    /// Checks that the bytes are live. With a count of zero it checks nothing.
    Inspect { pointer: Expr, count: Expr },
    /// Checks that the two ranges, each a pointer and a count, share no byte.
    Apart([(Expr, Expr); 2]),
    /// Checks a condition that a library function puts on its arguments. `fault` says what the call does if it fails.
    /// It may be a bound on a `count`, which an entry can leave to its callers.
    Require {
        condition: Expr,
        count: Option<Expr>,
        fault: Arc<str>,
    },
    /// The position of the first `BYTE` of this value, or `limit` if none comes before. It checks what it passes.
    Find {
        result: LocalId,
        pointer: Expr,
        byte: Expr,
        limit: Expr,
    },
    /// `memcmp`, or with `is_text` `strncmp`, of bytes that have been checked. The result is an `int`.
    Compare {
        result: LocalId,
        pointers: [Expr; 2],
        count: Expr,
        is_text: bool,
    },
    /// Writes input: bytes of any values, each of which can really occur, but for those in `except`.
    Receive {
        target: Expr,
        count: Expr,
        except: Arc<[u8]>,
    },
    /// The pointer is used as a string, so it points at characters and not at the bytes of some other object.
    Text(Expr),
    /// Sets a truth value, for a branch to some exact cases of what the other side covers in full with unmodelled values.
    /// A proof need take only that other side, and a counterexample is best sought in this one.
    Example(LocalId),
    /// If the condition holds, the library has failed the program, which may then abort.
    Excuse(Expr),
    /// Raises the flag if one of the conditions is true and the flag beside it, if any, is up. Otherwise it lowers it.
    /// Flags only excuse aborts, so a proof may take any to be down.
    Flag {
        flag: usize,
        sources: Vec<(Expr, Option<usize>)>,
    },
    /// A `longjmp`: the run goes on elsewhere, and what becomes of its blocks is not followed.
    Unwind,
    /// Checks that a pointer which is used as a stream does not lead to something else that the run knows.
    Stream(Expr),
    /// Checks that a pointer to an object is NULL or leads into a live block, and that one to a function is not NULL.
    Live(Expr),
    /// Checks that a pointer does not lead into what the run has ended. It may be a handle or a number.
    Intact(Expr),
    /// A fact that the lowering has found to hold. Unlike an assumption, it shows no doubt on the program's part.
    Known(Expr),
}

impl crate::ir::Global {
    /// Whether it is what `stdin` or one of its kin points at, which `fclose` may end.
    pub fn is_stream(&self) -> bool {
        self.name.starts_with('*')
    }

    /// Whether it holds the result of a call such as `getenv("HOME")`, after which it is named.
    pub fn is_kept_result(&self) -> bool {
        self.name.ends_with(')') && self.initial.is_none()
    }
}

impl crate::ir::Function {
    pub fn is_fatal(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.is_fatal)
    }

    pub fn is_constant(&self, local: LocalId) -> bool {
        self.body
            .as_ref()
            .is_some_and(|body| body.constants.contains(&local))
    }
}

impl Primitive {
    /// The flag that says whether an abort answers the result of a library function.
    pub const ANSWERING: usize = 0;

    pub fn name(&self) -> &'static str {
        match self {
            Self::Inspect { .. } => "inspect",
            Self::Apart(_) => "apart",
            Self::Require { .. } => "require",
            Self::Find { .. } => "find",
            Self::Compare { .. } => "compare",
            Self::Receive { .. } => "receive",
            Self::Text(_) => "text",
            Self::Example(_) => "example",
            Self::Excuse(_) => "excuse",
            Self::Flag { .. } => "flag",
            Self::Unwind => "unwind",
            Self::Stream(_) => "stream",
            Self::Live(_) => "live",
            Self::Intact(_) => "intact",
            Self::Known(_) => "known",
        }
    }

    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Self::Example(_) | Self::Unwind => vec![],
            Self::Flag { sources, .. } => sources.iter().map(|it| &it.0).collect(),
            Self::Require { condition: a, .. }
            | Self::Text(a)
            | Self::Excuse(a)
            | Self::Stream(a)
            | Self::Live(a)
            | Self::Intact(a)
            | Self::Known(a) => vec![a],
            Self::Inspect { pointer, count } => vec![pointer, count],
            Self::Receive { target, count, .. } => vec![target, count],
            Self::Apart([(a, m), (b, n)]) => vec![a, m, b, n],
            Self::Find {
                pointer,
                byte,
                limit,
                ..
            } => vec![pointer, byte, limit],
            Self::Compare {
                pointers: [a, b],
                count,
                ..
            } => vec![a, b, count],
        }
    }

    pub fn result(&self) -> Option<LocalId> {
        match *self {
            Self::Find { result, .. } | Self::Compare { result, .. } | Self::Example(result) => {
                Some(result)
            }
            _ => None,
        }
    }

    /// Whether it can fail.
    pub fn checks(&self) -> bool {
        !matches!(
            self,
            Self::Compare { .. }
                | Self::Text(_)
                | Self::Example(_)
                | Self::Excuse(_)
                | Self::Flag { .. }
                | Self::Unwind
                | Self::Known(_)
        )
    }
}
