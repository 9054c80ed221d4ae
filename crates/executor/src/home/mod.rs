//! The folder that holds one wallet's settings, key, policy and journal.

mod files;
mod hyperliquid;
pub mod keys;
mod keystore;
mod locks;

use std::fs;
use std::path::{Path, PathBuf};

use alloy_primitives::Address;
use hashpower_mcp::Network;
use serde::{Deserialize, Serialize};

pub use self::files::{FileError, line_at, read_text, write_new};
pub use self::hyperliquid::{API_KEY_VARIABLE, ApiKey, Link};
use self::keys::KeyStore;
pub use self::keystore::KeystoreError;
pub use self::locks::{Lock, Locks};

const SETTINGS_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("This user has no home folder.")]
    NoUserFolder,
    #[error("{} holds no wallet.", .0.display())]
    NoWallet(PathBuf),
    #[error(transparent)]
    Settings(FileError),
    #[error(transparent)]
    File(#[from] FileError),
}

/// The network and the wallet, which `init` fixes for good, and where the key is.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    version: u32,
    pub network: Network,
    pub address: Address,
    pub key_store: KeyStore,
    pub sandbox_url: Option<String>,
}

impl Settings {
    pub fn new(network: Network, address: Address, key_store: KeyStore, sandbox_url: Option<String>) -> Self {
        Self { version: SETTINGS_VERSION, network, address, key_store, sandbox_url }
    }
}

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// The given folder, or `~/.hashpower`. A `~` is expanded here, since MCP clients start programs with no shell.
    pub fn locate(folder: Option<PathBuf>) -> Result<Self, HomeError> {
        let folder = folder.unwrap_or_else(|| Path::new("~").join(".hashpower"));
        let folder = match folder.strip_prefix("~") {
            Ok(within) => std::env::home_dir().ok_or(HomeError::NoUserFolder)?.join(within),
            Err(_) => folder,
        };
        Ok(Self(std::path::absolute(&folder).map_err(FileError::at(&folder))?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn policy(&self) -> PathBuf {
        self.0.join("policy.toml")
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.sqlite")
    }

    pub fn locks(&self) -> Locks {
        Locks::in_folder(&self.0)
    }

    pub fn create(&self) -> Result<(), FileError> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0).map_err(FileError::at(&self.0))
    }

    /// `None` before `init`.
    pub fn settings(&self) -> Result<Option<Settings>, HomeError> {
        let path = self.settings_path();
        if !path.exists() {
            return Ok(None);
        }
        let damaged = |problem: &str| HomeError::Settings(FileError::at(&path)(problem));
        let text = read_text(&path)?;
        let settings: Settings = toml::from_str(&text).map_err(|error: toml::de::Error| {
            damaged(&format!("line {}: {}", line_at(&text, error.span().map_or(0, |span| span.start)), error.message()))
        })?;
        if settings.version > SETTINGS_VERSION {
            return Err(damaged("it was written by a newer release"));
        }
        Ok(Some(settings))
    }

    pub fn require_settings(&self) -> Result<Settings, HomeError> {
        self.settings()?.ok_or_else(|| HomeError::NoWallet(self.0.clone()))
    }

    pub fn write_new_settings(&self, settings: &Settings) -> Result<(), FileError> {
        write_new(&self.settings_path(), self.settings_text(settings)?.as_bytes())
    }

    pub fn replace_settings(&self, settings: &Settings) -> Result<(), FileError> {
        files::replace(&self.settings_path(), self.settings_text(settings)?.as_bytes())
    }

    fn settings_path(&self) -> PathBuf {
        self.0.join("settings.toml")
    }

    fn settings_text(&self, settings: &Settings) -> Result<String, FileError> {
        toml::to_string(settings).map_err(FileError::at(self.settings_path()))
    }
}
