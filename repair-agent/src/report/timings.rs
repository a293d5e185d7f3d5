//! Where the time of a run went, for `--timings`.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use itertools::{Itertools, chain};
use repair_model::findings::Event;

use super::text::one_line;

/// Follows the events of a run, from any thread.
#[derive(Debug, Default)]
pub struct Timings(Mutex<Vec<Stage>>);

#[derive(Debug)]
struct Stage {
    title: String,
    start: Duration,
    /// How long each compiler run in it took.
    compiler: Vec<Duration>,
}

impl Timings {
    /// Hears of `event`, which came so long after the run's start.
    pub fn hear(&self, event: &Event, at: Duration) {
        let mut stages = self.stages();
        match (event, stages.last_mut()) {
            (Event::Stage(verb, subject), _) => stages.push(Stage {
                title: format!("{verb} {}", one_line(subject)),
                start: at,
                compiler: Vec::new(),
            }),
            (Event::Compiled(time), Some(stage)) => stage.compiler.push(*time),
            _ => {}
        }
    }

    /// A row for each stage of a run that took `total`.
    pub fn table(&self, total: Duration) -> String {
        let stages = self.stages();
        let row = |title: &str, time: Duration, compiler: &[Duration]| {
            let (runs, compiling) = (compiler.len(), compiler.iter().sum::<Duration>());
            let [time, compiling] = [time, compiling].map(|it| it.as_secs_f64());
            format!("{time:7.2} {compiling:9.2} {runs:5}  {title}\n")
        };
        let mut starts = chain!(stages.iter().map(|it| it.start), [total]);
        let mut table = "seconds compiling  runs  stage\n".to_owned();
        table += &row("Copying the workspace", starts.next().unwrap_or(total), &[]);
        for (stage, end) in stages.iter().zip(starts) {
            table += &row(&stage.title, end - stage.start, &stage.compiler);
        }
        let all = stages
            .iter()
            .flat_map(|it| it.compiler.clone())
            .collect_vec();
        table + &row("in all", total, &all)
    }

    fn stages(&self) -> MutexGuard<'_, Vec<Stage>> {
        self.0.lock().expect("no holder of the lock panics")
    }
}

#[test]
fn each_stage_has_its_time_and_its_compiler_runs() {
    let (timings, time) = (Timings::default(), Duration::from_millis);
    for (event, at) in [
        (Event::Stage("Building", "it".into()), 100),
        (Event::Compiled(time(800)), 900),
        (Event::Stage("Trying", "2 candidates".into()), 1_000),
        (Event::Compiled(time(250)), 1_300),
        (Event::Compiled(time(500)), 1_900),
        (Event::Answer("Found", "one".into()), 2_000),
    ] {
        timings.hear(&event, time(at));
    }
    let expected = "\
seconds compiling  runs  stage
   0.10      0.00     0  Copying the workspace
   0.90      0.80     1  Building it
   1.50      0.75     2  Trying 2 candidates
   2.50      1.55     3  in all
";
    assert_eq!(timings.table(time(2_500)), expected);
}
