//! The state file: a header, then every change in order, to be run again at the next start.
//!
//! It is JSON Lines. Each line after the header is the list of changes that one request made, and is on disk before
//! that request is answered. So a crash can tear only the last line, which nobody was told about.
//! The first line is never torn: it is written to another file, which then takes this one's name. That is also how the
//! file is replaced from time to time by one whose first change is a checkpoint.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::entry::{Entry, Header};
use crate::Error;

/// Format 3 only adds to format 2. Format 1 did not save gas, and ran under the first release's rules.
const FORMAT: u32 = 3;
const FIRST_BYTES: &[u8] = br#"{"hashpowerSandboxState":"#;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How a state file begins.
#[derive(Debug)]
pub(crate) struct Saved {
    pub format: u32,
    pub header: Header,
    pub entries: Vec<Entry>,
}

/// The first line. It holds the first changes too, so that a half-made market is never resumed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening<H, E> {
    hashpower_sandbox_state: u32,
    #[serde(default)]
    header: Option<H>,
    #[serde(default)]
    entries: E,
}

#[derive(Debug)]
pub(crate) struct Journal {
    path: PathBuf,
    reader: BufReader<File>,
    /// Where the last whole line ends, and how many there are.
    length: u64,
    lines: usize,
    /// Whether the last whole line lacks its newline.
    unterminated: bool,
    /// The header of a new file, until it is written.
    pub header: Option<Header>,
    pending: Vec<Entry>,
}

impl Journal {
    /// Opens or creates the file, and keeps other sandboxes from it.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.map_err(|error| Error::file(path, error))?;
        file.try_lock().map_err(|error| Error::file(path, format!("is another sandbox using it? {error}")))?;
        Ok(Self {
            path: path.into(),
            reader: BufReader::new(file),
            length: 0,
            lines: 0,
            unterminated: false,
            header: None,
            pending: Vec::new(),
        })
    }

    /// `None` if the file is empty.
    pub(crate) fn read_opening(&mut self) -> Result<Option<Saved>, Error> {
        let start = self.reader.fill_buf().map_err(|error| Error::file(&self.path, error))?;
        let start = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start);
        if start.is_empty() {
            return Ok(None);
        }
        if !start.starts_with(FIRST_BYTES) && !FIRST_BYTES.starts_with(start) {
            return Err(Error::file(&self.path, "this is not a sandbox state file. Name a new file to start afresh"));
        }
        let opening = self.read_line::<Opening<serde_json::Value, Option<Box<RawValue>>>>()?;
        let opening = opening
            .ok_or_else(|| self.damaged("it is cut short. Restore a whole copy, or name a new file to start afresh"))?;
        let format = opening.hashpower_sandbox_state;
        if !(1..=FORMAT).contains(&format) {
            return Err(Error::file(&self.path, format!("its format is {format}, which needs a newer sandbox")));
        }
        let entries = opening.entries.as_deref().unwrap_or(RawValue::NULL).get();
        Ok(Some(Saved {
            format,
            header: serde_json::from_value(opening.header.unwrap_or_default()).map_err(|error| self.damaged(error))?,
            entries: serde_json::from_str(entries).map_err(|error| self.damaged(error))?,
        }))
    }

    /// The next line, or `None` at the end of the file or at a torn last line.
    pub(crate) fn read_line<T: serde::de::DeserializeOwned>(&mut self) -> Result<Option<T>, Error> {
        let mut line = Vec::new();
        loop {
            line.clear();
            self.reader.read_until(b'\n', &mut line).map_err(|error| Error::file(&self.path, error))?;
            self.lines += 1;
            let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
            let terminated = line.ends_with(b"\n");
            let value = match serde_json::from_slice(text) {
                Ok(value) => Some(value),
                // A torn line stops short or, after a power cut, ends in zeros. Any other is somebody's data.
                Err(error) if !terminated && (error.is_eof() || text.contains(&0)) => return Ok(None),
                Err(_) if text.trim_ascii().is_empty() => None,
                Err(error) => return Err(self.damaged(error)),
            };
            self.length += line.len() as u64;
            self.unterminated = !terminated;
            if value.is_some() {
                return Ok(value);
            }
        }
    }

    /// Marks a file of format 2 as the current one, so that an older sandbox says that it is too old for what follows.
    pub(crate) fn raise_format(&mut self) -> Result<(), Error> {
        let mut raise = || {
            self.reader.rewind()?;
            let through_digit = self.reader.skip_until(b'2')?;
            self.reader.seek(SeekFrom::Start(through_digit.saturating_sub(1) as u64))?;
            write!(self.reader.get_mut(), "{FORMAT}")
        };
        raise().map_err(|error| Error::file(&self.path, format!("cannot save the state: {error}")))
    }

    /// Blames the line last read.
    pub(crate) fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.path, format!("line {} cannot be resumed: {cause}. The file was left as it is", self.lines))
    }

    pub(super) fn push(&mut self, entry: Entry) {
        self.pending.push(entry);
    }

    /// Puts the pending changes on disk. After a failure they stay pending, and the next commit writes over the stub.
    pub(crate) fn commit(&mut self) -> Result<(), Error> {
        if self.pending.is_empty() && self.header.is_none() {
            return Ok(());
        }
        let saved = match &self.header {
            Some(header) => opening_line(header, &self.pending).and_then(|line| self.replace(&line)),
            None => self.append(),
        };
        saved.map_err(|error| Error::file(&self.path, format!("cannot save the state: {error}")))?;
        self.header = None;
        self.unterminated = false;
        self.pending.clear();
        Ok(())
    }

    /// Replaces the file with one that holds only `entries`. Whatever goes wrong, one of the two is whole and in use.
    pub(crate) fn start_over(&mut self, header: &Header, entries: &[Entry]) -> Result<(), Error> {
        let replaced = opening_line(header, entries).and_then(|line| self.replace(&line));
        replaced.map_err(|error| Error::file(&self.path, format!("cannot rewrite it by way of a .tmp file: {error}")))
    }

    fn replace(&mut self, line: &[u8]) -> std::io::Result<()> {
        let path = fs::canonicalize(&self.path)?;
        let draft = path.with_added_extension("tmp");
        let mut file = File::options().read(true).write(true).create(true).truncate(true).open(&draft)?;
        file.try_lock()?;
        file.set_permissions(self.reader.get_ref().metadata()?.permissions())?;
        if let Err(error) = file.write_all(line).and_then(|()| file.sync_all()).and_then(|()| fs::rename(&draft, &path))
        {
            // A full disk needs the room.
            fs::remove_file(&draft).ok();
            return Err(error);
        }
        self.reader = BufReader::new(file);
        self.length = line.len() as u64;
        self.unterminated = false;
        // Later changes are on disk only if the new name is. Windows cannot open a folder.
        path.parent().and_then(|folder| File::open(folder).ok()).map_or(Ok(()), |folder| folder.sync_all())
    }

    fn append(&mut self) -> std::io::Result<()> {
        let mut line = if self.unterminated { vec![b'\n'] } else { Vec::new() };
        serde_json::to_writer(&mut line, &self.pending)?;
        line.push(b'\n');
        let file = self.reader.get_mut();
        file.set_len(self.length)?;
        file.seek(SeekFrom::Start(self.length))?;
        file.write_all(&line)?;
        // Losing an empty block to a power cut loses nothing, and there can be one every second.
        if self.pending.iter().any(|entry| !matches!(entry, Entry::Block(_))) {
            file.sync_data()?;
        }
        self.length += line.len() as u64;
        Ok(())
    }
}

fn opening_line(header: &Header, entries: &[Entry]) -> std::io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&Opening { hashpower_sandbox_state: FORMAT, header: Some(header), entries })?;
    line.push(b'\n');
    Ok(line)
}

impl Drop for Journal {
    /// Closing is not enough while a child process that is being started shares the descriptor.
    fn drop(&mut self) {
        self.reader.get_ref().unlock().ok();
    }
}
