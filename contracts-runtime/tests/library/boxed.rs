//! Methods under `#[async_trait]`, whose checks belong inside the future that it boxes.

use async_trait::async_trait;
use contracts_runtime::{contract_trait, ensure, invariant, require};

use crate::support::{assert_violated, finish, pause};

#[contract_trait]
#[async_trait]
trait Account {
    #[require(amount > 0)]
    #[ensure(self.balance() == old(self.balance()) + amount)]
    async fn deposit(&mut self, amount: u8, memo: String);

    #[ensure(ret.len() < 3)]
    async fn statement(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.balance())
    }

    async fn owner(&self) -> &str;

    fn balance(&self) -> u8;
}

#[async_trait(?Send)]
trait Close {
    async fn pay(&mut self, bill: (u8, u8), _: String) -> Option<u8>;
    async fn close(self: Box<Self>, fee: u8) -> Box<dyn ToString>;
}

struct Purse(u8);

#[invariant(self.0 < 100)]
impl Purse {}

#[async_trait]
#[contract_trait]
#[invariant]
impl Account for Purse {
    async fn deposit(&mut self, mut amount: u8, _memo: String) {
        pause().await;
        amount = amount.min(50);
        self.0 += amount;
    }

    async fn owner(&self) -> &str {
        "Ada"
    }

    fn balance(&self) -> u8 {
        self.0
    }
}

#[invariant]
#[async_trait(?Send)]
impl Close for Purse {
    #[require(price > tip)]
    #[ensure(ret == Some(self.0))]
    async fn pay(&mut self, (price, tip): (u8, u8), _: String) -> Option<u8> {
        pause().await;
        self.0 = self.0.checked_sub(price + tip)?;
        Some(self.0)
    }

    async fn close(mut self: Box<Self>, fee: u8) -> Box<dyn ToString> {
        self.0 -= fee;
        Box::new(self.0)
    }
}

#[test]
fn exit_checks_wait_for_the_body() {
    let pay = |bill| finish(Purse(9).pay(bill, String::new()));
    assert_eq!(pay((2, 1)), Some(6));
    assert_violated("precondition", "Purse::pay", || pay((1, 2)));
    assert_violated("postcondition", "Purse::pay", || pay((9, 1)));
    assert_eq!(finish(Box::new(Purse(9)).close(2)).to_string(), "7");
}

#[test]
fn contracts_are_inherited_through_dyn() {
    let deposit = |start, amount| {
        let account: &mut (dyn Account + Send + Sync) = &mut Purse(start);
        finish(account.deposit(amount, String::new()));
        finish(account.statement(""))
    };
    assert_eq!(deposit(1, 2), "3");
    assert_violated("precondition", "Purse::deposit", || deposit(1, 0));
    assert_violated("postcondition", "Purse::deposit", || deposit(1, 60));
    assert_violated("invariant", "Purse::deposit", || deposit(90, 20));
    assert_violated("postcondition", "Purse::statement", || {
        finish(Purse(10).statement("$"))
    });
    assert_eq!(finish(Purse(0).owner()), "Ada");
}
