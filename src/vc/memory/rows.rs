//! Pointers into a row of an array of arrays.
//!
//! The end of one row is the start of the next, and a walk over the whole passes both, so an address does not tell its
//! row. Such a pointer is therefore *marked*: it is `mark ? address : NULL`, with a mark that is true and names the row.
//! That goes wherever the value does, and code that does not look for it still finds the right address.

use rustc_hash::FxHashMap;

use super::Access;
use crate::base::Span;
use crate::ir::{Claim, ClaimKind, TypeId};
use crate::logic::bits::Operator;
use crate::logic::{Node, Sort, Term};
use crate::vc::Fitness;
use crate::vc::generator::Generator;

/// Where a pointer stands in its row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row {
    /// The runs in which it has one.
    pub case: Term,
    pub start: Term,
    pub size: Term,
    pub offset: Term,
}

#[derive(Debug, Default)]
pub struct Rows {
    marks: FxHashMap<Row, Term>,
    by_mark: FxHashMap<Term, Row>,
    choices: FxHashMap<Term, (Term, Option<Row>)>,
}

impl Rows {
    pub fn named_by(&self, mark: Term) -> Option<Row> {
        self.by_mark.get(&mark).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }
}

impl Generator<'_> {
    /// A replay knows no rows, so a search has none.
    pub(super) fn row_at(&mut self, start: Term, ty: TypeId) -> Option<Row> {
        (self.reading.is_code && !self.is_searching()).then(|| Row {
            case: Term::TRUE,
            start,
            size: self.long(self.types.size(ty)),
            offset: self.long(0),
        })
    }

    pub(in crate::vc) fn mark(&mut self, address: Term, row: Option<Row>) -> Term {
        let Some(row) = row.filter(|row| !self.terms.has_bound(row.offset)) else {
            return address;
        };
        let known = self.memory.rows.marks.get(&row).copied();
        let mark = known.unwrap_or_else(|| self.coin("it points into a row"));
        self.memory.rows.marks.insert(row, mark);
        self.memory.rows.by_mark.insert(mark, row);
        self.add_fact(mark);
        self.terms.ite(mark, address, Term::NULL)
    }

    pub(in crate::vc) fn unmark(&mut self, value: Term) -> (Term, Option<Row>) {
        let rows = &self.memory.rows;
        let Node::Ite(choice, a, b) = self.terms.node(value) else {
            return (value, None);
        };
        if rows.is_empty() || self.terms.sort(value) != Sort::Pointer {
            return (value, None);
        } else if let Some(row) = rows.named_by(choice) {
            return (a, Some(row));
        } else if let Some(&known) = rows.choices.get(&value) {
            return known;
        }
        let [(a, in_a), (b, in_b)] = [a, b].map(|side| self.unmark(side));
        let row = in_a.or(in_b).map(|any| {
            let case = Term::FALSE;
            let [a, b] = [in_a, in_b].map(|row| row.unwrap_or(Row { case, ..any }));
            Row {
                case: self.terms.ite(choice, a.case, b.case),
                start: self.terms.ite(choice, a.start, b.start),
                size: self.terms.ite(choice, a.size, b.size),
                offset: self.terms.ite(choice, a.offset, b.offset),
            }
        });
        let found = (self.terms.ite(choice, a, b), row);
        self.memory.rows.choices.insert(value, found);
        found
    }

    pub(in crate::vc) fn along(
        &mut self,
        row: Option<Row>,
        count: Term,
        stride: u64,
    ) -> Option<Row> {
        let (row, (count, steps)) = (row?, self.terms.split_offset(count));
        let step = self.with_constant(Operator::Multiply, count, stride.into());
        let offset = self.sum([(row.offset, 1), (step, 1)]);
        let offset = self.terms.offset(offset, steps.wrapping_mul(stride));
        Some(Row { offset, ..row })
    }

    /// Whether `count` bytes from there lie in the row.
    pub(in crate::vc) fn fits_row(&mut self, row: Option<Row>, count: Term) -> Term {
        row.map_or(Term::TRUE, |row| {
            let is_inside = self.lies_within(row.offset, count, row.size);
            self.terms.implies(row.case, is_inside)
        })
    }

    pub(in crate::vc) fn claim_within_row(&mut self, row: Option<Row>, count: Term, site: Span) {
        let Some(Row { offset, size, .. }) = row.filter(|_| self.reading.is_code) else {
            return;
        };
        let usage = self.need_of_range(offset, count, size);
        let holds = self.fits_row(row, count);
        self.claim_of_row(holds, usage, site);
    }

    /// The same of a search for a byte, which has read `count` of them. The row's last byte would stop it.
    pub(super) fn claim_found_in_row(&mut self, row: Row, pointer: Term, byte: Term, count: Term) {
        let mut holds = self.fits_row(Some(row), count);
        if holds != Term::TRUE
            && let Some(size) = self.terms.value(row.size)
        {
            let (last, one) = (self.terms.offset(row.start, size as u64 - 1), self.long(1));
            let access = [Access::through(last, TypeId::BYTE)];
            let (last, _) = self.as_annotation(|this| this.read(&access, None));
            let (is_there, is_inside) =
                (self.terms.equal(last, byte), self.fits_row(Some(row), one));
            let is_stopped = self.terms.and(is_there, is_inside);
            holds = self.terms.or(holds, is_stopped);
        }
        self.claim_of_row(holds, (pointer, Fitness::Extends(None)), self.span);
    }

    /// It is not assumed afterwards, so that a run which also leaves the whole array can still be refuted.
    fn claim_of_row(&mut self, holds: Term, (value, fitness): (Term, Fitness), site: Span) {
        let what = "what lies beyond the row that the pointer is made from";
        let holds = self.terms.implies(self.reading.guard, holds);
        let holds = self.or_doubt(holds, what, site);
        self.claim_fit(Claim::new(ClaimKind::Memory, site), holds, value, fitness);
    }
}
