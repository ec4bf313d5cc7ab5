//! Pointers that are moved by an index, and the arrays that they stay in.

use super::fit::Fit;
use super::history::Reach;
use super::origin::{Element, Origin};
use super::{Class, kind_of};
use crate::ir::TypeId;
use crate::logic::bits::Operator;
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::Generator;

impl Generator<'_> {
    /// Whether two addresses of objects are the same.
    pub(in crate::vc) fn same_cell(&mut self, a: Term, b: Term) -> Term {
        if !self.reach(a).meets(self.reach(b)) {
            return Term::FALSE;
        }
        let [(base_a, offset_a), (base_b, offset_b)] =
            [a, b].map(|address| self.terms.split_offset(address));
        let elements = &self.memory.pointers.elements;
        match (
            elements.get(&base_a).copied(),
            elements.get(&base_b).copied(),
        ) {
            (Some(a), Some(b))
                if (a.first, a.stride, offset_a) == (b.first, b.stride, offset_b) =>
            {
                self.terms.equal(a.index, b.index)
            }
            (Some(element), None) if let Some(same) = self.is_element(element, offset_a, b) => same,
            (None, Some(element)) if let Some(same) = self.is_element(element, offset_b, a) => same,
            _ => self.terms.equal(a, b),
        }
    }

    /// Whether `element + offset` is the address, if that lies a constant distance from the first element.
    fn is_element(&mut self, element: Element, offset: u64, address: Term) -> Option<Term> {
        let distance = self
            .terms
            .binary(Operator::Subtract, address, element.first);
        let (distance, stride) = (
            (self.terms.value(distance)? as u64).wrapping_sub(offset) as i64,
            element.stride as i64,
        );
        let index = self.long(distance.checked_div(stride)? as u64);
        Some(if distance % stride == 0 {
            self.terms.equal(element.index, index)
        } else {
            Term::FALSE
        })
    }

    /// Of an element of an array: the first element, and how many bytes further on it is.
    pub(in crate::vc) fn scaled_index(&self, pointer: Term) -> Option<(Term, Term)> {
        let Node::Binary(_, _, scaled) = self.terms.node(pointer) else {
            return None;
        };
        self.memory
            .pointers
            .elements
            .get(&pointer)
            .map(|element| (element.first, scaled))
    }

    /// Of an element of an array: the first element, and the index.
    pub(in crate::vc) fn element_parts(&self, pointer: Term) -> Option<[Term; 2]> {
        let element = self.memory.pointers.elements.get(&pointer)?;
        Some([element.first, element.index])
    }

    /// `pointer + index` for objects of type `ty`. `array` is the class of the cells, if it is a declared array.
    pub(in crate::vc) fn advance(
        &mut self,
        pointer: Term,
        index: Term,
        ty: TypeId,
        array: Option<Class>,
    ) -> Term {
        self.advance_like(pointer, index, ty, array, pointer)
    }

    /// The same, where the result lies in the array that the pointer `like` leads into.
    pub(in crate::vc) fn advance_like(
        &mut self,
        pointer: Term,
        index: Term,
        ty: TypeId,
        array: Option<Class>,
        like: Term,
    ) -> Term {
        let stride = self.types.size(ty);
        let is_opaque = !matches!(self.reach(pointer), Reach::Block(_));
        if array.is_none()
            && is_opaque
            && ty != TypeId::VOID
            && self.memory.aliasing.stepped.insert(ty)
        {
            self.memory.aliasing.has_grown |= !self.memory.freed.is_empty();
        }
        self.note_index(index);
        let member = self.member_behind(like, ty, array.is_some());
        let (variable, constant) = self.terms.split_offset(index);
        let first = self.terms.offset(pointer, constant.wrapping_mul(stride));
        let factor = self.long(stride);
        let scaled = self.terms.binary(Operator::Multiply, variable, factor);
        let sum = self.terms.binary(Operator::Add, first, scaled);
        // The model's next block is not what lies there.
        let reach = self.reach(pointer);
        if self.terms.value(sum).is_some()
            && self.storage(reach).is_some()
            && self.reach(sum) != reach
        {
            return self.terms.fresh("far outside", Sort::Pointer, None);
        }
        if self.terms.node(sum) == Node::Binary(Operator::Add, first, scaled) {
            self.memory.pointers.elements.insert(
                sum,
                Element {
                    first,
                    index: variable,
                    stride,
                },
            );
            if let Reach::Block(start) = self.reach(first) {
                let start = self.pointer(start);
                self.memory.pointers.indexed.insert(start);
            }
            let of_array = array.or(member.and_then(|member| member.class(self.types)));
            let is_free = of_array.is_none();
            let class = of_array
                .or_else(|| self.class_outside_members(like, ty))
                .unwrap_or(Class::Any);
            let fit = match is_free && self.strides_over_others(like, ty) {
                true => Fit::Other,
                false => self.fit_of_any_case(like, ty),
            };
            let origin = match fit {
                Fit::Other | Fit::Overlaid if self.types.is_raw(ty) => Origin::Untyped,
                _ if ty == TypeId::VOID => Origin::Untyped,
                Fit::Other | Fit::Overlaid => Origin::Bytes("an index into memory of another type"),
                _ => Origin::Object {
                    ty,
                    class,
                    fit: Fit::Exact,
                },
            };
            self.join_origin(sum, origin);
        }
        self.note_step(like, sum, member);
        sum
    }

    /// One address can be made in several ways, as `r->name + i` and `(char *)r + i` are, and must allow for them all.
    fn join_origin(&mut self, pointer: Term, origin: Origin) {
        let pointers = &mut self.memory.pointers;
        match (pointers.origins.entry(pointer).or_insert(origin), origin) {
            (Origin::Object { class: own, .. }, Origin::Object { class, .. }) => {
                *own = if *own == class { class } else { Class::Any };
            }
            (known @ Origin::Object { .. }, _) => {
                *known = origin;
                pointers.fits.clear();
            }
            _ => {}
        }
    }

    /// Whether a pointer to a scalar may lie in a known block that holds other scalars too.
    fn strides_over_others(&mut self, pointer: Term, ty: TypeId) -> bool {
        let (types, root) = (self.types, self.root_of(pointer).0);
        let is_other =
            |part| !types.is_aggregate(part) && kind_of(types, part) != kind_of(types, ty);
        !types.is_aggregate(ty)
            && self.sources(root).into_iter().any(|(source, _)| {
                let root = self.root_of(source).0;
                (self.block_from(root)).is_some_and(|block| types.contains(block.ty, &is_other))
            })
    }

    /// The class of all the cells that a pointer to a scalar can be moved to, if it is not made from a member array.
    fn class_outside_members(&mut self, pointer: Term, ty: TypeId) -> Option<Class> {
        let class = self.scalar_class(pointer, ty)?;
        (!matches!(class, Class::Field(_))).then_some(class)
    }
}
