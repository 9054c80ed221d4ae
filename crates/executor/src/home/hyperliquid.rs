//! The home's link to a Hyperliquid account, and the API wallet that signs for it.

use std::fs;
use std::path::PathBuf;

use alloy_primitives::Address;
use alloy_signer_local::PrivateKeySigner;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::Home;
use super::files::{FileError, read_text, replace};
use super::keys::{KeyError, KeyStore, from_variable};

pub const API_KEY_VARIABLE: &str = "HASHPOWER_HYPERLIQUID_KEY";
const FORMAT_VERSION: u32 = 1;

/// What `hyperliquid init` sets up. The account's own key is never known here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    version: u32,
    pub account: Address,
    pub api_wallet: Address,
    pub key_store: KeyStore,
}

impl Home {
    /// `None` before `hyperliquid init`. It is read at each use, so that running processes follow a renewal.
    pub fn link(&self) -> Result<Option<Link>, FileError> {
        let path = self.link_path();
        if !path.exists() {
            return Ok(None);
        }
        let link: Link = toml::from_str(&read_text(&path)?).map_err(|error| FileError::at(&path)(error.message()))?;
        if link.version > FORMAT_VERSION {
            return Err(FileError::at(&path)("it was written by a newer release"));
        }
        Ok(Some(link))
    }

    /// Stores `key`, and then makes it the API wallet. The file of the one before is deleted.
    pub fn set_link(&self, account: Address, key: &PrivateKeySigner, key_store: KeyStore) -> Result<Link, KeyError> {
        let link = Link { version: FORMAT_VERSION, account, api_wallet: key.address(), key_store };
        let earlier = self.link().ok().flatten();
        let folder = self.key_folder(link);
        Self(folder.clone()).create()?;
        key_store.save(&folder, key)?;
        let path = self.link_path();
        replace(&path, toml::to_string(&link).map_err(FileError::at(&path))?.as_bytes())?;
        if let Some(earlier) = earlier {
            let _ = fs::remove_dir_all(self.key_folder(earlier));
        }
        Ok(link)
    }

    fn link_path(&self) -> PathBuf {
        self.0.join("hyperliquid.toml")
    }

    fn key_folder(&self, link: Link) -> PathBuf {
        self.0.join("hyperliquid").join(link.api_wallet.to_string())
    }
}

/// The API wallet's key, opened when it is first needed.
#[derive(Debug, Default)]
pub struct ApiKey(Mutex<Option<PrivateKeySigner>>);

impl ApiKey {
    pub async fn open(&self, home: &Home, link: Link) -> Result<PrivateKeySigner, KeyError> {
        let mut opened = self.0.lock().await;
        if let Some(key) = opened.as_ref().filter(|key| key.address() == link.api_wallet) {
            return Ok(key.clone());
        }
        let folder = home.key_folder(link);
        let load = move || {
            let given = if link.key_store == KeyStore::Env { from_variable(API_KEY_VARIABLE)? } else { None };
            link.key_store.load_unless_given(given, &folder, link.api_wallet)
        };
        // A keystore takes a second and may ask for its password, and nothing else should wait for that.
        let key = tokio::task::spawn_blocking(load).await.unwrap_or(Ok(None))?;
        Ok(opened.insert(key.ok_or(KeyError::Missing(link.api_wallet))?).clone())
    }

    /// The key of `api_wallet`, if that needs no opening.
    pub fn if_open(&self, api_wallet: Address) -> Option<PrivateKeySigner> {
        self.0.try_lock().ok()?.clone().filter(|key| key.address() == api_wallet)
    }
}
