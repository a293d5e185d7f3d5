//! Showing a trace, and repairing from one.

use crate::project::{Project, added, assert_contains, text};

#[test]
fn violations_that_fail_no_test_are_shown_and_repaired() {
    let project = Project::fixture("meter");
    let config = "[env]\nCONTRACTS_TRACE = { value = \"recorded\", relative = true }\n";
    project.write(".cargo/config.toml", config);
    project.cargo_test().exits(0);
    project.write(".cargo/config.toml", "");

    project.repair(&["trace"]).exits(0).prints(&[
        "recorded 2 times in `survives_a_surge`; repaired 2 times by `clamp`",
        "never reached: src/lib.rs:29: postcondition of `Meter::reset`",
        "never true: src/lib.rs:24: precondition of `Meter::lower`",
        "S2 -> S1: raise ×1",
    ]);
    let drawing = |format| project.read(&format!("target/repair/machines/Meter.{format}"));
    assert_contains(&drawing("dot"), &["raise ×4"]);
    assert_contains(&drawing("svg"), &["<svg", "!is_zero"]);

    let elsewhere = Project::empty();
    let folder = project.root().join("recorded").display().to_string();
    let shown = elsewhere.repair(&["trace", &folder]).exits(0);
    shown.prints(&["S2 -> S1: raise ×1", "no DOT or SVG file was written"]);
    elsewhere.repair(&["trace", "."]).exits(2);

    // The misuse is the caller's, so no generated call shows it and no fix is offered.
    let faults = project.faults(&["--trace", "recorded"], 4);
    let [surge, misuse] = &faults[..] else {
        panic!("{faults:#?}");
    };
    assert_eq!(text(&surge["reproducer"]).matches(".raise()").count(), 4);
    let explanation = surge["explanation"].to_string();
    assert_contains(&explanation, &["repaired 2 times by `clamp`"]);
    assert_eq!(added(&surge["fixes"][0]), "if self.level < 3 {");
    assert_eq!(misuse["location"]["line"], 24);
    let explanation = misuse["explanation"].to_string();
    assert_contains(&explanation, &["is_zero = true", "service.rs:16"]);
}

#[test]
fn a_service_survives_through_its_hook_and_its_trace_leads_to_the_fix() {
    let project = Project::copy_of("examples/warehouse");
    // Clauses are sampled as in a release build, and the runtime need not be built again.
    let flags = [
        "--config=profile.dev.package.warehouse.debug-assertions=false",
        "--config=env.CONTRACTS_TRACE='recorded'",
    ];
    let serve = || project.cargo(&["run", flags[0], flags[1]]).exits(0);
    let served = serve();
    served.prints(&["still running"]);
    assert_eq!(served.stderr.matches("repaired: by `recount`").count(), 1);
    assert!(!served.stderr.contains("in `Warehouse::write_off`"));

    let faults = project.faults(&["--trace", "recorded", "--apply"], 0);
    assert_eq!(faults.len(), 1, "{faults:#?}");
    assert_eq!(faults[0]["suspects"][0]["function"], "Warehouse::write_off");
    let code = added(&faults[0]["fixes"][0]);
    assert_eq!(code, "self.total = self.stock.values().sum::<u64>();");
    assert!(!serve().stderr.contains("violated"));
}
