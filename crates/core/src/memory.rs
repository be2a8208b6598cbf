//! Counts what each thread allocates, so that an expression can be stopped before it fills memory.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

// A step makes some hundreds of small allocations, which the system's allocator is slow at.
#[cfg(feature = "mimalloc")]
use mimalloc::MiMalloc as Inner;
#[cfg(not(feature = "mimalloc"))]
use std::alloc::System as Inner;

/// About what an allocator adds to each block.
const OVERHEAD: isize = 16;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static CALLS: Cell<u64> = const { Cell::new(0) };
}

/// What this thread has allocated, less what it has freed. Only a difference means anything.
pub fn held() -> isize {
    HELD.get()
}

/// How often this thread has allocated or freed. It measures work, and needs no clock.
pub fn calls() -> u64 {
    CALLS.get()
}

fn count(bytes: isize) {
    CALLS.set(CALLS.get().wrapping_add(1));
    HELD.set(HELD.get().wrapping_add(bytes));
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the real allocator as it came, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed().saturating_add(OVERHEAD));
        unsafe { Inner.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed().saturating_add(OVERHEAD));
        unsafe { Inner.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed().saturating_add(OVERHEAD));
        unsafe { Inner.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        unsafe { Inner.realloc(block, layout, size) }
    }
}
