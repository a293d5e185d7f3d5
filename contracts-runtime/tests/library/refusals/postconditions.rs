use contracts_runtime::ensure;

#[ensure(ret == n)]
fn changed(mut n: u8) -> u8 {
    n += 1;
    n
}

struct Slot(u8);

impl Slot {
    #[ensure(*ret == self.0)]
    fn lent(&mut self) -> &mut u8 {
        &mut self.0
    }
}

#[ensure(*ret == items[0])]
fn first(items: &mut [u8]) -> &mut u8 {
    &mut items[0]
}

macro_rules! leave {
    () => {
        return 0
    };
}

#[ensure(ret > 0)]
const fn hidden_return(n: u8) -> u8 {
    if n > 9 {
        leave!();
    }
    n
}

impl Slot {
    #[ensure(*ret == items[0])]
    fn pick<'a>(&self, items: &'a mut [u8]) -> &'a mut u8 {
        &mut items[usize::from(self.0)]
    }
}

fn main() {}
