//! Where a key is kept. No error made here contains one.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use alloy_primitives::{Address, hex};
use alloy_signer_local::PrivateKeySigner;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::files::{FileError, decode, read_text, write_new};
use super::keystore::{self, KeystoreError};

pub const KEY_VARIABLE: &str = "HASHPOWER_PRIVATE_KEY";
pub const PASSWORD_VARIABLE: &str = "HASHPOWER_KEYSTORE_PASSWORD";
pub const MIN_PASSWORD_CHARS: usize = 8;
const KEYCHAIN_SERVICE: &str = "hashpower-executor";

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("{0} is not a private key.")]
    NotAKey(String),
    #[error("The key of {0} is missing.")]
    Missing(Address),
    #[error("The key is that of {found}, but this home is for {expected}.")]
    OtherWallet { found: Address, expected: Address },
    #[error("A remote signer keeps its own key, which can be neither stored nor read here.")]
    Remote,
    #[error("A keystore needs a password.")]
    NoPassword,
    #[error("The password is too short.")]
    ShortPassword,
    #[error("The passwords differ.")]
    PasswordsDiffer,
    #[error("{} did not open: {problem}.", path.display())]
    Keystore { path: PathBuf, problem: KeystoreError },
    #[error("The keychain is not available: {0}.")]
    Keychain(#[from] keyring::Error),
    #[error("{} has mode {mode:o}, so other users may have read the key.", path.display())]
    LooseMode { path: PathBuf, mode: u32 },
    #[error(transparent)]
    File(#[from] FileError),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum KeyStore {
    /// The operating system's keychain
    Keychain,
    /// An encrypted keystore file; its password is asked for, or read from HASHPOWER_KEYSTORE_PASSWORD
    Keystore,
    /// A plain file of mode 600
    File,
    /// Not stored: read from HASHPOWER_PRIVATE_KEY at each start
    Env,
    /// Not here: the signer at HASHPOWER_SIGNER_URL, such as Web3Signer or Clef, signs each transaction
    Remote,
}

impl KeyStore {
    fn file(self, home: &Path) -> PathBuf {
        home.join(if self == Self::Keystore { "keystore.json" } else { "key" })
    }

    /// Stores a key. It never replaces a file, and keychain entries are named by address.
    pub fn save(self, home: &Path, key: &PrivateKeySigner) -> Result<(), KeyError> {
        let text = Zeroizing::new(hex::encode_prefixed(key.to_bytes()));
        match self {
            Self::Keychain => Ok(keychain(key.address())?.set_password(&text)?),
            Self::Keystore => encrypt(&self.file(home), key),
            Self::File => Ok(write_new(&self.file(home), text.as_bytes())?),
            Self::Env => Ok(()),
            Self::Remote => Err(KeyError::Remote),
        }
    }

    /// The key of `wallet`, or `None` if it is not there. The environment comes before the store.
    pub fn load(self, home: &Path, wallet: Address) -> Result<Option<PrivateKeySigner>, KeyError> {
        self.load_unless_given(from_environment()?, home, wallet)
    }

    /// As [`Self::load`], for a key that has a variable of its own, which held `given`.
    pub fn load_unless_given(
        self,
        given: Option<PrivateKeySigner>,
        home: &Path,
        wallet: Address,
    ) -> Result<Option<PrivateKeySigner>, KeyError> {
        let path = self.file(home);
        let key = match (given, self) {
            (Some(key), _) => key,
            (None, Self::Keychain) => match keychain(wallet)?.get_password() {
                Ok(text) => parse(&Zeroizing::new(text), "The keychain entry")?,
                Err(keyring::Error::NoEntry) => return Ok(None),
                Err(error) => return Err(error.into()),
            },
            (None, Self::Keystore) if path.exists() => decrypt(&path)?,
            (None, Self::File) if path.exists() => {
                refuse_loose_mode(&path)?;
                parse(&Zeroizing::new(read_text(&path)?), &path.display().to_string())?
            }
            (None, _) => return Ok(None),
        };
        if key.address() != wallet {
            return Err(KeyError::OtherWallet { found: key.address(), expected: wallet });
        }
        Ok(Some(key))
    }

    pub fn require(self, home: &Path, wallet: Address) -> Result<PrivateKeySigner, KeyError> {
        self.load(home, wallet)?.ok_or(if self == Self::Remote { KeyError::Remote } else { KeyError::Missing(wallet) })
    }
}

/// Whether the folder has a key file, with or without settings.
pub fn has_key_file(home: &Path) -> bool {
    [KeyStore::File, KeyStore::Keystore].iter().any(|store| store.file(home).exists())
}

pub fn from_environment() -> Result<Option<PrivateKeySigner>, KeyError> {
    from_variable(KEY_VARIABLE)
}

pub fn from_variable(name: &str) -> Result<Option<PrivateKeySigner>, KeyError> {
    secret_variable(name).map(|text| parse(&text, name)).transpose()
}

/// Reads a key typed without echo, or piped in.
pub fn from_input() -> Result<PrivateKeySigner, KeyError> {
    let stdin = std::io::stdin();
    let text = if stdin.is_terminal() {
        rpassword::prompt_password("Private key: ")
    } else {
        let mut bytes = Zeroizing::new(Vec::new());
        stdin.take(1024).read_to_end(&mut bytes).map(|_| decode(&bytes))
    };
    parse(&Zeroizing::new(text.map_err(FileError::at("standard input"))?), "The input")
}

/// Writes a standard (version 3) keystore, which other wallets can import.
pub fn encrypt(path: &Path, key: &PrivateKeySigner) -> Result<(), KeyError> {
    let password = ask_password("New keystore password: ")?;
    if password.chars().count() < MIN_PASSWORD_CHARS {
        return Err(KeyError::ShortPassword);
    }
    if password != ask_password("Again: ")? {
        return Err(KeyError::PasswordsDiffer);
    }
    let text = keystore::encrypt(key, &password).map_err(FileError::at(path))?;
    Ok(write_new(path, text.as_bytes())?)
}

pub fn decrypt(path: &Path) -> Result<PrivateKeySigner, KeyError> {
    let text = read_text(path)?;
    let password = ask_password("Keystore password: ")?;
    keystore::decrypt(&text, &password).map_err(|problem| KeyError::Keystore { path: path.to_owned(), problem })
}

fn ask_password(prompt: &str) -> Result<Zeroizing<String>, KeyError> {
    let typed = || std::io::stdin().is_terminal().then(|| rpassword::prompt_password(prompt).ok()).flatten();
    secret_variable(PASSWORD_VARIABLE).or_else(|| typed().map(Zeroizing::new)).ok_or(KeyError::NoPassword)
}

fn secret_variable(name: &str) -> Option<Zeroizing<String>> {
    std::env::var(name).ok().filter(|text| !text.is_empty()).map(Zeroizing::new)
}

fn parse(text: &str, source: &str) -> Result<PrivateKeySigner, KeyError> {
    text.trim().parse().map_err(|_| KeyError::NotAKey(source.to_owned()))
}

fn keychain(address: Address) -> keyring::Result<keyring::Entry> {
    keyring::Entry::new(KEYCHAIN_SERVICE, &address.to_string())
}

fn refuse_loose_mode(path: &Path) -> Result<(), KeyError> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = path.metadata().map_err(FileError::at(path))?.permissions().mode() & 0o777;
        if mode & 0o077 != 0 {
            return Err(KeyError::LooseMode { path: path.to_owned(), mode });
        }
    }
    Ok(())
}
