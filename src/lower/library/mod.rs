//! The C library as data: small models in C, over the primitives that `primitives.c` describes.

pub mod format;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Options;
use super::front::{self, Unit};
use super::link::Declared;
use crate::logic::axiom::AxiomSet;

/// Who may use a definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scope {
    Models,
    /// Any program, since ISO C reserves the name.
    Everyone,
    /// A program that has the name from a system header.
    Includers,
}

const FILES: [(&str, Scope); 3] = [
    (include_str!("primitives.c"), Scope::Models),
    (include_str!("iso.c"), Scope::Everyone),
    (include_str!("posix.c"), Scope::Includers),
];

/// What a library function does.
#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Model(Declared<'a>),
    /// It takes numbers, sets `errno`, and gives an unmodelled result.
    Numeric,
}

/// The models that one program can reach.
pub struct Library {
    items: Items,
    unit: Option<Unit>,
}

/// The top-level definitions and declarations, in order, and by name.
struct Items {
    texts: Vec<&'static str>,
    names: FxHashMap<&'static str, (usize, Scope)>,
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let parts = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    parts.filter(|word| !word.is_empty())
}

/// The name in the library of a function that the compiler or a header may spell otherwise.
pub fn plain_name(spelled: &str) -> &str {
    let own = || spelled.strip_prefix("__builtin_");
    rucc_sema::unchecked_name(spelled)
        .or_else(own)
        .unwrap_or(spelled)
}

impl Items {
    fn new() -> Self {
        let (mut texts, mut names) = (Vec::new(), FxHashMap::default());
        for (file, scope) in FILES {
            // Each runs from a line that starts with a word to the next one, or to a comment at the margin.
            let starts_item = |at: &usize| {
                matches!(
                    file.as_bytes().get(*at),
                    Some(b'a'..=b'z' | b'_' | b'/') | None
                )
            };
            let lines = memchr::memchr_iter(b'\n', file.as_bytes()).map(|at| at + 1);
            let starts = Vec::from_iter(lines.filter(starts_item));
            for text in starts.windows(2).map(|pair| &file[pair[0]..pair[1]]) {
                let item = (
                    texts.len(),
                    if text.starts_with("static") {
                        Scope::Models
                    } else {
                        scope
                    },
                );
                match (text.strip_prefix("numeric"), text.split_once('(')) {
                    _ if text.starts_with("//") => continue,
                    (Some(list), _) => names.extend(words(list).map(|name| (name, item))),
                    (_, Some((head, _))) => {
                        names.extend(words(head).next_back().map(|name| (name, item)))
                    }
                    (_, None) => {}
                }
                texts.push(text);
            }
        }
        Self { texts, names }
    }

    fn is_numeric(&self, item: usize) -> bool {
        self.texts[item].starts_with("numeric")
    }

    fn entry(&self, name: &str) -> Option<&(usize, Scope)> {
        let variant = || {
            let stem = self.names.get(name.strip_suffix(['f', 'l'])?)?;
            self.is_numeric(stem.0).then_some(stem)
        };
        self.names.get(name).or_else(variant)
    }

    /// The item that gives a meaning to a program's function.
    fn find(&self, function: Declared) -> Option<usize> {
        let &(item, scope) = self.entry(plain_name(function.name()))?;
        let is_meant =
            scope == Scope::Everyone || scope == Scope::Includers && function.is_from_library();
        is_meant.then_some(item)
    }

    /// These items with all that they name, as C.
    fn source(&self, mut waiting: Vec<usize>) -> String {
        let mut needed = FxHashSet::default();
        while let Some(item) = waiting.pop() {
            if !self.is_numeric(item) && needed.insert(item) {
                waiting.extend(
                    words(self.texts[item]).filter_map(|word| Some(self.names.get(word)?.0)),
                );
            }
        }
        let is_kept = |(item, text): &(usize, &&str)| {
            needed.contains(item)
                || !text.contains('{')
                    && ["typedef", "extern"]
                        .iter()
                        .any(|word| text.starts_with(word))
        };
        self.texts
            .iter()
            .enumerate()
            .filter(is_kept)
            .map(|(_, text)| *text)
            .collect()
    }
}

impl Library {
    /// Compiles only the models of the functions that the units declare and do not define.
    pub fn new(units: &[Unit], options: &Options, axioms: &AxiomSet) -> Self {
        let items = Items::new();
        let declared = units.iter().flat_map(Declared::all);
        let undefined =
            declared.filter(|it| it.kind == rucc_sema::DeclKind::Function && it.body.is_none());
        let wanted = undefined.filter_map(|function| items.find(function));
        let wanted = Vec::from_iter(wanted.filter(|&item| !items.is_numeric(item)));
        let unit = (!wanted.is_empty())
            .then(|| front::read_models(items.source(wanted), units, options, axioms));
        Self { items, unit }
    }

    pub fn meaning<'a>(&'a self, function: Declared<'a>) -> Option<Meaning<'a>> {
        if function.unit.is_library() {
            return function.body.map(|_| Meaning::Model(function));
        }
        match self.items.find(function)? {
            item if self.items.is_numeric(item) => Some(Meaning::Numeric),
            _ => self.model(plain_name(function.name())).map(Meaning::Model),
        }
    }

    /// Whether the function works only on strings, characters or numbers. Its result is then the program's own data,
    /// and no news from the environment.
    pub fn only_computes(&self, function: Declared) -> bool {
        const PREFIXES: [&str; 12] = [
            "str", "stp", "mem", "wcs", "wmem", "ato", "is", "to", "hton", "ntoh", "ffs", "bcmp",
        ];
        const OTHERS: [&str; 5] = ["index", "rindex", "bsearch", "sprintf", "vsprintf"];
        const EXCEPTIONS: [&str; 3] = ["isatty", "memfd_create", "clock"];
        let name = plain_name(function.name());
        let is_arithmetic = |&(item, scope): &(usize, Scope)| {
            scope == Scope::Everyone && self.items.is_numeric(item)
        };
        !EXCEPTIONS.contains(&name)
            && (PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || OTHERS.contains(&name)
                || self.items.entry(name).is_some_and(is_arithmetic))
    }

    /// Nothing unless the program can reach it.
    pub fn model(&self, name: &str) -> Option<Declared<'_>> {
        let unit = self.unit.as_ref()?;
        let (name, tast) = (unit.names.find(name)?, &unit.tast);
        let is_it =
            |id: &&rucc_sema::DeclId| tast[**id].name == Some(name) && tast[**id].body.is_some();
        tast.top_level()
            .iter()
            .find(is_it)
            .map(|&id| Declared { unit, id })
    }
}
