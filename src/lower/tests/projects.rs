//! Flags, compilation databases, linking, and the choice of entries.

use crate::ir::InstructionKind;
use crate::lower::{Options, recorded_flags};

use super::{NODE, Project};
use crate::report::Verdict;

#[test]
fn flags_mean_what_they_do_to_gcc() {
    let main = "#include <one.h>\n#ifndef B\n#define B 0\n#endif\n\
                int main(void) { return ONE + A(2) + B + FORCED + (__STDC_VERSION__ == 199901L) * 1000; }";
    let project = Project::new(&[
        ("a.c", main),
        ("inc/one.h", "#define ONE 1"),
        ("first.h", "enum { FORCED = 100 };"),
    ]);
    assert_eq!(
        project.run("none @a.c -I@inc -DA(x)=x*10 -DB=4 -UB -include @first.h -std=c99"),
        1121
    );
    assert_eq!(
        project.run("none @a.c -isystem @inc -D A(x)=0 -U B -DB -include @first.h"),
        102
    );
    assert!(
        project
            .lower("none @a.c -std=c77")
            .unwrap_err()
            .contains("unknown C standard `c77`")
    );
}

#[test]
fn each_different_copy_of_a_function_in_a_header_is_checked() {
    let header = "static const int most = N;\nstatic int get(void) { return most; }\n\
                  /*@ ensures \\result <= 8; */ static int cap(void) { return get(); }";
    let project = Project::new(&[
        ("cap.h", header),
        ("a.c", "#define N 4\n#include \"cap.h\""),
        ("b.c", "#define N 4\n#include \"cap.h\""),
        ("c.c", "#define N 16\n#include \"cap.h\""),
    ]);
    assert_eq!(project.entries("none @a.c @b.c"), ["cap"]);
    assert_eq!(project.verdict("none @a.c @b.c @c.c"), Verdict::Refuted);
}

#[test]
fn a_contract_in_a_header_is_read_under_each_value_of_its_macros() {
    let project = Project::new(&[
        ("put.h", "/*@ requires n < N; */ void put(int n);"),
        ("a.c", "#define N 100\n#include \"put.h\""),
        (
            "b.c",
            "#define N 5\n#include \"put.h\"\nvoid g(void) { put(50); }",
        ),
    ]);
    assert_eq!(project.verdict("none @a.c @b.c"), Verdict::Refuted);
}

#[test]
fn a_compilation_database_gives_each_file_its_flags() {
    let database = r#"[
        {"directory": "..", "file": "a.c", "command": "cc -c -I 'my inc' -DN=1 -funsigned-char -o a.o a.c"},
        {"directory": "..", "file": "b.c", "arguments": ["cc", "-DN=20", "-fwrapv", "-msse4.2", "-c", "b.c"]}]"#;
    let project = Project::new(&[
        ("build/compile_commands.json", database),
        ("my inc/b.h", "int b(int);"),
        (
            "a.c",
            "#include <b.h>\nint main(void) { return N + b(2147483647) + ((char)-1 > 0) * 100; }",
        ),
        (
            "b.c",
            "#ifndef __SSE4_1__\n#error\n#endif\nint b(int most) { return most + 1 < 0 ? N : 0; }",
        ),
    ]);
    assert_eq!(project.run("none -p @build"), 121);
    assert_eq!(project.entries("none @b.c -p @build"), ["b"]);
    let options = Options {
        build_directory: Some(project.path().join("build")),
        ..Options::default()
    };
    let include = format!(
        "-I{}/my inc",
        project.path().canonicalize().unwrap().display()
    );
    assert_eq!(
        recorded_flags(&project.path().join("a.c"), &options),
        [&include, "-DN=1", "-funsigned-char"]
    );
    assert!(
        project
            .lower("none -p @missing")
            .unwrap_err()
            .contains("cannot read")
    );
}

#[test]
fn files_are_linked_by_name() {
    let a = format!(
        "{NODE} static int own(void) {{ return 1; }} extern struct node shared; int b(struct node *);
         __attribute__((weak)) int chosen(void) {{ return 0; }}
         int main(void) {{ return own() + b(&shared) + chosen(); }}"
    );
    let b = format!(
        "{NODE} static int own(void) {{ return 10; }} struct node shared = {{.key = 100}};
         int chosen(void) {{ return 50; }} int b(struct node *p) {{ return own() + p->key; }}"
    );
    let project = Project::new(&[("a.c", &a), ("b.c", &b)]);
    assert_eq!(project.run("none @a.c @b.c @a.c"), 161);
    assert_eq!(
        project.lower("dll @a.c @b.c").unwrap().program.axioms.len(),
        2,
        "the files share one struct"
    );
}

#[test]
fn a_callee_may_be_defined_in_a_file_with_fewer_types() {
    let fields = String::from_iter((0..400).map(|n| format!("struct s{n} *f{n};")));
    let a = format!(
        "struct big {{ {fields} }}; struct last; int c(struct last *); int main(void) {{ return c(0); }}"
    );
    let b = "struct last; int c(struct last *p) { return 0; } int b(struct last *p, ...) {
        __builtin_va_list list; __builtin_va_start(list, p); __builtin_va_end(list); return 7; }";
    assert!(
        Project::new(&[("a.c", &a), ("b.c", b)])
            .lower("none @a.c @b.c")
            .is_ok()
    );
}

#[test]
fn entries_are_what_nothing_else_checks() {
    let header = "static inline void in_header(void) {} static inline void promised(void) {}";
    let text = "#include \"a.h\"
        /*@ ensures \\true; */ static inline void promised(void);
        static void called(void) {}
        static void pointed_at(void) {}
        static void unused(void) { called(); }
        /*@ ensures \\true; */ static void contracted(void) {}
        static void ping(void); static void pong(void) { ping(); } static void ping(void) { pong(); }
        void public(void) { void (*f)(void) = pointed_at; f(); contracted(); }";
    let project = Project::new(&[("a.c", text), ("a.h", header)]);
    assert_eq!(
        project.entries("none @a.c"),
        ["promised", "unused", "contracted", "pong", "public"]
    );
    assert_eq!(
        project.entries("none @a.c --function in_header --function called"),
        ["in_header", "called"]
    );
    assert_eq!(
        project
            .lower("none @a.c --function called")
            .unwrap()
            .program
            .functions
            .len(),
        1
    );
    assert!(
        project
            .lower("none @a.c --function pubic")
            .unwrap_err()
            .contains("no function `pubic`")
    );
}

#[test]
fn named_allocators_allocate_and_free() {
    let text = "void *take(void *pool, unsigned long size); void give(void *pool, void *p);
                void f(void *pool) { long *p = take(pool, sizeof *p); give(pool, p); }";
    let project = Project::new(&[("a.c", text)]);
    let program = project
        .lower("none @a.c --allocator take --deallocator give")
        .unwrap()
        .program;
    let blocks = program
        .functions
        .iter()
        .flat_map(|it| &it.body)
        .flat_map(|body| body.blocks.iter());
    let kinds: Vec<_> = blocks
        .flat_map(|block| &block.instructions)
        .map(|it| &it.kind)
        .collect();
    assert!(
        matches!(
            kinds[..],
            [
                InstructionKind::Allocate { .. },
                _,
                InstructionKind::Free(_)
            ]
        ),
        "{kinds:?}"
    );
    assert!(
        project
            .lower("none @a.c --allocator tkae")
            .unwrap_err()
            .contains("no function `tkae`")
    );
}

#[test]
fn a_system_header_keeps_the_functions_that_are_reached() {
    let header = "static inline int inner(void); static inline int outer(void) { return inner(); }
                  static inline int inner(void) { return 7; } static inline void odd(void) { not C }";
    let project = Project::new(&[
        ("a.c", "#include <s.h>\nint main(void) { return outer(); }"),
        ("sys/s.h", header),
    ]);
    assert_eq!(project.run("none @a.c -isystem @sys"), 7);
}

#[test]
fn a_contract_on_a_misspelt_name_is_pointed_out() {
    let text = "void push(void) {} /*@ ensures \\true; */ void puhs(void);
                /*@ ensures \\true; */ void used(void); void f(void) { used(); }";
    let warnings = Project::new(&[("a.c", text)])
        .lower("none @a.c")
        .unwrap()
        .warnings;
    assert!(
        matches!(&warnings[..], [only] if only.message.contains("`puhs` has no body")),
        "{warnings:?}"
    );
}

#[test]
fn each_copy_of_a_header_function_is_checked_with_its_own_macros() {
    let user = |name, value| {
        format!(
            "#define VALUE {value}\n#include \"get.h\"\nvoid {name}(void) {{ assert(get() == 1); }}\n"
        )
    };
    let header = "/*@ ensures \\result == 1; */\nstatic inline int get(void) { return VALUE; }\n";
    let project = Project::new(&[
        ("get.h", header),
        ("one.c", &user("one", 1)),
        ("two.c", &user("two", 2)),
    ]);
    assert_eq!(project.verdict("none @one.c @two.c"), Verdict::Refuted);
}
