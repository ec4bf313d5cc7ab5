//! Puts the results of all the entries into one report.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::Options;
use super::checked::{Checked, Settlement};
use super::statements::Statements;
use crate::base::{Sources, Span};
use crate::ir::{Claim, ClaimKind, Program};
use crate::lower::Lowered;
use crate::report::{Concern, Doubt, Engine, Finding, Obligation, Report, Warning};

pub fn report(
    lowered: Lowered,
    results: Vec<Checked>,
    options: &Options,
    sources: &Sources,
) -> Report {
    let (program, statements) = (&lowered.program, Statements::new(&lowered.program, sources));
    let mut report = Report {
        target: lowered.target,
        bindings: bindings(program),
        ..Report::default()
    };
    report.assumptions = [assumptions(program, &results, options), lowered.assumptions].concat();
    report
        .warnings
        .extend(lowered.warnings.into_iter().map(Warning::from));
    report.warnings.extend(vacuity(&results, &statements));
    for checked in results {
        add(&mut report, checked, program, &statements);
    }
    if report.obligations.is_empty() {
        let message = "there is nothing to prove: no function that is checked uses memory, or has an assertion, a contract or an axiom";
        report.warnings.push(Warning {
            concern: Concern::Vacuity,
            message: message.into(),
            span: None,
        });
    }
    Report {
        program: Some(lowered.program.into()),
        ..report
    }
}

/// A report on each entry alone.
pub fn of_each(program: &Program, results: Vec<Checked>, sources: &Sources) -> Vec<Report> {
    let statements = Statements::new(program, sources);
    let report = |checked| {
        let warnings = vacuity(std::slice::from_ref(&checked), &statements);
        let mut report = Report {
            warnings,
            ..Report::default()
        };
        add(&mut report, checked, program, &statements);
        report
    };
    results.into_iter().map(report).collect()
}

fn add(report: &mut Report, mut checked: Checked, program: &Program, statements: &Statements) {
    let start = (checked.vacuity.has_contradictory_requires).then_some((
        program.functions[checked.entry].span,
        "no heap satisfies both the axioms and the `requires`, so the proofs say nothing",
        "mend the `requires` or the axioms, which must hold of constant globals too",
    ));
    let calls = checked.vacuity.contradictory_calls.iter().map(|&site| {
        (
            site,
            "no state after this call satisfies the callee's contract and the axioms, so the proofs of what follows say nothing",
            "mend the callee's `assigns` or `ensures`, or give it an `ensures \\detached`",
        )
    });
    for (site, cause, next_step) in start.into_iter().chain(calls) {
        let finding = Finding::Unknown(Doubt {
            cause: cause.into(),
            span: None,
            next_step: next_step.into(),
            state: Vec::new(),
        });
        let settlement = Settlement {
            finding,
            engine: Engine::NormalForm,
            smt_lib: None,
        };
        let claim = Claim::new(ClaimKind::Requires, site);
        if !matches!(
            checked.claims.get(&claim),
            Some(Settlement {
                finding: Finding::Refuted(_),
                ..
            })
        ) {
            checked.claims.insert(claim, settlement);
        }
    }
    let function = &program.functions[checked.entry];
    for (claim, settlement) in checked.claims {
        report.obligations.push(Obligation {
            function: function.name.clone(),
            claim,
            statement: match program.separation.entries.contains(&checked.entry) {
                true => statements.within_footprint(claim, function),
                false => statements.of(claim),
            },
            finding: settlement.finding,
            cure: checked.cures.remove(&claim),
            engine: settlement.engine,
            smt_lib: settlement.smt_lib,
        });
    }
    report.needs.extend(checked.reliance.needs);
    report.warnings.extend(checked.warnings);
    report.inferred.extend(checked.inferred);
}

/// A report on an obligation that is no entry's own.
pub fn of_one(
    lowered: Lowered,
    obligation: Obligation,
    mut warnings: Vec<Warning>,
    options: &Options,
) -> Report {
    warnings.extend(lowered.warnings.into_iter().map(Warning::from));
    let assumptions = [
        assumptions(&lowered.program, &[], options),
        lowered.assumptions,
    ]
    .concat();
    let (bindings, program) = (bindings(&lowered.program), Some(lowered.program.into()));
    Report {
        target: lowered.target,
        bindings,
        assumptions,
        obligations: vec![obligation],
        warnings,
        inferred: Vec::new(),
        needs: Vec::new(),
        program,
    }
}

fn bindings(program: &Program) -> Vec<(String, Vec<String>)> {
    let mut bindings = IndexMap::<_, (String, Vec<String>)>::new();
    for axiom in &program.axioms {
        let binding = bindings
            .entry(axiom.axiom)
            .or_insert_with(|| (axiom.text.clone(), Vec::new()));
        binding.1.push(
            axiom
                .of_globals(&program.types)
                .map_or_else(|| program.types.show(axiom.subject), |_| "globals".into()),
        );
    }
    bindings.into_values().collect()
}

fn assumptions(program: &Program, results: &[Checked], options: &Options) -> Vec<String> {
    let mut assumptions = Vec::new();
    if !options.skip.is_empty() {
        let kinds = Vec::from_iter(
            options
                .skip
                .iter()
                .map(|&kind| format!("`{}`", crate::report::kind_name(kind))),
        );
        assumptions.push(format!("These kinds are not checked, and a run that fails one ends there unless it only leaks: {}.", kinds.join(", ")));
    }
    if options.allocations_succeed {
        assumptions.push("Every allocation succeeds.".into());
    }
    let unseen = BTreeSet::from_iter(
        results
            .iter()
            .flat_map(|checked| &checked.unseen)
            .map(String::as_str),
    );
    if !unseen.is_empty() {
        let names = Vec::from_iter(unseen).join(", ");
        assumptions.push(format!(
            "Unseen code keeps the axioms, and leaves no pointer dangling: {names}."
        ));
    }
    let mut unchecked: BTreeSet<_> = results.iter().flat_map(|it| &it.trusted).copied().collect();
    program
        .entries
        .iter()
        .for_each(|entry| _ = unchecked.remove(entry));
    let assumption = |function| {
        format!(
            "`{}` keeps its contract and the axioms: this run does not check it.",
            program.functions[function].name
        )
    };
    // A pointer's contract stands for one function at each call.
    assumptions.extend(indexmap::IndexSet::<String>::from_iter(
        unchecked.into_iter().map(assumption),
    ));
    assumptions
}

fn vacuity(results: &[Checked], statements: &Statements) -> Vec<Warning> {
    let warning = |message: &str, span| Warning {
        concern: Concern::Vacuity,
        message: message.into(),
        span: Some(span),
    };
    let (mut warnings, mut reached, mut faults) =
        (Vec::new(), BTreeMap::<Span, bool>::new(), BTreeSet::new());
    for checked in results {
        if checked.vacuity.has_contradictory_requires {
            continue;
        }
        // A helper's assertion may well be out of reach from one of its callers.
        for claim in checked
            .claims
            .keys()
            .filter(|claim| claim.kind == ClaimKind::Assert)
        {
            *reached.entry(claim.site).or_default() |=
                checked.vacuity.reached.get(&claim.site) != Some(&false);
        }
        faults.extend(&checked.vacuity.faults);
    }
    let message = "this dereference is of NULL or dead memory, so the runs that come this way end here unchecked";
    warnings.extend(faults.into_iter().map(|span| warning(message, span)));
    reached.retain(|site, is_reached| !*is_reached && !statements.impossibilities.contains(site));
    warnings.extend(reached.into_keys().map(|site| {
        warning(
            "no run reaches this assertion, so its proof says nothing",
            site,
        )
    }));
    warnings
}
