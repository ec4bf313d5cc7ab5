//! Confines the heap on entry to a few objects at known addresses, so that a model is a real heap.

use std::collections::BTreeMap;

use super::memory::{BYTE, EpochId, Kind, kind_of};
use super::needs::OwnedLink;
use super::script::Script;
use crate::ir::{Type, TypeId, Types, address};
use crate::kernel::replay::Object;
use crate::logic::bits::Sign;
use crate::logic::{Hypotheses, Model, Node, Origin, Sort, Symbol, Term, Terms, Universal};

/// How many parts of one kind an object shows.
const MOST_PARTS: usize = 64;
const SPARE_OBJECTS: usize = 2;
const FINITENESS: Origin = Origin::Memory("the heap is finite");

/// The objects that may exist, each with the formula that says that it does.
#[derive(Debug)]
pub struct FiniteHeap {
    pub objects: Vec<(Term, Object)>,
    /// Unless this holds, the script's owned links make chains that do not meet.
    pub is_shared: Option<Term>,
    /// Unless this holds, each pointer on entry is NULL or starts one of the objects.
    pub has_inner_pointers: Term,
}

impl FiniteHeap {
    /// Adds hypotheses that allow up to `size` objects of each type that the run asks about.
    pub fn new(
        types: &Types,
        script: &Script,
        size: usize,
        terms: &mut Terms,
        hypotheses: &mut Hypotheses,
    ) -> Self {
        let mut objects = Vec::new();

        for ty in script
            .lives
            .iter()
            .filter_map(|&(kind, _)| type_of(types, kind))
        {
            let is_array = script
                .stepped
                .iter()
                .any(|&stepped| kind_of(types, stepped) == kind_of(types, ty));
            let mut previous = Term::TRUE;
            for index in 0..if is_array { size.min(3) } else { size } {
                let exists = terms.fresh("exists", Sort::Bool, None);
                // Objects of one type are alike, so they are used in order, unless their lengths differ.
                let count = if is_array && index + 1 == size.min(3) {
                    size.max(1) as u64
                } else {
                    1
                };
                hypotheses
                    .facts
                    .extend((count == 1).then(|| terms.implies(exists, previous)));
                let address = address::ENTRY_OBJECTS + objects.len() as u64 * address::BLOCK;
                objects.push((exists, Object { address, ty, count }));
                previous = exists;
            }
        }

        let globals = script.globals.iter().filter_map(|it| {
            Some(Object {
                address: terms.value(it.start)? as u64,
                ty: it.ty,
                count: 1,
            })
        });
        let all: Vec<(Term, Object)> = objects
            .iter()
            .copied()
            .chain(globals.map(|global| (Term::TRUE, global)))
            .collect();
        for &(kind, lives) in &script.lives {
            let mut is_one = Term::FALSE;
            for (exists, address) in all
                .iter()
                .flat_map(|&(exists, it)| parts(types, it, kind).map(move |at| (exists, at)))
            {
                let address = terms.constant(Sort::Pointer, address.into());
                let (is_live, is_it) = (
                    terms.apply(lives, address),
                    terms.equal(Term::BOUND, address),
                );
                hypotheses.facts.push(terms.equal(is_live, exists));
                is_one = terms.or(is_one, is_it);
            }
            let is_live = terms.apply(lives, Term::BOUND);
            let body = terms.implies(is_live, is_one);
            hypotheses.universals.push(Universal {
                body,
                origin: FINITENESS,
                trigger: Some(is_live),
            });
        }
        if let Some(room) = script.room {
            for &(exists, object) in &all {
                let is_open = exists != Term::TRUE && may_grow(types, object.ty);
                let places = script
                    .lives
                    .iter()
                    .flat_map(|&(kind, _)| parts(types, object, kind));
                let mut room_at = |address: u64| {
                    let address = terms.constant(Sort::Pointer, address.into());
                    terms.apply(room, address)
                };
                let whole = room_at(object.address);
                let places = Vec::from_iter(
                    places.map(|address| (address - object.address, room_at(address))),
                );
                let size = terms.constant(
                    terms.sort(whole),
                    (types.size(object.ty) * object.count).into(),
                );
                let is_smaller = terms.less(Sign::Unsigned, whole, size);
                hypotheses.facts.push(if is_open {
                    !is_smaller
                } else {
                    terms.equal(whole, size)
                });
                for (offset, rest) in places {
                    let sum = terms.offset(rest, offset);
                    hypotheses.facts.push(terms.equal(sum, whole));
                }
            }
        }
        let lengths = script
            .lengths
            .iter()
            .find(|&&(epoch, _)| epoch == EpochId::ENTRY);
        if let Some(&(_, length)) = lengths {
            for &(_, object) in &all {
                state_lengths(types, object, length, terms, hypotheses);
            }
        }
        let is_shared = script.has_owned_links().then(|| {
            let is_shared = terms.fresh("a node is shared", Sort::Bool, None);
            for &link in &script.owned_links {
                let is_tangled = is_tangled(link, &objects, terms);
                hypotheses.facts.push(terms.implies(is_tangled, is_shared));
            }
            is_shared
        });
        let has_inner_pointers = keep_to_starts(script, &objects, terms, hypotheses);
        Self {
            objects,
            is_shared,
            has_inner_pointers,
        }
    }

    /// A formula, and the universals that make it say that only these are live on entry: the objects that the model
    /// has, wherever their pointers come to point, and a few more.
    pub fn close(
        script: &Script,
        terms: &mut Terms,
        known: &[Term],
        model: &Model,
    ) -> (Term, Vec<Universal>) {
        let is_closed = terms.fresh("the heap is closed", Sort::Bool, None);
        let confine = |&(_, lives): &(Kind, Symbol)| {
            let mut by_address = BTreeMap::new();
            for &term in known
                .iter()
                .filter(|&&term| terms.sort(term) == Sort::Bool && model.holds(terms, term))
            {
                if let Node::Apply(function, pointer) = terms.node(term)
                    && function == lives
                {
                    by_address
                        .entry(model.evaluate(terms, pointer))
                        .or_insert(pointer);
                }
            }
            let spares: Vec<Term> = (0..SPARE_OBJECTS)
                .map(|_| terms.fresh("spare", Sort::Pointer, None))
                .collect();
            let is_one: Vec<Term> = by_address
                .into_values()
                .chain(spares)
                .map(|it| terms.equal(Term::BOUND, it))
                .collect();
            let (is_live, is_one) = (terms.apply(lives, Term::BOUND), terms.any(is_one));
            let is_meant = terms.and(is_closed, is_live);
            Universal {
                body: terms.implies(is_meant, is_one),
                origin: FINITENESS,
                trigger: Some(is_live),
            }
        };
        (is_closed, script.lives.iter().map(confine).collect())
    }

    /// The objects that a model without such hypotheses takes to be live, and the model with them moved into blocks.
    pub fn read(
        types: &Types,
        script: &Script,
        terms: &Terms,
        model: &Model,
    ) -> (Model, Vec<Object>) {
        // The prover puts unrelated pointers far apart, and below everything that has a known address.
        let is_free =
            |address: u64| (address::LOWEST_OBJECT..address::FUNCTIONS).contains(&address);
        let neighbourhood = |address: u64| (address + Model::SPACING / 2) / Model::SPACING;
        let (tables, mut outermost) = (model.tables(), BTreeMap::<u64, (u64, TypeId)>::new());
        for (ty, lives) in script
            .lives
            .iter()
            .filter_map(|&(kind, lives)| Some((type_of(types, kind)?, lives)))
        {
            let live = tables
                .get(&lives)
                .into_iter()
                .flatten()
                .filter(|it| it.1 == 1)
                .map(|it| it.0 as u64);
            for address in live.filter(|&address| is_free(address)) {
                let known = outermost
                    .entry(neighbourhood(address))
                    .or_insert((address, ty));
                *known = if types.size(ty) > types.size(known.1) {
                    (address, ty)
                } else {
                    *known
                };
            }
        }
        let block = |address: u64| address::ENTRY_OBJECTS + neighbourhood(address) * address::BLOCK;
        let moved = model.with_pointers(terms, |address| {
            match is_free(address).then(|| outermost.get(&neighbourhood(address))) {
                Some(Some(&(start, _))) => block(address) + address - start,
                _ => address,
            }
        });
        (
            moved,
            outermost
                .into_values()
                .map(|(start, ty)| Object {
                    address: block(start),
                    ty,
                    count: 1,
                })
                .collect(),
        )
    }

    pub fn existing(&self, terms: &Terms, model: &Model) -> Vec<Object> {
        self.objects
            .iter()
            .filter(|(exists, _)| model.holds(terms, *exists))
            .map(|&(_, object)| object)
            .collect()
    }
}

/// Keeps to strings that a witness can spell: they lie in characters, and one that starts inside another is its end.
fn state_lengths(
    types: &Types,
    object: Object,
    function: Symbol,
    terms: &mut Terms,
    hypotheses: &mut Hypotheses,
) {
    let is_text = types.is_raw(types.element(object.ty));
    for address in parts(types, object, BYTE).take(MOST_PARTS) {
        let offset = address - object.address;
        let [whole, rest] = [object.address, address].map(|address| {
            let address = terms.constant(Sort::Pointer, address.into());
            terms.apply(function, address)
        });
        let within = offset % types.size(object.ty).max(1);
        if is_text && offset > 0 {
            let (sum, start) = (
                terms.offset(rest, offset),
                terms.constant(terms.sort(rest), offset.into()),
            );
            let is_beyond = terms.less(Sign::Unsigned, whole, start);
            let is_end = terms.equal(sum, whole);
            hypotheses.facts.push(terms.or(is_beyond, is_end));
        } else if !(types.leaves(object.ty, within..within + 1).iter())
            .any(|leaf| types.is_raw(leaf.ty))
        {
            let size = terms.constant(
                terms.sort(rest),
                (types.size(object.ty) * object.count).into(),
            );
            hypotheses.facts.push(terms.equal(rest, size));
        }
    }
}

/// Whether an array of these on entry may be as long as the run needs, since zeros will do for the rest of it.
pub(super) fn may_grow(types: &Types, ty: TypeId) -> bool {
    matches!(types[ty], Type::Int(..) | Type::Opaque(_))
}

fn type_of(types: &Types, kind: Kind) -> Option<TypeId> {
    types.ids().find(|&ty| {
        !matches!(types[ty], Type::Void | Type::Array(..)) && kind_of(types, ty) == kind
    })
}

/// The addresses in an object at which there is something of a kind. A `void *` may point at its start.
fn parts(types: &Types, object: Object, kind: Kind) -> impl Iterator<Item = u64> {
    let is_it = |ty: TypeId| !matches!(types[ty], Type::Array(..)) && kind_of(types, ty) == kind;
    let first = || {
        types
            .leaves(object.ty, 0..1024)
            .into_iter()
            .filter(|it| is_it(it.ty))
            .map(|it| it.offset)
            .take(MOST_PARTS)
            .collect()
    };
    let mut offsets = types
        .offsets_of(object.ty, &is_it, MOST_PARTS)
        .unwrap_or_else(first);
    if kind == BYTE && offsets.first() != Some(&0) {
        offsets.push(0);
    }
    let size = types.size(object.ty);
    (0..object.count).flat_map(move |index| {
        offsets
            .clone()
            .into_iter()
            .map(move |at| object.address + index * size + at)
    })
}

/// Whether two of the objects have one successor, or one lies on a cycle of a link that ends.
fn is_tangled(link: OwnedLink, objects: &[(Term, Object)], terms: &mut Terms) -> Term {
    let nodes = Vec::from_iter(objects.iter().filter(|(_, object)| object.ty == link.node));
    let (mut tangles, mut earlier) = (Vec::new(), Vec::new());
    for &&(exists, object) in &nodes {
        let node = terms.constant(Sort::Pointer, object.address.into());
        let next = terms.substitute(link.next, node);
        let is_last = terms.equal(next, Term::NULL);
        for &other in &earlier {
            let meet = terms.equal(next, other);
            tangles.push(terms.all([exists, !is_last, meet]));
        }
        earlier.push(next);
        let mut further = next;
        for _ in nodes.iter().filter(|_| link.ends) {
            let is_back = terms.equal(further, node);
            tangles.push(terms.and(exists, is_back));
            further = terms.substitute(link.next, further);
        }
    }
    terms.any(tangles)
}

/// Adds that each pointer on entry is NULL or starts one of the objects, unless the formula that is returned holds.
fn keep_to_starts(
    script: &Script,
    objects: &[(Term, Object)],
    terms: &mut Terms,
    hypotheses: &mut Hypotheses,
) -> Term {
    let is_waived = terms.fresh("a pointer leads into an object", Sort::Bool, None);
    let functions = script.contents.iter().filter(|it| it.0 == EpochId::ENTRY);
    let cells = Vec::from_iter(functions.map(|it| terms.apply(it.2, Term::BOUND)));
    for &pointer in script.arguments.iter().chain(&cells) {
        if terms.sort(pointer) != Sort::Pointer || terms.value(pointer).is_some() {
            continue;
        }
        let mut is_start = terms.equal(pointer, Term::NULL);
        for (_, object) in objects {
            let start = terms.constant(Sort::Pointer, object.address.into());
            let is_it = terms.equal(pointer, start);
            is_start = terms.or(is_start, is_it);
        }
        let body = terms.or(is_waived, is_start);
        match terms.has_bound(body) {
            true => {
                _ = hypotheses.universals.push(Universal {
                    body,
                    origin: FINITENESS,
                    trigger: Some(pointer),
                })
            }
            false => hypotheses.facts.push(body),
        }
    }
    is_waived
}
