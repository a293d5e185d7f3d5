use contracts_runtime::{check, ensure, require};

#[require]
fn no_condition() {}

#[require(n > 0, n < 9)]
fn two_conditions(n: u8) -> u8 { n }

#[require(n > 0, "positive", alway)]
fn unknown_option(n: u8) -> u8 { n }

#[require(old(n) > 0)]
fn old_at_entry(n: u8) -> u8 { n }

#[ensure(n > 0 -> ret > 0)]
fn arrow(n: u8) -> u8 { n }

#[ensure(implies(ret > 0))]
fn half_an_implication(n: u8) -> u8 { n }

#[require(n + 1)]
fn not_a_boolean(n: u8) -> u8 { n }

fn main() {
    check!(true, 3);
}
