//! The macros, documented here because their examples need this crate.

/// States a precondition: what the caller owes.
///
/// A string label and the option `always`, which keeps the clause in release builds, may follow the
/// condition. Stacked attributes run in order, so a later one may rely on an earlier one.
///
/// ```should_panic
/// use contracts_runtime::require;
///
/// #[require(!readings.is_empty(), "some readings", always)]
/// #[require(readings[0] >= 0)]
/// fn first(readings: &[i32]) -> i32 {
///     readings[0]
/// }
///
/// first(&[]); // precondition violated in `first`: some readings
/// ```
///
/// In the place of `always`, `sample = 100` has a release build check about one call in a hundred.
///
/// With `or_err`, a false precondition is the function's own error, in every build. That is the given
/// value, or else the `Violation`, converted as `?` would.
///
/// ```
/// use contracts_runtime::require;
///
/// #[require(parts > 0, or_err = "no parts".into())]
/// #[require(total % parts == 0, "even shares", or_err)]
/// fn share(total: u32, parts: u32) -> Result<u32, Box<dyn std::error::Error>> {
///     Ok(total / parts)
/// }
///
/// assert_eq!(share(7, 0).unwrap_err().to_string(), "no parts");
/// assert!(share(7, 2).unwrap_err().to_string().contains("even shares"));
/// ```
pub use contracts_macros::require;

/// States a postcondition, checked on every return.
///
/// `ret` is the result. `old(e)` is the value of `e` at entry, and never clones by itself.
/// `implies(a, b)` evaluates `b` only if `a` holds; if `a` is an `old(..)`, it guards the `old`s in `b`.
///
/// ```
/// use contracts_runtime::ensure;
///
/// #[ensure(ret.is_some() == old(!stack.is_empty()))]
/// #[ensure(implies(old(!stack.is_empty()), stack.len() == old(stack.len() - 1)))]
/// fn pop(stack: &mut Vec<u8>) -> Option<u8> {
///     stack.pop()
/// }
///
/// assert_eq!(pop(&mut vec![]), None);
/// ```
pub use contracts_macros::ensure;

/// Another name for [`macro@require`].
///
/// ```
/// #[contracts_runtime::requires(parts > 0)]
/// fn share(total: u32, parts: u32) -> u32 {
///     total / parts
/// }
///
/// assert_eq!(share(9, 3), 3);
/// ```
pub use contracts_macros::requires;

/// Another name for [`macro@ensure`], which does not clash with `anyhow::ensure!`.
///
/// ```
/// #[contracts_runtime::ensures(ret % 2 == 0)]
/// fn double(n: u32) -> u32 {
///     n * 2
/// }
///
/// assert_eq!(double(4), 8);
/// ```
pub use contracts_macros::ensures;

/// States an invariant of a type or a loop.
///
/// State a type's invariant once, on its least-bounded inherent impl. It is checked around the
/// outermost public call on an object, and on what a constructor returns. A bare `#[invariant]` applies
/// it to another impl, and `#[invariant(entry_only)]` on a method drops the check at its exit.
///
/// A loop's invariant is checked before every iteration and after the last. The function around it must
/// carry a contract.
///
/// ```
/// use contracts_runtime::invariant;
///
/// struct Countdown(u8);
///
/// #[invariant(self.0 <= 10)]
/// impl Countdown {
///     pub fn finish(&mut self) {
///         let start = self.0;
///         #[invariant(self.0 <= start)]
///         while self.next().is_some() {}
///     }
/// }
///
/// #[invariant]
/// impl Iterator for Countdown {
///     type Item = u8;
///
///     fn next(&mut self) -> Option<u8> {
///         self.0 = self.0.checked_sub(1)?;
///         Some(self.0)
///     }
/// }
///
/// Countdown(3).finish();
/// ```
pub use contracts_macros::invariant;

/// Marks a method as part of the abstract state that messages and traces show.
///
/// It stands in an [`macro@invariant`] impl, takes only `&self`, and returns a `bool`, an integer or a
/// small `Debug` value.
///
/// ```
/// use contracts_runtime::{invariant, query};
///
/// struct Door(bool);
///
/// #[invariant(true)]
/// impl Door {
///     #[query]
///     pub fn is_open(&self) -> bool {
///         self.0
///     }
/// }
///
/// assert!(Door(true).is_open());
/// ```
pub use contracts_macros::query;

/// Marks a `&mut self` method as a hook that may restore a broken invariant.
///
/// It stands in the impl that states the invariant, and runs only under the `Repair` policy.
///
/// ```
/// use contracts_runtime::{Policy, invariant, repair, with_policy};
///
/// struct Volume(u8);
///
/// #[invariant(self.0 <= 10)]
/// impl Volume {
///     pub fn raise(&mut self) {
///         self.0 += 1;
///     }
///
///     #[repair]
///     fn clamp(&mut self) {
///         self.0 = self.0.min(10);
///     }
/// }
///
/// let mut volume = Volume(10);
/// with_policy(Policy::Repair, || volume.raise());
/// assert_eq!(volume.0, 10);
/// ```
pub use contracts_macros::repair;

/// Allows contracts on the methods of a trait, and makes an impl inherit them.
///
/// An impl may add clauses of its own. An impl without the attribute compiles, and is not checked.
///
/// ```should_panic
/// use contracts_runtime::{contract_trait, ensure};
///
/// #[contract_trait]
/// trait Shape {
///     #[ensure(ret >= 0.0)]
///     fn area(&self) -> f64;
/// }
///
/// struct Strip(f64);
///
/// #[contract_trait]
/// impl Shape for Strip {
///     fn area(&self) -> f64 {
///         self.0
///     }
/// }
///
/// let shape: &dyn Shape = &Strip(-1.0);
/// shape.area(); // postcondition violated in `Strip::area`
/// ```
pub use contracts_macros::contract_trait;

/// Asserts a condition inside a body, with an optional label and `always`.
///
/// ```
/// use contracts_runtime::check;
///
/// let (low, high) = (2, 8);
/// let middle = low + (high - low) / 2;
/// check!(low <= middle && middle < high, "inside the range");
/// ```
pub use contracts_macros::check;

/// Marks a public function as a law: something that holds for all of its arguments.
///
/// It returns whether the law holds, or asserts that. `cargo repair explore` feeds it arguments, and
/// `cargo repair` refuses a fix that breaks it. A precondition says for which arguments it is meant.
///
/// ```
/// use contracts_runtime::{law, require};
///
/// #[law]
/// #[require(!word.contains(' '))]
/// pub fn a_word_is_not_split(word: &str) -> bool {
///     word.split(' ').eq([word])
/// }
///
/// assert!(a_word_is_not_split("tea"));
/// ```
pub use contracts_macros::law;
