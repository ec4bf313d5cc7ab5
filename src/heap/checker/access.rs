//! Reads and writes of objects, and the checks that come with them.

use std::rc::Rc;

use super::evaluate::{Access, Bits, Evaluator, LARGEST};
use super::path::{Event, Need, Remark, Step, Stop};
use super::{Cell, Node, NodeId, Object, Range, Storage, Value};
use crate::ir::address::LOWEST_OBJECT;
use crate::ir::{Claim, ClaimKind, ExprKind, LocalId, Place, PlaceKind, TypeId};
use crate::logic::bits::Sign;

impl Evaluator<'_> {
    pub fn create(&mut self, storage: Storage, size: i128, ty: Option<TypeId>) -> Step<Value> {
        if size >= LARGEST {
            return Err(Stop::Unmodelled);
        }
        let nodes = &mut self.path.state.heap.nodes;
        let is_new = !matches!(storage, Storage::Given | Storage::Outside);
        let freed = nodes.iter_mut().filter(|it| is_new && **it == Node::Freed);
        freed.for_each(|node| *node = Node::Stale);
        let object = Object {
            storage,
            size: size as u32,
            ty,
            cells: Vec::new(),
        };
        let (block, node) = (object.counted_as(), nodes.push(Node::Object(object.into())));
        self.path.state.recount(block, 1);
        Ok(Value::Pointer(node, 0))
    }

    pub fn object(&self, node: NodeId) -> &Object {
        let object = self.path.state.heap.nodes[node].object();
        object.expect("an access has been allowed")
    }

    pub fn object_mut(&mut self, node: NodeId) -> &mut Object {
        match &mut self.path.state.heap.nodes[node] {
            Node::Object(object) => Rc::make_mut(object),
            _ => unreachable!("an access has been allowed"),
        }
    }

    pub fn memory_claim(&self, place: Option<&Place>) -> Claim {
        let site = place.and_then(Place::fault_site).unwrap_or(self.span);
        Claim::new(ClaimKind::Memory, site)
    }

    /// Stops the path unless it may access so many bytes there.
    pub fn require(
        &mut self,
        pointer: Value,
        size: i128,
        access: Access,
        claim: Claim,
    ) -> Step<Bits> {
        self.meet(claim);
        let (node, offset) = match pointer {
            Value::Number(range, _) if range.low >= 0 && range.high < LOWEST_OBJECT.into() => {
                return Err(self.meet_null(claim));
            }
            _ if self.leads_outside(pointer) && (size > 0 || pointer.target().is_none()) => {
                return self.outside(size, claim);
            }
            Value::Pointer(node, offset) => (node, i128::from(offset)),
            _ => return Err(Stop::Risks(claim)),
        };
        if self.has_rows(node) {
            self.path.remarks.push(Remark::Matrix(claim));
        }
        match &self.path.state.heap.nodes[node] {
            Node::Folded => Err(Stop::Unfold(node)),
            Node::Freed | Node::Stale => Err(Stop::Fails(claim)),
            Node::Outside => Err(Stop::Unmodelled),
            Node::Object(object) => {
                let is_inside = offset >= 0 && offset + size <= object.size.into();
                match object.storage {
                    Storage::Heap { .. } | Storage::Stack { .. } if !is_inside => {
                        Err(Stop::Fails(claim))
                    }
                    // A global may be larger than its declaration shows.
                    _ if !is_inside => Err(Stop::Risks(claim)),
                    Storage::Constant(_) | Storage::Stack { is_constant: true }
                        if access == Access::Write =>
                    {
                        Err(Stop::Risks(claim))
                    }
                    storage => {
                        let (first, last) = (offset as u32, (offset + size) as u32);
                        if let Storage::Entry { start, end } = storage
                            && size > 0
                            && (first < start || last > end)
                        {
                            self.need(Need::Contained, claim)?;
                        }
                        let bits = Bits {
                            node,
                            start: first * 8,
                            end: last * 8,
                        };
                        self.open_slots(bits, access).map(|()| bits)
                    }
                }
            }
        }
    }

    /// Stops the path unless each slot among the bits has a cell of its own, or dangles and is about to be overwritten.
    fn open_slots(&self, Bits { node, start, end }: Bits, access: Access) -> Step {
        let object = self.object(node);
        for cell in object.cells[object.overlapping(start, end)]
            .iter()
            .filter(|_| start < end)
        {
            let Value::Slots(slots) = cell.value else {
                continue;
            };
            if end - start <= slots.width {
                let before = start.saturating_sub(cell.start) / slots.width;
                return Err(Stop::Open(node, cell.start + before * slots.width, slots));
            }
            let is_covered = start <= cell.start && cell.end() <= end;
            if !(access != Access::Read && slots.target.is_none() && is_covered) {
                return Err(Stop::Unmodelled);
            }
        }
        Ok(())
    }

    pub fn meet(&mut self, claim: Claim) {
        self.path
            .remarks
            .extend(self.links.map(|_| Remark::Met(claim)));
    }

    pub fn need(&mut self, need: Need, claim: Claim) -> Step {
        if self.program.safety.is_strict {
            return Err(Stop::Risks(claim));
        }
        self.path.remarks.push(Remark::Need(claim.site, need));
        Ok(())
    }

    pub fn locate(&mut self, place: &Place, access: Access) -> Step<Bits> {
        let types = &self.program.types;
        let claim = self.memory_claim(Some(place));
        let pointer = self.address(place, Some(claim), false)?.pointer;
        let access = match (access, &place.root().kind) {
            (Access::Write, PlaceKind::Local(_)) => Access::Define,
            _ => access,
        };
        if let PlaceKind::Field(_, field) = place.kind
            && let Some(field) = types[field].bits
        {
            let size = (field.shift + field.width).div_ceil(8);
            let bytes = self.require(pointer, size.into(), access, claim)?;
            let start = bytes.start + field.shift;
            let end = start + field.width;
            return Ok(Bits {
                start,
                end,
                ..bytes
            });
        }
        let size = types.size(place.ty).into();
        let bits = self.require(pointer, size, access, claim)?;
        if let PlaceKind::Dereference(expr, _) = &place.kind {
            self.stay_in_member((pointer, expr), size)?;
        }
        Ok(bits)
    }

    /// The bits among which an integer lies, if its index has several values and all are in bounds.
    fn locate_vaguely(&mut self, place: &Place, access: Access) -> Step<Option<Bits>> {
        let is_indexed = |place: &Place| match &place.kind {
            PlaceKind::Dereference(pointer, _) => matches!(pointer.kind, ExprKind::Advance(..)),
            kind => matches!(kind, PlaceKind::Index(..)),
        };
        let mut outward = std::iter::successors(Some(place), |place| match &place.kind {
            PlaceKind::Field(outer, _) => Some(outer),
            _ => None,
        });
        if self.program.types.pointee(place.ty).is_some() || !outward.any(is_indexed) {
            return Ok(None);
        }
        let claim = self.memory_claim(Some(place));
        let size = i128::from(self.program.types.size(place.ty));
        let is_bit_field = matches!(place.kind, PlaceKind::Field(_, field) if self.program.types[field].bits.is_some());
        let bits = match self.address(place, Some(claim), true) {
            Ok(address) if address.slack == 0 || is_bit_field => return Ok(None),
            Ok(address) => self.require(address.pointer, address.slack + size, access, claim),
            Err(stop) => Err(stop),
        };
        match bits {
            Ok(bits) => {
                let mut cells = self.object(bits.node).slice(bits.start, bits.end);
                Ok(cells
                    .all(|cell| cell.value.target().is_none() && cell.value != Value::Unexplored)
                    .then_some(bits))
            }
            Err(Stop::Fails(_) | Stop::Risks(_) | Stop::Unmodelled) => Ok(None),
            Err(split) => Err(split),
        }
    }

    fn register(&self, place: &Place) -> Option<LocalId> {
        match place.kind {
            PlaceKind::Local(local) if !self.function.locals[local].in_memory => Some(local),
            _ => None,
        }
    }

    /// The range of the place's type, or of as many of its bits as a bit-field has.
    fn range_in(&self, place: &Place, bits: Bits) -> Step<Range> {
        let (width, sign) = self.format(place.ty)?;
        Ok(Range::of_width(width.min(bits.end - bits.start), sign))
    }

    /// What is read gets a name, so that a test of it is remembered.
    fn named(&mut self, stored: Option<Value>, all: Range) -> Value {
        match stored.unwrap_or(Value::Number(all, None)) {
            Value::Number(range, None) if range.count() > 1 => {
                Value::Number(range, self.path.new_name())
            }
            value => value,
        }
    }

    pub fn read(&mut self, place: &Place) -> Step<Value> {
        let all = self.range_of(place.ty)?;
        if let Some(local) = self.register(place) {
            let stored = self.path.state.frame().get(local);
            let value = match stored {
                Some(Value::Unexplored) => self.explore(place, None)?,
                _ => self.named(stored, all),
            };
            if stored != Some(value) {
                self.path.state.frame_mut().set(local, value);
            }
            return Ok(self.convert(value, all));
        }
        if self.locate_vaguely(place, Access::Read)?.is_some() {
            return Ok(Value::Number(all, None));
        }
        let bits @ Bits { node, start, end } = self.locate(place, Access::Read)?;
        let (all, width) = (self.range_in(place, bits)?, end - start);
        let object = self.object(node);
        let is_constant = matches!(object.storage, Storage::Constant(_));
        let stored = match object.cells[object.overlapping(start, end)] {
            [] => None,
            [cell] if (cell.start, cell.width) == (start, width) => Some(cell.value),
            _ => {
                let zeros = object
                    .slice(start, end)
                    .filter(|cell| cell.value == Value::ZERO);
                let is_zero = zeros.map(|cell| cell.width).sum::<u32>() == width;
                self.cut_at(bits, true);
                return Ok(Value::Number(if is_zero { Range::ZERO } else { all }, None));
            }
        };
        // A byte that is read as a truth value may hold any number.
        let any = if all == Range::TRUTH {
            Range::of_width(width, Sign::Unsigned)
        } else {
            all
        };
        let value = match stored {
            Some(Value::Unexplored) => self.explore(place, Some((node, start)))?,
            _ => self.named(stored, any),
        };
        if let (None, Value::Number(_, name)) = (stored, value) {
            self.path
                .note(Event::Found(node, start / 8, place.ty, name));
        }
        if stored != Some(value) && !is_constant {
            let cell = Cell {
                start,
                width,
                value,
            };
            self.object_mut(node).overwrite(start, end, [cell]);
        } else if stored != Some(value) {
            return Ok(Value::Number(all, None));
        }
        Ok(self.convert(value, all))
    }

    pub fn write(&mut self, place: &Place, value: Value) -> Step {
        if let Some(local) = self.register(place) {
            self.path.state.frame_mut().set(local, value);
        } else if let Some(Bits { node, start, end }) = self.locate_vaguely(place, Access::Write)? {
            self.object_mut(node).overwrite(start, end, []);
        } else {
            let bits @ Bits { node, start, end } = self.locate(place, Access::Write)?;
            self.cut_at(bits, false);
            let is_whole = u64::from(end - start) == self.program.types.size(place.ty) * 8;
            let value = if is_whole {
                self.as_count(value, place.ty)
            } else {
                value
            };
            let (width, value) = (
                end - start,
                self.convert(value, self.range_in(place, bits)?),
            );
            let cell = Cell {
                start,
                width,
                value,
            };
            let is_link = matches!(&place.kind, PlaceKind::Field(outer, _) if self.program.types.pointee(place.ty) == Some(outer.ty));
            self.note_stored(node, value, is_link);
            self.object_mut(node).overwrite(start, end, [cell]);
        }
        Ok(())
    }

    fn note_stored(&mut self, holder: NodeId, value: Value, is_link: bool) {
        let is_local = |node: NodeId| {
            let object = self.path.state.heap.nodes[node].object();
            object.is_some_and(|it| matches!(it.storage, Storage::Stack { .. }))
        };
        // A list leaves the links stale in the nodes that it has dropped.
        if value.target().is_some_and(is_local) && !is_local(holder) && !is_link {
            self.path.remarks.push(Remark::Exposure);
        }
        if value.target().is_some() && self.object(holder).storage == Storage::Outside {
            self.path.remarks.push(Remark::Disguise);
        }
    }

    /// Notes the addresses of which a piece is about to be taken or left, or that are taken as part of a number.
    fn cut_at(&mut self, Bits { node, start, end }: Bits, is_number: bool) {
        let object = self.object(node);
        let is_cut = |cell: &Cell| {
            !matches!(cell.value, Value::Number(..) | Value::Count(..))
                && (is_number || cell.start < start || cell.end() > end)
        };
        if object.cells[object.overlapping(start, end)]
            .iter()
            .any(is_cut)
        {
            self.path.remarks.push(Remark::Disguise);
        }
    }

    /// With zeros, or else with anything.
    pub fn fill(&mut self, Bits { node, start, end }: Bits, is_zero: bool) {
        let (width, value) = (end - start, Value::ZERO);
        if width > 0 {
            let zeros = is_zero.then_some(Cell {
                start,
                width,
                value,
            });
            self.object_mut(node).overwrite(start, end, zeros);
        }
    }

    /// The cells, counted from the first bit.
    pub fn contents(&mut self, bits @ Bits { node, start, end }: Bits) -> Vec<Cell> {
        self.cut_at(bits, false);
        // A link that is copied unread leads outside from now on, and so does the copy.
        let is_copied =
            |cell: &Cell| cell.value == Value::Unexplored && (start..end).contains(&cell.start);
        if self.object(node).cells.iter().any(is_copied) {
            self.object_mut(node).cells.retain(|cell| !is_copied(cell));
        }
        let cells = self.object(node).slice(start, end);
        cells
            .map(|cell| Cell {
                start: cell.start - start,
                ..cell
            })
            .collect()
    }

    pub fn paste(&mut self, Bits { node, start, end }: Bits, contents: Vec<Cell>) {
        if start < end {
            (contents.iter()).for_each(|cell| self.note_stored(node, cell.value, false));
            let cells = contents.into_iter().map(|cell| Cell {
                start: cell.start + start,
                ..cell
            });
            self.object_mut(node).overwrite(start, end, cells);
        }
    }
}
