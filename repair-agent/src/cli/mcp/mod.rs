//! `cargo repair mcp`: serves coding agents over standard input and output.
//!
//! This file has the protocol. The `worker` does one call at a time, on a lab that it keeps open.

mod tools;
mod worker;

use std::sync::mpsc;
use std::thread;

use repair_lab::interrupt;
use repair_model::error::{Error, Result};
use repair_syntax::source::limits;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use self::tools::{Apply, Call, Diagnose, Judge, Values};
use self::worker::{Job, Update};
use super::status::Status;
use super::task::Options;

const EXAMPLES: &str = "\
Examples:
  cargo repair mcp               Serve the package in this folder
  cargo repair mcp --budget 20   The same, with quicker answers";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_args(|it| match it.get_id().as_str() {
    "format" | "message_format" | "min_confidence" | "open" | "timings" => it.hide(true),
    _ => it,
}))]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
}

/// Serves until the client closes its end.
pub fn run(Arguments { options }: Arguments) -> Result<Status> {
    options.clone().resolve()?;
    interrupt::catch()?;
    let failed = |error: &dyn std::error::Error| Error::Failed(format!("cannot serve: {error}"));
    let (jobs, queue) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(limits::STACK);
    let worker = worker
        .spawn(move || worker::work(&options, &queue))
        .map_err(|it| failed(&it))?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|it| failed(&it))?;
    let served = runtime.block_on(async {
        let serve = async {
            let service = Server { jobs }.serve(rmcp::transport::stdio()).await;
            service
                .map_err(|it| failed(&it))?
                .waiting()
                .await
                .map_err(|it| failed(&it))
        };
        tokio::select! {
            served = serve => served.map(|_| Status::Success),
            () = signalled() => Ok(Status::Interrupted),
        }
    });
    // A read of standard input may never end. The worker must, so that the scratch copy is removed.
    runtime.shutdown_background();
    worker
        .join()
        .map_err(|_| Error::Failed("the worker panicked".to_owned()))?;
    served
}

async fn signalled() {
    while !interrupt::has_come() {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
}

#[derive(Clone)]
struct Server {
    jobs: mpsc::Sender<Job>,
}

type Context = RequestContext<RoleServer>;
type Answer = Result<String, String>;

#[tool_router]
impl Server {
    /// Start here. Runs the tests and explains each failure: its cause with the run-time values, the suspect lines,
    /// and up to three fixes that compile and pass. A fix may pass and still be wrong, so read it.
    /// Takes up to a minute.
    #[tool(annotations(read_only_hint = true))]
    async fn diagnose(&self, Parameters(it): Parameters<Diagnose>, context: Context) -> Answer {
        self.call(Call::Diagnose(it), context).await
    }

    /// Shows the values of Rust expressions each time that one test comes to a line, as a debugger would. Use it
    /// instead of guessing at values or adding prints. Takes a few seconds.
    #[tool(annotations(read_only_hint = true))]
    async fn values(&self, Parameters(it): Parameters<Values>, context: Context) -> Answer {
        self.call(Call::Values(it), context).await
    }

    /// Tries your patch on a copy, with all tests, the contracts and thousands of generated calls. Says what it cures, what it
    /// breaks, and which results it changes. Gives an id for `apply_fix`.
    #[tool(annotations(read_only_hint = true))]
    async fn judge_patch(&self, Parameters(it): Parameters<Judge>, context: Context) -> Answer {
        self.call(Call::Judge(it), context).await
    }

    /// Calls the library's public API at random to find panics, broken contracts and broken laws that no test shows,
    /// each with a minimal test. Takes up to a minute.
    #[tool(annotations(read_only_hint = true))]
    async fn find_faults(&self, context: Context) -> Answer {
        self.call(Call::Explore, context).await
    }

    /// Writes a fix from `diagnose`, or a patch from `judge_patch`, to the source files. No other tool changes them.
    #[tool]
    async fn apply_fix(&self, Parameters(it): Parameters<Apply>, context: Context) -> Answer {
        self.call(Call::Apply(it), context).await
    }

    /// Has the worker make `call`, and passes on its progress and a cancellation.
    async fn call(&self, call: Call, context: Context) -> Answer {
        let (updates, mut heard) = tokio::sync::mpsc::unbounded_channel();
        // To drop `heard` cancels the job.
        self.jobs
            .send(Job { call, updates })
            .map_err(|_| "the worker has stopped")?;
        for progress in 1.. {
            let update = tokio::select! {
                update = heard.recv() => update.ok_or("the worker has stopped")?,
                () = context.ct.cancelled() => break,
            };
            match (update, context.meta.get_progress_token()) {
                (Update::Done(answer), _) => return answer,
                (Update::Stage(text), Some(token)) => {
                    let progress = ProgressNotificationParam::new(token, progress.into());
                    // A client that no longer listens will not get the answer either.
                    let _ = context
                        .peer
                        .notify_progress(progress.with_message(text))
                        .await;
                }
                (Update::Stage(_), None) => {}
            }
        }
        Err("cancelled".to_owned())
    }
}

#[tool_handler(
    name = "cargo-repair",
    instructions = "Finds and checks fixes for failing Rust tests. Call `diagnose`, read the suspect code, test your idea \
with `values`, have your patch judged with `judge_patch`, and write it with `apply_fix`."
)]
impl ServerHandler for Server {}
