//! Mistakes in C, in annotations and in the fit of the axioms, and the ways that files are saved.

use super::{NODE, Project};

fn error(axioms: &str, text: &str) -> String {
    let project = Project::new(&[("a.ax", axioms), ("a.c", &format!("{NODE}\n{text}\n"))]);
    project
        .lower("@a.ax @a.c")
        .err()
        .unwrap_or_else(|| panic!("accepted: {text}"))
}

/// Each text has a `^` where its error should point.
fn assert_errors(axioms: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, message)| {
        let found = error(axioms, &text.replace('^', ""));
        let place = format!("a.c:2:{}: ", text.find('^').unwrap() + 1);
        (!found.starts_with(&place) || !found.contains(message))
            .then(|| format!("{text}\n    {found}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn errors_in_c_point_at_their_cause() {
    let cases = [
        ("int f(void) { return 1 ^}", "expected `;`"),
        ("int f(void) { return ^x; }", "'x' undeclared"),
        (
            "int f(struct node *p) { return ^p->nxt; }",
            "no member named 'nxt'",
        ),
        ("int f(void) { ^break; }", "not within loop or switch"),
        ("^#include \"missing.h\"", "`missing.h` file not found"),
        ("^/* unfinished", "unterminated"),
        ("struct never; struct never ^x;", "storage size"),
        (
            "void f(void) { struct late ^x; } struct late { int a; } x;",
            "storage size",
        ),
        (
            "void f(void) { g(); } long ^g(void) { return 0; }",
            "conflicting types",
        ),
        (
            "void f(void) { int ^g(); g(); } void g(void) {}",
            "conflicting types",
        ),
        ("void f(void) { ^havoc(1); }", "`havoc` needs a variable"),
        ("void f(void) { ^assume(); }", "takes a condition"),
    ];
    assert_errors("", &cases);
}

#[test]
fn errors_in_annotations_point_at_their_cause() {
    let cases = [
        ("/*@ requires ^y > 0; */ void f(int x) {}", "'y' undeclared"),
        (
            "/*@ requires x > 0 ^ensures x > 0; */ void f(int x) {}",
            "expected `;`",
        ),
        (
            "/*@ ^require x > 0; */ void f(int x) {}",
            "a clause such as `requires`",
        ),
        (
            "/*@ requires ^\\valdi(p); */ void f(int *p) {}",
            "the nearest is `\\valid`",
        ),
        (
            "/*@ requires \\detached(^p); */ void f(void *p) {}",
            "cast this to a pointer to the struct",
        ),
        (
            "/*@ check ensures ^emp; */ void f(void) {}",
            "cannot be a mere `check`",
        ),
        ("/*@ requires x ^= 0; */ void f(int x) {}", "write `==`"),
        (
            "/*@ requires \\valid(^x); */ void f(int x) {}",
            "a pointer is needed",
        ),
        (
            "/*@ requires 0 < x ^> 1; */ void f(int x) {}",
            "the same way",
        ),
        ("/*@ requires ^x++; */ void f(int x) {}", "side effects"),
        (
            "int g(int); /*@ requires ^g(x); */ void f(int x) {}",
            "cannot call C",
        ),
        ("/*@ assigns ^&x; */ void f(int x) {}", "leave out the `&`"),
        ("/*@ ^requires \\true; */ int x;", "just before a function"),
        (
            "/*@ ^assert \\true; */ void f(void) {}",
            "inside a function",
        ),
        (
            "void f(int x) { /*@ loop invariant ^x; */ x++; }",
            "just before its loop",
        ),
        (
            "void f(int x) { /*@ ghost ^x = 1; */ }",
            "only ghost variables",
        ),
        (
            "void f(int x) { /*@ ghost int y; */ x = ^y; }",
            "real code cannot use",
        ),
        ("void f(int x) { /*@ ghost ^return; */ }", "cannot return"),
        (
            "void f(int x) { while (x) { /*@ ghost ^break; */ } }",
            "leave ghost code",
        ),
        (
            "void f(struct node *p) { ^p->owner = 0; }",
            "no member named 'owner'",
        ),
    ];
    assert_errors("ghost struct node { int owner; }", &cases);
}

#[test]
fn an_axiom_that_fits_nothing_names_the_nearest_struct_and_its_fault() {
    let cases = [
        (
            "p->next->perv = p",
            "the nearest is `struct node`, but it has no field `perv` (its nearest is `prev`)",
        ),
        (
            "forall p: struct nod. p->next = p",
            "defines no struct `nod`",
        ),
        ("p->next->key = p", "compares a pointer with a number"),
        ("p->key->next = p", "dereferences a `int`"),
        ("p->key = BLACK", "no enumerator or integer macro `BLACK`"),
        (
            "ghost struct node { int key; }",
            "has a field `key` already",
        ),
    ];
    for (axiom, message) in cases {
        let found = error(axiom, "struct other { int x; }; void f(void) {}");
        assert!(
            found.starts_with("a.ax:1:") && found.contains(message),
            "{found}"
        );
    }
}

#[test]
fn a_bare_axiom_binds_to_every_struct_that_it_fits() {
    let text = format!(
        "{NODE} typedef struct {{ void *next; }} loose; struct ring {{ struct ring *next, *prev; }};"
    );
    let program = Project::new(&[("a.c", &text)])
        .lower("dll @a.c")
        .unwrap()
        .program;
    let subjects: Vec<_> = program
        .axioms
        .iter()
        .map(|axiom| program.types.show(axiom.subject))
        .collect();
    assert_eq!(
        subjects,
        ["struct node", "struct ring", "struct node", "struct ring"]
    );
}
