//! `.ts` files, read and warped by the command. Its messages are noise, so pass `-close_fd_mask=2`.

#![no_main]

use std::fs;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.ts", "out.ndjson"].map(|name| folder.path().join(name));
    fs::write(&input, data).unwrap();
    let outcome = |threads: &str| {
        let flags = ["dtw", "-q", "--input-format=ts", "--nearest=2", "--band=3", threads, "-o"];
        let files = [output.clone().into(), input.clone().into()];
        let arguments = flags.map(Into::into).into_iter().chain(files);
        (pathsum::internal::run_command(&input, arguments), fs::read(&output).ok())
    };
    assert_eq!(outcome("-j1"), outcome("-j2"));
});
