//! Zip and tar archives.

use std::io::Write;

use super::binary::{gzip, npy};
use super::{brief, file_reads, reads, reads_with};
use crate::testing::read_as_file;
use crate::{Batch, ErrorKind, ReadOptions, Solver};

pub(super) fn zip(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, content) in members {
        let (mut entry, config) = archive.new_file(*name).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content.as_ref()).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

fn tar(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.as_ref().len() as u64);
        archive.append_data(&mut header, name, content.as_ref()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(super) fn sources(name: &str, content: &[u8], globs: &[&str]) -> Vec<String> {
    sources_of(globs.iter().fold(Batch::new(), |batch, glob| batch.glob(glob)), name, content)
}

pub(super) fn sources_of(batch: Batch, name: &str, content: &[u8]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let batch = batch.path(folder.path());
    let start = folder.path().as_os_str().len() + 1;
    batch.collect().unwrap().iter().map(|outcome| outcome.source()[start..].into()).collect()
}

#[test]
fn members_come_in_stored_order_whatever_their_size() {
    let texts =
        (0..150).map(|n| format!("[[{n}]]\n").repeat(if n % 40 == 7 { 900 } else { 1 + n % 3 }));
    let members: Vec<_> =
        texts.enumerate().map(|(n, text)| (format!("{}.json", 150 - n), text)).collect();
    let members: Vec<_> = members.iter().map(|(name, text)| (name.as_str(), text)).collect();
    let wanted =
        members.iter().flat_map(|(_, text)| text.lines()).map(|it| it.trim_matches(['[', ']']));
    let wanted: Vec<_> = wanted.collect();
    file_reads(&ReadOptions::new(), &zip(&members), &wanted);
    file_reads(&ReadOptions::new(), &gzip(&tar(&members)), &wanted);
}

#[test]
fn a_tar_archive_may_be_piped_joined_and_in_any_encoding() {
    let one = tar(&[("a.csv", &b"caf\xe9,b\n1,2\n"[..]), ("b.csv.gz", &gzip(b"4"))]);
    reads(gzip(&one.repeat(2)), &["3", "4", "3", "4"]);
    reads_with(&ReadOptions::new().encoding("windows-1252"), &one, &["3", "4"]);
    file_reads(&ReadOptions::new().encoding("utf-16le"), &zip(&[("a.csv", b"7\0")]), &["7"]);
}

#[test]
fn members_are_chosen_as_files_are() {
    let names =
        ["b/one.csv", ".git/x.csv", "__MACOSX/b/one.csv", "notes.md", "two.in", "b/one.csv"];
    let archive = zip(&names.map(|name| (name, "1")));
    assert_eq!(sources("a.zip", &archive, &[]), ["a.zip/b/one.csv"; 2]);
    assert_eq!(sources("a.zip", &archive, &["*.zip"]), ["a.zip/b/one.csv"; 2]);
    assert_eq!(sources("a.zip", &archive, &["*.in", "*.csv", "!b"]), ["a.zip/two.in"]);
    let arrays = zip(&[(".x.npy", npy("|u1", "1, 1", false, [1]))]);
    assert_eq!(sources("a.tar", &tar(&[("./in.npz", arrays)]), &[]), ["a.tar/in.npz/.x"]);
}

#[test]
fn globs_reach_into_the_archives_that_they_miss() {
    let inner = zip(&[("a.csv", "1"), ("b.json", "[[1]]")]);
    let outer = tar(&[("in.zip", &inner[..]), ("c.json", b"[[1]]"), ("d.xlsx", b"damaged")]);
    assert_eq!(sources("a.tar", &outer, &["*.csv"]), ["a.tar/in.zip/a.csv"]);
    assert_eq!(sources("a.tar", &outer, &["*.csv", "!in.zip"]), [""; 0]);
}

#[test]
fn what_seldom_holds_grids_is_read_only_with_all() {
    let results = r#"{"source":"a.csv","index":0,"status":"ok","rows":1,"cols":1,"cost":1}"#;
    let arrays = zip(&[
        ("names.npy", npy("<U1", "1,", false, [65, 0, 0, 0])),
        ("seed.npy", npy("|u1", "", false, [1])),
        ("grid.npy", npy("|u1", "1, 1", false, [1])),
    ]);
    let archive = zip(&[
        ("Readme.txt", &b"2"[..]),
        ("license_fees.csv", b"3"),
        ("out/_temporary/0/a.csv", b"4"),
        ("old.json", results.as_bytes()),
        ("web.json", br#"{"source":"web","grid":[[1]]}"#),
        ("b.npz", &arrays),
    ]);
    let wanted = ["a.zip/license_fees.csv", "a.zip/web.json", "a.zip/b.npz/grid"];
    assert_eq!(sources("a.zip", &archive, &[]), wanted);
    assert_eq!(sources_of(Batch::new().all(true), "a.zip", &archive).len(), 8);
}

#[test]
fn options_or_a_delta_log_inside_an_archive_cost_their_folder() {
    for (member, why) in [("t/pathsum.toml", "pathsum.toml"), ("t/_delta_log/0.json", "Delta")] {
        let members = [("t/a.csv", "1"), ("b.csv", "2"), (member, ""), ("t/u/c.csv", "3")];
        let error = format!("error@0: *{why}*");
        for archive in [zip(&members), gzip(&tar(&members))] {
            file_reads(&ReadOptions::new(), &archive, &["2", &error]);
            assert_eq!(sources("a.zip", &archive, &["!t"]), ["a.zip/b.csv"]);
        }
    }
    let two = [("a/pathsum.toml", ""), ("b/a.csv", "1"), ("b/pathsum.toml", "")];
    assert_eq!(sources("a.zip", &zip(&two), &[]), ["a.zip/a", "a.zip/b"]);
    let large = "5\n".repeat(300_000);
    let members = [("a.csv", &*large), ("pathsum.toml", ""), ("b.csv", "1")];
    let piped = |batch: Batch| {
        let outcomes = batch.reader("-", std::io::Cursor::new(tar(&members))).collect().unwrap();
        outcomes.iter().map(brief).collect::<Vec<_>>()
    };
    assert!(matches!(&piped(Batch::new())[..], [_, late] if late.contains("distrust")));
    assert_eq!(piped(Batch::new().ignore_config(true)), ["1500000", "1"]);
}

#[test]
fn a_tar_archive_needs_no_magic() {
    let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_old());
    header.set_size(11);
    archive.append_data(&mut header, "a.csv", &b"caf\xe9,b\n4,9\n"[..]).unwrap();
    let archive = archive.into_inner().unwrap();
    reads(gzip(&archive), &["13"]);
    reads_with(&ReadOptions::new().encoding("windows-1252"), &archive, &["13"]);
}

#[test]
fn a_damaged_name_is_an_error() {
    let archive = zip(&[("ab.csv", "1"), ("c.csv", "5")]);
    let in_directory = archive.windows(6).rposition(|it| it == b"ab.csv").unwrap();
    for name in [b"ab.csw", b".b.csv", b"ab.cs/", b"xb.csv"] {
        let mut damaged = archive.clone();
        damaged[in_directory..][..6].copy_from_slice(name);
        file_reads(&ReadOptions::new(), &damaged, &["error@0: *damaged*name*", "5"]);
    }
}

#[test]
fn a_cut_archive_costs_one_error_and_no_wrong_cost() {
    let members = [("a.csv", "10,20\n".to_string()), ("b.csv", "1000\n".repeat(300))];
    let (tarred, zipped) = (tar(&members), zip(&members));
    let cuts = (300..tarred.len() - 1024).step_by(97).map(|length| &tarred[..length]);
    for cut in cuts.chain((4..zipped.len()).step_by(97).map(|length| &zipped[..length])) {
        let found: Vec<_> =
            read_as_file(cut, &ReadOptions::new(), &Solver::new()).iter().map(brief).collect();
        let (last, answers) = found.split_last().unwrap();
        assert!(
            last.contains("cut short") && answers == &["30", "300000"][..answers.len()],
            "{found:?}"
        );
    }
}

#[test]
fn a_bad_member_costs_only_itself() {
    let mut archive = zip(&[("a.csv", "111"), ("b.csv", &"222\n".repeat(3000)), ("c.csv", "5")]);
    for text in [b"111", b"222"] {
        let digit = archive.windows(3).position(|it| it == text).unwrap();
        archive[digit] = b'7';
    }
    file_reads(&ReadOptions::new(), &archive, &["error@0: *checksum*", "error@*checksum*", "5"]);
}

#[test]
fn nesting_and_holding_have_limits() {
    let nested =
        |depth| (0..depth).fold(zip(&[("a.csv", "5")]), |inner, _| zip(&[("a.zip", inner)]));
    file_reads(&ReadOptions::new(), &nested(2), &["5"]);
    file_reads(&ReadOptions::new(), &nested(3), &["error@0: *limit of 3"]);
    let large = gzip(&zip(&[("a.csv", "5\n".repeat(9000))]));
    let outcomes = read_as_file(&large, &ReadOptions::new(), &Solver::new().max_memory(20_000));
    assert_eq!(outcomes[0].result().unwrap_err().kind(), ErrorKind::Memory);
    let piped = Batch::new().reader("-", std::io::Cursor::new(nested(0))).collect().unwrap();
    assert!(brief(&piped[0]).contains("cannot be read from a pipe"));
}
