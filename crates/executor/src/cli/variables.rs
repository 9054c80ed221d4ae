//! Settings that come from the environment.

use hashpower_mcp::ToolResult;
use hashpower_mcp::config::SecretUrl;

use super::errors;

/// A blank one counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The error does not quote it, as one from the parser of the command line would.
pub fn secret_url(name: &str, text: Option<&str>) -> ToolResult<Option<SecretUrl>> {
    let not_a_url =
        || errors::setup(format!("{name} is not an http or https URL."), "It must start with https:// or http://.");
    let given = text.map(str::trim).filter(|text| !text.is_empty());
    given.map(|text| SecretUrl::parse(text).ok_or_else(not_a_url)).transpose()
}
