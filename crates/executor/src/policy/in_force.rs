//! The policy that applies now, even when its file cannot be read.

use std::path::Path;

use super::Policy;
use crate::home::read_text;
use crate::journal::{Journal, JournalResult};

/// While the file cannot be read, the last one that could applies, and only for getting out and for alerts.
#[derive(Debug, Clone)]
pub struct PolicyInForce {
    pub policy: Policy,
    /// Why the file cannot be read, as a sentence.
    pub unreadable: Option<String>,
}

impl PolicyInForce {
    /// Reads the file anew, and keeps a copy of it if it is good.
    pub fn read(file: &Path, journal: &Journal) -> JournalResult<Self> {
        let last_good = journal.last_good_policy()?.unwrap_or_default();
        match read_whole(file, &last_good) {
            Ok((policy, text)) => {
                if text != last_good {
                    // A journal that cannot be written is no reason to ignore a good file.
                    let _ = journal.without_fsync(|| journal.set_last_good_policy(&text));
                }
                Ok(Self { policy, unreadable: None })
            }
            Err(problem) => Ok(Self { policy: last_good.parse().unwrap_or_default(), unreadable: Some(problem) }),
        }
    }
}

fn read_whole(file: &Path, last_good: &str) -> Result<(Policy, String), String> {
    let text = read_text(file).map_err(|error| error.to_string())?;
    let policy = text.parse().map_err(|error| format!("{error}."))?;
    if is_cut_short(&text, last_good) {
        return Err("policy.toml stops part-way through its last version, as after a failed save. If you removed the \
                    rest on purpose, add a comment at the end."
            .to_owned());
    }
    Ok((policy, text))
}

/// One key gone from the end may well be meant. Several are what a save that ran out of disk leaves.
fn is_cut_short(text: &str, last_good: &str) -> bool {
    let is_key = |line: &&str| line.contains('=') && !line.trim_start().starts_with('#');
    last_good.strip_prefix(text).is_some_and(|lost| lost.lines().filter(is_key).count() > 1)
}
