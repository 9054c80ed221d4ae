//! Addresses, ids and free text, which are where a secret may be pasted by mistake.

use alloy_primitives::{Address, B256, FixedBytes};
use hashpower_core::OrderId;
use serde_json::Value;

use super::names::looks_secret;
use super::problem::Problem;
use super::string_argument;

const MAX_SLUG_BYTES: usize = 100;
const MAX_TEXT_BYTES: usize = 1_000;

string_argument! {
    /// An address in one case, or checksummed. It serialises in lower case, as the subgraphs store it.
    #[derive(Copy)]
    Wallet(Address), wallet
}
string_argument! {
    /// An order id or a transaction hash.
    #[derive(Copy)]
    Hash32(B256), |value| hex(value, "a 32-byte id or hash")
}
string_argument! {
    /// A document's name, in lower case and safe inside a URL's path.
    Slug(String), slug
}
string_argument! {
    /// Short free text that does not look like a secret.
    Text(String), text
}

impl From<Hash32> for OrderId {
    fn from(id: Hash32) -> Self {
        Self(id.0)
    }
}

/// Mixed case is an EIP-55 checksum. A wrong one means a mistyped address, which would read as an empty account.
fn wallet(value: &Value) -> Result<Address, Problem> {
    let address = Address(hex(value, "a public wallet address")?);
    let digits = value.as_str().and_then(|text| text.get(2..)).unwrap_or_default();
    let is_mixed_case = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
    if is_mixed_case && Address::parse_checksummed(format!("0x{digits}"), None).is_err() {
        return Err(Problem::new(
            "fails its checksum, so a character of it is wrong.",
            "Copy the address again from the wallet. Changing its case would only hide the mistake.",
        ));
    }
    Ok(address)
}

fn hex<const BYTES: usize>(value: &Value, meaning: &str) -> Result<FixedBytes<BYTES>, Problem> {
    let digits = value.as_str().and_then(|text| text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")));
    digits.filter(|digits| digits.len() == 2 * BYTES).and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        Problem::new(format!("must be {meaning}."), format!("Send 0x followed by {} hex digits.", 2 * BYTES))
    })
}

fn text(value: &Value) -> Result<String, Problem> {
    match value {
        Value::String(text) if looks_secret(text) => Err(Problem::secret()),
        Value::String(text) if text.len() <= MAX_TEXT_BYTES => Ok(text.clone()),
        Value::Number(number) => super::amounts::number_text(number),
        _ => Err(Problem::new(format!("must be text of at most {MAX_TEXT_BYTES} bytes."), "Send a short string.")),
    }
}

fn slug(value: &Value) -> Result<String, Problem> {
    let slug = text(value)?.to_lowercase();
    if slug.len() <= MAX_SLUG_BYTES && slug.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Ok(slug);
    }
    Err(Problem::new(
        "must be a document's name, of letters, digits and hyphens only.",
        "Call get_market_rules without a slug for the list.",
    ))
}
