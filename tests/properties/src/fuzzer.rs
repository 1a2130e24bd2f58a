//! Handing a property to libFuzzer, which only `tests/fuzz` links.

#![expect(unsafe_code, reason = "libFuzzer is a C library")]

use std::{
    cell::Cell,
    ffi::{CString, c_char, c_int},
    ptr::NonNull,
};

type Property<'a> = &'a dyn Fn(&[u8]);

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        count: *mut c_int,
        arguments: *mut *const *const c_char,
        callback: extern "C" fn(*const u8, usize) -> c_int,
    ) -> c_int;
}

thread_local! {
    /// The callback takes no context.
    static PROPERTY: Cell<Option<NonNull<Property<'static>>>> = const { Cell::new(None) };
}

/// Inlined, so that a build that never calls it needs no libFuzzer.
#[inline]
pub fn run(property: Property<'_>) {
    let words = format!("fuzz {}", std::env::var("FUZZ_ARGUMENTS").unwrap_or_default());
    let words: Vec<_> = words.split_whitespace().flat_map(CString::new).collect();
    let arguments: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]).collect();
    PROPERTY.set(Some(NonNull::from(&property).cast()));
    // SAFETY: the arguments are as a C `main` gets them, and outlive the call.
    unsafe { LLVMFuzzerRunDriver(&mut (words.len() as c_int), &mut arguments.as_ptr(), callback) };
}

/// A panic cannot leave it, so the process aborts and libFuzzer saves the input.
extern "C" fn callback(bytes: *const u8, length: usize) -> c_int {
    let Some(property) = PROPERTY.get() else { return 0 };
    // SAFETY: it is called only within `run`, which holds the property, and with `length` readable bytes.
    unsafe { property.as_ref()(std::slice::from_raw_parts(bytes, length)) };
    0
}
