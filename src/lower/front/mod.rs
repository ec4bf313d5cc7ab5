//! One C file to a typed tree: preprocess, rewrite what is not C, parse, and check types.

mod dialect;
mod files;
mod flags;
mod ghosts;
mod limits;
mod predicates;
pub mod tokens;
mod unit;

use std::path::{Path, PathBuf};

use rucc_base::Interner;
use rucc_diag::{SourceMap, Span};
use rucc_lex::{Keywords, PpToken, PpTokenKind, TokenFlags};
use rucc_pp::{Predef, Preprocessor};
use rucc_sema::{Checked, Checker};
use rucc_session::{FileSystem, GnucVersion};
use rucc_target::{TargetInfo, Triple};

use self::files::Disk;
use self::flags::Flags;
pub use self::limits::MOST_BRACKETS;
use self::tokens::{Code, Fault, Token, Writer, Zone};
pub use self::unit::{Node, Unit};
use super::{Options, acsl};
use crate::base::{Diagnostic, Sources};
use crate::logic::axiom::AxiomSet;

/// The compiler whose dialect is accepted, and that headers take us for.
const GCC: GnucVersion = GnucVersion { major: 12, minor: 2, patch: 0 };
/// Only the first error is reported, but those about ghost fields are wanted all at once.
const MOST_ERRORS: usize = 1000;

pub fn read(
    files: &[PathBuf],
    options: &Options,
    axioms: &AxiomSet,
    sources: &mut Sources,
) -> Result<Vec<Unit>, Diagnostic> {
    let disk = Disk::default();
    let plan = flags::plan(files, options)?.into_iter().enumerate();
    plan.map(|(index, (path, flags))| Compiler::new(&flags, axioms)?.compile(index, &path, &disk, sources)).collect()
}

struct Compiler<'a> {
    flags: &'a Flags,
    axioms: &'a AxiomSet,
    target: TargetInfo,
    keywords: Keywords,
    writer: Writer,
    map: SourceMap,
    warnings: Vec<Fault>,
}

impl<'a> Compiler<'a> {
    fn new(flags: &'a Flags, axioms: &'a AxiomSet) -> Result<Self, Diagnostic> {
        let target = Triple::host().map(TargetInfo::new).filter(|target| target.pointer_width == 64);
        let mut target = target.ok_or_else(|| Diagnostic::new("C can be checked only on a 64-bit machine"))?;
        target.char_is_signed &= !flags.unsigned_char;
        // Keywords must be the first names that are interned.
        let mut names = Interner::new();
        let keywords = Keywords::new(&mut names, flags.standard, flags.gnu).x86(flags.gnu);
        let writer = Writer { names, marks: Vec::new() };
        Ok(Self { flags, axioms, target, keywords, writer, map: SourceMap::new(), warnings: Vec::new() })
    }

    fn compile(mut self, index: usize, path: &Path, disk: &Disk, sources: &mut Sources) -> Result<Unit, Diagnostic> {
        let bytes = disk.read(path).map_err(|error| Diagnostic::io("read", path, &error))?;
        let main = self.map.add_shared(path.display().to_string(), bytes, None);
        let main = main.map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", path.display())))?;
        let checked = self.preprocess(main, disk, sources).and_then(|tokens| self.check(tokens));
        let positions = disk.register(self.map, sources);
        let diagnostic = |fault: Fault| positions.diagnostic(fault.span, fault.message);
        let (tokens, Checked { tast, types, .. }) = checked.map_err(diagnostic)?;
        Ok(Unit {
            index,
            main: positions.file(main),
            warnings: self.warnings.into_iter().map(diagnostic).collect(),
            uses: unit::Uses::of(&tast, &self.writer.names),
            names: self.writer.names,
            marks: self.writer.marks,
            target: self.target,
            wraps: self.flags.wraps,
            tast,
            types,
            tokens,
            positions,
            user_names: Default::default(),
        })
    }

    fn preprocess(&mut self, main: rucc_diag::FileId, disk: &Disk, sources: &Sources) -> Result<Code, Fault> {
        let flags = self.flags;
        let span = Span::empty_at(self.map.file(main).start);
        let start = PpToken { kind: PpTokenKind::Other, flags: TokenFlags::EMPTY, value: None, span };
        let start = Token { pp: start, zone: Zone::Code };
        let (defines, undefines) = flags.macros();
        let predefined = Predef {
            std: flags.standard,
            gnu_extensions: flags.gnu,
            gnu89_inline: flags.gnu89_inline,
            gnuc: GCC,
            gnuc_given: true,
            hosted: flags.hosted,
            defines,
            undefines,
            ..Predef::new()
        };
        let search = files::search_path(flags);
        let mut context = rucc_pp::Context::new(&mut self.writer.names, &mut self.map, disk, &search);
        context.lex = rucc_lex::Options::for_dialect(flags.standard, flags.gnu, false);
        let mut preprocessor = Preprocessor::new();
        let mut included = Vec::new();
        preprocessor
            .predefine(&self.target, &predefined, &mut context)
            .and_then(|()| preprocessor.preinclude(&flags.includes, &mut included, &mut context))
            .map_err(|error| start.fault(error.to_string()))?;
        let expanded = preprocessor.run(main, &mut context);
        if let Some(error) = preprocessor.diagnostics().iter().find(|it| it.severity.is_fatal()) {
            return Err(Fault { span: error.span, message: error.message.clone() });
        }
        let tokens = included.into_iter().chain(expanded).map(|token| Token { pp: token.to_pp(), ..start });
        let mut tokens: Code = tokens.filter(|token| !token.pp.is_eof()).collect();
        let predicates = predicates::Predicates { axioms: self.axioms, sources, disk, macros: preprocessor.macros() };
        let predicates = predicates.append(&mut tokens, &mut self.map, &mut self.writer)?;
        limits::check(&tokens, &self.writer.names)?;
        let tokens = dialect::standardise(&tokens, start, &mut self.writer);
        let mut tokens = acsl::translate(tokens, predicates, &self.keywords, &mut self.writer, &mut self.warnings)?;
        // In a file that is cut short, the probes would be taken for the missing part.
        let depth: i32 = tokens.iter().map(|token| i32::from(token.opens()) - i32::from(token.closes())).sum();
        if let Some(&last) = tokens.last().filter(|_| depth == 0) {
            tokens.extend(self.writer.write(last, "_Static_assert(1, \"\");", []));
            tokens.extend(ghosts::probes(self.axioms, start, preprocessor.macros(), &self.map, &mut self.writer));
        }
        Ok(tokens)
    }

    fn check(&mut self, mut tokens: Code) -> Result<(Code, Checked), Fault> {
        loop {
            let checked = self.parse_and_check(&tokens)?;
            match ghosts::select_fields(&tokens, &checked.diagnostics, self.axioms, &mut self.writer) {
                Some(rewritten) => tokens = rewritten,
                None => return first_error(&checked.diagnostics, &tokens).map(|()| (tokens, checked)),
            }
        }
    }

    /// The spans in the result count tokens, so that each node leads back to its own.
    fn parse_and_check(&self, tokens: &[Token]) -> Result<Checked, Fault> {
        let (names, target, std, gnu) = (&self.writer.names, &self.target, self.flags.standard, self.flags.gnu);
        let numbered = tokens.iter().zip(0..).map(|(token, at)| PpToken { span: Span::new(at, at + 1), ..token.pp });
        let context =
            rucc_lex::Convert { keywords: &self.keywords, interner: names, target, std, gnu, pedantic: false };
        let (converted, diagnostics) = rucc_lex::convert(&numbered.collect::<Vec<_>>(), &context);
        first_error(&diagnostics, tokens)?;
        let type_names: Vec<_> = target.type_names().iter().filter_map(|(name, _)| names.find(name)).collect();
        let context = rucc_parse::Context { gnu, type_names: &type_names, ..rucc_parse::Context::new(names, std) };
        let parsed = rucc_parse::parse(&converted, context);
        first_error(&parsed.diagnostics, tokens)?;
        let context = rucc_sema::Context {
            gnu,
            permissive: true,
            gnuc: GCC.major,
            gnu89_inline: self.flags.gnu89_inline,
            short_enums: self.flags.short_enums,
            ms_extensions: self.flags.ms_extensions,
            error_limit: MOST_ERRORS,
            ..rucc_sema::Context::new(names, target, std)
        };
        let mut checker = Checker::new(&parsed.ast, context);
        checker.check_unit();
        Ok(checker.finish())
    }
}

/// Errors to the front end that are warnings to gcc 12, and that leave a sound tree.
const TOLERATED: [&str; 2] = ["pointer/integer type mismatch in conditional", "pointer type mismatch in conditional"];

fn first_error(diagnostics: &[rucc_diag::Diagnostic], tokens: &[Token]) -> Result<(), Fault> {
    let token = |at: u32| tokens[(at as usize).min(tokens.len() - 1)];
    let is_error = |it: &&rucc_diag::Diagnostic| {
        it.severity.is_fatal()
            && (it.span.is_dummy() || token(it.span.lo).zone != Zone::Probe)
            && !TOLERATED.iter().any(|start| it.message.starts_with(start))
    };
    let Some(error) = diagnostics.iter().find(is_error) else { return Ok(()) };
    let (first, last) = (token(error.span.lo), token(error.span.hi.saturating_sub(1)).pp.span);
    let span = Span::new(first.pp.span.lo, last.hi.max(first.pp.span.hi));
    let context = if first.zone == Zone::Code { "" } else { "in an annotation: " };
    Err(Fault { span, message: format!("{context}{}", error.message) })
}
