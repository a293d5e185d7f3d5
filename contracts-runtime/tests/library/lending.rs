//! Bodies that move a `&mut` reference which the exit checks still need.

use contracts_runtime::{check, ensure, invariant};

use crate::support::{assert_violated, finish, message, pause};

struct Ticks(u8);

#[invariant(self.0 <= 9)]
impl Ticks {
    pub fn run_out(&mut self) {
        assert!(self.0 != 7);
        check!(self.0 != 8);
        for () in self {}
    }

    pub fn set_elsewhere(&mut self, ticks: u8) {
        std::thread::scope(|scope| {
            scope.spawn(move || self.0 = ticks);
        });
    }

    pub async fn set_later(&mut self, ticks: u8) {
        let this = self;
        pause().await;
        this.0 = ticks;
    }
}

impl Iterator for Ticks {
    type Item = ();

    fn next(&mut self) -> Option<()> {
        self.0 = self.0.checked_sub(1)?;
        Some(())
    }
}

#[test]
fn the_body_may_move_self() {
    let mut ticks = Ticks(3);
    ticks.run_out();
    assert_eq!(ticks.0, 0);
    assert_violated("invariant", "Ticks::set_elsewhere", || {
        Ticks(0).set_elsewhere(10);
    });
    assert_violated("invariant", "Ticks::set_later", || {
        finish(Ticks(0).set_later(10));
    });
}

#[test]
fn messages_still_speak_of_self() {
    let payload = std::panic::catch_unwind(|| Ticks(7).run_out()).unwrap_err();
    assert_eq!(
        payload.downcast_ref(),
        Some(&"assertion failed: self.0 != 7")
    );
    let message = message(|| Ticks(8).run_out());
    assert!(message.contains("clause: self.0 != 8"), "{message}");
}

#[test]
fn the_body_may_move_a_parameter() {
    #[ensure(items.iter().all(|item| *item > 1))]
    fn double(items: &mut [u8]) {
        for item in items {
            *item *= 2;
        }
    }
    let mut items = [1, 2];
    double(&mut items);
    assert_eq!(items, [2, 4]);
    assert_violated("postcondition", "double", || double(&mut [0]));
}
