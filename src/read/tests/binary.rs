use std::io::Write;

use super::containers::zip;
use super::{assert_outcomes, brief, file_reads, reads, reads_with};
use crate::testing::read_every_way;
use crate::{Batch, ReadOptions, Solver};

pub(super) fn npy(
    descr: &str,
    shape: &str,
    fortran: bool,
    data: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'shape': ({shape}), 'descr': '{descr}', 'fortran_order': {order}}}\n");
    // NumPy aligns the cells, and only aligned ones are taken as they lie.
    let header = format!("{header:width$}", width = header.len().next_multiple_of(4));
    let length = (header.len() as u32).to_le_bytes();
    [&b"\x93NUMPY\x02\x00"[..], &length, header.as_bytes()]
        .concat()
        .into_iter()
        .chain(data)
        .collect()
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_cell_type() {
    macro_rules! sums {
        ($($descr:literal $number:ty: $cells:expr => $cost:literal;)*) => {$(
            reads(npy(concat!("<", $descr), "1, 2", false, $cells.map(<$number>::to_le_bytes).concat()), &[$cost]);
            reads(npy(concat!(">", $descr), "1, 2", false, $cells.map(<$number>::to_be_bytes).concat()), &[$cost]);
        )*};
    }
    sums! {
        "b1" u8: [1, 255] => "2";
        "u1" u8: [255, 255] => "510";
        "i1" i8: [-128, 1] => "-127";
        "u2" u16: [65_535, 1] => "65536";
        "i2" i16: [-300, 1] => "-299";
        "u4" u32: [u32::MAX, 1] => "4294967296";
        "i4" i32: [i32::MIN, 805_306_365] => "-1342177283";
        "i8" i64: [i64::MIN, 1 << 32] => "-9223372032559808512";
        "u8" u64: [1, u64::MAX] => "error@0: row 1, column 2*64-bit integer";
        "f2" half::f16: [0.5, 2.0].map(half::f16::from_f32) => "2.5";
        "f4" f32: [0.5, 2.0] => "2.5";
        "f8" f64: [1.0, f64::INFINITY] => "none";
        "f8" f64: [1.0, f64::NAN] => "error@0: *--blocked missing*";
    }
}

#[test]
fn orders_and_stacks() {
    reads(npy("|u1", "2, 2, 3", false, 1..=12), &["12", "36"]);
    reads(npy("|u1", "2, 2, 3", true, [1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12]), &["12", "36"]);
    reads(npy("|u1", "2, 0, 3", false, []), &["0", "0"]);
    reads(
        npy("<f4", "2, 1, 1", false, [f32::NAN, 2.0].map(f32::to_le_bytes).concat()),
        &["error@0: *", "2.0"],
    );
    let cells = [1.0, -9999.9, 2.0, 3.0].map(f32::to_le_bytes).concat();
    reads_with(&ReadOptions::new().blocked("-9999.9"), npy("<f4", "2, 2", false, cells), &["6.0"]);
}

#[test]
fn deep_stacks_and_arrays_end_to_end() {
    let in_order = ["0", "1", "2", "3", "4", "5"];
    reads(npy("|u1", "2, 3, 1, 1", false, 0..6), &in_order);
    reads(npy("|u1", "2, 3, 1, 1", true, [0, 3, 1, 4, 2, 5]), &in_order);
    let bad = npy("<f4", "1, 1", false, f32::NAN.to_le_bytes());
    let arrays = [
        npy("|u1", "2, 1, 2", false, 1..5),
        npy("|u1", "0, 1, 1", false, []),
        bad,
        npy("|u1", "1, 2", true, [4, 5]),
    ];
    reads(arrays.concat().repeat(40), &["3", "7", "error@0: *missing*", "9"].repeat(40));
}

#[test]
fn a_stack_of_floats_gives_each_grid_its_own_answer() {
    let cell = |index: u16| match index {
        40 => f32::NAN,
        83 => f32::INFINITY,
        _ => f32::from(index / 4) + 0.5,
    };
    let wanted = (0..60).map(|grid| match grid {
        10 => "error@0: row 1, column 1*".into(),
        20 => "none".into(),
        _ => format!("{}.5", 3 * grid + 1),
    });
    let wanted: Vec<String> = wanted.collect();
    let stack = npy("<f4", "60, 2, 2", false, (0..240).map(cell).flat_map(f32::to_le_bytes));
    reads(stack, &Vec::from_iter(wanted.iter().map(String::as_str)));
}

#[test]
fn other_arrays_are_refused() {
    reads(npy("|O", "1, 1", false, []), &["error@0: *pickled*"]);
    reads(npy("<c8", "1, 1", false, [0; 8]), &["error@0: *not supported*"]);
    reads(npy("|u1", "3,", false, [0; 3]), &["error@0: *2 dimensions*"]);
    reads(
        [npy("|u1", "", false, [1]), npy("|u1", "1, 1", false, [2])].concat(),
        &["error@0: *2 dimensions*", "2"],
    );
    reads(npy("|u1", "2, 1, 2", false, [1; 3]), &["2", "error@0: *cut short*"]);
    reads(npy("|u1", "1, 2", false, [1; 3]), &["2", "error@0: more data follows*"]);
    reads(npy("<i8", "4294967296, 4294967296", false, []), &["error@0: *impossibly large"]);
    reads(npy("|u1", "99999999999, 0, 0", false, []), &["error@0: *impossibly large"]);
}

#[test]
fn archives_wrap_any_format() {
    let utf16: Vec<_> = "\u{feff}1\t2\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    reads([gzip(b"1,"), gzip(b""), gzip(b"2\n"), vec![0; 9]].concat(), &["3"]);
    reads(gzip(&utf16), &["3"]);
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    reads(zstd(&npy("|u1", "1, 2", false, [1, 2])), &["3"]);
    let skippable = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
    reads([skippable, zstd(b"[[1]]\n"), zstd(b"[[2]]\n")].concat(), &["1", "2"]);
}

#[test]
fn a_cut_or_damaged_archive_never_gives_a_wrong_cost() {
    let text = b"[[10]]\n[[20,30]]\n";
    for whole in [gzip(text), zstd::encode_all(&text[..], 1).unwrap()] {
        for length in 4..whole.len() {
            let found: Vec<_> =
                read_every_way(&whole[..length], &ReadOptions::new(), &Solver::new())
                    .iter()
                    .map(brief)
                    .collect();
            assert!(matches!(&found[..], [only] if only.ends_with("cut short")), "{found:?}");
        }
    }
    let mut damaged = gzip(b"[[10]]\n");
    let digit = damaged.iter().position(|&byte| byte == b'1').unwrap();
    damaged[digit] = b'7';
    reads([gzip(b"[[1]]\n"), damaged].concat(), &["1", "error@2: *damaged*"]);
}

#[test]
fn a_small_member_is_checked_first_and_a_long_one_says_what_to_distrust() {
    for (padding, wanted) in [
        (3 << 20, &["error@0: *damaged (*)"][..]),
        (5 << 20, &["70", "error@*distrust all earlier*"]),
    ] {
        let mut damaged = gzip(format!("[[10]]\n#{}\n[[2]]", " ".repeat(padding)).as_bytes());
        let digit = damaged.windows(3).position(|it| it == b"10]").unwrap();
        damaged[digit] = b'7';
        let outcomes = Batch::new().reader("-", std::io::Cursor::new(damaged)).collect().unwrap();
        assert_outcomes(&outcomes, &[], wanted);
    }
}

#[test]
fn any_mix_of_compression_has_a_limit_of_four_layers() {
    for mix in 0..32 {
        let wrap = |inner: Vec<u8>, layer: u32| match mix >> layer & 1 {
            0 => gzip(&inner),
            _ => zstd::encode_all(&inner[..], 1).unwrap(),
        };
        for (layers, wanted) in [(4, "3"), (5, "error@0: *layers*limit of 4")] {
            let input = (0..layers).fold(b"1,2".to_vec(), wrap);
            file_reads(&ReadOptions::new(), &zip(&[("a.csv", &input)]), &[wanted]);
            reads(input, &[wanted]);
        }
    }
}

#[test]
fn a_binary_format_is_named_with_a_way_out() {
    for (head, wanted) in [
        (&b"II*\0\x08\0"[..], "*TIFF*gdal_translate*"),
        (b"\xfd7zXZ\0\0", "*xz*xz -dc"),
        (b"\x89PNG\r\n\x1a\n\0", "*PNG*"),
        (b"BZh91AY&SY", "*bzip2*"),
        (b"\x80\x04\x95", "*pickle*"),
    ] {
        reads(head, &[wanted]);
        reads(gzip(head), &[wanted]);
    }
    reads("PAR1,PAR2\n1,2\n", &["3"]);
}
