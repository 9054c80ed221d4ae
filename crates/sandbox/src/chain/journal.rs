//! The state file: a header, then every change in order, to be run again at the next start.
//!
//! It is JSON Lines. Each line after the header is the list of changes that one request made, and is on disk before
//! that request is answered. So a crash can tear only the last line, which nobody was told about.
//! From time to time the whole file is replaced by one whose first change is a checkpoint.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use alloy_eips::Encodable2718;
use alloy_primitives::{Address, B256, Bytes, U256};
use hashpower_core::{Market, Price, Quantity, Side};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::checkpoint::Checkpoint;
use super::{Mined, Unsigned};
use crate::{Error, Genesis, Origin, Version};

const FORMAT: u32 = 1;
const FIRST_BYTES: &[u8] = br#"{"hashpowerSandboxState":"#;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    /// Sets this chain apart from every other start. Block hashes are made from it.
    pub salt: B256,
    pub origin: Origin,
    pub version: Version,
    pub genesis: Genesis,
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

/// A transaction's `logs` is how many it left, or null if it reverted. Running it again must give the same.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Entry {
    Checkpoint(Box<Checkpoint>),
    /// An empty block, and its time.
    Block(u64),
    Unsigned {
        time: u64,
        call: Unsigned,
        logs: Option<usize>,
    },
    Signed {
        time: u64,
        raw: Bytes,
        logs: Option<usize>,
    },
    Balance {
        account: Address,
        wei: U256,
    },
    ClockOffset(i64),
    FeedPaused(bool),
    /// How much of each followed level paper orders had taken by this point.
    Taken(Vec<((Market, Side, Price), Quantity)>),
}

impl From<&Mined> for Entry {
    fn from(mined: &Mined) -> Self {
        let (time, logs, sent) = (mined.time.get(), mined.verdict.as_ref().ok().map(Vec::len), &mined.transaction);
        if mined.is_signed() {
            return Self::Signed { time, raw: sent.encoded_2718().into(), logs };
        }
        Self::Unsigned { time, call: sent.into(), logs }
    }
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
        let (path, reader) = (path.into(), BufReader::new(file));
        Ok(Self { path, reader, length: 0, lines: 0, unterminated: false, header: None, pending: Vec::new() })
    }

    /// The header and the first changes, or `None` if the file is yet to be written.
    pub(crate) fn read_opening(&mut self) -> Result<Option<(Header, Vec<Entry>)>, Error> {
        let start = self.reader.fill_buf().map_err(|error| Error::file(&self.path, error))?;
        let start = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start);
        if !start.starts_with(FIRST_BYTES) && !FIRST_BYTES.starts_with(start) {
            return Err(Error::file(&self.path, "this is not a sandbox state file. Name a new file to start afresh"));
        }
        let Some(opening) = self.read_line::<Opening<serde_json::Value, Option<Box<RawValue>>>>()? else {
            return Ok(None);
        };
        let format = opening.hashpower_sandbox_state;
        if format != FORMAT {
            return Err(Error::file(&self.path, format!("its format is {format}, which needs a newer sandbox")));
        }
        let header = serde_json::from_value(opening.header.unwrap_or_default());
        let entries = opening.entries.as_deref().unwrap_or(RawValue::NULL).get();
        let both = header.and_then(|header| Ok((header, serde_json::from_str(entries)?)));
        both.map(Some).map_err(|error| self.damaged(error))
    }

    /// The next line, or `None` at the end of the file or at a torn last line.
    pub(crate) fn read_line<T: serde::de::DeserializeOwned>(&mut self) -> Result<Option<T>, Error> {
        let mut line = Vec::new();
        loop {
            line.clear();
            self.reader.read_until(b'\n', &mut line).map_err(|error| Error::file(&self.path, error))?;
            self.lines += 1;
            let (text, terminated) = (line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line), line.ends_with(b"\n"));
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
        self.append().map_err(|error| Error::file(&self.path, format!("cannot save the state: {error}")))?;
        (self.header, self.unterminated) = (None, false);
        self.pending.clear();
        Ok(())
    }

    /// Replaces the file with one that holds only `entries`. Whatever goes wrong, one of the two is whole and in use.
    pub(crate) fn start_over(&mut self, header: &Header, entries: &[Entry]) -> Result<(), Error> {
        let opening = Opening { hashpower_sandbox_state: FORMAT, header: Some(header), entries };
        self.replace(&opening).map_err(|error| Error::file(&self.path, format!("cannot shorten the file: {error}")))
    }

    fn replace(&mut self, opening: &impl Serialize) -> std::io::Result<()> {
        let path = fs::canonicalize(&self.path)?;
        let draft = path.with_added_extension("tmp");
        let mut file = File::options().read(true).write(true).create(true).truncate(true).open(&draft)?;
        file.try_lock()?;
        file.set_permissions(self.reader.get_ref().metadata()?.permissions())?;
        let mut line = serde_json::to_vec(opening)?;
        line.push(b'\n');
        if let Err(error) =
            file.write_all(&line).and_then(|()| file.sync_all()).and_then(|()| fs::rename(&draft, &path))
        {
            // A full disk needs the room.
            fs::remove_file(&draft).ok();
            return Err(error);
        }
        (self.reader, self.length, self.unterminated) = (BufReader::new(file), line.len() as u64, false);
        // Later changes are on disk only if the new name is. Windows cannot open a folder.
        path.parent().and_then(|folder| File::open(folder).ok()).map_or(Ok(()), |folder| folder.sync_all())
    }

    fn append(&mut self) -> std::io::Result<()> {
        let mut line = if self.unterminated { vec![b'\n'] } else { Vec::new() };
        match &self.header {
            None => serde_json::to_writer(&mut line, &self.pending)?,
            header => {
                let opening =
                    Opening { hashpower_sandbox_state: FORMAT, header: header.as_ref(), entries: &self.pending };
                serde_json::to_writer(&mut line, &opening)?;
            }
        }
        line.push(b'\n');
        let file = self.reader.get_mut();
        file.set_len(self.length)?;
        file.seek(SeekFrom::Start(self.length))?;
        file.write_all(&line)?;
        // Losing an empty block to a power cut loses nothing, and there can be one every second.
        if self.header.is_some() || self.pending.iter().any(|entry| !matches!(entry, Entry::Block(_))) {
            file.sync_data()?;
        }
        self.length += line.len() as u64;
        Ok(())
    }
}

impl Drop for Journal {
    /// Closing is not enough while a child process that is being started shares the descriptor.
    fn drop(&mut self) {
        self.reader.get_ref().unlock().ok();
    }
}
