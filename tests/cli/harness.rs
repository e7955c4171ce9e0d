//! Runs the program in a temporary directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A grid of each status: ok, unreachable and error.
pub const MIXED: &str = r#"{"id":"first","grid":[[1,3,1],[1,5,1],[4,2,1]]}
[["inf",1],[1,1]]
[[1,2],[3]]
"#;
pub const RAGGED: &str = "row 2 has 1 cell, but row 1 has 2";

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The top-level entries in order, hidden ones too.
    pub fn entries(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pathsum"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command.env_remove("CLICOLOR_FORCE").env_remove("COLUMNS");
        command
    }

    /// A shell script in which `$0` is the program.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_pathsum")]).current_dir(&self.0);
        command
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    #[track_caller]
    pub fn run(&self, arguments: &str, exit_code: i32) -> Run {
        Run::of(&mut self.command(arguments), exit_code)
    }

    /// Asserts that the run could not be made, and why.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, why: &str) {
        let Run { stdout, stderr } = self.run(arguments, 2);
        assert_eq!((stdout, stderr), (String::new(), format!("error: {why}\n")), "{arguments}");
    }

    /// The `--summary` file without `seconds`, which varies.
    pub fn summary(&self, name: &str) -> Value {
        let mut summary: Value = serde_json::from_str(&self.text(name)).unwrap();
        assert!(summary.as_object_mut().unwrap().remove("seconds").unwrap().is_number());
        summary
    }
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command, exit_code: i32) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(exit_code), "{command:?}\n{stderr}");
        Self { stdout, stderr }
    }

    pub fn records(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One field of every record, as an array with null where it is absent.
    pub fn column(&self, field: &str) -> Value {
        self.records().iter().map(|record| record[field].clone()).collect()
    }
}

/// A version 1 `.npy` file, padded as NumPy pads it.
pub fn npy(descr: &str, shape: &str, cells: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), cells].concat()
}
