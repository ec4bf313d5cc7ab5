//! What lies where inside an object.

use std::ops::Range;

use super::{Expr, ExprKind, FieldId, Place, PlaceKind, Type, TypeId, Types};
use indexmap::IndexSet;

/// A scalar inside an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub offset: u64,
    pub ty: TypeId,
    /// The innermost field that is the scalar, or an array of which it is an element.
    pub field: Option<FieldId>,
}

impl Types {
    /// The length that an index into the array must stay below.
    pub fn checked_length(&self, array: &Place) -> Option<u64> {
        match (&array.kind, self[array.ty]) {
            (PlaceKind::Field(outer, _), Type::Array(_, Some(1))) if self.is_followed(outer) => {
                Some(1)
            }
            (&PlaceKind::Field(_, id), _) => self.member_length(id),
            (_, Type::Array(_, length)) => length,
            _ => unreachable!("only an array is indexed"),
        }
    }

    /// Whether another member lies after the place, in a struct that it is named as a part of. An array may be spare
    /// room, and does not count.
    fn is_followed(&self, place: &Place) -> bool {
        let PlaceKind::Field(outer, id) = &place.kind else {
            return false;
        };
        let record = &self.records[self[*id].record];
        let next = record.fields.iter().skip_while(|&it| it != id).nth(1);
        match next.filter(|_| !record.is_union) {
            Some(&next) => !matches!(self[self[next].ty], Type::Array(..)),
            None => self.is_followed(outer),
        }
    }

    /// [`Self::checked_length`] of a member that is an array. A struct's last array is often declared too short.
    pub fn member_length(&self, id: FieldId) -> Option<u64> {
        let Type::Array(_, length) = self[self[id].ty] else {
            return None;
        };
        let is_last = self.records[self[id].record].fields.last() == Some(&id);
        length.filter(|&length| length > 1 || !is_last)
    }

    /// The row of an array of arrays that an `AddressOf` leads into. `&m[0][0]` stands for the whole, and has none.
    pub fn row_of<'a>(&self, address: &'a Expr) -> Option<&'a Place> {
        let ExprKind::AddressOf(place) = &address.kind else {
            return None;
        };
        let is_zero = |index: &Expr| index.kind == ExprKind::Constant(0);
        let array = match &place.kind {
            _ if self.pointee(address.ty) != Some(place.ty) => place,
            PlaceKind::Index(array, index, _) if !is_zero(index) => array,
            PlaceKind::Index(..) => {
                let mut array = place;
                while let PlaceKind::Index(outer, index, _) = &array.kind
                    && is_zero(index)
                {
                    array = outer;
                }
                match &array.kind {
                    PlaceKind::Dereference(it, _) if !matches!(it.kind, ExprKind::Advance(..)) => {
                        return None;
                    }
                    _ => array,
                }
            }
            _ => return None,
        };
        let is_row = matches!(
            array.kind,
            PlaceKind::Index(..) | PlaceKind::Dereference(..)
        );
        (is_row && matches!(self[array.ty], Type::Array(..)) && self.size(array.ty) > 0)
            .then_some(array)
    }

    /// The scalars of an object of type `ty` that have a byte in `range`, with those of every member of a union.
    /// Ghost fields count when their whole struct is in range. An array of no stated length has as many elements as fit.
    pub fn leaves(&self, ty: TypeId, range: Range<u64>) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(
            Leaf {
                offset: 0,
                ty,
                field: None,
            },
            &range,
            &mut leaves,
        );
        leaves
    }

    /// The bits that a leaf occupies, counted from the start of the object. A ghost field has none.
    pub fn bit_range(&self, leaf: Leaf) -> Range<u64> {
        let start = leaf.offset * 8;
        match leaf
            .field
            .map(|field| (self[field].is_ghost, self[field].bits))
        {
            Some((true, _)) => start..start,
            Some((_, Some(bits))) => {
                start + u64::from(bits.shift)..start + u64::from(bits.shift + bits.width)
            }
            _ => start..start + self.size(leaf.ty) * 8,
        }
    }

    fn collect_leaves(&self, part: Leaf, range: &Range<u64>, leaves: &mut Vec<Leaf>) {
        match self[part.ty] {
            _ if part.offset >= range.end => {}
            Type::Array(element, length) => {
                let size = self.size(element).max(1);
                let fitting = (range.end - part.offset).div_ceil(size);
                for index in range.start.saturating_sub(part.offset) / size
                    ..fitting.min(length.unwrap_or(fitting))
                {
                    self.collect_leaves(
                        Leaf {
                            offset: part.offset + index * size,
                            ty: element,
                            ..part
                        },
                        range,
                        leaves,
                    );
                }
            }
            Type::Record(record) => {
                let record = &self.records[record];
                let whole = range.start <= part.offset && part.offset + record.size <= range.end;
                for &id in &record.fields {
                    let leaf = Leaf {
                        offset: part.offset + self[id].offset,
                        ty: self[id].ty,
                        field: Some(id),
                    };
                    match self[id].is_ghost {
                        true => leaves.extend(whole.then_some(leaf)),
                        false => self.collect_leaves(leaf, range, leaves),
                    }
                }
            }
            Type::Void | Type::Function => {}
            _ => leaves.extend((self.bit_range(part).end > range.start * 8).then_some(part)),
        }
    }

    /// Whether an object of type `outer` has, or at offset zero is, an object of type `inner` at this offset.
    pub fn has_at(&self, outer: TypeId, offset: u64, inner: TypeId) -> bool {
        self.has_part_at(outer, offset, &|ty, at| (ty == inner).then_some(at == 0))
    }

    /// Whether so many bytes from this offset of an object of type `outer` lie in one declared array of the element.
    pub fn has_array_at(&self, outer: TypeId, offset: u64, wanted: (TypeId, u64)) -> bool {
        self.has_part_at(outer, offset, &|ty, at| match self[ty] {
            Type::Array(_, length) if self.element(ty) == self.element(wanted.0) => {
                Some(length.is_none() || at.saturating_add(wanted.1.max(1)) <= self.size(ty))
            }
            _ => None,
        })
    }

    /// Goes inwards from `outer` until the test, which gets each part and the offset into it, has an answer.
    fn has_part_at(
        &self,
        outer: TypeId,
        offset: u64,
        test: &impl Fn(TypeId, u64) -> Option<bool>,
    ) -> bool {
        test(outer, offset).unwrap_or_else(|| match self[outer] {
            Type::Array(element, length) => {
                let size = self.size(element).max(1);
                length.is_none_or(|length| offset / size < length)
                    && self.has_part_at(element, offset % size, test)
            }
            Type::Record(record) => self.records[record].fields.iter().any(|&field| {
                let field = &self[field];
                field.is_addressable()
                    && offset >= field.offset
                    && self.has_part_at(field.ty, offset - field.offset, test)
            }),
            _ => false,
        })
    }

    /// Whether the type is, or has in it, an array of no length.
    pub fn is_flexible(&self, ty: TypeId) -> bool {
        self.contains(ty, &|part| matches!(self[part], Type::Array(_, None)))
    }

    /// The outermost union of several members that has the byte at this offset of an object of type `outer`.
    pub fn union_at(&self, outer: TypeId, offset: u64) -> Option<TypeId> {
        match self[outer] {
            Type::Array(element, _) => self.union_at(element, offset % self.size(element).max(1)),
            Type::Record(record) => {
                let record = &self.records[record];
                let mut fields = record
                    .fields
                    .iter()
                    .map(|&field| &self[field])
                    .filter(|field| !field.is_ghost);
                if record.is_union && fields.clone().count() > 1 {
                    return (offset < record.size).then_some(outer);
                }
                let field = fields.rfind(|field| field.offset <= offset)?;
                self.union_at(field.ty, offset - field.offset)
            }
            _ => None,
        }
    }

    pub fn has_function_pointer(&self, outer: TypeId) -> bool {
        self.contains(outer, &|part| {
            self.pointee(part)
                .is_some_and(|it| self[it] == Type::Function)
        })
    }

    /// Whether an object of type `outer` has or is an object whose type passes the test.
    pub fn contains(&self, outer: TypeId, test: &impl Fn(TypeId) -> bool) -> bool {
        test(outer)
            || match self[outer] {
                Type::Array(element, _) => self.contains(element, test),
                Type::Record(record) => {
                    let mut fields = self.records[record]
                        .fields
                        .iter()
                        .map(|&field| &self[field]);
                    fields.any(|field| field.is_addressable() && self.contains(field.ty, test))
                }
                _ => false,
            }
    }

    /// These types, and those of all their parts and of all that pointers in them lead to.
    pub fn reachable_from(&self, roots: impl Iterator<Item = TypeId>) -> IndexSet<TypeId> {
        let (mut found, mut next) = (IndexSet::from_iter(roots), 0);
        while let Some(ty) = found.get_index(next).map(|&it| self.element(it)) {
            next += 1;
            let fields = self.record(ty).into_iter().flat_map(|it| &it.fields);
            found.extend(
                fields
                    .map(|&it| self[it].ty)
                    .chain(self.pointee(ty))
                    .chain([ty]),
            );
        }
        found
    }

    /// Whether the field points at a struct like its own, or is an array of such pointers.
    pub fn is_self_link(&self, field: FieldId) -> bool {
        let target = self.pointee(self.element(self[field].ty));
        target.is_some_and(|it| self[it] == Type::Record(self[field].record))
    }

    /// The offsets at which an object of type `outer` has or is an object whose type passes the test, in order.
    /// Nothing if there are more than `most`.
    pub fn offsets_of(
        &self,
        outer: TypeId,
        test: &impl Fn(TypeId) -> bool,
        most: usize,
    ) -> Option<Vec<u64>> {
        let mut offsets = Vec::new();
        match self[outer] {
            _ if test(outer) => offsets.push(0),
            Type::Array(element, length) => {
                let within = self.offsets_of(element, test, most)?;
                let length = if within.is_empty() {
                    0
                } else {
                    length.unwrap_or(0)
                };
                if length.saturating_mul(within.len() as u64) > most as u64 {
                    return None;
                }
                let size = self.size(element);
                offsets.extend(
                    (0..length)
                        .flat_map(|index| within.iter().map(move |offset| index * size + offset)),
                );
            }
            Type::Record(record) => {
                for field in self.records[record]
                    .fields
                    .iter()
                    .map(|&field| &self[field])
                {
                    if field.is_addressable() {
                        offsets.extend(
                            self.offsets_of(field.ty, test, most)?
                                .iter()
                                .map(|at| field.offset + at),
                        );
                    }
                }
                offsets.sort_unstable();
                offsets.dedup();
            }
            _ => {}
        }
        (offsets.len() <= most).then_some(offsets)
    }

    /// The selectors that lead from an object of type `outer` to its part at `offset` that passes the test, such as
    /// `.link.next` or `[2].key`. The test is given the part's type and its field.
    pub fn selectors(
        &self,
        outer: TypeId,
        offset: u64,
        test: &impl Fn(TypeId, Option<FieldId>) -> bool,
    ) -> Option<String> {
        self.selectors_from(
            Leaf {
                offset,
                ty: outer,
                field: None,
            },
            test,
        )
    }

    fn selectors_from(
        &self,
        at: Leaf,
        test: &impl Fn(TypeId, Option<FieldId>) -> bool,
    ) -> Option<String> {
        match self[at.ty] {
            _ if at.offset == 0 && test(at.ty, at.field) => Some(String::new()),
            Type::Array(ty, length) => {
                let (index, offset) = (
                    at.offset / self.size(ty).max(1),
                    at.offset % self.size(ty).max(1),
                );
                let rest = self.selectors_from(Leaf { offset, ty, ..at }, test)?;
                length
                    .is_none_or(|length| index < length)
                    .then(|| format!("[{index}]{rest}"))
            }
            Type::Record(record) => self.records[record].fields.iter().find_map(|&id| {
                let field = &self[id];
                let offset = at.offset.checked_sub(field.offset)?;
                let rest = self.selectors_from(
                    Leaf {
                        offset,
                        ty: field.ty,
                        field: Some(id),
                    },
                    test,
                )?;
                Some(if field.name.is_empty() {
                    rest
                } else {
                    format!(".{}{rest}", field.name)
                })
            }),
            _ => None,
        }
    }
}

impl super::Field {
    /// Whether it is named as the links of a tree are that lead away from the root. Any other may undo one of its
    /// struct's links, and no heap then keeps the two apart.
    pub fn leads_down(&self) -> bool {
        let name = self.name.to_lowercase();
        let words = [
            "left", "right", "child", "kid", "sub", "down", "first", "next",
        ];
        ["l", "r", "sibling"].contains(&&*name)
            || words.iter().any(|word| name.contains(word)) && !self.leads_up()
    }

    /// Whether it is named as a link that undoes another.
    pub fn leads_up(&self) -> bool {
        let name = self.name.to_lowercase();
        let words = ["prev", "parent", "owner", "back", "container"];
        name == "up" || words.iter().any(|word| name.contains(word)) && !name.contains("callback")
    }

    pub fn is_addressable(&self) -> bool {
        !self.is_ghost && self.bits.is_none()
    }
}
