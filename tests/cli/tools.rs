//! `show`, saved costs, completions and manual pages.

use std::io::Cursor;

use crate::harness::{MIXED, RAGGED, Sandbox, npy};

#[test]
fn show_marks_the_path_of_the_chosen_grid() {
    let sandbox = Sandbox::with(&[("a", MIXED)]);
    for choice in ["", "--index 0", "--id first"] {
        assert_eq!(
            sandbox.run(&format!("show a {choice}"), 0).stdout,
            "a (first): 3x3, cost 7\n[1][3][1]\n 1  5 [1]\n 4  2 [1]\n"
        );
    }
    let blocked = sandbox.run("show a --index 1", 0);
    assert_eq!(blocked.stdout, "a: 2x2, the start is blocked\n #  1\n 1  1\n");
    assert_eq!(sandbox.run("show a --index 2", 3).stderr, format!("a:3: {RAGGED}\n"));
    sandbox.refuses("show a --id other", "a has no grid with id other");
}

#[test]
fn show_draws_the_path_in_a_png_and_scales_a_large_grid_down() {
    let wide = ("1,".repeat(9999) + "1\n").repeat(10);
    let sandbox = Sandbox::with(&[("a", MIXED), ("wide", &wide)]);
    let draw = |input| {
        sandbox.run(&format!("show {input} -o out.png"), 0);
        let decoder = png::Decoder::new(Cursor::new(sandbox.bytes("out.png")));
        let mut reader = decoder.read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        ((frame.width, frame.height), pixels)
    };
    let (size, pixels) = draw("a");
    assert_eq!(size, (825, 901));
    let centres = [145, 412, 679];
    let is_red =
        centres.map(|y| centres.map(|x| pixels[(y * 825 + x) * 3..][..3] == [255, 40, 40]));
    // The start is a hollow ring.
    assert_eq!(is_red, [[false, true, true], [false, false, true], [false, false, true]]);
    assert_eq!(draw("wide").0, (1224, 170));
}

#[test]
fn save_costs_writes_one_grid_as_floats() {
    let sandbox = Sandbox::with(&[("a", "1,inf,2\n3,4,5\n"), ("many", MIXED)]);
    sandbox.run("solve a --save-costs costs.npy", 0);
    let costs = [1.0, f64::INFINITY, f64::INFINITY, 4.0, 8.0, 13.0].map(f64::to_le_bytes);
    assert_eq!(sandbox.bytes("costs.npy"), npy("<f8", "2, 3", costs.as_flattened()));
    sandbox.run("show a --save-costs shown.npy", 0);
    assert_eq!(sandbox.bytes("shown.npy"), sandbox.bytes("costs.npy"));
    let why = "--save-costs saves one grid's costs, but the input holds more";
    assert_eq!(
        sandbox.run("solve many --save-costs more.npy", 2).stderr,
        format!("error: {why}\n")
    );
    assert_eq!(sandbox.entries(), ["a", "costs.npy", "many", "shown.npy"]);
}

#[test]
fn completions_and_manual_pages_know_the_commands() {
    let sandbox = Sandbox::with(&[]);
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = sandbox.run(&format!("completions {shell}"), 0).stdout;
        assert!(script.contains("min-speedup"), "{shell}");
    }
    for (command, title) in [("", "pathsum"), ("check", "pathsum-check")] {
        let page = sandbox.run(&format!("man {command}"), 0).stdout;
        let heading = page.lines().find_map(|line| line.strip_prefix(".TH ")).unwrap();
        assert_eq!(heading.split(' ').next(), Some(title));
        assert_eq!(page.contains(r"\-\-junit\fR"), command == "check");
    }
}
