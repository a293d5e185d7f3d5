//! An async call between its entry and exit checks.

use core::future::poll_fn;
use core::pin::Pin;

use super::{Call, Duty, Origin};
use crate::class::{Access, ClassOf, Object};
use crate::guard::Scope;
use crate::marks::{EXEMPT, IDLE, Marks, RECORDED, VOID};
use crate::trace;

/// A call that is detached from its thread, so that its future stays `Send`.
pub struct Paused<T: ?Sized> {
    marks: Marks,
    origin: Origin,
    class: ClassOf<T>,
    trace: Option<trace::OpenCall>,
    entered: bool,
    object: Option<Object>,
}

impl<T: ?Sized> Call<T> {
    /// Detaches the call. The arguments are those of [`enter_as`](Self::enter_as).
    #[inline]
    pub fn pause(mut self, duty: Duty, is_moving: bool, object: Access<'_, T>) -> Paused<T> {
        let (marks, entered) = (self.scope.marks, self.is_entered());
        self.scope.marks &= !RECORDED;
        let holds = entered && !matches!(duty, Duty::Entry | Duty::Observe);
        Paused {
            marks: marks & (EXEMPT | VOID),
            origin: self.origin(),
            class: self.class,
            trace: (marks & RECORDED != 0).then(trace::pop).flatten(),
            entered,
            object: holds.then(|| Object::of(object.get(), is_moving)),
        }
    }
}

impl<T: ?Sized> Paused<T> {
    /// Awaits the body, holding the object during each poll only.
    #[inline]
    pub fn drive<F: Future>(&self, mut body: Pin<&mut F>) -> impl Future<Output = F::Output> {
        let object = self.object;
        poll_fn(move |context| {
            let mut scope = Scope::IDLE;
            if let Some(object) = object {
                scope.enter_on(object);
                scope.begin_body();
            }
            body.as_mut().poll(context)
        })
    }

    /// Attaches the call to the thread on which its body ended.
    #[inline]
    pub fn resume(self) -> Call<T> {
        let mut scope = Scope::IDLE;
        if self.entered {
            scope.enter();
        }
        if scope.marks & IDLE == 0 {
            scope.marks |= self.marks;
            if let Some(open) = self.trace {
                trace::push(open);
                scope.marks |= RECORDED;
            }
            scope.begin_body();
        }
        Call {
            scope,
            site: self.origin.site,
            implementor: self.origin.implementor,
            class: self.class,
        }
    }
}
