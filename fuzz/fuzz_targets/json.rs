//! JSON records and recovery from bad ones.

#![no_main]

use pathsum::InputFormat::Json;

libfuzzer_sys::fuzz_target!(|data: &[u8]| pathsum_fuzz::read(data, &[None, Some(Json)]));
