//! End-to-end tests of the `pathsum` program.
#![cfg(feature = "cli")]
#![cfg(unix)]

mod check;
mod faults;
mod harness;
mod limits;
mod solve;
mod tools;
