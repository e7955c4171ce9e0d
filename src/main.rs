//! The `pathsum` program. Its code is in the library's private `program` module.

fn main() -> std::process::ExitCode {
    pathsum::internal::main()
}
