//! End-to-end tests of the `pathsum` program.
#![cfg(feature = "cli")]
#![cfg(unix)]

mod cache;
mod check;
mod datasets;
mod faults;
mod harness;
mod limits;
mod solve;
mod tools;
