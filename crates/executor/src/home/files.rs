//! Reading text as people save it, and writing files whole or not at all.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, PersistError};

const MAX_TEXT_BYTES: u64 = 256 * 1024;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}.", path.display())]
pub struct FileError {
    path: PathBuf,
    problem: String,
}

impl FileError {
    /// For `map_err`.
    pub fn at<E: Display>(path: impl AsRef<Path>) -> impl FnOnce(E) -> Self {
        move |problem| Self { path: path.as_ref().to_owned(), problem: problem.to_string() }
    }
}

/// Reads UTF-8, or the UTF-16 that Windows tools save.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    if fs::metadata(path).map_err(FileError::at(path))?.len() > MAX_TEXT_BYTES {
        return Err(FileError::at(path)(format!("it is larger than {} KiB", MAX_TEXT_BYTES / 1024)));
    }
    Ok(decode(&fs::read(path).map_err(FileError::at(path))?))
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

pub(super) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Creates a file of mode 600, and never over another.
pub fn write_new(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    write(path, contents, |file, path| file.persist_noclobber(path)).map_err(FileError::at(path))
}

pub(super) fn replace(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    write(path, contents, |file, path| file.persist(path)).map_err(FileError::at(path))
}

/// Gives a finished file its name.
type Persist = fn(NamedTempFile, &Path) -> Result<File, PersistError>;

fn write(path: &Path, contents: &[u8], persist: Persist) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    persist(file, &path)?;
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}
