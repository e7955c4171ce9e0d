//! Runs the `console` blocks of the README and the docs, and compares what they print.
//!
//! A page's commands run in order, in a folder of their own that has a copy of `data`. The lines
//! after a `$ ` line are its standard output and then its standard error, where `...` stands for
//! any text within a line. `$ cat NAME` of a file that does not exist yet creates it from them.
#![cfg(all(unix, feature = "cli"))]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Example<'a> {
    line: usize,
    command: &'a str,
    shown: String,
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    docs.map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([Path::new(ROOT).join("README.md")])
        .collect()
}

fn examples(page: &str) -> Vec<Example<'_>> {
    let mut examples = Vec::new();
    let mut lines = page.lines().zip(1..);
    while lines.any(|(text, _)| text == "```console") {
        let mut block = Vec::new();
        for (text, line) in lines.by_ref().take_while(|&(text, _)| text != "```") {
            match (text.strip_prefix("$ "), block.last_mut()) {
                (Some(command), _) => block.push(Example { line, command, shown: String::new() }),
                (None, Some(example)) => example.shown.extend([text, "\n"]),
                (None, None) => panic!("line {line}: a console block must start with a command"),
            }
        }
        examples.append(&mut block);
    }
    examples
}

/// The file that a plain `cat NAME` shows, if it does not exist yet.
fn new_file(command: &str, folder: &Path) -> Option<PathBuf> {
    let name = command.strip_prefix("cat ").filter(|name| !name.contains([' ', '*']))?;
    Some(folder.join(name)).filter(|path| !path.exists())
}

fn run(command: &str, folder: &Path) -> String {
    let program = Path::new(env!("CARGO_BIN_EXE_pathsum"));
    let path = format!("{}:{}", program.parent().unwrap().display(), env::var("PATH").unwrap());
    let output = Command::new("sh")
        .args(["-c", command])
        .current_dir(folder)
        .env_clear()
        .env("PATH", path)
        .output()
        .unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn matches(shown: &str, printed: &str) -> bool {
    let Some((before, after)) = shown.split_once("...") else { return shown == printed };
    printed.strip_prefix(before).is_some_and(|rest| {
        let line_end = rest.find('\n').unwrap_or(rest.len());
        (0..=line_end).filter_map(|skipped| rest.get(skipped..)).any(|rest| matches(after, rest))
    })
}

#[test]
fn the_examples_print_what_they_show() {
    let mut ran = 0;
    let mut faults = Vec::new();
    for page in pages() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let mut copy = Command::new("cp");
        assert!(
            copy.arg("-R")
                .arg(Path::new(ROOT).join("data"))
                .arg(folder)
                .status()
                .unwrap()
                .success()
        );

        for Example { line, command, shown } in examples(&fs::read_to_string(&page).unwrap()) {
            if let Some(file) = new_file(command, folder) {
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, shown).unwrap();
                continue;
            }
            ran += 1;
            let printed = run(command, folder);
            if !matches(&shown, &printed) {
                let page = page.display();
                faults.push(format!(
                    "{page}:{line}: $ {command}\nshown:\n{shown}printed:\n{printed}"
                ));
            }
        }
    }
    assert!(ran > 0, "no console block was found");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_wildcard_stays_within_its_line() {
    assert!(matches("took ... s, ...\n", "took 0.25 s, or so\n"));
    assert!(!matches("took ... s\n", "took 0.25 s\nand 1 s\n"));
    assert!(!matches("took ... s\n", "took 0.25 h\n"));
}
