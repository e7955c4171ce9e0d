//! NumPy arrays, ESRI ASCII rasters and the archives around them.

#![no_main]

use pathsum::InputFormat::{Asc, Npy};

libfuzzer_sys::fuzz_target!(|data: &[u8]| pathsum_fuzz::read(
    data,
    &[None, Some(Npy), Some(Asc), None]
));
