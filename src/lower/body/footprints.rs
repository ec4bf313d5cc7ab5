//! The locations of `assigns`, `frees` and `allocates`, for functions and for loops.

use rucc_ast::UnaryOp;
use rucc_sema::{Category, ExprId, ExprKind as C};

use super::Builder;
use super::labels::observe;
use super::quantifiers::Range;
use crate::ir::{
    Expr, ExprKind, Footprint, Moment, Observation, Place, PlaceKind, PointerSet, Type, TypeId,
    address,
};
use crate::logic::axiom::Relation;
use crate::lower::acsl::Mark;
use crate::lower::build;
use crate::lower::numbers::Number;

/// Constant ranges that no footprint can express are written out, up to this many locations.
const MOST_ENUMERATED: i128 = 256;
/// No array has this many bytes, and a few such sizes can be added without wrapping.
const LARGEST_ARRAY: i128 = 1 << 47;

impl Builder<'_, '_> {
    /// What the locations of an `assigns` stand for. Nothing if footprints cannot say it.
    pub(super) fn footprints(&mut self, locations: &[ExprId]) -> Option<Vec<Footprint>> {
        let each = Vec::from_iter(locations.iter().map(|&location| self.footprint(location)));
        Some(each.into_iter().collect::<Option<Vec<_>>>()?.concat())
    }

    fn footprint(&mut self, location: ExprId) -> Option<Vec<Footprint>> {
        let (unit, lvalue) = (self.unit, self.unit.unconverted(location));
        let written = unit.tast[lvalue];
        if !matches!(written.category, Category::Lvalue | Category::Bitfield) {
            if unit.mark(lvalue).is_none()
                && !matches!(written.kind, C::Comma { .. } | C::Member { .. })
            {
                let is_address = matches!(
                    written.kind,
                    C::Unary {
                        op: UnaryOp::AddrOf,
                        ..
                    }
                );
                let hint = if is_address {
                    "; leave out the `&`"
                } else {
                    ""
                };
                let message = format!("`assigns` needs a variable, a field or an element{hint}");
                self.linker.fail(unit.expr_span(location), message);
            }
            return None;
        }
        let (place, ranges) = self.with_ranges(|this| this.place(lvalue));
        let mut is_unmodelled = false;
        place.walk(&mut |part| is_unmodelled |= matches!(part.kind, ExprKind::Unmodelled(..)));
        if is_unmodelled {
            return None;
        }
        if let Some(footprint) = self.strided(place, &ranges) {
            return Some(vec![footprint]);
        }
        let is_constant = |range: &Range| {
            range.is_open == [false; 2]
                && [&range.first, &range.last]
                    .iter()
                    .all(|end| end.low == end.high)
        };
        let length = |range: &Range| (range.last.high - range.first.low + 1).max(0);
        if !ranges.iter().all(is_constant)
            || ranges.iter().map(length).fold(1, i128::saturating_mul) > MOST_ENUMERATED
        {
            return None;
        }
        let mut choices = vec![Vec::new()];
        for range in ranges.iter().rev() {
            let extend = |chosen: Vec<i128>| {
                (range.first.low..=range.last.high)
                    .map(move |index| [&chosen[..], &[index]].concat())
            };
            choices = choices.into_iter().flat_map(extend).collect();
        }
        let place = |chosen| {
            self.logic().chosen = chosen;
            Footprint::Place(self.with_ranges(|this| this.place(lvalue)).0)
        };
        Some(choices.into_iter().map(place).collect())
    }

    /// A place with at most one range that is not of a whole array, after which only fields are selected.
    fn strided(&mut self, mut place: Place, mut ranges: &[Range]) -> Option<Footprint> {
        let mut part = Vec::new();
        loop {
            let Some((range, outer_ranges)) = ranges.split_last() else {
                return Some(Footprint::Place(place));
            };
            let is_ghost = self.make().is_ghost_field(&place);
            match place.kind {
                PlaceKind::Field(outer, field) if !is_ghost => {
                    part.insert(0, field);
                    place = *outer;
                }
                PlaceKind::Index(array, index, _)
                    if part.is_empty()
                        && !outer_ranges.is_empty()
                        && self.spans(&array, &index, range) =>
                {
                    (place, ranges) = (*array, outer_ranges);
                }
                _ if outer_ranges.is_empty() => {
                    let length = self.length_around(&place);
                    let size = self.make().size(place.ty).max(1);
                    let pointer = self.first_element(place, range)?;
                    let nearest = if length.is_some() {
                        0
                    } else {
                        -i128::from(address::BLOCK / 2 / size)
                    };
                    let furthest = LARGEST_ARRAY / i128::from(size);
                    let open_ends = [
                        nearest,
                        length.map_or(furthest, |length| i128::from(length) - 1),
                    ];
                    let [first, last] = [(&range.first, 0), (&range.last, 1)].map(|(end, side)| {
                        match range.is_open[side] {
                            true => self.make().integer(open_ends[side], TypeId::LONG),
                            false => self.within_reach(end, furthest),
                        }
                    });
                    return Some(Footprint::Range {
                        pointer,
                        first,
                        last,
                        part,
                    });
                }
                _ => return None,
            }
        }
    }

    /// The length of the array of which the place is an element, if its type says.
    fn length_around(&self, element: &Place) -> Option<u64> {
        match &element.kind {
            PlaceKind::Index(array, ..) => self.make().types.checked_length(array),
            _ => None,
        }
    }

    /// Whether the index is the range's variable, and goes over the whole array.
    fn spans(&self, array: &Place, index: &Expr, range: &Range) -> bool {
        let make = self.make();
        let is_at = |end: &Number, value| (end.low, end.high) == (value, value);
        *index == make.convert(range.variable.expr.clone(), TypeId::LONG)
            && is_at(&range.first, 0)
            && make.types.checked_length(array).is_some_and(|length| {
                range.is_open[1] || is_at(&range.last, i128::from(length) - 1)
            })
    }

    /// An end of a range as a `LONG`. One that lies beyond every array is brought nearer.
    fn within_reach(&self, end: &Number, furthest: i128) -> Expr {
        let make = self.make();
        let mut near = make.convert(end.expr.clone(), TypeId::LONG);
        for (limit, relation, may_pass) in [
            (furthest, Relation::Greater, end.high > furthest),
            (-furthest, Relation::Less, end.low < -furthest),
        ] {
            if may_pass {
                let passes = make.relate_numbers(end.clone(), relation, make.exactly(limit));
                near = build::choose(passes, make.integer(limit, TypeId::LONG), near);
            }
        }
        near
    }

    /// What follows from the validity of a range such as `p + (0 .. n - 1)`: that it is no longer than any array.
    pub(super) fn length_limit(&mut self, pointers: ExprId) -> Option<Expr> {
        let (pointer, ranges) = self.with_ranges(|this| this.pointer_argument(pointers));
        let ([range], ExprKind::Advance(_, index), make) =
            (&ranges[..], &pointer.kind, self.make())
        else {
            return None;
        };
        let furthest = LARGEST_ARRAY / i128::from(make.size(make.pointee(pointer.ty)?).max(1));
        let end = range.end.as_ref().unwrap_or(&range.last);
        let applies = **index == make.convert(range.variable.expr.clone(), TypeId::LONG)
            && range.first.high < furthest / 2
            && end.high > furthest;
        applies.then(|| {
            make.relate_numbers(end.clone(), Relation::LessOrEqual, make.exactly(furthest))
        })
    }

    /// The pointer, if the place is `pointer[range]`.
    fn first_element(&mut self, place: Place, range: &Range) -> Option<Expr> {
        let element = self.linker.make.pointer_to(place.ty);
        let make = self.make();
        let (pointer, index) = match place.kind {
            PlaceKind::Index(array, index, _) if matches!(make[array.ty], Type::Array(..)) => {
                (make.address_as(*array, element), index)
            }
            PlaceKind::Dereference(pointer, _)
                if let ExprKind::Advance(pointer, index) = pointer.kind.clone() =>
            {
                (*pointer, index)
            }
            _ => return None,
        };
        (*index == make.convert(range.variable.expr.clone(), TypeId::LONG)).then_some(pointer)
    }

    /// `pointer[first .. last]`, for a formula that bounds the ends itself.
    pub(super) fn range_footprint(&mut self, place: Place, range: Range) -> Option<Footprint> {
        let pointer = self
            .first_element(place, &range)
            .filter(|_| range.is_open == [false; 2])?;
        let [first, last] = self.narrowed([range.first, range.last]);
        Some(Footprint::Range {
            pointer,
            first,
            last,
            part: Vec::new(),
        })
    }

    /// That all the blocks which have been freed since a moment, or allocated, as the mark says, are among those listed.
    pub(super) fn block_changes(
        &mut self,
        mark: &Mark,
        pointers: &[ExprId],
        since: Moment,
    ) -> Expr {
        let (variable, block) = (
            self.locals.next_id(),
            self.bound_variable("block", TypeId::VOID_POINTER),
        );
        let mut has = build::boolean(false);
        for &written in pointers {
            if matches!(self.unit.mark(written), Some((Mark::Unsupported(_), _))) {
                has = build::or(has, self.truth(written));
                continue;
            }
            let (pointer, ranges) = self.with_ranges(|this| this.pointer_argument(written));
            let differs = build::not(self.make().equal(block.clone(), pointer));
            let all_differ = ranges
                .iter()
                .rfold(differs, |body, range| match range.is_open {
                    [false, false] => range.throughout(body, self.make()),
                    _ => build::unmodelled(
                        "a range with an open end",
                        TypeId::BOOL,
                        self.unit.expr_span(written),
                    ),
                });
            has = build::or(has, build::not(all_differ));
        }
        // What is freed is named in the earlier state.
        observe(match mark {
            Mark::Frees => Observation::Frees {
                since,
                blocks: PointerSet {
                    variable,
                    has: super::labels::at(since, has),
                },
            },
            _ => Observation::Allocates {
                since,
                blocks: PointerSet { variable, has },
            },
        })
    }
}

/// The variable, if the footprint lies in a local.
pub fn local_of(footprint: &Footprint) -> Option<crate::ir::LocalId> {
    let place = match footprint {
        Footprint::Place(place) => place,
        Footprint::Range {
            pointer:
                Expr {
                    kind: ExprKind::AddressOf(array),
                    ..
                },
            ..
        } => array,
        Footprint::Range { .. } => return None,
    };
    match place.root().kind {
        PlaceKind::Local(local) => Some(local),
        _ => None,
    }
}
