//! Delimited text, its dialects and the vector scan.

#![no_main]

use pathsum::InputFormat::{Csv, Digits, Long, Sized};

libfuzzer_sys::fuzz_target!(|data: &[u8]| pathsum_fuzz::read(
    data,
    &[None, Some(Csv), Some(Digits), Some(Sized), Some(Long)]
));
