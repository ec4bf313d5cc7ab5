//! The machine that a file is compiled for: its sizes and layouts, its macros, and where its headers are.

use std::path::{Path, PathBuf};

use rucc_target::TargetInfo;
use rucc_target::isa::{Choices, Isa};

use crate::base::Diagnostic;

const SUPPORTED: &str = "the targets are little-endian x86, ARM and RISC-V, with 32 or 64 bits, under Linux or on bare metal";

/// What a command says about its target.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub triple: Option<String>,
    /// The compiler, if its name gave the triple.
    pub cross_compiler: Option<PathBuf>,
    pub sysroot: Option<PathBuf>,
    /// From `-m32` or `-m64`.
    pub width: Option<u32>,
    /// The other `-m` flags, without those letters.
    pub machine_flags: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Target {
    /// Such as `i686-linux-gnu`.
    pub name: String,
    pub info: TargetInfo,
    pub instructions: Isa,
    pub short_enums: bool,
    pub is_bare_metal: bool,
    /// What the front end leaves out of the predefined macros, as `NAME=VALUE`.
    pub macros: Vec<String>,
    /// The C library's headers.
    pub directories: Vec<PathBuf>,
    /// A flag that picks a processor whose feature macros are not known.
    pub unknown_processor: Option<String>,
}

impl std::fmt::Display for Target {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let model = if self.info.pointer_width == 64 {
            "LP64"
        } else {
            "ILP32"
        };
        let sign = if self.info.char_is_signed {
            "signed"
        } else {
            "unsigned"
        };
        let enums = if self.short_enums {
            ", short enums"
        } else {
            ""
        };
        write!(out, "{} ({model}, {sign} char{enums})", self.name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Family {
    X86,
    Arm,
    RiscV,
}

/// A supported triple.
struct Triple {
    family: Family,
    width: u32,
    /// For 32-bit ARM: what follows `arm` or `thumb`, such as `v7m`.
    version: String,
    is_thumb: bool,
    /// Such as `linux-gnu` or `none-eabi`.
    system: String,
}

/// The `-m` flags that only change the code that is made, by how they start after any `no-`.
const HARMLESS: &str = "tune= arm thumb-interwork unaligned-access strict-align red-zone relax save-restore \
    cmodel= small-data-limit= omit-leaf-frame-pointer preferred-stack-boundary= incoming-stack-boundary= stackrealign \
    stack-protector- stack-alignment= fpmath= regparm= indirect-branch function-return= retpoline harden-sls= fentry \
    record-mcount skip-rax-setup general-regs-only 80387 fp-ret-in-387 3dnow accumulate-outgoing-args long-calls \
    branch-protection= outline-atomics fix- little-endian sched-prolog single-pic-base pic- pure-code slow-flash-data \
    word-relocations apcs-frame tp= tls- asm= prefer-vector-width= vzeroupper explicit-relocs isa-spec= riscv-attribute \
    div fdiv plt branch-cost= implicit-it= fp16-format= manual-endbr cet-switch shstk align-data=";

/// The architecture of each line of ARM processors, by how the name starts. The first that fits counts.
const ARM_PROCESSORS: [(&str, &str); 12] = [
    ("cortex-m0", "v6m"),
    ("cortex-m1", "v6m"),
    ("cortex-m23", "v8m.base"),
    ("cortex-m33", "v8m.main"),
    ("cortex-m3", "v7m"),
    ("cortex-m4", "v7em"),
    ("cortex-m7", "v7em"),
    ("cortex-r4", "v7r"),
    ("cortex-r7", "v7r"),
    ("cortex-a8", "v7a"),
    ("cortex-a9", "v7a"),
    ("arm7tdmi", "v4t"),
];

/// The triple in the name of a cross compiler, such as `arm-none-eabi-gcc-12`. Empty for the machine's own compiler.
/// Nothing if the name is not that of a compiler that takes gcc's flags.
pub fn triple_in(compiler: &Path) -> Option<String> {
    let name = compiler.file_name()?.to_str()?;
    let parts = Vec::from_iter(name.trim_end_matches(".exe").split('-'));
    let is_compiler = |part: &&str| {
        let stem = part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        ["gcc", "cc", "clang", "g++", "c++", "clang++", "icx", "c"].contains(&stem)
    };
    let position = parts.iter().position(is_compiler)?;
    let is_wrapper = matches!(parts[..position], ["musl" | "afl" | "hfuzz" | "llvm"]);
    (parts.last() != Some(&"cl")).then(|| match is_wrapper {
        true => String::new(),
        false => parts[..position].join("-"),
    })
}

impl Triple {
    fn parse(text: &str) -> Option<Self> {
        let parts = Vec::from_iter(text.split('-'));
        let (&processor, rest) = parts.split_first()?;
        let version = processor
            .strip_prefix("arm")
            .or_else(|| processor.strip_prefix("thumb"));
        let (family, width) = match processor {
            "x86_64" | "amd64" => (Family::X86, 64),
            "i386" | "i486" | "i586" | "i686" | "x86" => (Family::X86, 32),
            "aarch64" | "arm64" => (Family::Arm, 64),
            "riscv64" => (Family::RiscV, 64),
            "riscv32" | "riscv" => (Family::RiscV, 32),
            _ if version
                .is_some_and(|it| it.is_empty() || it.starts_with('v') && !it.ends_with("eb")) =>
            {
                (Family::Arm, 32)
            }
            _ => return None,
        };
        let is_eabi = (family, width) == (Family::Arm, 32);
        let system = match rest {
            [.., "linux"] if !is_eabi => "linux-gnu".into(),
            [.., "linux", library @ ("gnu" | "musl")] if !is_eabi => format!("linux-{library}"),
            [
                ..,
                "linux",
                library @ ("gnueabi" | "gnueabihf" | "musleabi" | "musleabihf"),
            ] if is_eabi => {
                format!("linux-{library}")
            }
            [.., "apple" | "darwin" | "windows" | "linux", _] => return None,
            [.., abi @ ("eabi" | "eabihf")] if is_eabi => format!("none-{abi}"),
            [] | [.., "elf" | "none" | "unknown"] if !is_eabi => "none-elf".into(),
            _ => return None,
        };
        Some(Self {
            family,
            width,
            version: version.filter(|_| is_eabi).unwrap_or_default().into(),
            is_thumb: processor.starts_with("thumb"),
            system,
        })
    }

    fn processor(&self) -> &'static str {
        match (self.family, self.width) {
            (Family::X86, 64) => "x86_64",
            (Family::X86, _) => "i686",
            (Family::Arm, 64) => "aarch64",
            (Family::Arm, _) => "arm",
            (Family::RiscV, 64) => "riscv64",
            (Family::RiscV, _) => "riscv32",
        }
    }

    fn is_linux(&self) -> bool {
        self.system.starts_with("linux")
    }
}

fn host() -> String {
    let processor = std::env::consts::ARCH;
    let abi = if processor == "arm" { "eabihf" } else { "" };
    format!("{processor}-{}-gnu{abi}", std::env::consts::OS)
}

impl Request {
    /// The value of the last `-mNAME=VALUE`.
    fn value(&self, name: &str) -> Option<&str> {
        let mut flags = self.machine_flags.iter().rev();
        flags.find_map(|flag| flag.strip_prefix(name)?.strip_prefix('='))
    }

    fn has(&self, flag: &str) -> bool {
        self.machine_flags.iter().any(|own| own == flag)
    }

    pub fn resolve(&self) -> Result<Target, Diagnostic> {
        let written = self.triple.clone().unwrap_or_else(host);
        let refuse =
            |what: String| Diagnostic::new(format!("{what} is not supported")).with_help(SUPPORTED);
        let mut triple =
            Triple::parse(&written).ok_or_else(|| refuse(format!("the target `{written}`")))?;
        match (triple.family, self.width) {
            (Family::Arm, Some(width)) if width != triple.width => {
                return Err(refuse(format!("-m{width} for `{written}`")));
            }
            (_, width) => triple.width = width.unwrap_or(triple.width),
        }
        // One RISC-V compiler serves both widths.
        match self.value("arch").and_then(|arch| arch.get(..4)) {
            Some("rv32") if triple.family == Family::RiscV => triple.width = 32,
            Some("rv64") if triple.family == Family::RiscV => triple.width = 64,
            _ => {}
        }
        let (mut extensions, mut processor, mut unknown_processor) =
            (Choices::new(), Isa::baseline(), None);
        for flag in &self.machine_flags {
            let is_x86 = triple.family == Family::X86;
            match flag.split_once('=').unwrap_or((flag, "")) {
                ("arch", name) if is_x86 && let Some(level) = Isa::level(name) => processor = level,
                ("arch" | "cpu", name)
                    if triple.processor() == "arm"
                        && let Some(version) = arm_version(name) =>
                {
                    triple.version = version;
                }
                ("arch" | "cpu", _) => unknown_processor = Some(format!("-m{flag}")),
                ("abi", "aapcs" | "aapcs-linux" | "sysv") => {}
                ("abi", "lp64" | "lp64f" | "lp64d") if triple.width == 64 => {}
                ("abi", "ilp32" | "ilp32f" | "ilp32d" | "ilp32e")
                    if triple.processor() == "riscv32" => {}
                ("thumb" | "cmse" | "float-abi" | "fpu" | "soft-float" | "hard-float", _) => {}
                ("no-ms-bitfields" | "no-align-double", _) => {}
                _ if is_x86 && extensions.read(flag).is_ok() => {}
                _ if is_listed(HARMLESS, flag) => {}
                _ => return Err(super::flags::unknown(&format!("-m{flag}"))),
            }
        }
        let name = format!("{}-{}", triple.processor(), triple.system);
        let tuple = name.trim_end_matches("-elf").parse();
        let is_gcc = self.cross_compiler.as_ref().is_some_and(|it| {
            it.file_name()
                .is_some_and(|name| !name.to_string_lossy().contains("clang"))
        });
        Ok(Target {
            is_bare_metal: !triple.is_linux(),
            info: TargetInfo::for_tuple(
                tuple.map_err(|_| refuse(format!("the target `{written}`")))?,
            ),
            instructions: match triple.family {
                Family::X86 => extensions.over(processor),
                _ => Isa::NONE,
            },
            // Here gcc and clang differ.
            short_enums: is_gcc
                && triple.system.starts_with("none-eabi")
                && self.value("abi") != Some("aapcs-linux"),
            macros: self.macros(&triple),
            directories: self.directories(&triple, &written),
            unknown_processor,
            name,
        })
    }

    fn macros(&self, triple: &Triple) -> Vec<String> {
        let mut macros = Vec::new();
        if triple.width == 32 && triple.family != Family::X86 {
            macros.extend(
                [
                    "__ELF__",
                    "__USER_LABEL_PREFIX__=",
                    "__PRAGMA_REDEFINE_EXTNAME",
                ]
                .map(String::from),
            );
            if triple.is_linux() {
                macros.extend(
                    [
                        "__linux__",
                        "__linux",
                        "__unix__",
                        "__unix",
                        "__gnu_linux__",
                    ]
                    .map(String::from),
                );
            }
        }
        if triple.processor() == "arm" {
            macros.extend(self.arm_macros(triple));
        }
        macros
    }

    fn arm_macros(&self, triple: &Triple) -> Vec<String> {
        let version = match triple.version.as_str() {
            "" if triple.system.ends_with("hf") => "7A".into(),
            "" => "4T".into(),
            "v7" | "v7l" | "v8" => format!("{}A", &triple.version[1..2]),
            other => other[1..].to_uppercase().replace('.', "_"),
        };
        let number = version.get(..1).unwrap_or("4");
        let profile = ['M', 'R', 'A'].into_iter().find(|&letter| {
            version
                .split('_')
                .next()
                .is_some_and(|it| it.ends_with(letter))
        });
        let is_thumb = triple.is_thumb || self.has("thumb") || profile == Some('M');
        let default_abi = if triple.system.ends_with("hf") || self.has("hard-float") {
            "hard"
        } else {
            "soft"
        };
        let float_abi = self.value("float-abi").unwrap_or(default_abi);
        let is_single = self.value("fpu").is_some_and(|unit| unit.contains("-sp-"));
        let has_dsp = version == "7EM" || number >= "6" && profile != Some('M');
        let optional = [
            (is_thumb, "__thumb__"),
            (
                is_thumb && number >= "7" && version != "8M_BASE",
                "__thumb2__",
            ),
            (has_dsp, "__ARM_FEATURE_DSP"),
            (self.has("cmse"), "__ARM_FEATURE_CMSE=3"),
            (
                self.value("fpu").is_some_and(|unit| unit.contains("neon")),
                "__ARM_NEON",
            ),
            (float_abi == "soft", "__SOFTFP__"),
            (float_abi == "hard", "__ARM_PCS_VFP"),
            (float_abi != "hard", "__ARM_PCS"),
            (
                float_abi != "soft",
                if is_single {
                    "__ARM_FP=4"
                } else {
                    "__ARM_FP=12"
                },
            ),
        ];
        let always = [
            "__arm__",
            "__ARMEL__",
            "__ARM_EABI__",
            "__ARM_32BIT_STATE",
            "__VFP_FP__",
        ];
        let chosen = optional
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, name)| name);
        let mut macros = Vec::from_iter(always.into_iter().chain(chosen).map(String::from));
        macros.extend([
            format!("__ARM_ARCH={number}"),
            format!("__ARM_ARCH_{version}__"),
            "__BIGGEST_ALIGNMENT__=8".into(),
        ]);
        macros.extend(profile.map(|letter| format!("__ARM_ARCH_PROFILE='{letter}'")));
        macros
    }

    /// Another machine's headers would give wrong layouts, so the host's serve only its own family.
    fn directories(&self, triple: &Triple, written: &str) -> Vec<PathBuf> {
        let multiarch = format!(
            "{}-{}",
            triple.processor().replace("i686", "i386"),
            triple.system
        );
        if let Some(root) = &self.sysroot {
            let within = [
                "usr/local/include",
                &format!("usr/include/{multiarch}"),
                "include",
                "usr/include",
            ];
            return within.map(|directory| root.join(directory)).into();
        }
        let own = host();
        // One set of headers serves x86 of both widths.
        let is_alike = |host: Triple| {
            host.family == triple.family
                && (host.width == triple.width || host.family == Family::X86)
        };
        if triple.is_linux() && Triple::parse(&own).is_some_and(is_alike) {
            let (exact, own) = (
                format!("/usr/include/{multiarch}"),
                format!("/usr/include/{own}"),
            );
            let machine = if Path::new(&exact).is_dir() {
                exact
            } else {
                own
            };
            return ["/usr/local/include", &machine, "/usr/include"]
                .map(PathBuf::from)
                .into();
        }
        let toolchain = self
            .cross_compiler
            .as_deref()
            .and_then(|path| path.parent()?.parent());
        let roots = toolchain
            .into_iter()
            .chain(["/usr", "/usr/lib", "/usr/lib/picolibc"].map(Path::new));
        let mut candidates = roots.flat_map(|root| {
            ["include", "libc/usr/include", "sysroot/usr/include"]
                .map(|within| root.join(written).join(within))
        });
        Vec::from_iter(candidates.find(|directory| directory.join("stdlib.h").is_file()))
    }
}

/// Such as `v7em`, from `armv7e-m` or `cortex-m4`.
fn arm_version(name: &str) -> Option<String> {
    match name.strip_prefix("armv") {
        _ if name.contains('+') => None,
        Some(version) => Some(format!("v{}", version.replace('-', ""))),
        None => {
            let line = ARM_PROCESSORS
                .iter()
                .find(|(start, _)| name.starts_with(start));
            line.map(|&(_, version)| version.into())
        }
    }
}

/// Whether the flag, after any `no-`, starts with a word of the list.
pub fn is_listed(list: &str, flag: &str) -> bool {
    let flag = flag.strip_prefix("no-").unwrap_or(flag);
    list.split_whitespace().any(|start| flag.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_name_gives_its_triple() {
        let triple = |name: &str| triple_in(name.as_ref());
        assert_eq!(
            triple("/opt/bin/arm-none-eabi-gcc-12.2.1").unwrap(),
            "arm-none-eabi"
        );
        assert_eq!(triple("avr-gcc").unwrap(), "avr");
        for own in ["cc", "clang-14", "gcc12", "c99", "musl-gcc"] {
            assert_eq!(triple(own).unwrap(), "", "{own}");
        }
        for other in ["cl.exe", "clang-cl", "sdcc", "iccarm"] {
            assert_eq!(triple(other), None, "{other}");
        }
    }

    #[test]
    fn other_data_models_and_byte_orders_are_no_triples() {
        let others = "x86_64-linux-gnux32 x86_64-w64-mingw32 x86_64-pc-windows-gnu arm64-apple-darwin armeb-none-eabi \
            armv7eb-none-eabi aarch64_be-none-elf aarch64-linux-gnu_ilp32 i686-linux-android mips-linux-gnu avr";
        for other in others.split_whitespace() {
            assert!(Triple::parse(other).is_none(), "{other}");
        }
    }
}
