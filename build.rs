//! Links the program at a fixed address. Otherwise the loader patches some 17,000 pointers at each start, which takes a
//! sixth of a short run. Shared libraries, the heap and the stacks are still placed at random.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
