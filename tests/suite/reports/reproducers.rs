//! Each generated C program is compiled as its opening comment says, and must fail where the report says.

use std::path::Path;
use std::process::Command;

use rayon::prelude::*;

use crate::examples::{command_for, json, programs, unmet_labels};
use crate::support::kbprove;

/// Whether the program failed, and what it or the compiler wrote to standard error.
fn run(reproducer: &Path) -> (bool, String) {
    let text = std::fs::read_to_string(reproducer).unwrap();
    let command = text.lines().find_map(|line| line.strip_prefix(" *     ")).unwrap();
    let (compile, folder) = (command.strip_suffix(" && ./a.out").unwrap(), reproducer.parent().unwrap());
    let compiled = Command::new("sh").args(["-c", compile]).current_dir(folder).output().unwrap();
    if !compiled.status.success() {
        return (false, String::from_utf8_lossy(&compiled.stderr).into_owned());
    }
    let output = Command::new(folder.join("a.out")).output().unwrap();
    (!output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
}

/// What is wrong with the reproducers of one program.
fn faults(program: &Path) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let report = json(command_for(program).arg("--counterexamples").arg(folder.path()));
    let (mut faults, mut stems) = (Vec::new(), Vec::new());
    for obligation in report["obligations"].as_array().unwrap().iter().filter(|it| it["verdict"] == "refuted") {
        let (line, kind) = (&obligation["line"], obligation["kind"].as_str().unwrap());
        let stem = format!("{}-{line}-{kind}", obligation["function"].as_str().unwrap());
        stems.push(stem.clone());
        let name = match stems.iter().filter(|it| **it == stem).count() {
            1 => format!("{stem}.c"),
            count => format!("{stem}-{count}.c"),
        };
        let (has_failed, message) = run(&folder.path().join(&name));
        // A fault, and an `assert` that the program does not define, have no line to report.
        let signs = match kind {
            "memory" => ["an invalid", "AddressSanitizer"],
            "assert" => ["an assertion is false", "must be unreachable"],
            _ => ["\0"; 2],
        };
        if !has_failed || !(message.contains(&format!(":{line}:")) || signs.iter().any(|it| message.contains(it))) {
            faults.push(format!("{}: {name}: {message}", program.display()));
        }
    }
    faults
}

fn check(folder: &str) {
    let faults: Vec<_> = programs(folder).par_iter().flat_map(|program| faults(program)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_refuted_example_fails_when_compiled() {
    check("examples");
}

#[test]
fn every_refuted_label_fails_when_compiled() {
    for folder in ["programs", "semantics", "traps"] {
        check(&format!("tests/cases/labelled/{folder}"));
    }
}

#[test]
fn every_kind_of_claim_and_choice_is_staged() {
    check("tests/cases/reproducers");
    for program in programs("tests/cases/reproducers") {
        assert_eq!(unmet_labels(&program, &json(&mut command_for(&program))), [""; 0]);
    }
}

#[test]
fn the_reproducer_passes_once_the_source_is_mended() {
    let folder = tempfile::tempdir().unwrap();
    let source = |last: &str| {
        let function = format!("void cut(struct node *n) {{ n->prev->next = n->next; {last} n->next = n->prev = n; }}");
        std::fs::write(
            folder.path().join("cut.c"),
            format!("struct node {{ struct node *next, *prev; }};\n{function}\n"),
        )
        .unwrap();
    };
    source("");
    kbprove().args(["dll", "cut.c", "--counterexamples", "out"]).current_dir(folder.path()).assert().code(1);
    let reproducer = folder.path().join("out/cut-2-preserves.c");
    assert!(run(&reproducer).0);
    source("n->next->prev = n->prev;");
    assert_eq!(run(&reproducer), (false, "not reproduced: the function has returned\n".into()));
}
