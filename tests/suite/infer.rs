//! `kbprove infer`: what it writes must prove correct code, and refute the same code with a store missing.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{ROOT, assert_snapshot, kbprove};

struct Project {
    folder: TempDir,
    source: PathBuf,
    text: String,
}

impl Project {
    fn of(name: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let text = std::fs::read_to_string(format!("{ROOT}/tests/cases/infer/{name}.c")).unwrap();
        let source = folder.path().join("code.c");
        std::fs::write(&source, &text).unwrap();
        Self {
            folder,
            source,
            text,
        }
    }

    fn delete(&self, statement: &str) {
        assert!(self.text.contains(statement), "{statement}");
        std::fs::write(&self.source, self.text.replacen(statement, ";", 1)).unwrap();
    }

    /// The exit status, and standard error.
    fn run(&self, arguments: &[&str]) -> (i32, String) {
        let output = kbprove()
            .current_dir(&self.folder)
            .args(arguments)
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn infer(&self) -> String {
        let (status, remarks) = self.run(&["infer", "code.c", "-o", "spec.ax"]);
        assert_eq!(status, 0, "{remarks}");
        remarks
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

fn proves_and_catches(name: &str, stores: &[&str]) -> String {
    let project = Project::of(name);
    let remarks = project.infer();
    assert_snapshot(&format!("infer-{name}"), &project.read("spec.ax"));
    assert_eq!(project.run(&["spec.ax", "code.c"]).0, 0);
    for store in stores {
        project.delete(store);
        assert_eq!(project.run(&["spec.ax", "code.c"]).0, 1, "{store}");
    }
    remarks
}

#[test]
fn a_list_with_two_ends_and_a_count() {
    proves_and_catches(
        "queue",
        &[
            "q->newest = NULL;",
            "j->newer = NULL;",
            "q->length--;",
            "q->newest = j->older;",
        ],
    );
}

#[test]
fn an_intrusive_ring_with_its_own_allocator() {
    proves_and_catches(
        "ring",
        &[
            "head->back = head;",
            "fresh->back = at;",
            "old->back->fwd = old->fwd;",
        ],
    );
}

#[test]
fn nodes_that_point_at_their_pointers() {
    proves_and_catches(
        "buckets",
        &["b->first->where = &e->next;", "e->next->where = e->where;"],
    );
}

#[test]
fn a_ring_that_a_shorter_struct_heads() {
    proves_and_catches(
        "sorted",
        &["item->before = at;", "item->before->after = item->after;"],
    );
}

#[test]
fn a_volatile_pointer_under_a_lock_that_has_no_body() {
    proves_and_catches("scheduler", &["child->prev = parent;"]);
}

#[test]
fn a_function_with_no_body_may_set_what_the_program_does_not() {
    let project = Project::of("scheduler");
    let reader = "extern int depth; int nesting(void) { return depth; }";
    std::fs::write(&project.source, project.text.clone() + reader).unwrap();
    project.infer();
    assert!(!project.read("spec.ax").contains("enter_critical"));
}

#[test]
fn blocks_that_are_lost_or_left_dangling_are_called_out() {
    let project = Project::of("table");
    let remarks = project.infer();
    let bugs = remarks
        .lines()
        .filter(|line| line.starts_with("likely bug:"));
    let culprits = Vec::from_iter(bugs.filter_map(|line| line.rsplit(' ').next()));
    assert_eq!(culprits, ["`grow`", "`rename_to`"]);
    assert_eq!(project.run(&["spec.ax", "code.c"]).0, 1);
}

#[test]
fn a_precondition_that_a_careful_function_forgets_is_called_out() {
    let remarks = proves_and_catches("family", &["n->up->last = n->left;", "n->up = up;"]);
    assert!(
        remarks.contains("surprising precondition: `put_after` requires anchor != n"),
        "{remarks}"
    );
}

#[test]
fn an_axiom_that_one_function_breaks_is_kept_and_names_it() {
    let project = Project::of("queue");
    project.delete("q->oldest->older = j;");
    let remarks = project.infer();
    assert!(
        remarks
            .lines()
            .any(|line| line.starts_with("likely bug:") && line.ends_with("`queue_hurry`")),
        "{remarks}"
    );
    assert_eq!(project.run(&["spec.ax", "code.c"]).0, 1);
}

#[test]
fn an_edited_specification_is_not_lost() {
    let project = Project::of("ring");
    std::fs::write(project.folder.path().join("spec.ax"), "# mine\n").unwrap();
    assert_eq!(project.run(&["infer", "code.c", "-o", "spec.ax"]).0, 2);
    assert_eq!(project.read("spec.ax"), "# mine\n");
    assert_eq!(
        project
            .run(&["infer", "code.c", "-o", "spec.ax", "--force"])
            .0,
        0
    );
    assert!(project.read("spec.ax").contains("contract ring_insert"));
}

#[test]
fn an_allocator_is_infallible_only_if_no_caller_of_its_wrapper_tests_it() {
    for (test, is_infallible) in [("if (!p) return 0;", false), ("", true)] {
        let text = format!(
            "void *(*pool_alloc)(unsigned long);
            static void *get(unsigned long size) {{ return pool_alloc(size); }}
            int *one(void) {{ int *p = get(sizeof *p); {test} *p = 1; return p; }}"
        );
        let project = crate::support::Project::new(&[("code.c", &text)]);
        let mut command = kbprove();
        command
            .current_dir(project.path())
            .args(["infer", "code.c"]);
        let specification = String::from_utf8(command.output().unwrap().stdout).unwrap();
        assert!(specification.contains("pool_alloc"), "{specification}");
        assert_eq!(
            specification.contains("infallible"),
            is_infallible,
            "{specification}"
        );
    }
}
