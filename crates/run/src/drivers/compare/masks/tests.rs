use super::*;
use crate::drivers::compare::archives::tests::packed;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::time::{Duration, UNIX_EPOCH};

/// 2027-01-02T23:59:30Z.
const NOW: u64 = 1_798_934_370;

/// The two samples, then the expected file and the actual one.
fn judge<T: AsRef<[u8]>>(files: [T; 4]) -> Likeness {
    let [first, second, expected, actual] = files.each_ref().map(AsRef::as_ref);
    let times = [NOW, NOW + 60].map(|time| UNIX_EPOCH + Duration::from_secs(time));
    compare(
        [expected, actual],
        Some([first, second]),
        &BuildTimes::new(times),
        0,
    )
}

fn differs<T: AsRef<[u8]>>(files: [T; 4]) -> bool {
    matches!(judge(files), Likeness::Differs(_))
}

/// What four builds might print. The samples are close together, and the others far apart.
const VALUES: &[[&str; 4]] = &[
    [
        "2031-12-31T23:59:01Z",
        "2031-12-31T23:59:02Z",
        "2031-12-31T23:59:58Z",
        "2032-01-01T00:00:07Z",
    ],
    [
        "Wed Dec 31 23:59:01 UTC 2031",
        "Wed Dec 31 23:59:02 UTC 2031",
        "Wed Dec 31 23:59:58 UTC 2031",
        "Thu Jan  1 00:00:07 UTC 2032",
    ],
    [
        "Tue, 30 Sep 2031 23:59:01 +0000",
        "Tue, 30 Sep 2031 23:59:02 +0000",
        "Tue, 30 Sep 2031 23:59:58 +0000",
        "Wed, 1 Oct 2031 00:00:07 +0000",
    ],
    [
        "9/30/2031, 11:59:01 PM",
        "9/30/2031, 11:59:02 PM",
        "9/30/2031, 11:59:58 PM",
        "10/1/2031, 12:00:07 AM",
    ],
    [
        "20311231-235901",
        "20311231-235902",
        "20311231-235958",
        "20320101-000007",
    ],
    [
        "23:59:01 Dec 31 2031",
        "23:59:02 Dec 31 2031",
        "23:59:58 Dec 31 2031",
        "00:00:07 Jan  1 2032",
    ],
    ["1799999991", "1799999992", "1799999998", "1800000007"],
    [
        "1799999991.25",
        "1799999991.75",
        "1799999998.5",
        "1800000007.125",
    ],
    ["0.25s", "0.31s", "0.9s", "12.07s"],
    ["4711", "4790", "9999", "10002"],
    ["3fa9c1d", "3f07b2e", "1234567", "7654321"],
    [
        "0b1f6c1e-8a2d-4c3b-9e7f-5d6a7b8c9d0e",
        "7c2e5d4f-1b3a-4d5c-8f6e-0a1b2c3d4e5f",
        "11aa22bb-33cc-44dd-a5ee-66ff77008811",
        "9f8e7d6c-5b4a-4392-b1c0-dfeedccbbaa9",
    ],
    [
        "Vq1StGXR8Z5jdHi6Bmy",
        "K3pLmN0aQw9ErTyU7io",
        "Zx-9Cv_BnM2aSdF4gHj",
        "pO_8iUyT-rE3wQ1lKjH",
    ],
    [
        "/tmp/tmp.Ab3dEf/src/a.c",
        "/tmp/tmp.x9YzQ1/src/a.c",
        "/tmp/tmp.LLo0pq/src/a.c",
        "/tmp/tmp.77hGfd/src/a.c",
    ],
    // The samples agree, but these read as the time of the builds.
    [
        "2027-01-02 23:59",
        "2027-01-02 23:59",
        "2027-01-02 23:59",
        "2027-01-03 00:00",
    ],
    ["Jan  2 2027", "Jan  2 2027", "Jan  2 2027", "Jan  3 2027"],
];

#[test]
fn a_value_that_varies_is_masked_and_an_edit_beside_it_shows() {
    let layouts = [
        "@\nsize 12\n",
        "size 12\n@\n",
        "size 12, built @ by us\n",
        "{\"at\":\"@\",\"size\":12}",
        "@ 12\n",
        "12\n@\n",
    ];
    for (values, layout) in VALUES
        .iter()
        .flat_map(|values| layouts.map(|layout| (values, layout)))
    {
        let [first, second, expected, actual] = values.map(|value| layout.replace('@', value));
        let edited = |side: usize| {
            format!(
                "new\n{}",
                layout.replace("12", "345").replace('@', values[side])
            )
        };
        assert_eq!(
            judge([&first, &second, &expected, &actual]),
            Likeness::Masked,
            "{actual}"
        );
        assert_eq!(
            judge([&first, &second, &edited(2), &edited(3)]),
            Likeness::Masked,
            "{}",
            edited(3)
        );
        assert!(
            differs([&first, &second, &edited(2), &format!("new\n{actual}")]),
            "{actual}"
        );
        assert!(
            differs([&first, &second, &format!("{expected}more\n"), &actual]),
            "{actual}"
        );
    }
}

#[test]
fn what_only_looks_like_a_mask_is_compared() {
    let page = |built, released| format!("built {built}\nreleased {released}\n");
    let [old, new] = ["2020-05-06 07:08:09", "2021-05-06 07:08:09"];
    let pages = [
        page("10:00:01", old),
        page("10:00:02", old),
        page("10:00:03", new),
        page("10:00:04", old),
    ];
    assert_eq!(judge(pages), Likeness::Differs(Place::Line(1)));
    assert!(differs(["v 1.2.70", "v 1.2.71", "v 1.3.72", "v 1.2.73"]));
    assert!(differs([
        "a 70\nb 1\n",
        "a 71\nb 1\n",
        "a 72\nb 2\n",
        "a 73\nb 3\n"
    ]));
    // The time of a commit, made just before the builds.
    let commit = "at 2027-01-02 23:59:29";
    assert!(differs([commit, commit, "at 2027-01-02 23:59:31", commit]));
}

#[test]
fn a_file_that_varies_all_over_is_not_comparable() {
    let noise =
        |seed: u8| Vec::from_iter((0..=255_u8).map(|at| at.wrapping_mul(7).wrapping_add(seed)));
    assert_eq!(judge([1, 2, 3, 4].map(noise)), Likeness::NotComparable);
    for files in [
        ["9f8e7d\n", "0a1b2c\n", "77aa88\n", "c0ffee\n"],
        ["a\nb\nc\n", "b\na\nc\n", "a\nb\nc\n", "a\nc\nb\n"],
        ["a\n", "a\nb\n", "a\n", "a\nc\n"],
    ] {
        assert_eq!(judge(files), Likeness::NotComparable, "{files:?}");
    }
}

fn program(padding: usize, build: u8, code: &str) -> Vec<u8> {
    let id = Vec::from_iter((0..20_u8).map(|at| at.wrapping_mul(build).wrapping_add(build)));
    let day = if build > 3 { 3 } else { 2 };
    let strings = format!(
        "\0{code}\0Jan  {day} 2027\0usage\0{:02}:59:0{build}\0",
        26 - day * 3
    );
    let seconds = (0x6b38_fffc + u32::from(build)).to_le_bytes();
    [
        &vec![0; padding],
        b"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0".as_slice(),
        &id,
        b"some sections",
        strings.as_bytes(),
        b"a trailer",
        &seconds,
    ]
    .concat()
}

#[test]
fn a_binary_is_masked_after_it_has_shifted() {
    let built = |code| {
        [
            program(9, 1, "old"),
            program(9, 2, "old"),
            program(90, 3, "new"),
            program(90, 4, code),
        ]
    };
    assert_eq!(judge(built("new")), Likeness::Masked);
    assert_eq!(judge(built("old")), Likeness::Differs(Place::Byte(140)));
}

#[test]
fn masks_reach_into_each_kind_of_archive() {
    let built = |second, code| {
        packed(&[
            ("info", &format!("built 10:00:0{second}\n")),
            ("code", code),
        ])
    };
    let [first, second, expected, sound, stale] = [
        built(1, "old"),
        built(2, "old"),
        built(3, "newer"),
        built(4, "newer"),
        built(4, "old"),
    ];
    for kind in 0..4 {
        let against =
            |actual: &[Vec<u8>; 4]| judge([&first, &second, &expected, actual].map(|it| &it[kind]));
        assert_eq!(against(&sound), Likeness::Masked);
        assert_eq!(
            against(&stale),
            Likeness::Differs(Place::Entry("code".into()))
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(27), cases: 1000, ..Default::default() })]

    #[test]
    fn random_ids_raise_no_alarm_and_hide_no_edit(
        ids in prop::sample::select(vec![
            "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[0-9a-f]{40}", "[0-9a-f]{12}", "[1-9][0-9]{3,5}", "[0-9]\\.[0-9]{6}",
            "/tmp/tmp\\.[A-Za-z0-9]{10}/a\\.c", "[A-Za-z0-9][A-Za-z0-9_-]{20}",
        ]).prop_flat_map(|pattern| [pattern; 4]),
    ) {
        let page = |side: usize, size| format!("id {}\nsize {size}\n", ids[side]);
        prop_assert_eq!(judge([page(0, 1), page(1, 1), page(2, 2), page(3, 2)]), Likeness::Masked);
        prop_assert!(differs([page(0, 1), page(1, 1), page(2, 2), page(3, 1)]));
    }

    #[test]
    fn nor_do_random_build_ids(ids: [[u8; 20]; 4]) {
        let built = |side: usize, code: &[u8]| [b"\x14\0\0\0\x03\0\0\0GNU\0".as_slice(), &ids[side], b"\0\0 some more sections", code].concat();
        let against = |code| judge([built(0, b"1"), built(1, b"1"), built(2, b"22"), built(3, code)]);
        prop_assert_eq!(against(b"22"), Likeness::Masked);
        prop_assert_eq!(against(b"23"), Likeness::Differs(Place::Byte(54)));
    }

    #[test]
    fn any_four_files_get_an_answer_and_steady_samples_excuse_nothing(
        picks in prop::collection::vec(prop::array::uniform4(prop::sample::select(
            vec!["", "a", "Zq", "1", "23", ".", "/", "-", " ", "\n", "\0", "é", "10:00:01", "10:00:02", "Jan 5", "2020-01-01"],
        )), 0..8),
        shared in prop::collection::vec(any::<bool>(), 8),
    ) {
        let file = |side: usize| String::from_iter((picks.iter().zip(&shared)).map(|(pick, is_shared)| pick[if *is_shared { 0 } else { side }]));
        let [first, second, expected, actual] = [0, 1, 2, 3].map(file);
        prop_assume!(expected != actual);
        judge([&first, &second, &expected, &actual]);
        prop_assert!(differs([&first, &first, &expected, &actual]));
    }
}
