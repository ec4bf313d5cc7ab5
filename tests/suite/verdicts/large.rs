//! Long functions, for which the prover takes short cuts. Each is proved, and its faulty twin is not.

mod operations;

use crate::support::kbprove;

/// The verdict on a function that repeats `step`, with its number in place of `#`, between `first` and `last`.
fn verdict(first: &str, step: &str, count: usize, last: &str) -> String {
    let steps: String = (0..count)
        .map(|number| step.replace('#', &number.to_string()) + "\n")
        .collect();
    let head = "#include <stdlib.h>\nstruct node { struct node *next, *prev; int key; };\n";
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(
        &file,
        format!("{head}void f(struct node *p, int k) {{\n{first}\n{steps}{last}\n}}\n"),
    )
    .unwrap();
    let output = kbprove()
        .arg("dll")
        .arg(file.path())
        .arg("-q")
        .output()
        .unwrap();
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .last()
        .unwrap()
        .into()
}

#[test]
fn a_read_from_behind_many_doubtful_stores_is_not_taken_for_the_old_value() {
    let (first, step) = (
        "struct node *q = p; q->key = 0;",
        "p->key = #; assert(p->next->prev->key == #); p = p->next;",
    );
    assert_eq!(verdict(first, step, 500, ""), "VALID");
    assert_ne!(verdict(first, step, 500, "assert(q->key == 0);"), "VALID");
}

#[test]
fn a_counter_keeps_its_bounds_through_many_joins() {
    let (first, step) = ("assume(0 <= k && k < 10);", "if (*) k += 1; else k += 2;");
    assert_eq!(
        verdict(first, step, 300, "assert(300 <= k && k < 610);"),
        "VALID"
    );
    assert_ne!(verdict(first, step, 12, "assert(k < 33);"), "VALID");
}

#[test]
fn a_store_to_one_new_node_is_seen_past_the_joins_of_many_others() {
    let step = "struct node *n# = malloc(sizeof *p); if (n#) { n#->next = n#->prev = n#; n#->key = #; } kept[#] = n#;";
    let first = "static struct node *kept[300];";
    assert_eq!(
        verdict(first, step, 300, "assert(!n7 || n7->key == 7);"),
        "VALID"
    );
    assert_eq!(
        verdict(
            first,
            step,
            20,
            "if (n7 && k) n7->key = 0; assert(!n7 || n7->key == 7);"
        ),
        "INVALID"
    );
}

#[test]
fn many_assertions_follow_one_operation() {
    let unlink = "struct node *x = p->next; x->prev->next = x->next; x->next->prev = x->prev; x->next = x->prev = x;";
    let step = "assert(p->next->prev == p); p = p->next;";
    assert_eq!(verdict(unlink, step, 400, ""), "VALID");
    assert_ne!(verdict(unlink, step, 400, "assert(p != x);"), "VALID");
}

#[test]
fn a_bug_is_found_before_more_code_than_can_be_searched() {
    let step = "for (struct node *q# = p->next; q# != p; q# = q#->next)";
    let first = "int *chosen = k - p->key == 77 && p->key > 5 ? NULL : &k; *chosen = 1;";
    assert_eq!(verdict(first, step, 16, "p->key = k;"), "INVALID");
}
