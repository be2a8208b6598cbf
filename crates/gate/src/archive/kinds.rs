//! Recognises an archive by its name and by its first bytes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ArchiveKind {
    Zip,
    Tar,
    TarGz,
    /// An archive that we do not read.
    Other,
}

/// How xz, zstd (in two ways), 7z, rar, lz4, lzip and compress begin.
const OTHERS: [&[u8]; 8] = [
    b"\xfd7zXZ\0",
    b"\x28\xb5\x2f\xfd",
    b"\x50\x2a\x4d\x18",
    b"7z\xbc\xaf\x27\x1c",
    b"Rar!\x1a\x07",
    b"\x04\x22\x4d\x18",
    b"LZIP\x01",
    b"\x1f\x9d\x90",
];
const GZIP: &[u8] = b"\x1f\x8b\x08";

/// Extensions of packages and documents that are archives inside. No CI system uses them for artifacts.
const PACKAGES: &str = "aab aar apk appx conda crate docx dxt ear egg epub gem hpi ipa jar jmod mcpb \
    msix npz nupkg odp ods odt pptx pyz snupkg vsix war whl xlsx xpi";

pub fn is_a_package(name: &Path) -> bool {
    let extension = name.extension().unwrap_or_default();
    (PACKAGES.split(' ')).any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether it is an executable with an archive appended. That can be a release, but is never a CI
/// artifact.
pub fn is_a_program(path: &Path) -> bool {
    let start = File::open(path).map(first_block).unwrap_or_default();
    matches!(
        start[..],
        [b'#', b'!', ..] | [b'M', b'Z', ..] | [0x7f, b'E', b'L', b'F', ..]
    )
}

/// As much of it as can be read.
fn first_block(input: impl Read) -> Vec<u8> {
    let mut block = Vec::new();
    let _ = input.take(512).read_to_end(&mut block);
    block
}

impl ArchiveKind {
    pub fn named(name: &Path) -> Option<Self> {
        let name = name.to_string_lossy().to_lowercase();
        match name.rsplit_once('.')? {
            (_, "zip") => Some(Self::Zip),
            (_, "tar") => Some(Self::Tar),
            (_, "tgz") => Some(Self::TarGz),
            (stem, "gz") if stem.ends_with(".tar") => Some(Self::TarGz),
            (stem, "br" | "lzma" | "lzo") if stem.ends_with(".tar") => Some(Self::Other),
            (_, "bz2" | "tbz2" | "xz" | "txz" | "zst" | "tzst" | "7z" | "rar") => Some(Self::Other),
            _ => None,
        }
    }

    /// An extension that we read decides the kind, so that a truncated download is reported.
    pub(super) fn of(name: &Path, mut content: impl Read) -> Option<Self> {
        let named = Self::named(name);
        if named.is_some_and(|kind| kind != Self::Other) {
            return named;
        }
        let start = first_block(&mut content);
        if !start.starts_with(GZIP) {
            return Self::beginning(&start).or(named);
        }
        let mut inner = Vec::new();
        let gzip = flate2::read::MultiGzDecoder::new(start.chain(content));
        let is_cut = gzip.take(512).read_to_end(&mut inner).is_err();
        match Self::beginning(&inner) {
            Some(Self::Tar) => Some(Self::TarGz),
            // One compressed file, such as a log.
            None if !is_cut && !inner.starts_with(GZIP) => None,
            _ => Some(Self::Other),
        }
    }

    /// `path` is a plain file.
    pub fn of_file(path: &Path) -> Option<Self> {
        File::open(path).map_or_else(|_| Self::named(path), |file| Self::of(path, file))
    }

    fn beginning(start: &[u8]) -> Option<Self> {
        let has = |at: usize, mark: &[u8]| start.get(at..at + mark.len()) == Some(mark);
        match () {
            () if has(257, b"ustar\0") || has(257, b"ustar  \0") => Some(Self::Tar),
            () if has(0, b"PK\x03\x04") || has(0, b"PK\x07\x08") => Some(Self::Zip),
            () if has(0, b"BZh") && has(4, b"1AY&SY") => Some(Self::Other),
            () => (OTHERS.iter().any(|mark| has(0, mark))).then_some(Self::Other),
        }
    }
}
