#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod delayed_z3;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    kbprove::cli::main()
}
