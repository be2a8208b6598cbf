//! For `cache: true`: the classes that this JDK has made of the same sources before, as one zip file.

use super::{class_archive, javac};
use crate::drivers::host::cache_dir;
use crate::journal::{Tool, sha256_hex};
use crate::suite::actions::build::Javac;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

/// The place of one compilation in the cache.
pub struct Entry<'a> {
    jdk: &'a Tool,
    dir: &'a Path,
    step: &'a Javac,
    file: PathBuf,
}

impl<'a> Entry<'a> {
    /// None if the output folder holds anything, since javac would read that too.
    pub fn of(jdk: &'a Tool, dir: &'a Path, step: &'a Javac) -> Option<Self> {
        let mut present = fs::read_dir(dir.join(&step.output)).ok()?;
        let file = present.next().is_none().then(|| file(jdk, dir, step))??;
        Some(Self {
            jdk,
            dir,
            step,
            file,
        })
    }

    /// Writes nothing if the entry is missing or damaged.
    pub fn restore(&self) -> io::Result<()> {
        let mut zip = ZipArchive::new(File::open(&self.file)?)?;
        let mut classes = Vec::new();
        for index in 0..zip.len() {
            let (mut class, mut bytes) = (zip.by_index(index)?, Vec::new());
            let name = class.enclosed_name().ok_or(io::ErrorKind::InvalidData)?;
            class.read_to_end(&mut bytes)?;
            classes.push((self.dir.join(&self.step.output).join(name), bytes));
        }
        for (path, bytes) in classes {
            fs::create_dir_all(path.parent().unwrap_or(self.dir))?;
            fs::write(path, bytes)?;
        }
        Ok(())
    }

    /// Stores nothing if a source changed while javac ran.
    pub fn store(&self) -> io::Result<()> {
        if file(self.jdk, self.dir, self.step).as_ref() != Some(&self.file) {
            return Ok(());
        }
        let (folder, output) = (folder(), self.dir.join(&self.step.output));
        fs::create_dir_all(&folder)?;
        let mut zip = ZipWriter::new(tempfile::NamedTempFile::new_in(folder)?);
        for class in WalkDir::new(&output) {
            let path = class?.into_path();
            if let Ok(name) = path.strip_prefix(&output)
                && name.extension().is_some_and(|end| end == "class")
            {
                zip.start_file_from_path(name, SimpleFileOptions::default())?;
                zip.write_all(&fs::read(&path)?)?;
            }
        }
        zip.finish()?.persist(&self.file)?;
        Ok(())
    }
}

fn folder() -> PathBuf {
    cache_dir().join("javac")
}

/// A class holds its source's name, but not the folder.
fn file(jdk: &Tool, dir: &Path, step: &Javac) -> Option<PathBuf> {
    let mut key = class_archive::jdk_key(jdk).ok()?;
    for source in javac::files(dir, &step.sources).ok()? {
        let digest = sha256_hex(fs::read(&source).ok()?);
        key += &format!("\n{digest} {:?}", source.file_name()?);
    }
    Some(folder().join(format!("{}.zip", sha256_hex(key))))
}
