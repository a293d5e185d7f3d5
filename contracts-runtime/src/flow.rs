//! Control flow that lets the expansion see every way out of a body.

use core::convert::Infallible;

use core::ops::ControlFlow;
use core::task::Poll;

/// Calls `body`. The `FnOnce` bound lets it return borrows of what it captured.
#[inline(always)]
pub fn run<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// Stands for a value of any type in dead code, without making what follows unreachable.
pub const fn never<T>() -> T {
    unreachable!()
}

/// Uses a value in dead code, which decides how a closure captures it.
pub const fn diverge<T>(_value: T) -> ! {
    unreachable!()
}

/// Reports a violation in a `const fn`.
#[track_caller]
pub const fn fail(message: &'static str) -> ! {
    panic!("{}", message)
}

/// The type that a `return` inside a macro fails to match, where it would skip the exit checks. The
/// compiler prints the name, which is the only way to state the remedy.
pub enum WriteTheReturnOutsideTheMacro {}

/// The first half of `?`, whose own trait is unstable.
pub trait Branch {
    /// What `?` evaluates to.
    type Output;
    /// What `?` returns early with.
    type Residual;

    /// Tells the two apart.
    fn branch(self) -> Result<Self::Output, Self::Residual>;
}

impl<T> Branch for Option<T> {
    type Output = T;
    type Residual = Option<Infallible>;

    fn branch(self) -> Result<T, Self::Residual> {
        self.ok_or(None)
    }
}

impl<T, E> Branch for Result<T, E> {
    type Output = T;
    type Residual = Result<Infallible, E>;

    fn branch(self) -> Result<T, Self::Residual> {
        self.map_err(Err)
    }
}

impl<B, C> Branch for ControlFlow<B, C> {
    type Output = C;
    type Residual = ControlFlow<B, Infallible>;

    fn branch(self) -> Result<C, Self::Residual> {
        match self {
            Self::Continue(value) => Ok(value),
            Self::Break(value) => Err(ControlFlow::Break(value)),
        }
    }
}

impl<T, E> Branch for Poll<Result<T, E>> {
    type Output = Poll<T>;
    type Residual = Result<Infallible, E>;

    fn branch(self) -> Result<Poll<T>, Self::Residual> {
        (|| Ok(self?))().map_err(Err)
    }
}

impl<T, E> Branch for Poll<Option<Result<T, E>>> {
    type Output = Poll<Option<T>>;
    type Residual = Result<Infallible, E>;

    fn branch(self) -> Result<Poll<Option<T>>, Self::Residual> {
        (|| Ok(self?))().map_err(Err)
    }
}
