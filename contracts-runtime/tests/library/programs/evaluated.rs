//! Prints the name of each clause that the build evaluates.

#![forbid(unsafe_code, warnings)]

use pact::{check, ensure, invariant, require};

fn say(name: &str) -> bool {
    print!("{} ", name);
    true
}

struct Subject;

#[invariant(say("invariant"))]
#[invariant(say("kept-invariant"), always)]
impl Subject {
    #[require(say("precondition"))]
    #[require(say("kept-precondition"), "with a label", always)]
    #[ensure(old(say("old")) && say("postcondition"))]
    pub fn run(&mut self) {
        check!(say("check"));
        check!(say("kept-check"), always);
    }
}

fn main() {
    Subject.run();
}
