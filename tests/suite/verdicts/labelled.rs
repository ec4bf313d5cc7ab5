//! Programs whose lines are labelled `// expect: proved` or `// expect: refuted`.
//!
//! `// expect: unknown` marks what is true or false but beyond the prover, and `// never: proved` what is false and
//! may be either refuted or unknown. Without `--memory-safety` these leave out the four kinds of safety.
//! `// verdict: VALID`, `INVALID` or `not VALID` speaks of the whole file. The labels are model-labelled.

use std::path::Path;

use serde_json::Value;

use crate::support::{ROOT, kbprove};

/// Runs the call on the program's first line. A `.ax` file is looked for in `axioms`, beside the program's folder.
fn obligations(program: &Path, text: &str) -> Vec<Value> {
    let mut words = text
        .lines()
        .next()
        .unwrap()
        .strip_prefix("// kbprove:")
        .unwrap()
        .split_whitespace();
    let name = words.next().unwrap();
    let axioms = if name.ends_with(".ax") {
        program.parent().unwrap().join("../axioms").join(name)
    } else {
        name.into()
    };
    let output = kbprove()
        .arg(axioms)
        .arg(program)
        .args(words)
        .args(["--format", "json", "--explain"])
        .output()
        .unwrap();
    assert!(
        output.stderr.is_empty(),
        "{}: {}",
        program.display(),
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["obligations"]
        .as_array()
        .unwrap()
        .clone()
}

fn check_folder(folder: &str) {
    let (mut mismatches, mut labels) = (Vec::new(), 0);
    for entry in std::fs::read_dir(format!("{ROOT}/tests/cases/labelled/{folder}")).unwrap() {
        let program = entry.unwrap().path();
        let text = std::fs::read_to_string(&program).unwrap();
        let mut obligations = obligations(&program, &text);
        if let Some(expected) = text
            .lines()
            .find_map(|line| line.strip_prefix("// verdict: "))
        {
            let has = |verdict: &str| obligations.iter().any(|it| it["verdict"] == verdict);
            let found = if has("refuted") {
                "INVALID"
            } else if has("unknown") {
                "UNKNOWN"
            } else {
                "VALID"
            };
            if found != expected && (expected != "not VALID" || found == "VALID") {
                mismatches.push(format!("{}: {found}", program.display()));
            }
            labels += 1;
            continue;
        }
        // Elsewhere a label speaks of what the user wrote on its line, and not of the accesses beside that.
        if !["libc", "needs"].contains(&folder)
            && !text.lines().next().unwrap().contains("--memory-safety")
        {
            obligations.retain(|it| {
                !["memory", "leak", "arithmetic", "abort"].contains(&it["kind"].as_str().unwrap())
            });
        }
        for (line, number) in text.lines().zip(1..) {
            let label = |marker| {
                line.split_once(marker)
                    .map(|(_, rest)| rest.split(|c: char| !c.is_alphabetic()).next().unwrap())
            };
            let here = obligations
                .iter()
                .filter(|it| it["line"] == number && it["file"] == program.to_str().unwrap());
            let has = |verdict: &&str| here.clone().any(|it| it["verdict"] == *verdict);
            let worst = ["refuted", "unknown", "proved"].into_iter().find(has);
            let is_right = match (label("// expect: "), label("// never: ")) {
                // A function with nothing to preserve has no obligation at its name.
                (Some("proved"), _) if !line.contains("assert") => {
                    worst.is_none_or(|it| it == "proved")
                }
                (Some(expected), _) => worst == Some(expected),
                (_, Some(forbidden)) => worst.is_some_and(|it| it != forbidden),
                _ => continue,
            };
            labels += 1;
            mismatches
                .extend((!is_right).then(|| format!("{}:{number}: {worst:?}", program.display())));
        }
    }
    assert!(labels > 0);
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn a_caller_does_not_prove_an_assertion_that_it_leaves_to_the_callee_at_one_call() {
    let text = "// kbprove: none
        #include <stdlib.h>
        /*@ requires \\true; */ void drop(int *p, int k) { assert(k > 0); free(p); }
        void twice(int *p, int *q, int k) { drop(p, k); drop(q, 1); }";
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let assertions = obligations(file.path(), text)
        .into_iter()
        .filter(|it| it["kind"] == "assert");
    assert_eq!(
        Vec::from_iter(assertions.map(|it| it["verdict"].clone())),
        ["refuted"]
    );
}

#[test]
fn programs_get_their_labels() {
    check_folder("programs");
}

#[test]
fn ordinary_bugs_are_refuted_by_default() {
    check_folder("unsafe");
}

#[test]
fn ordinary_correct_code_is_valid_by_default() {
    check_folder("safe");
}

#[test]
fn derived_rules_apply_just_where_their_axioms_hold() {
    check_folder("rules");
}

#[test]
fn calls_of_the_library_and_through_pointers_are_checked() {
    check_folder("libc");
}

#[test]
fn traps_are_refuted() {
    check_folder("traps");
}

#[test]
fn each_part_of_the_semantics_gets_its_labels() {
    check_folder("semantics");
}

#[test]
fn each_part_of_c_and_acsl_gets_its_labels() {
    check_folder("lowering");
}

#[test]
fn each_clause_of_acsl_is_checked() {
    check_folder("acsl");
}

#[test]
fn callers_are_left_only_what_they_can_meet() {
    check_folder("needs");
}

#[test]
fn everyday_code_needs_no_invariants() {
    check_folder("practice");
}

#[test]
fn what_a_typed_view_of_memory_could_miss_is_not_proved() {
    check_folder("soundness");
}
