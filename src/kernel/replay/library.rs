//! The primitives of the C library's models, byte by byte.

use super::machine::Machine;
use super::memory::Cell;
use super::outcome::{Access, Fault, Step};
use super::{Inconclusive, Question, Value};
use crate::ir::Primitive;
use crate::ir::{Claim, ClaimKind, Expr, Type, TypeId, address};

/// What input holds where the witness does not say, or names a byte that cannot occur.
const FILLER: u8 = b'x';

fn byte_at(address: u64) -> Cell {
    Cell {
        address,
        ty: TypeId::BYTE,
        field: None,
    }
}

impl<'p> Machine<'p, '_> {
    pub fn primitive(&mut self, primitive: &'p Primitive) -> Step<'p> {
        match primitive {
            Primitive::Inspect { pointer, count } => {
                if let (address, count @ 1..) = self.range(pointer, count)? {
                    self.require(address, count, Access::Read, None)?;
                }
            }
            Primitive::Apart([(a, m), (b, n)]) => {
                let ((a, m), (b, n)) = (self.range(a, m)?, self.range(b, n)?);
                if m > 0 && n > 0 && (b.wrapping_sub(a) < m || a.wrapping_sub(b) < n) {
                    return self.misuse("copies between ranges that overlap");
                }
            }
            Primitive::Require {
                condition, fault, ..
            } => {
                if self.known(condition)? == 0 {
                    return self.misuse(fault);
                }
            }
            &Primitive::Find {
                result,
                ref pointer,
                ref byte,
                ref limit,
            } => {
                let ((address, limit), byte) = (self.range(pointer, limit)?, self.known(byte)?);
                self.frame_mut().locals[result] = self.find(address, byte, limit)?;
            }
            &Primitive::Compare {
                result,
                pointers: [ref a, ref b],
                ref count,
                is_text,
            } => {
                let ((a, count), b) = (self.range(a, count)?, self.known(b)? as u64);
                self.frame_mut().locals[result] = self.compare([a, b], count, is_text)?;
            }
            Primitive::Receive {
                target,
                count,
                except,
            } => {
                if let (address, count @ 1..) = self.range(target, count)? {
                    self.receive(address, count, except)?;
                }
            }
            Primitive::Excuse(condition) => self.was_failed |= self.eval(condition)? != Ok(0),
            Primitive::Flag { flag, sources } => {
                let mut is_up = false;
                for (condition, source) in sources {
                    is_up |= source.is_none_or(|it| self.flags.contains(&it))
                        && self.eval(condition)? != Ok(0);
                }
                match is_up {
                    true => self.flags.insert(*flag),
                    false => self.flags.remove(flag),
                };
            }
            Primitive::Stream(pointer) => {
                let region = self
                    .eval(pointer)?
                    .ok()
                    .and_then(|it| self.memory.near(it as u64));
                // A stream is never owed.
                if region.is_some_and(|it| it.owed_by.is_some()) {
                    return self.misuse("is given something else for a stream");
                }
            }
            Primitive::Live(pointer) => {
                let is_code = self
                    .types
                    .pointee(pointer.ty)
                    .is_some_and(|ty| self.types[ty] == Type::Function);
                match self.eval(pointer)?.map(|address| address as u64) {
                    Ok(0) if is_code => return self.memory_error(0, Access::Call, None),
                    Ok(address @ address::ENTRY_OBJECTS..)
                        if !is_code && self.memory.near(address).is_none() =>
                    {
                        return self.memory_error(address, Access::Read, None);
                    }
                    _ => {}
                }
            }
            Primitive::Intact(pointer) => {
                if let Ok(address) = self.eval(pointer)?
                    && self.memory.has_ended(address as u64)
                {
                    return self.memory_error(address as u64, Access::Read, None);
                }
            }
            Primitive::Known(fact) if self.eval(fact)? == Ok(0) => {
                return Err(Inconclusive::AssumptionFailed(self.frame().span).into());
            }
            &Primitive::Example(result) => {
                let choice = self.ask(Question::Value(TypeId::BOOL));
                self.frame_mut().locals[result] = Ok(choice.map_or(1, |choice| choice.value & 1));
            }
            Primitive::Text(_) | Primitive::Known(_) | Primitive::Unwind => {}
        }
        Ok(())
    }

    /// Whether the address is that of a live string, as the state that reads see has it.
    pub fn is_string(&mut self, address: u64) -> Step<'p, Value> {
        for address in address.. {
            self.spend(1)?;
            match self.visible().load(self.types, byte_at(address)) {
                None => break,
                Some(Ok(1..)) => {}
                Some(end) => return Ok(end.map(|_| 1)),
            }
        }
        Ok(Ok(0))
    }

    fn range(&mut self, pointer: &'p Expr, count: &'p Expr) -> Step<'p, (u64, u64)> {
        Ok((self.known(pointer)? as u64, self.known(count)? as u64))
    }

    fn misuse(&mut self, fault: &'p str) -> Step<'p> {
        let site = self.frame().span;
        let claim = Claim::new(ClaimKind::Memory, site);
        self.judge(claim, Ok(Some(Fault::Misuse(fault))))?;
        Err(Inconclusive::MemoryError(site).into())
    }

    fn read_byte(&mut self, address: u64) -> Step<'p, Value> {
        self.spend(1)?;
        self.require(address, 1, Access::Read, None)?;
        let byte = self.memory.load(self.types, byte_at(address));
        Ok(byte.expect("it has been found live"))
    }

    /// Past an unknown byte the position is unknown, but the run goes on if the search is sure to end in the block.
    fn find(&mut self, start: u64, wanted: u128, limit: u64) -> Step<'p, Value> {
        let (mut doubt, mut position) = (None, 0);
        while position < limit {
            let address = start.wrapping_add(position);
            if let Some(unknown) = doubt.filter(|_| self.memory.holding(address, 1).is_none()) {
                return Err(self.blame(unknown).into());
            }
            match self.read_byte(address)? {
                Ok(byte) if byte == wanted => break,
                Ok(_) => {}
                Err(unknown) => doubt = Some(unknown),
            }
            position += 1;
        }
        Ok(doubt.map_or(Ok(position.into()), Err))
    }

    fn compare(&mut self, [a, b]: [u64; 2], count: u64, is_text: bool) -> Step<'p, Value> {
        for position in 0..count {
            match (self.read_byte(a + position)?, self.read_byte(b + position)?) {
                (Err(unknown), _) | (_, Err(unknown)) => return Ok(Err(unknown)),
                (Ok(0), Ok(0)) if is_text => break,
                (Ok(x), Ok(y)) if x == y => {}
                (Ok(x), Ok(y)) => return Ok(Ok((x.cmp(&y) as i32 as u32).into())),
            }
        }
        Ok(Ok(0))
    }

    fn receive(&mut self, start: u64, count: u64, except: &[u8]) -> Step<'p> {
        self.require(start, count, Access::Write, None)?;
        self.spend(count / 4)?;
        self.memory.fill(self.types, start, count, Ok(FILLER));
        let question = Question::Effects {
            function: None,
            result: None,
        };
        for write in self.ask(question).unwrap_or_default().writes {
            let size = self.types.size(write.ty);
            let is_within = size <= count && write.address.wrapping_sub(start) <= count - size;
            let bytes = write.value.to_le_bytes();
            let is_possible = (bytes.iter().take(size as usize)).all(|byte| !except.contains(byte));
            if is_within && is_possible {
                self.apply(write);
            }
        }
        Ok(())
    }
}
