//! Version 3 keystores (the Web3 Secret Storage Definition), as geth, ethers and viem read and write them.
//!
//! The keystore crates fix scrypt's N at 8,192 and cannot open r = 1, so this composes the primitives.

use aes::cipher::{KeyIvInit, StreamCipher};
use alloy_primitives::{Address, B128, B256, Bytes, Keccak256, hex};
use alloy_signer_local::PrivateKeySigner;
use serde::Deserialize;
use serde_json::{Value, json};
use zeroize::Zeroizing;

const CIPHER: &str = "aes-128-ctr";
const DERIVED_BYTES: usize = 32;
/// Geth's standard strength: 256 MiB and about a second.
const SCRYPT_N: u64 = 262_144;
const SCRYPT_R: u32 = 8;
const SCRYPT_P: u32 = 1;
/// Four times that, since a file could otherwise ask for any amount of memory and time.
const MAX_WORK: u64 = 1 << 23;

/// Why a keystore did not open. No message holds any part of the file or the password.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum KeystoreError {
    #[error("it is not a keystore")]
    NotAKeystore,
    #[error("its encryption is unsupported or too costly, or the file is damaged")]
    Unsupported,
    #[error("the password is wrong or the file is damaged")]
    WrongPasswordOrDamaged,
}

#[derive(Deserialize)]
struct Keystore {
    address: Option<Address>,
    /// Ethers writes `Crypto`.
    #[serde(alias = "Crypto")]
    crypto: Value,
}

#[derive(Deserialize)]
struct Crypto {
    cipher: String,
    cipherparams: CipherParameters,
    ciphertext: Bytes,
    #[serde(flatten)]
    derivation: Derivation,
    mac: B256,
}

#[derive(Deserialize)]
struct CipherParameters {
    iv: B128,
}

/// How the password is stretched into a key.
#[derive(Deserialize)]
#[serde(tag = "kdf", content = "kdfparams", rename_all = "lowercase")]
enum Derivation {
    Scrypt { n: u64, r: u32, p: u32, dklen: usize, salt: Bytes },
    Pbkdf2 { c: u32, prf: String, dklen: usize, salt: Bytes },
}

/// The first half encrypts, and the second authenticates.
struct DerivedKey(Zeroizing<[[u8; 16]; 2]>);

/// The text of a keystore that holds `key`, at geth's strength.
pub fn encrypt(key: &PrivateKeySigner, password: &str) -> Result<String, KeystoreError> {
    let salt: [u8; 32] = rand::random();
    let iv: [u8; 16] = rand::random();
    let derivation =
        Derivation::Scrypt { n: SCRYPT_N, r: SCRYPT_R, p: SCRYPT_P, dklen: DERIVED_BYTES, salt: salt.into() };
    let derived = derivation.derive(password)?;
    let mut ciphertext = key.to_bytes().0;
    derived.apply_cipher(iv, &mut ciphertext);
    let keystore = json!({
        "version": 3,
        "id": uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string(),
        "address": hex::encode(key.address()),
        "crypto": {
            "cipher": CIPHER,
            "cipherparams": { "iv": hex::encode(iv) },
            "ciphertext": hex::encode(ciphertext),
            "kdf": "scrypt",
            "kdfparams": { "n": SCRYPT_N, "r": SCRYPT_R, "p": SCRYPT_P, "dklen": DERIVED_BYTES, "salt": hex::encode(salt) },
            "mac": hex::encode(derived.mac(&ciphertext)),
        },
    });
    Ok(keystore.to_string())
}

/// The key in a keystore's text, whether scrypt or PBKDF2 protects it.
pub fn decrypt(text: &str, password: &str) -> Result<PrivateKeySigner, KeystoreError> {
    let keystore: Keystore = serde_json::from_str(text).map_err(|_| KeystoreError::NotAKeystore)?;
    let crypto: Crypto = serde_json::from_value(keystore.crypto).map_err(|_| KeystoreError::Unsupported)?;
    if crypto.cipher != CIPHER {
        return Err(KeystoreError::Unsupported);
    }
    let derived = crypto.derivation.derive(password)?;
    if derived.mac(&crypto.ciphertext) != crypto.mac {
        return Err(KeystoreError::WrongPasswordOrDamaged);
    }
    let mut secret = Zeroizing::new(crypto.ciphertext.to_vec());
    derived.apply_cipher(crypto.cipherparams.iv.0, &mut secret);
    // The MAC leaves out the IV, and a damaged IV gives another key, so only the address can tell.
    PrivateKeySigner::from_slice(&secret)
        .ok()
        .filter(|key| keystore.address.is_none_or(|address| address == key.address()))
        .ok_or(KeystoreError::WrongPasswordOrDamaged)
}

impl Derivation {
    /// A longer `dklen` begins with the same 32 bytes, and the format uses no others.
    fn derive(&self, password: &str) -> Result<DerivedKey, KeystoreError> {
        let mut key = Zeroizing::new([[0; 16]; 2]);
        match self {
            Self::Scrypt { n, r, p, dklen, salt } => {
                let work = n.saturating_mul(u64::from(*r)).saturating_mul(u64::from(*p));
                if !n.is_power_of_two() || work > MAX_WORK || *dklen < DERIVED_BYTES {
                    return Err(KeystoreError::Unsupported);
                }
                let log_n = u8::try_from(n.ilog2()).map_err(|_| KeystoreError::Unsupported)?;
                let parameters = scrypt::Params::new(log_n, *r, *p).map_err(|_| KeystoreError::Unsupported)?;
                scrypt::scrypt(password.as_bytes(), salt, &parameters, key.as_flattened_mut())
                    .map_err(|_| KeystoreError::Unsupported)?;
            }
            Self::Pbkdf2 { c, prf, dklen, salt } => {
                if prf != "hmac-sha256" || u64::from(*c) > MAX_WORK || *dklen < DERIVED_BYTES {
                    return Err(KeystoreError::Unsupported);
                }
                pbkdf2::pbkdf2_hmac::<pbkdf2::sha2::Sha256>(password.as_bytes(), salt, *c, key.as_flattened_mut());
            }
        }
        Ok(DerivedKey(key))
    }
}

impl DerivedKey {
    /// Encrypts or decrypts, which in counter mode are the same.
    fn apply_cipher(&self, iv: [u8; 16], bytes: &mut [u8]) {
        let [cipher_key, _] = &*self.0;
        ctr::Ctr128BE::<aes::Aes128>::new(cipher_key.into(), &iv.into()).apply_keystream(bytes);
    }

    fn mac(&self, ciphertext: &[u8]) -> B256 {
        let [_, mac_key] = &*self.0;
        let mut hasher = Keccak256::new();
        hasher.update(mac_key);
        hasher.update(ciphertext);
        hasher.finalize()
    }
}
