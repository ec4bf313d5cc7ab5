//! What has happened to memory, as a graph of versions that grows by events and by the joins of branches.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Area, Cell, Class, EpochId, RegionId};
use crate::base::{Id, IdVec, index_type};
use crate::logic::{Term, Terms};

index_type!(pub Version);
index_type!(RunId);

/// A join of branches that touch more blocks than this is not indexed.
const MOST_TOUCHED: usize = 4096;
/// Nested joins each list all the blocks inside them. Once the index is this large, only small ones are added to it.
const MOST_INDEXED: usize = 200_000;
const FEW_TOUCHED: usize = 32;

/// Memory as it is on entry.
impl Default for Version {
    fn default() -> Self {
        Version(0)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Event {
    Store(Cell, Term),
    Fill(RegionId, Area, Source),
    /// The cells hold anything, but those of hidden blocks. With a region: just those that the class can stand for.
    Havoc(EpochId, Option<(RegionId, Class)>),
    /// The cells of all that was not live in this version hold anything.
    Vacancies(EpochId, Version),

    Born(Area),
    Died(Area),
    /// Any heap object that is not hidden may have been freed.
    Shrink(EpochId),
    /// Any number of objects may have been allocated.
    Grow(EpochId),
}

/// What events are listed by, for the questions that a run asks at every loop or call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Writes(RegionId),
    /// Any region may have changed.
    UnseenWrites,
    Deaths,
    UnseenDeaths,
    UnseenBirths,
}

impl Event {
    fn topic(self) -> Option<Topic> {
        Some(match self {
            Self::Store(Cell { region, .. }, _) | Self::Fill(region, ..) => Topic::Writes(region),
            Self::Havoc(_, None) | Self::Vacancies(..) => Topic::UnseenWrites,
            Self::Died(_) => Topic::Deaths,
            Self::Shrink(_) => Topic::UnseenDeaths,
            Self::Grow(_) => Topic::UnseenBirths,
            Self::Havoc(..) | Self::Born(_) => return None,
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Source {
    Zero,
    /// Only of an area of characters.
    Byte(Term),
    Anything(EpochId),
    /// What lay from this address on, in this version of the region, and in cells of this class if that is another.
    Copy(Term, Version, Option<Class>),
}

#[derive(Debug, Clone, Copy)]
pub enum Change {
    Start,
    Event(Event, Version),
    Merge(Term, Version, Version),
}

/// Where an address may lie.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Block(u64),
    Below(u64),
    Anywhere,
}

impl Reach {
    pub fn meets(self, other: Reach) -> bool {
        match (self, other) {
            (Reach::Block(a), Reach::Block(b)) => a == b,
            (Reach::Block(block), Reach::Below(limit))
            | (Reach::Below(limit), Reach::Block(block)) => (block as i64) < limit as i64,
            _ => true,
        }
    }
}

/// Consecutive changes that touch only known blocks. An index lets a lookup pass them all in one step.
#[derive(Debug)]
struct Run {
    before: Version,
    last: Version,
    lowest: u64,
}

/// What the changes of a run are listed by. Each is under its blocks, and under one of the other two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Touch {
    Block(u64),
    /// It changes just the cell at this address.
    Address(u64),
    AnywhereIn(u64),
}

/// The place of a change in a run. Outside these blocks, memory is still as it was in the version `since`.
#[derive(Debug)]
struct Local {
    run: RunId,
    since: Version,
    blocks: SmallVec<[u64; 1]>,
}

#[derive(Debug)]
pub struct History {
    changes: IdVec<Version, (Change, Option<Local>)>,
    runs: IdVec<RunId, Run>,
    touches: FxHashMap<(RunId, Touch), SmallVec<[Version; 4]>>,
    by_topic: FxHashMap<Topic, Vec<Version>>,
    /// How many blocks the changes in runs list between them.
    indexed: usize,
    /// The events that only repeat a write in the other members of a union.
    echoes: FxHashSet<Version>,
    /// Those that happen in no run.
    supposed: FxHashSet<Version>,
    /// How many changes have been gone through for their events, which the budget pays for.
    pub scanned: std::cell::Cell<u64>,
}

impl Default for History {
    fn default() -> Self {
        let (runs, touches, echoes) = Default::default();
        Self {
            changes: vec![(Change::Start, None)].into(),
            runs,
            touches,
            by_topic: FxHashMap::default(),
            indexed: 0,
            echoes,
            scanned: Default::default(),
            supposed: FxHashSet::default(),
        }
    }
}

impl History {
    pub fn next_version(&self) -> Version {
        self.changes.next_id()
    }

    pub fn change(&self, version: Version) -> Change {
        self.changes[version].0
    }

    /// Every event from this version on, whichever branch it lies on.
    pub fn events_since(&self, first: Version) -> impl Iterator<Item = Event> {
        let count = self.changes.len().saturating_sub(first.index());
        self.scanned.update(|before| before + count as u64);
        self.changes
            .entries()
            .skip(first.index())
            .filter_map(|(version, (change, _))| match change {
                Change::Event(event, _) if !self.supposed.contains(&version) => Some(*event),
                _ => None,
            })
    }

    /// Those of all the events that have this topic.
    pub fn events_on(&self, topic: Topic) -> impl Iterator<Item = Event> {
        let versions = self.by_topic.get(&topic).into_iter().flatten();
        versions.filter_map(|version| {
            self.scanned.update(|before| before + 1);
            match self.change(*version) {
                Change::Event(event, _) if !self.supposed.contains(version) => Some(event),
                _ => None,
            }
        })
    }

    pub fn has(&self, topic: Topic) -> bool {
        self.events_on(topic).next().is_some()
    }

    /// The events after `then` that lead to `now`, but for echoes: when each happened, the version that it made, and it.
    pub fn between(
        &self,
        terms: &mut Terms,
        then: Version,
        now: Version,
    ) -> Vec<(Term, Version, Event)> {
        let (mut waiting, mut events) = (
            std::collections::BTreeMap::from([(now, Term::TRUE)]),
            Vec::new(),
        );
        while let Some((version, happened)) =
            waiting.pop_last().filter(|&(version, _)| version > then)
        {
            let sources = match self.change(version) {
                Change::Start => vec![],
                Change::Merge(condition, a, b) => vec![(a, condition), (b, !condition)],
                Change::Event(event, previous) => {
                    if !self.echoes.contains(&version) {
                        events.push((happened, version, event));
                    }
                    vec![(previous, Term::TRUE)]
                }
            };
            for (source, condition) in sources {
                let (known, this_way) = (
                    waiting.entry(source).or_insert(Term::FALSE),
                    terms.and(happened, condition),
                );
                *known = terms.or(*known, this_way);
            }
        }
        events
    }

    pub fn mark_supposed(&mut self, first: Version) {
        self.mark_echoes(first);
        self.supposed
            .extend((first.index()..self.changes.len()).map(Version::new));
    }

    pub fn mark_echoes(&mut self, first: Version) {
        self.echoes
            .extend((first.index()..self.changes.len()).map(Version::new));
    }

    pub fn events_but_echoes(&self) -> impl Iterator<Item = Event> {
        self.changes
            .entries()
            .filter_map(|(version, (change, _))| match change {
                Change::Event(event, _) if !self.echoes.contains(&version) => Some(*event),
                _ => None,
            })
    }

    pub fn merge(&mut self, condition: Term, then: Version, otherwise: Version) -> Version {
        let change = Change::Merge(condition, then, otherwise);
        match self.difference(then, otherwise) {
            _ if then == otherwise => then,
            Some((fork, blocks)) => {
                let previous = if self.open_run(otherwise).is_some() {
                    otherwise
                } else {
                    then
                };
                self.push_local(change, previous, (fork, blocks), None)
            }
            None => self.changes.push((change, None)),
        }
    }

    /// Where two versions part, and the blocks that they have touched since, if all those are known.
    fn difference(&self, a: Version, b: Version) -> Option<(Version, SmallVec<[u64; 1]>)> {
        let (mut sides, mut blocks) = ([a, b], SmallVec::new());
        let most = match self.indexed {
            ..MOST_INDEXED => MOST_TOUCHED,
            _ => FEW_TOUCHED,
        };
        while sides[0] != sides[1] {
            let newer = &mut sides[usize::from(sides[0] < sides[1])];
            let local = self.changes[*newer]
                .1
                .as_ref()
                .filter(|local| blocks.len() + local.blocks.len() <= most)?;
            blocks.extend_from_slice(&local.blocks);
            *newer = local.since;
        }
        blocks.sort_unstable();
        blocks.dedup();
        Some((sides[0], blocks))
    }

    /// `address` is that of a store, if it is constant.
    pub fn push(
        &mut self,
        previous: Version,
        event: Event,
        reach: Reach,
        address: Option<u64>,
    ) -> Version {
        let (change, version) = (Change::Event(event, previous), self.next_version());
        if let Some(topic) = event.topic() {
            self.by_topic.entry(topic).or_default().push(version);
        }
        match reach {
            Reach::Block(block) => {
                self.push_local(change, previous, (previous, [block].into()), address)
            }
            _ => self.changes.push((change, None)),
        }
    }

    fn open_run(&self, version: Version) -> Option<RunId> {
        self.changes[version]
            .1
            .as_ref()
            .map(|local| local.run)
            .filter(|&run| self.runs[run].last == version)
    }

    fn push_local(
        &mut self,
        change: Change,
        previous: Version,
        (since, blocks): (Version, SmallVec<[u64; 1]>),
        address: Option<u64>,
    ) -> Version {
        let (version, lowest) = (self.next_version(), blocks[0]);
        let id = self.open_run(previous);
        let id = id.unwrap_or_else(|| {
            self.runs.push(Run {
                before: previous,
                last: version,
                lowest,
            })
        });
        let run = &mut self.runs[id];
        (run.last, run.lowest) = (version, run.lowest.min(lowest));
        self.indexed += blocks.len();
        for &block in &blocks {
            for touch in [
                Touch::Block(block),
                address.map_or(Touch::AnywhereIn(block), Touch::Address),
            ] {
                self.touches.entry((id, touch)).or_default().push(version);
            }
        }
        self.changes.push((
            change,
            Some(Local {
                run: id,
                since,
                blocks,
            }),
        ))
    }

    /// The newest version, from this one back, whose change may matter to an address, which is given if it is constant.
    pub fn relevant(&self, mut version: Version, reach: Reach, address: Option<u64>) -> Version {
        while let Some(Local { run: id, .. }) = self.changes[version].1 {
            let latest = |touch| {
                let touches = self.touches.get(&(id, touch))?;
                touches[..touches.partition_point(|&touch| touch <= version)]
                    .last()
                    .copied()
            };
            match reach {
                Reach::Block(block) => {
                    let found = match address {
                        Some(address) => {
                            latest(Touch::Address(address)).max(latest(Touch::AnywhereIn(block)))
                        }
                        None => latest(Touch::Block(block)),
                    };
                    if let Some(found) = found {
                        return found;
                    }
                }
                _ if reach.meets(Reach::Block(self.runs[id].lowest)) => return version,
                _ => {}
            }
            version = self.runs[id].before;
        }
        version
    }
}
