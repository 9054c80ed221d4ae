//! What is wrong with an argument, and where.

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

use super::names::{looks_secret, nearest, quotable};
use crate::ToolError;

const SCHEMA_FIX: &str = "Correct it to match the tool's input schema.";

/// Boxed, since every field of every tool has code that passes one up, and the Worker's size is limited.
#[derive(Debug)]
pub(super) struct Problem(Box<Details>);

#[derive(Debug)]
struct Details {
    code: &'static str,
    /// Such as `orders[2].price`, built from the inside out.
    path: String,
    /// Continues the sentence that the path begins.
    what: String,
    fix: String,
}

impl Problem {
    pub(super) fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::coded(ToolError::INVALID_ARGUMENT, what.into(), fix.into())
    }

    fn coded(code: &'static str, what: String, fix: String) -> Self {
        Self(Box::new(Details { code, path: String::new(), what, fix }))
    }

    pub(super) fn secret() -> Self {
        let what = "looks like a private key or recovery phrase, a possible secret, so it was not used or kept.";
        let fix = "Never send a secret to a tool: a wallet is its public 0x address. If this one was real, treat it as \
                   exposed and move the funds.";
        Self::coded(ToolError::POSSIBLE_SECRET, what.into(), fix.into())
    }

    pub(super) fn unknown(name: &str, known: &[&str]) -> Self {
        if looks_secret(name) {
            return Self::secret();
        }
        let guess = nearest(name, known.iter().copied()).map(|nearest| format!("The nearest is `{nearest}`. "));
        let fix = format!("{}This tool takes: {}.", guess.unwrap_or_default(), known.join(", "));
        Self::coded(ToolError::UNKNOWN_ARGUMENT, "is not a known argument.".into(), fix).within(quotable(name))
    }

    /// Whether this concerns the value at hand and not one inside it.
    pub(super) fn is_here(&self) -> bool {
        self.0.path.is_empty()
    }

    /// Prefixes the path with a field's name or an `[index]`.
    pub(super) fn within(mut self, step: &str) -> Self {
        let dot = if self.is_here() || self.0.path.starts_with('[') { "" } else { "." };
        self.0.path = format!("{step}{dot}{}", self.0.path);
        self
    }
}

impl From<Problem> for ToolError {
    fn from(Problem(problem): Problem) -> Self {
        let field = if problem.path.is_empty() { "arguments" } else { &problem.path };
        Self { code: problem.code.into(), ..Self::argument(field, problem.what, problem.fix) }
    }
}

// Serde passes errors through a generic type only as text, so the fix travels as a second line.
impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.0.what, self.0.fix)
    }
}

impl std::error::Error for Problem {}

// Serde's own wordings quote the value.
impl de::Error for Problem {
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        match message.split_once('\n') {
            Some((what, fix)) => Self::new(what, fix),
            None => Self::new(format!("is not valid: {}.", message.trim_end_matches('.')), SCHEMA_FIX),
        }
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(format!("must be {expected}."), SCHEMA_FIX)
    }

    fn invalid_value(_: Unexpected<'_>, _: &dyn Expected) -> Self {
        Self::new("is out of range.", SCHEMA_FIX)
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::new("is not one of the choices.", format!("Use one of: {}.", expected.join(", ")))
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown(field, expected)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new("is required.", "Add it; the tool's input schema describes it.").within(field)
    }
}
