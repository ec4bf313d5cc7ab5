//! Loads Z3's shared library when it is first called, and not when the process starts.
//!
//! Most runs never ask Z3, and loading it with its C++ runtime would take longer than all their work. So the program
//! defines Z3's functions itself, each as one jump through a table, and the linker then finds no need for the library.
//! A function that is missing from the list below is linked in the usual way, which is right but slow to start.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use kbprove::cli::Status;
use libloading::Library;

/// The file that the linker would have taken, and the one that Debian installs on a machine that builds nothing.
const FILES: [&str; 2] = ["libz3.so", "libz3.so.4"];

type MakeConfig = unsafe extern "C" fn() -> *mut c_void;

/// Every function in the list needs a configuration, or a context that was made from one. So this is called first.
#[unsafe(no_mangle)]
extern "C" fn Z3_mk_config() -> *mut c_void {
    static REAL: OnceLock<MakeConfig> = OnceLock::new();
    let real = REAL.get_or_init(|| {
        load().unwrap_or_else(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            eprintln!("error: this run needs Z3, which cannot be loaded: {cause}\nhelp: on Debian, install libz3-dev");
            std::process::exit(Status::BadInput as i32)
        })
    });
    // SAFETY: it takes no arguments and has no preconditions.
    unsafe { real() }
}

fn load() -> Result<MakeConfig, libloading::Error> {
    // SAFETY: loading runs Z3's initialisers, as starting a program that is linked to it would. The library is never
    // unloaded, so the addresses stay good.
    unsafe {
        let library = Box::leak(Box::new(Library::new(FILES[0]).or_else(|_| Library::new(FILES[1]))?));
        for (name, address) in NAMES.iter().zip(&ADDRESSES) {
            address.store(*library.get(*name)?, Ordering::Relaxed);
        }
        Ok(*library.get("Z3_mk_config")?)
    }
}

static ADDRESSES: [AtomicPtr<c_void>; NAMES.len()] = [const { AtomicPtr::new(std::ptr::null_mut()) }; NAMES.len()];

/// A jump leaves the arguments and the return address as they are, so no signature has to be repeated here.
macro_rules! delay {
    ($($name:ident)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];

        #[expect(non_camel_case_types)]
        enum Place { $($name),* }

        $(
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                naked_asm!("jmp [rip + {} + 8 * {}]", sym ADDRESSES, const Place::$name as usize)
            }
        )*
    };
}

delay! {
    Z3_ast_to_string Z3_dec_ref Z3_del_config Z3_del_context Z3_func_decl_to_ast Z3_get_app_arg Z3_get_app_decl
    Z3_get_app_num_args Z3_get_ast_id Z3_get_ast_kind Z3_get_bool_value Z3_get_numeral_int64 Z3_get_numeral_uint64
    Z3_get_sort Z3_get_sort_kind Z3_inc_ref Z3_is_eq_sort Z3_mk_add Z3_mk_and Z3_mk_app Z3_mk_bool_sort Z3_mk_bv_sort
    Z3_mk_bvadd Z3_mk_bvand Z3_mk_bvashr Z3_mk_bvlshr Z3_mk_bvmul Z3_mk_bvor Z3_mk_bvsdiv Z3_mk_bvshl Z3_mk_bvslt
    Z3_mk_bvsrem Z3_mk_bvsub Z3_mk_bvudiv Z3_mk_bvult Z3_mk_bvurem Z3_mk_bvxor Z3_mk_concat Z3_mk_const
    Z3_mk_context_rc Z3_mk_div Z3_mk_eq Z3_mk_exists_const Z3_mk_extract Z3_mk_false Z3_mk_fresh_const Z3_mk_func_decl
    Z3_mk_ge Z3_mk_gt Z3_mk_iff Z3_mk_implies Z3_mk_int2bv Z3_mk_int64 Z3_mk_int_sort Z3_mk_int_symbol Z3_mk_ite
    Z3_mk_le Z3_mk_lt Z3_mk_mod Z3_mk_mul Z3_mk_not Z3_mk_numeral Z3_mk_or Z3_mk_params Z3_mk_sign_ext Z3_mk_solver
    Z3_mk_solver_from_tactic Z3_mk_string_symbol Z3_mk_sub Z3_mk_tactic Z3_mk_true Z3_mk_unary_minus
    Z3_mk_unsigned_int64 Z3_mk_zero_ext Z3_model_dec_ref Z3_model_eval Z3_model_inc_ref Z3_params_dec_ref
    Z3_params_inc_ref Z3_params_set_bool Z3_params_set_uint Z3_set_error_handler Z3_solver_assert Z3_solver_check
    Z3_solver_dec_ref Z3_solver_get_model Z3_solver_get_statistics Z3_solver_inc_ref Z3_solver_pop Z3_solver_push
    Z3_solver_set_params Z3_sort_to_ast Z3_sort_to_string Z3_stats_dec_ref Z3_stats_get_double_value Z3_stats_get_key
    Z3_stats_get_uint_value Z3_stats_inc_ref Z3_stats_is_uint Z3_stats_size Z3_substitute Z3_tactic_and_then
    Z3_tactic_dec_ref Z3_tactic_inc_ref Z3_to_app
}
