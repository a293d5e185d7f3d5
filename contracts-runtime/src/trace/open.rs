//! The traced calls under way on a thread. Keeping them here leaves a call's frame nothing to drop.

use core::cell::Cell;
use core::mem::ManuallyDrop;
use std::boxed::Box;

use super::OpenCall;

struct Link {
    call: OpenCall,
    outer: Option<Box<Link>>,
}

std::thread_local! {
    // Without a destructor, it stays usable while the thread ends.
    static INNERMOST: Cell<ManuallyDrop<Option<Box<Link>>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

/// Makes `call` the innermost one.
pub(crate) fn push(call: OpenCall) {
    swap(Some(Box::new(Link {
        call,
        outer: swap(None),
    })));
}

/// Removes the innermost call.
pub(crate) fn pop() -> Option<OpenCall> {
    let Link { call, outer } = *swap(None)?;
    swap(outer);
    Some(call)
}

fn swap(link: Option<Box<Link>>) -> Option<Box<Link>> {
    ManuallyDrop::into_inner(INNERMOST.replace(ManuallyDrop::new(link)))
}
