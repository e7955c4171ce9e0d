//! Parquet, archives and workbooks.

#![no_main]

// libFuzzer aborts on any panic. Here only one that gets past the shield is a finding.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |data: &[u8]| pathsum_fuzz::read(data, &[None]));
