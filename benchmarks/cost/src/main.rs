//! Prints what a contract costs, as the table in `docs/cost.md`. It needs valgrind.

mod package;
mod subject;

use std::time::Duration;

use anyhow::Result;

use package::{Build, Package};
use subject::Style;

const METHODS: usize = 500;
const ROUNDS: usize = 5;

fn main() -> Result<()> {
    let packages = Style::ALL.map(|style| Package::new(style, true));
    let packages: Vec<_> = packages.into_iter().collect::<Result<_>>()?;
    let seconds = |time: Duration| format!("{:.2} s", time.as_secs_f64());
    let row = |title: &str, cell: &dyn Fn(&Package) -> Result<String>| -> Result<()> {
        let cells: Vec<_> = packages.iter().map(cell).collect::<Result<_>>()?;
        println!("| {title} | {} |", cells.join(" | "));
        Ok(())
    };

    println!("| | {} |", Style::ALL.map(Style::name).join(" | "));
    println!("|---|{}", "---:|".repeat(packages.len()));
    row("Cold debug build", &|package| {
        package.build(Build::Debug).map(seconds)
    })?;
    for (title, build) in [
        ("release, off", Build::ReleaseOff),
        ("release, on", Build::ReleaseOn),
        ("debug", Build::Debug),
    ] {
        row(&format!("Instructions a call: {title}"), &|package| {
            Ok(package.instructions(build)?.to_string())
        })?;
    }
    let [.., ours] = &packages[..] else {
        unreachable!("there is a package for each style")
    };
    let traced = ours.traced_call()?;

    // Taking turns spreads the machine's noise over all styles, and the least time has least of it.
    let mut rebuilds = vec![Duration::MAX; packages.len()];
    for _ in 0..ROUNDS {
        for (package, least) in packages.iter().zip(&mut rebuilds) {
            package.write(METHODS)?;
            *least = package.build(Build::Debug)?.min(*least);
        }
    }
    let rebuilds: Vec<_> = rebuilds.into_iter().map(seconds).collect();
    let cells = rebuilds.join(" | ");
    println!("| Debug rebuild of {METHODS} methods | {cells} |");

    println!("\nA traced call that repeats a transition: {traced:.2?}");
    let bare = seconds(Package::new(Style::Ours, false)?.build(Build::Debug)?);
    println!("Cold debug build without default features: {bare}");
    Ok(())
}
