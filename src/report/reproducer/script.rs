//! The run's choices as C functions, each of which makes them again one call after another.

use std::collections::BTreeMap;

use super::edits::Edits;
use super::stage::{Stage, is_identifier};
use crate::base::{Id, Span};
use crate::ir::*;
use crate::kernel::replay::{Decision, Origin, Question};

/// Where choices are taken from.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    Allocation,
    /// `if (*)`, `havoc`, `getInt` and the like.
    Choice,
    /// A library function whose result is open, such as `rand`.
    Library(String),
    Unseen(FunctionId),
    /// A declaration, a clobber or a volatile read, at which the source gains a call.
    Site(Site),
}

pub struct Script<'a>(pub BTreeMap<Channel, Vec<&'a Decision>>);

impl<'a> Script<'a> {
    /// Edits the source where a choice must be made. `needs_locals`: a check must know where the variables lie.
    pub fn new(stage: &mut Stage<'a>, edits: &mut Edits, needs_locals: bool) -> Self {
        let mut channels = BTreeMap::from([
            (Channel::Allocation, Vec::new()),
            (Channel::Choice, Vec::new()),
        ]);
        for decision in &stage.evidence.decisions {
            let channel = match decision.question {
                Question::Allocation { manner, .. } if manner.on_stack || manner.is_kept => {
                    continue;
                }
                Question::Allocation { .. } => Channel::Allocation,
                Question::Value(ty) => match choice_channel(stage, edits, decision.site, ty) {
                    Some(channel) => channel,
                    None => continue,
                },
                Question::Effects {
                    function: Some(function),
                    ..
                } => Channel::Unseen(function),
                _ => Channel::Site(decision.site),
            };
            channels.entry(channel).or_default().push(decision);
        }
        channels.retain(|channel, decisions| match *channel {
            Channel::Site(site) => hook(stage, edits, site, decisions, needs_locals),
            _ => true,
        });
        Self(channels)
    }

    pub fn declarations(&self) -> String {
        let sites = self.0.keys().filter_map(|it| {
            if let &Channel::Site(site) = it {
                Some(site)
            } else {
                None
            }
        });
        sites
            .map(|site| {
                format!(
                    "static kb_value {}(const volatile void *, int);\n",
                    site_name(site)
                )
            })
            .collect()
    }

    /// The body of a channel's function, after whatever `opening` does.
    pub fn body(&self, stage: &Stage, channel: &Channel, opening: &str) -> String {
        let mut cases = String::new();
        let decisions = self.0.get(channel).map_or(&[][..], Vec::as_slice);
        for (turn, decision) in decisions.iter().enumerate() {
            let mut statements = statements(stage, decision);
            // The second half of a `realloc` is the only allocation on the heap that cannot fail.
            if let Some(Question::Allocation {
                manner: Allocation {
                    may_fail: false, ..
                },
                ..
            }) = decisions.get(turn + 1).map(|it| it.question)
            {
                statements.insert(0, "kb_moves_again = 1;".into());
            }
            if statements != ["return 0;"] || *channel == Channel::Allocation {
                cases += &format!(
                    "    case {turn}:\n        {}\n",
                    statements.join("\n        ")
                );
            }
        }
        let otherwise = if *channel == Channel::Allocation {
            "(unsigned long)kb_spare(kb_size)"
        } else {
            "0"
        };
        let switch = if cases.is_empty() {
            cases
        } else {
            format!("    static int kb_turn;\n    switch (kb_turn++) {{\n{cases}    }}\n")
        };
        format!("{{\n{opening}{switch}    return {otherwise};\n}}\n")
    }
}

pub fn site_name(site: Site) -> String {
    format!(
        "kb_site_{}_{}_{}",
        site.function.index(),
        site.block.index(),
        site.index
    )
}

fn instruction(program: &Program, site: Site) -> &Instruction {
    let body = program.functions[site.function]
        .body
        .as_ref()
        .expect("choices are made in bodies");
    &body.blocks[site.block].instructions[site.index as usize]
}

fn caveat(stage: &mut Stage, span: Span, what: &str) {
    stage.caveats.insert(format!(
        "{what} at {} is not staged",
        stage.sources.locate(span)
    ));
}

/// Tells from the source text what has asked for a value. Nothing if compiled code cannot be made to take it.
fn choice_channel(stage: &mut Stage, edits: &mut Edits, site: Site, ty: TypeId) -> Option<Channel> {
    let span = instruction(stage.program, site).span;
    // A stub can stand in for a library function only if the choice is its result, and all that it does.
    let function = &stage.program.functions[site.function];
    let chosen = instruction(stage.program, site).kind.target();
    if function
        .body
        .as_ref()
        .is_some_and(|body| body.blocks[site.block].is_library)
        && !chosen.is_some_and(|local| function.locals[local].name.ends_with("()"))
    {
        caveat(stage, span, "what the library does");
        return None;
    }
    let (file, text) = (&stage.sources[span.file].text, stage.sources.text(span));
    let rest = &file[span.start as usize..];
    let (name, after) = rest.split_at(
        rest.find(|it: char| !it.is_alphanumeric() && it != '_')
            .unwrap_or(0),
    );
    let is_call = is_identifier(name) && after.trim_start().starts_with('(');
    let is_star = rest
        .trim_start_matches('(')
        .trim_start()
        .strip_prefix('*')
        .is_some_and(|it| it.trim_start().starts_with(')'));
    let is_nondeterministic = name.starts_with("__VERIFIER_nondet_");
    // A choice inside a macro stands at the macro's name.
    let is_macro = is_call && text == name;
    let wraps_choice = |line: &str| {
        line.contains(&format!("define {name}"))
            && ["__VERIFIER_", "getInt", "(*)"]
                .iter()
                .any(|it| line.contains(it))
    };
    if is_nondeterministic
        && text.ends_with(')')
        && stage.ty(ty) != "int"
        && stage.ty(ty) != "_Bool"
    {
        // The function may be undeclared, and would then return an `int`.
        let ty = if stage.types.pointee(ty).is_some() {
            "void *".into()
        } else {
            stage.ty(ty)
        };
        edits.replace(span.file, span.range(), format!("KB_CHOOSE({ty})"));
    }
    if is_star || is_nondeterministic || matches!(name, "getInt" | "havoc" | "if" | "while") {
        Some(Channel::Choice)
    } else if is_macro {
        let is_staged = file.lines().any(wraps_choice);
        if !is_staged {
            caveat(stage, span, "a choice inside the macro");
        }
        is_staged.then_some(Channel::Choice)
    } else if ty == TypeId::BOOL && text.contains('(') {
        caveat(
            stage,
            span,
            "the order of evaluation, which is up to the compiler,",
        );
        None
    } else {
        Some(if is_call {
            Channel::Library(name.to_owned())
        } else {
            Channel::Site(site)
        })
    }
}

/// Adds a call of the site's function to the source, if the run depends on one.
fn hook(
    stage: &mut Stage,
    edits: &mut Edits,
    site: Site,
    decisions: &[&Decision],
    needs_locals: bool,
) -> bool {
    let (Instruction { kind, span }, function) =
        (instruction(stage.program, site), site_name(site));
    let has_writes = decisions
        .iter()
        .any(|it| it.choice.writes.iter().any(|write| write.value != 0));
    if let InstructionKind::Choose(_) = kind {
        let edit = edits.override_read(*span, &format!("{function}(0, 0)"));
        return edit
            .ok_or_else(|| caveat(stage, *span, "the value that is read"))
            .is_ok();
    }
    let InstructionKind::Declare(local) = *kind else {
        let is_needed = decisions.iter().any(|it| !it.choice.writes.is_empty());
        if is_needed
            && edits
                .after_statement(*span, &format!("{function}(0, 0);"))
                .is_none()
        {
            caveat(stage, *span, "what the code writes");
        }
        return is_needed;
    };
    let Local {
        name,
        in_memory,
        role,
        ..
    } = &stage.program.functions[site.function].locals[local];
    let is_own = |address: u64| {
        decisions
            .iter()
            .any(|it| it.choice.value == address::split(address).0.into())
    };
    let is_mentioned = stage
        .evidence
        .decisions
        .iter()
        .filter(|it| it.site != site)
        .any(|other| {
            let is_result =
                !matches!(other.question, Question::Local) && is_own(other.choice.value as u64);
            is_result
                || other
                    .choice
                    .writes
                    .iter()
                    .any(|write| is_own(write.address) || is_own(write.value as u64))
        });
    let is_needed = if *in_memory {
        needs_locals || has_writes || is_mentioned
    } else {
        decisions.iter().any(|it| it.choice.value != 0)
    };
    if !is_needed || *role != Role::Named {
        return false;
    }
    let owner = &stage.program.functions[site.function];
    let body = edits
        .body_start(owner.span)
        .filter(|&start| (span.start as usize) < start);
    // A parameter is declared before the body.
    let Some((end, is_initialised)) = body
        .map(|start| (start, true))
        .or_else(|| edits.declaration(*span, name))
    else {
        caveat(stage, *span, &format!("the variable `{name}`"));
        return false;
    };
    let text = match (in_memory, is_initialised) {
        (true, _) => {
            let call = format!("{function}(&{name}, {})", u8::from(!is_initialised));
            format!(
                "void *{function}_at __attribute__((__cleanup__(kb_retire))) = (void *)(unsigned long){call};"
            )
        }
        (false, false) => format!(
            "{{ kb_value kb_bits = {function}(0, 0); kb_copy((char *)&{name}, (char *)&kb_bits, sizeof {name}); }}"
        ),
        (false, true) => return false,
    };
    edits.insert(span.file, end, &text);
    true
}

/// What one decision does. The last statement returns its value, as bits.
fn statements(stage: &Stage, decision: &Decision) -> Vec<String> {
    let Decision {
        question,
        choice,
        births,
        ..
    } = decision;
    let region = |address: u64| stage.evidence.names.region(address, *births).map(|it| it.0);
    let mut statements: Vec<_> = choice
        .objects
        .iter()
        .filter_map(|it| region(it.address))
        .map(|it| stage.create(it))
        .collect();
    let own = region(choice.value as u64);
    let ty = match (*question, own) {
        (Question::Value(ty) | Question::Uninitialised(ty), _) => ty,
        (
            Question::Effects {
                result: Some(ty), ..
            },
            _,
        ) if !stage.types.is_aggregate(ty) => ty,
        (Question::Local, Some(own)) => {
            statements.push(format!(
                "kb_adopt(kb_of_{}, kb_at, {});",
                stage.name(own),
                own.size
            ));
            statements.push("if (!kb_is_bare) return (unsigned long)kb_at;".into());
            TypeId::VOID_POINTER
        }
        (_, Some(own)) if matches!(own.origin, Origin::Heap { .. } | Origin::Passed) => {
            statements.push(stage.create(own));
            TypeId::VOID_POINTER
        }
        _ => TypeId::VOID_POINTER,
    };
    statements.extend(
        choice
            .writes
            .iter()
            .filter_map(|&write| stage.write(write, *births)),
    );
    statements.push(match stage.types[ty] {
        _ if choice.value == 0 => "return 0;".into(),
        Type::Pointer(_) => format!(
            "return (unsigned long)({});",
            stage.pointer(choice.value as u64, *births)
        ),
        Type::Opaque(_) => format!("return {};", stage.value(TypeId::BOOL, choice.value, 0)),
        _ => format!("return {};", stage.value(ty, choice.value, *births)),
    });
    statements
}
