//! One path through the program, and the ways in which an instruction can fail to take it further.
//!
//! An instruction changes nothing that matters until it has all its operands. So when it cannot tell how to go on, it
//! asks for a case split, and is run afresh in each case.

use std::num::NonZeroU32;
use std::rc::Rc;

use smallvec::SmallVec;

use super::sharing::Way;
use super::{Name, Node, NodeId, Range, Slots, State, Value};
use crate::base::Span;
use crate::ir::{Claim, Expr, Site, TypeId};

#[derive(Debug, Clone)]
pub struct Path {
    pub state: State,
    /// What led here, latest first, if it is being recorded.
    pub trail: Option<Rc<Trail>>,
    /// If there are any, it follows only the runs whose inputs are among them.
    pub samples: Option<Rc<[i128]>>,
    pub(super) last_name: NonZeroU32,
    /// The values taken for expressions of the current instruction.
    pub(super) guesses: SmallVec<[(Question, i128); 2]>,
    /// The splits since the path last paused, apart from unfoldings.
    pub(super) splits: u32,
    /// These two may excuse an abort. A state keeps neither, which only makes more aborts count.
    pub(super) was_failed: bool,
    pub(super) flags: Vec<usize>,
    /// Those that the client has not been told of.
    pub(super) remarks: Vec<Remark>,
}

/// What a path has done that does not stop it, but that a proof must allow for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    Need(Span, Need),
    /// It has come to this check.
    Met(Claim),
    /// It has gone on without deciding this one.
    Doubt(Claim),
    /// It has found an object of this type behind a link that the entry was handed.
    Explored(Way, TypeId),
    /// The outcome of a test whether two pointers are equal, in a run that explores.
    Compared(*const Expr, bool),
    /// It has made a number of an address, from which the program may be able to get the address back.
    Disguise,
    /// It has made a pointer into a row of an array of arrays.
    Row,
    /// It has used an object with such an array in it, which a pointer into a row may overrun.
    Matrix(Claim),
    /// It has used a struct that axioms speak of where the type of the block has none.
    StrayMember,
    /// It has used a field of a struct that is not there as a whole.
    Partial(Claim),
    /// It has taken a struct for its bytes.
    ByteView,
    /// It has taken a range of bytes to stay in the member in which it starts.
    Confined,
    /// It has put a local's address in an object that may outlive the local.
    Exposure,
    /// It has returned, and may have left a block or a pointer that dangles.
    Remains,
    /// It has returned with a block that a function with a footprint would have to free.
    Keeps,
}

/// What the code at some place takes for granted of an object that was live on entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Valid,
    Freeable,
    /// The link lies in the struct to which its address has been cast.
    Contained,
    /// No two paths from what the entry is handed lead to one object.
    Unshared,
}

#[derive(Debug)]
pub struct Trail {
    pub event: Event,
    pub earlier: Option<Rc<Trail>>,
    /// How many events it has, and how many of them gave a block.
    pub length: u64,
    pub blocks: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Event {
    Started,
    Chose(Site, Name, Range),
    Narrowed(Name, Range),
    /// With no node if it has failed.
    Allocated(Site, Option<NodeId>),
    /// A scalar of which nothing was known has been read, at this offset.
    Found(NodeId, u32, TypeId, Name),
}

/// What is asked, and the address of the expression or instruction of which it is asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Question {
    Outcome(*const ()),
    Number(*const ()),
}

pub(super) enum Stop {
    Unfold(NodeId),
    /// The slot that starts at this bit of the object.
    Open(NodeId, u32, Slots),
    /// Into the numbers up to this one, and those above it.
    Split(Name, Range, i128),
    Guess(Question, Range),
    /// Counts that it has read may be out of date.
    Retry,
    /// Every run on the path fails the claim, and ends there.
    Fails(Claim),
    /// Some run may fail the claim, and what the others do is not known.
    Risks(Claim),
    Unmodelled,
    /// It is at a written invariant, which only the client's predicates can be held against.
    Invariant,
    /// The run ends, and must still be able to reach every block from these.
    Finishes {
        roots: Vec<NodeId>,
        is_return: bool,
    },
    Ends,
}

pub(super) type Step<T = ()> = Result<T, Stop>;

impl Path {
    pub fn new(state: State) -> Self {
        Self {
            state,
            trail: None,
            samples: None,
            last_name: NonZeroU32::MIN,
            guesses: SmallVec::new(),
            splits: 0,
            was_failed: false,
            flags: Vec::new(),
            remarks: Vec::new(),
        }
    }

    /// For a look at a state whose numbers may still have the names that another path gave them.
    pub(super) fn beside(state: State) -> Self {
        let last_name = NonZeroU32::new(u32::MAX / 2).expect("it is not zero");
        Self {
            last_name,
            ..Self::new(state)
        }
    }

    pub fn recorded(mut self) -> Self {
        self.trail = Some(Rc::new(Trail {
            event: Event::Started,
            earlier: None,
            length: 1,
            blocks: 0,
        }));
        self
    }

    pub(super) fn note(&mut self, event: Event) {
        if let Some(earlier) = self.trail.take() {
            self.trail = Some(Rc::new(Trail {
                event,
                length: earlier.length + 1,
                blocks: earlier.blocks + usize::from(matches!(event, Event::Allocated(_, Some(_)))),
                earlier: Some(earlier),
            }));
        }
    }

    pub(super) fn new_name(&mut self) -> Name {
        self.last_name = self.last_name.checked_add(1).expect("budgets are smaller");
        Some(self.last_name)
    }

    pub(super) fn guess(&self, question: Question, range: Range) -> Step<i128> {
        let taken = self.guesses.iter().find(|guess| guess.0 == question);
        taken
            .map(|guess| guess.1)
            .ok_or(Stop::Guess(question, range))
    }

    pub(super) fn narrow(&mut self, name: Name, range: Range) {
        self.note(Event::Narrowed(name, range));
        let is_named = |value: Value| matches!(value, Value::Number(_, other) if other == name);
        let narrowed = Value::Number(range, name.filter(|_| range.single().is_none()));
        for frame in &mut self.state.frames {
            let locals = frame.locals.iter_mut().filter(|local| is_named(local.1));
            locals.for_each(|local| local.1 = narrowed);
        }
        for node in self.state.heap.nodes.iter_mut() {
            if let Node::Object(object) = node
                && object.cells.iter().any(|cell| is_named(cell.value))
            {
                let cells = Rc::make_mut(object).cells.iter_mut();
                let named = cells.filter(|cell| is_named(cell.value));
                named.for_each(|cell| cell.value = narrowed);
            }
        }
    }
}
