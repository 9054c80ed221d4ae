//! Disk space kept back, so that an exit can still be journaled when the disk is full.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use fs4::FileExt;

const SIZE: u64 = 4 << 20;
/// It is given up a slice at a time, since whatever filled the disk may take what is freed.
const SLICE: u64 = 128 << 10;
/// With less than this free beside the reserve, the disk counts as full.
const LEAST_FREE: u64 = 512 << 10;

#[derive(Debug)]
pub struct Reserve(PathBuf);

impl Reserve {
    pub fn beside(journal: &Path) -> Self {
        Self(journal.with_file_name("reserve"))
    }

    /// Makes the reserve whole if the disk allows. Returns whether it is whole, with room to spare.
    pub fn refill(&self) -> io::Result<bool> {
        let file = self.open()?;
        let missing = SIZE.saturating_sub(file.metadata()?.len());
        if fs4::available_space(&self.0)? < missing + LEAST_FREE {
            return Ok(false);
        }
        if missing > 0 {
            file.allocate(SIZE)?;
        }
        Ok(true)
    }

    /// Frees some space. Returns `false` if none is left.
    pub fn release_slice(&self) -> io::Result<bool> {
        let file = self.open()?;
        let held = file.metadata()?.len();
        file.set_len(held.saturating_sub(SLICE))?;
        Ok(held > 0)
    }

    fn open(&self) -> io::Result<File> {
        File::options().create(true).write(true).truncate(false).open(&self.0)
    }
}
