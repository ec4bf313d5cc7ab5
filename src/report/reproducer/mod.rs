//! A C program that builds a counterexample's heap, calls the user's own function, and fails.
//!
//! It reads and writes by offset, so that it need not name the program's types, and says in a comment what each store
//! means. `script` repeats the run's choices, `claim` and `checks` test what a compiler would not, and `edits` adds to a
//! copy of the source whatever must happen inside it.

mod checks;
mod claim;
mod edits;
mod script;
mod stage;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Obligation;
use crate::base::{FileId, Id, Sources};
use crate::ir::*;
use crate::kernel::replay::{Counterexample, Culprit, Origin};
use edits::{Edits, absolute};
use script::{Channel, Script, site_name};
use stage::{Stage, is_identifier, within_comment};

/// How the checked files were compiled.
#[derive(Debug, Default)]
pub struct Build {
    pub files: Vec<PathBuf>,
    pub include_directories: Vec<PathBuf>,
    /// `#define` and `#undef` lines.
    pub directives: Vec<String>,
    pub includes: Vec<PathBuf>,
    /// Any other flags that the compiler needs.
    pub flags: Vec<String>,
    pub allocators: Vec<String>,
    pub deallocators: Vec<String>,
}

const SUBSTITUTES: [(&str, &str); 14] = [
    ("malloc", "kb_malloc"),
    ("calloc", "kb_calloc"),
    ("realloc", "kb_realloc"),
    ("aligned_alloc", "kb_aligned_alloc"),
    ("strdup", "kb_strdup"),
    ("free", "kb_free"),
    ("assert", "kb_assert"),
    ("__VERIFIER_assert", "kb_assert"),
    ("assume", "kb_assume"),
    ("__VERIFIER_assume", "kb_assume"),
    ("impossible", "kb_unreachable"),
    ("reach_error", "kb_unreachable"),
    ("__VERIFIER_error", "kb_unreachable"),
    ("getInt", "kb_nondeterministic"),
];

/// What the runtime or the C library needs to stay as it is.
const RESERVED: &str =
    "dprintf _exit abort valloc mprotect getpagesize signal memset memcpy stdin stdout stderr environ";

const HAVOC: &str =
    "#define havoc(x) ({ kb_value kb_bits = kb_choice(); kb_copy((char *)&(x), (char *)&kb_bits, sizeof(x)); })\n";

/// `name` is that of the file that the text will be written to.
pub fn write(
    obligation: &Obligation,
    counterexample: &Counterexample,
    program: &Program,
    sources: &Sources,
    build: &Build,
    name: &str,
) -> String {
    let evidence = counterexample.evidence();
    let mut stage = Stage::new(program, sources, evidence);
    let defined = program.functions.iter().filter(|it| it.body.is_some()).map(|it| it.span.file);
    let units = units(&stage, build);
    let mut edits = Edits::new(sources, units.clone(), defined.clone().filter(|&file| !is_c_file(sources, file)));
    let message = format!("{}: {}", sources.locate(obligation.claim.site), obligation.headline());
    let placed = claim::place(&mut stage, &mut edits, obligation.claim, &message);
    let script = Script::new(&mut stage, &mut edits, placed.is_generated);
    let files: BTreeSet<_> = defined.chain(units).collect();
    let words: BTreeSet<&str> =
        files.into_iter().flat_map(|file| edits.tokens(file).words().collect::<Vec<_>>()).collect();

    let mut provided: Vec<(String, String)> = SUBSTITUTES.iter().map(|it| (it.0.into(), it.1.into())).collect();
    provided.extend(
        words
            .iter()
            .filter(|it| it.starts_with("__VERIFIER_nondet"))
            .map(|it| (it.to_string(), "kb_nondeterministic".into())),
    );
    provided.extend(build.allocators.iter().map(|it| (it.clone(), "kb_malloc".into())));
    provided.extend(build.deallocators.iter().map(|it| (it.clone(), "kb_free".into())));
    let functions = stage.functions(&script, &placed, &mut provided);
    let heap = stage.heap(&mut provided);
    provided.retain(|(name, _)| is_identifier(name) && !RESERVED.split(' ').any(|it| it == name));
    let provided = provided.iter().map(|(name, substitute)| format!("KB_PROVIDE({name}, {substitute});"));

    let mut flags: Vec<_> = build.include_directories.iter().map(|it| format!("-I{}", absolute(it))).collect();
    flags.extend(build.flags.iter().cloned());
    if let Culprit::Access(address) = evidence.culprit
        && let Some((region, _)) = evidence.names.region(address, evidence.after.births())
        && (!matches!(region.origin, Origin::Entry | Origin::Heap { .. })
            || address.wrapping_sub(region.start) > region.size + 4096)
    {
        stage.caveats.insert("no inaccessible page catches this access, so it may take the sanitizer to see it".into());
        flags.push("-fsanitize=address".into());
    }
    let words_of_command = ["cc", "-g"].into_iter().chain(flags.iter().map(String::as_str)).chain([name]);
    let command = shlex::try_join(words_of_command).unwrap_or_default() + " && ./a.out";
    let about = [message, obligation.reason().unwrap_or_default(), String::new(), format!("    {command}")];
    let caveats = stage.caveats.iter().flat_map(|it| [String::new(), format!("Note: {it}.")]);
    let about =
        about.into_iter().chain(caveats).map(|line| format!(" * {}", within_comment(&line)).trim_end().to_owned());

    let blocks: String = stage.blocks.values().map(|(name, _)| format!("kb_of_{name}, ")).collect();
    let includes = build.includes.iter().map(|it| if it.exists() { absolute(it) } else { it.display().to_string() });
    let directives = build.directives.iter().cloned().chain(includes.map(|it| format!("#include \"{it}\"")));
    let havoc = if words.contains("havoc") && !has_declaration(sources, &stage, "havoc") { HAVOC } else { "" };
    let mut text = format!(
        "/* A failing run, found by kbprove. The heap is built in main, at the end.\n *\n{} */\n\
         enum {{ {blocks}kb_named_blocks }};\n\n{}\n{}{havoc}\n/* The program. */\n{}#define main kb_program_main\n{}#undef main\n",
        lines("", about),
        include_str!("runtime.h"),
        script.declarations(),
        lines("", directives),
        edits.text(),
    );
    let objects = stage.objects().into_iter().chain(["{ -1, 0, 0, 0 }".into()]);
    text += &format!(
        "#line {} {}\n\n/* The run's choices. */\n{functions}static const struct kb_object kb_all_objects[] = {{\n{}}};\n\n\
         int main(void)\n{{\n{}    kb_objects = kb_all_objects;\n    kb_signal(11, kb_fault);\n\n{}\n    kb_remember_entry();\n    {}\n{}    \
         kb_print(2, \"not reproduced: the function has returned\\n\");\n    return 0;\n}}\n",
        text.lines().count() + 2,
        stage::literal(name),
        lines("    ", objects),
        lines("    ", provided),
        lines("    ", heap.into_iter()),
        stage.call(),
        lines("    ", Some(placed.on_return).into_iter().filter(|it| !it.is_empty())),
    );
    text
}

fn lines(indent: &str, lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("{indent}{line}\n")).collect()
}

fn is_c_file(sources: &Sources, file: FileId) -> bool {
    Path::new(&sources[file].name).extension().is_some_and(|it| it == "c")
}

fn has_declaration(sources: &Sources, stage: &Stage, name: &str) -> bool {
    let text = &sources[stage.program.functions[stage.evidence.entry].span.file].text;
    ["void", "define"].iter().any(|before| text.contains(&format!("{before} {name}")))
}

/// The C files that hold the functions which the run goes through. One in a header needs a file that includes it.
fn units(stage: &Stage, build: &Build) -> Vec<FileId> {
    let Stage { program, evidence, sources, .. } = *stage;
    let functions = evidence.called.iter().chain([&evidence.entry]).map(|&it| &program.functions[it]);
    let files = functions.filter(|it| it.body.is_some()).map(|it| it.span.file);
    let units: BTreeSet<_> = files.filter(|&file| is_c_file(sources, file)).collect();
    let first = build.files.iter().find_map(|path| sources.find(&path.display().to_string()));
    match units.is_empty() {
        true => vec![first.unwrap_or(program.functions[evidence.entry].span.file)],
        false => units.into_iter().collect(),
    }
}

impl Stage<'_> {
    fn is_passed(&self, start: u64) -> bool {
        self.evidence.after.near(start).is_some_and(|region| region.origin == Origin::Passed)
    }

    fn argument(&self, position: usize) -> String {
        let function = &self.program.functions[self.evidence.entry];
        let (ty, births) = (function.locals[function.parameters[position]].ty, self.evidence.before.births());
        let value = self.evidence.arguments[position].unwrap_or(0);
        match self.types[ty] {
            Type::Record(_) => format!("(*({} *){})", self.types.show(ty), self.pointer(value as u64, births)),
            Type::Pointer(_) => format!("(void *)({})", self.pointer(value as u64, births)),
            _ => self.value(ty, value, births),
        }
    }

    fn call(&self) -> String {
        let function = &self.program.functions[self.evidence.entry];
        let arguments: Vec<_> = (0..function.parameters.len()).map(|position| self.argument(position)).collect();
        let result = if function.result.is_some() { "__auto_type kb_result = " } else { "" };
        format!("{result}{}({});", self.function_name(self.evidence.entry), arguments.join(", "))
    }

    /// Statements that build the state on entry.
    fn heap(&mut self, provided: &mut Vec<(String, String)>) -> Vec<String> {
        let Stage { program, evidence, .. } = *self;
        let (mut blocks, mut stores) = (Vec::new(), Vec::new());
        for region in evidence.before.regions() {
            let global = if let Origin::Global(global) = region.origin { Some(&program.globals[global]) } else { None };
            let Some(global) = global.filter(|it| is_identifier(&it.name)) else {
                blocks.push(self.create(region));
                stores.extend(self.contents(region, &evidence.before));
                continue;
            };
            let (name, own, size) = (&global.name, self.name(region), region.size);
            if global.initial.is_none() {
                blocks.push(format!(
                    "static kb_value kb_room_{own}[{}] __asm__(\"kb_room_{own}\") __attribute__((used));",
                    size / 16 + 1
                ));
                provided.push((name.clone(), format!("kb_room_{own}")));
            }
            blocks.push(format!("kb_adopt(kb_of_{own}, &{name}, {size});"));
            let holds_initial_value =
                global.initial.is_some() && (global.is_constant || program.functions[evidence.entry].is_main());
            if !holds_initial_value && !RESERVED.split(' ').any(|it| it == name) {
                stores.push(format!("kb_copy(KB({own}), 0, {size});"));
                stores.extend(self.contents(region, &evidence.before));
            }
        }
        blocks.into_iter().chain(stores).collect()
    }

    /// The function of each channel, and a substitute for each function that the included files may not define.
    fn functions(&self, script: &Script, placed: &claim::Placed, provided: &mut Vec<(String, String)>) -> String {
        let mut text = String::new();
        for channel in script.0.keys() {
            let head = match channel {
                Channel::Allocation => "static kb_value kb_allocation(unsigned long kb_size)".into(),
                Channel::Choice => "static kb_value kb_choice(void)".into(),
                Channel::Site(site) => {
                    format!("static kb_value {}(const volatile void *kb_at, int kb_is_bare)", site_name(*site))
                }
                Channel::Library(name) => {
                    provided.push((name.clone(), format!("kb_library_{name}")));
                    format!("KB_STUB kb_value kb_library_{name}(void)")
                }
                Channel::Unseen(_) => continue,
            };
            text += &format!("{head}\n{}\n", script.body(self, channel, ""));
        }
        for (id, function) in self.program.functions.entries() {
            let check = placed.in_stub.as_ref().filter(|it| it.0 == id).map(|it| format!("    {}\n", it.1));
            if check.is_none() && !script.0.contains_key(&Channel::Unseen(id)) {
                let is_elsewhere = function.body.is_none()
                    || function.span.file != self.program.functions[self.evidence.entry].span.file;
                provided.extend(
                    (is_elsewhere && !function.is_main()).then(|| (function.name.clone(), "kb_nothing".into())),
                );
                continue;
            }
            // An aggregate is passed as any other of its size is, unless it holds floating-point numbers.
            let ty = |local: LocalId| match function.locals[local].ty {
                ty if self.types.is_aggregate(ty) => format!("struct {{ char bytes[{}]; }}", self.types.size(ty)),
                ty => self.ty(ty),
            };
            let (name, number) = (format!("kb_unseen_{}", function.name), id.index());
            let parameters = function.parameters.iter().enumerate();
            text.extend(
                parameters.clone().map(|(at, &local)| format!("typedef {} kb_type_{number}_{at};\n", ty(local))),
            );
            let list =
                |show: &dyn Fn(usize) -> String| parameters.clone().map(|it| show(it.0)).collect::<Vec<_>>().join(", ");
            let (declared, passed) =
                (list(&|at| format!("kb_type_{number}_{at} kb_a{at}")), list(&|at| format!("kb_a{at}")));
            let body = script.body(self, &Channel::Unseen(id), &check.unwrap_or_default());
            text += &format!("static kb_value {name}_turns({declared})\n{body}");
            let source = match function.result {
                Some(result) if function.locals[result].in_memory => "(char *)(unsigned long)kb_bits",
                _ => "(char *)&kb_bits",
            };
            text += &format!(
                "typedef {} kb_type_{number};\nKB_STUB kb_type_{number} {name}({declared})\n{{\n    kb_type_{number} kb_result;\n    \
                 kb_value kb_bits = {name}_turns({passed});\n    kb_copy((char *)&kb_result, {source}, sizeof kb_result);\n    return kb_result;\n}}\n\n",
                function.result.map_or("int".into(), ty),
            );
            provided.push((function.name.clone(), name));
        }
        text
    }
}
