//! Keeps a panic in another crate's parser from ending a run.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::error::{Error, Result};

thread_local! {
    static IS_SHIELDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a parser of `format`. After an error, its state must not be used again.
pub(crate) fn shielded<T>(format: &str, parse: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = IS_SHIELDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_SHIELDED.set(outer);
    outcome.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let why = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("its reader gave up");
        Err(Error::damaged(format, why))
    })
}

/// Keeps the panics that become errors off standard error.
pub(crate) fn silence_shielded_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_SHIELDED.get() {
            report(panic);
        }
    }));
}

#[cfg(test)]
#[test]
fn a_panic_becomes_an_error() {
    let error = shielded::<()>("the test file", || panic!("index {} of 2", 7)).unwrap_err();
    assert_eq!(error.to_string(), "the test file is damaged or cut short: index 7 of 2");
}
