//! An empty file beside the journal, whose time of change no tool can copy.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::model::WallTime;

#[derive(Debug)]
pub(super) struct Seal(PathBuf);

impl Seal {
    pub fn beside(journal: &Path) -> Self {
        Self(journal.with_file_name("seal"))
    }

    pub fn read(&self) -> Option<String> {
        self.0.metadata().ok().as_ref().map(stamp)
    }

    pub fn touch(&self) -> Option<String> {
        File::create(&self.0).ok().and_then(|_| self.read())
    }

    pub fn touched_at(&self) -> Option<WallTime> {
        let since_epoch = self.0.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(WallTime::from_unix_ms(0) + since_epoch)
    }
}

#[cfg(unix)]
fn stamp(metadata: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{}.{:09}", metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn stamp(metadata: &Metadata) -> String {
    format!("{:?} {:?}", metadata.created().ok(), metadata.modified().ok())
}
