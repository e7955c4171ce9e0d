//! End-to-end tests of the `pathsum` program.
#![cfg(feature = "cli")]
#![cfg(unix)]

mod bench;
mod cache;
mod check;
mod contests;
mod datasets;
mod dtw;
mod faults;
mod generate;
mod harness;
mod judge;
mod limits;
mod queries;
mod routes;
mod solve;
mod tools;
