//! The functions that generated code may need beside it. A test gets those that it names.

/// What a test with an `async` call needs, as the package may have no runtime. A driver has its own.
pub(super) const EXECUTOR: &str = "\
fn block_on<F: std::future::Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    loop {
        if let std::task::Poll::Ready(output) = future.as_mut().poll(&mut context) {
            return output;
        }
    }
}
";

/// Those of the laws, in Rust that every edition accepts.
pub(super) const OF_LAWS: [&str; 4] = [
    "\
fn hash_of<T: std::hash::Hash>(value: &T) -> u64 {
    let mut hasher = std::collections::hash_map::DefaultHasher::new();
    value.hash(&mut hasher);
    std::hash::Hasher::finish(&hasher)
}
",
    "\
fn keeps_size_hint<I: Iterator>(mut items: I) -> bool {
    let mut hints = vec![items.size_hint()];
    while items.next().is_some() {
        hints.push(items.size_hint());
        if hints.len() > 64 {
            return true;
        }
    }
    let mut hints = hints.into_iter().rev().enumerate();
    hints.all(|(left, (least, most))| least <= left && left <= most.unwrap_or(left))
}
",
    "\
fn ends_meet<I>(forward: I, mut both: I) -> bool
where
    I: DoubleEndedIterator,
    I::Item: PartialEq,
{
    let mut items: std::collections::VecDeque<_> = forward.take(65).collect();
    items.len() > 64
        || (0..=items.len()).all(|turn| match turn % 2 {
            0 => both.next_back() == items.pop_back(),
            _ => both.next() == items.pop_front(),
        })
}
",
    "\
fn panics<T>(mut object: T, call: impl FnOnce(&mut T)) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || call(&mut object))).is_err()
}
",
];

/// Those of `helpers` that `code` calls.
pub(super) fn named_in<'a>(code: &str, helpers: &[&'a str]) -> Vec<&'a str> {
    let is_called = |helper: &&str| {
        let name = helper["fn ".len()..].split('<').next().unwrap_or_default();
        code.contains(&format!("{name}("))
    };
    helpers.iter().copied().filter(is_called).collect()
}
