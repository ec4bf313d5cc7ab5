//! One report in each format.

use std::process::Command;

use serde_json::{Value, json};

use crate::commands::outcome;
use crate::examples::json;
use crate::support::{assert_snapshot, kbprove};

const STORY: [&str; 2] = ["dll", "tests/cases/reports/story.c"];

fn printed(arguments: &[&str], format: &str) -> String {
    outcome(kbprove().args(arguments).args(["--format", format])).1
}

#[test]
fn a_counterexample_is_told_in_every_format() {
    assert_snapshot("report-text", &printed(&STORY, "text"));
    assert_snapshot("report-json", &printed(&STORY, "json"));
    assert_snapshot(
        "report-sarif",
        &printed(&STORY, "sarif").replace(env!("CARGO_PKG_VERSION"), "[version]"),
    );
    let folder = tempfile::tempdir().unwrap();
    kbprove()
        .args(STORY)
        .arg("--counterexamples")
        .arg(folder.path())
        .assert()
        .code(1);
    for extension in ["svg", "dot"] {
        let picture =
            std::fs::read_to_string(folder.path().join(format!("main-15-preserves.{extension}")))
                .unwrap();
        assert_snapshot(&format!("report-{extension}"), &picture);
    }
}

#[test]
fn an_unknown_gives_its_cause_once() {
    assert_snapshot(
        "report-unknown",
        &printed(&["none", "tests/cases/reports/unknown.c"], "text"),
    );
}

#[test]
fn findings_come_first_and_each_cause_is_told_once() {
    let arguments = ["dll_null", "tests/cases/reports/causes.c"];
    assert_snapshot("report-causes", &printed(&arguments, "text"));
    let whole = printed(&[&arguments[..], &["--verbose"]].concat(), "text");
    assert!(whole.contains("return node->next;") && whole.contains("colour = "));
}

#[test]
fn a_renamed_axiom_is_told_in_the_programs_own_names() {
    let folder = tempfile::tempdir().unwrap();
    let code = "struct job { struct job *flink, *blink; };
void cut(struct job *j) { j->flink = j; }
void hop(struct job *j) { assert(j->flink->blink == j); }";
    std::fs::write(folder.path().join("f.c"), code).unwrap();
    std::fs::write(
        folder.path().join("f.ax"),
        "include dll with next as flink, prev as blink",
    )
    .unwrap();
    for format in ["text", "json", "sarif"] {
        let report = outcome(kbprove().current_dir(&folder).args([
            "f.ax",
            "f.c",
            "--explain",
            "--format",
            format,
        ]))
        .1;
        assert!(
            report.contains("p->flink->blink = p") && !report.contains("->next"),
            "{report}"
        );
    }
}

#[test]
fn a_cure_is_a_precondition_that_proves_the_claim() {
    let folder = tempfile::tempdir().unwrap();
    let insert = "n->next = a->next; n->prev = a; a->next->prev = n; a->next = n;";
    for (axioms, body, cure) in [
        ("dll", "assert(a->next != n->next);", Some("a != n")),
        ("dll", insert, Some("\\detached(n) && n != a")),
        (
            "dll_null",
            "k = a->next->prev == n;",
            Some("a->next != \\null"),
        ),
        ("dll", "assert(k / 2 >= 0);", Some("k >= 0")),
        ("dll", "a->next = 0;", None),
    ] {
        let check = |contract: &str| {
            let code = format!(
                "struct node {{ struct node *next, *prev; }};\n{contract}\nvoid f(struct node *a, struct node *n, int k) {{ {body} }}"
            );
            std::fs::write(folder.path().join("f.c"), code).unwrap();
            json(kbprove().current_dir(&folder).args([axioms, "f.c"]))
        };
        let report = check("");
        let mut obligations = report["obligations"].as_array().unwrap().iter();
        let refuted = obligations
            .find(|obligation| obligation["verdict"] == "refuted")
            .unwrap();
        assert_eq!(refuted["cure"].as_str(), cure, "{body}");
        if let Some(cure) = cure {
            assert_eq!(check(&format!("//@ requires {cure};"))["verdict"], "valid");
        }
    }
}

#[test]
fn what_a_loop_calls_is_blamed_before_its_invariant() {
    let folder = tempfile::tempdir().unwrap();
    let code = "struct cell { int key; };
void f(struct cell *c, unsigned turns, void (*visit)(struct cell *)) {
    int before = c->key;
    for (unsigned i = 0; i < turns; i++)
        if (i > 1000) visit(c);
    assert(c->key == before);
}";
    std::fs::write(folder.path().join("f.c"), code).unwrap();
    let report = json(kbprove().current_dir(&folder).args(["none", "f.c"]));
    let mut obligations = report["obligations"].as_array().unwrap().iter();
    let claim = obligations
        .find(|obligation| obligation["kind"] == "assert")
        .unwrap();
    assert_eq!(claim["doubt"]["location"]["line"], 5, "{claim}");
}

#[test]
fn json_has_the_documented_fields() {
    let report = json(kbprove().args(["dll_null", "examples/dll_null_bug.c"]));
    assert_eq!(
        (&report["schema"], &report["verdict"]),
        (&json!(1), &json!("invalid"))
    );
    assert!(report["assumptions"].is_array());
    let refuted = report["obligations"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["verdict"] == "refuted")
        .unwrap();
    let fields =
        ["file", "line", "column", "function", "kind", "reason"].map(|name| refuted[name].clone());
    let reason = "`x != y` is false: x is NULL, y is NULL";
    assert_eq!(
        Value::from(fields.to_vec()),
        json!(["examples/dll_null_bug.c", 12, 5, "step", "assert", reason])
    );
    assert!(["normal-form", "egraph", "z3"].contains(&refuted["engine"].as_str().unwrap()));
    assert_eq!(
        refuted["counterexample"]["before"]["objects"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn sarif_describes_the_rule_of_each_result() {
    let folder = tempfile::tempdir().unwrap();
    let code = "void f(int k) { if (k > 1 && k < 0) assert(k); assert(k); }\n";
    std::fs::write(folder.path().join("f.c"), code).unwrap();
    let log = outcome(
        kbprove()
            .current_dir(&folder)
            .args(["none", "f.c", "--format", "sarif"]),
    )
    .1;
    let run = &serde_json::from_str::<Value>(&log).unwrap()["runs"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let results = run["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| &result["ruleId"]);
    assert_eq!(Vec::from_iter(results.clone()), ["assert", "vacuity"]);
    for id in results {
        let rule = rules.iter().find(|rule| rule["id"] == *id).unwrap();
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|part| rule[part]["text"].is_string())
        );
    }
}

#[test]
fn source_text_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let (name, marker) = ("a <q> & b.c", "</svg></title><q>\\\\N*/\x1b{0}");
    let code = format!(
        "void f(const char *s) {{\n  const char *t = \"{marker}\";\n  assert(s != t && sizeof \"{marker}\");\n  assert(!t);\n}}\n"
    );
    std::fs::write(folder.path().join(name), code).unwrap();
    let print = |format| {
        outcome(kbprove().current_dir(&folder).args([
            "none",
            name,
            "--counterexamples",
            "out",
            "--format",
            format,
        ]))
        .1
    };
    assert!(!print("text").contains('\x1b'));
    let sarif = print("sarif");
    assert!(sarif.contains("\"a%20%3Cq%3E%20%26%20b.c\"") && sarif.contains("{{0}}"));
    let read = |extension| {
        std::fs::read_to_string(folder.path().join(format!("out/f-4-assert.{extension}"))).unwrap()
    };
    for markup in [print("html"), read("svg"), read("dot")] {
        assert!(markup.contains("&lt;q&gt;") && !markup.contains("<q>"));
    }
    assert!(
        Command::new("cc")
            .arg("out/f-4-assert.c")
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn the_page_needs_nothing_else_and_marks_each_line() {
    let page = printed(&["dll_null", "examples/dll_null_bug.c"], "html");
    assert!(!page.contains("<script") && !page.contains(" src=") && !page.contains("<link"));
    assert!(
        page.contains(r#"-12" class="refuted">"#)
            && page.contains(r#"-7" class="proved">"#)
            && page.contains("<svg")
    );
    for link in page.split("href=\"#").skip(1) {
        assert!(page.contains(&format!("id=\"{}\"", link.split('"').next().unwrap())));
    }
}

#[test]
fn the_page_defines_and_draws_the_shapes_at_a_loop() {
    let program = "tests/cases/labelled/safe/queue_with_tail.c";
    let page = printed(&["none", program, "--explain"], "html");
    let (_, shapes) = page.split_once("<h2>Inferred invariants</h2>").unwrap();
    for part in [
        "predicate shape1(",
        "loop invariant ",
        "<svg",
        ">at the loop<",
        ": folded<",
    ] {
        assert!(shapes.contains(part), "{part}");
    }
}

#[test]
fn many_obligations_are_listed_by_line() {
    let folder = tempfile::tempdir().unwrap();
    let asserts = "assert(x->next->prev == x);\n".repeat(100);
    std::fs::write(
        folder.path().join("many.c"),
        format!(
            "struct node {{ struct node *next, *prev; }};\nvoid f(struct node *x) {{\n{asserts}}}\n"
        ),
    )
    .unwrap();
    let text = outcome(
        kbprove()
            .current_dir(&folder)
            .args(["dll", "many.c", "--verbose"]),
    )
    .1;
    assert!(
        text.contains("proved   normal-form  assert     lines 3-102\n")
            && text.lines().count() < 25,
        "{text}"
    );
}

#[test]
fn an_exported_obligation_is_unsatisfiable_only_if_it_holds() {
    for (axioms, answer) in [
        ("dll", z3::SatResult::Unsat),
        ("dll_null", z3::SatResult::Sat),
    ] {
        let folder = tempfile::tempdir().unwrap();
        kbprove()
            .args([axioms, "examples/dll_null_bug.c", "--export"])
            .arg(folder.path())
            .output()
            .unwrap();
        let solver = z3::Solver::new();
        solver.from_string(
            std::fs::read_to_string(folder.path().join("step-12-assert.smt2")).unwrap(),
        );
        assert!(!solver.get_assertions().is_empty());
        assert_eq!(solver.check(), answer);
    }
}

#[test]
fn a_use_has_the_needs_of_every_try_that_proves_it() {
    let program = "tests/cases/labelled/safe/needs_of_an_unrolled_loop.c";
    let report = printed(&["none", program, "--verbose"], "text");
    assert!(
        report.contains("0 <= n < 64") && report.contains("0 <= m + 39 < 64"),
        "{report}"
    );
}
