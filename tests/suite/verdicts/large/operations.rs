//! Long runs of operations on rings. Each is proved, and its twin with one slip is refuted.

use crate::support::kbprove;

const PRELUDE: &str = "#include <stdlib.h>
typedef struct list_head { struct list_head *next, *prev; } L;
static void init(L *l) { l->next = l; l->prev = l; }
static void add(L *n, L *h) { n->next = h->next; n->prev = h; h->next->prev = n; h->next = n; }
static void del(L *e) { e->prev->next = e->next; e->next->prev = e->prev; }
static void move(L *e, L *h) { del(e); add(e, h); }
";

/// The text for each number below `count`, with the number in place of `#`.
fn each(count: usize, text: &str) -> String {
    (0..count)
        .map(|number| text.replace('#', &number.to_string()) + "\n")
        .collect()
}

fn verdict(program: &str) -> String {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, format!("{PRELUDE}{program}\n")).unwrap();
    let mut command = kbprove();
    let output = command
        .arg("list_head")
        .arg(file.path())
        .args(["--function", "f"])
        .output()
        .unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    report.lines().last().unwrap().into()
}

/// `slip` replaces the first occurrence of `right`.
fn assert_twins(program: &str, right: &str, slip: &str) {
    assert_eq!(verdict(program), "VALID");
    assert_eq!(verdict(&program.replacen(right, slip, 1)), "INVALID");
}

#[test]
fn moves_through_parameters() {
    let (nodes, body) = (each(20, ", L *a#"), each(20, "if (a# != h) move(a#, h);"));
    let program = format!("void f(L *h {nodes}) {{ {body} }}");
    assert_twins(&program, "move(a11", "add(a11");
    // Only a state in which the two are one shows this slip.
    assert_ne!(verdict(&program.replace("if (a11 != h)", "")), "VALID");
}

#[test]
fn an_object_leaves_many_lists_before_it_is_freed() {
    let (links, body) = (each(100, "L l#;"), each(100, "del(&o->l#);"));
    let program = format!("struct o {{ {links} }}; void f(struct o *o) {{ {body} free(o); }}");
    assert_twins(&program, "del(&o->l7);", "");
    assert_ne!(verdict(&program.replace("free(o);", "")), "VALID");
}

#[test]
fn each_case_of_a_switch_moves_a_node() {
    let (queues, cases) = (
        each(20, "L q#;"),
        each(20, "case #: move(&t->link, &s->q#); break;"),
    );
    let program = format!(
        "struct s {{ {queues} }}; struct t {{ int id; L link; }};
        void f(struct s *s, struct t *t, int event) {{ switch (event) {{ {cases} }} }}"
    );
    assert_twins(&program, "13: move", "13: add");
}

#[test]
fn a_loop_initialises_many_buckets() {
    let program = "struct t { L b[1500]; };
        struct t *f(void) {
            struct t *t = calloc(1, sizeof *t);
            for (int i = 0; t && i < 1500; i++) init(&t->b[i]);
            return t;
        }";
    assert_twins(program, "i < 1500", "i < 1499");
}

#[test]
fn a_state_that_lacks_what_the_entry_needs_refutes_nothing() {
    let (nodes, body) = (each(8, ", L *a#"), each(8, "if (a# != h) move(a#, h);"));
    let program = format!("int f(int **p, int d, L *h {nodes}) {{ {body} return (*p)[90] / d; }}");
    assert_ne!(verdict(&program), "INVALID");
}
