//! What the owner is told when a command fails, and what to do about it.

use hashpower_mcp::{ToolError, ToolResult};

use crate::engine::{Executor, Outcome};
use crate::home::keys::{KEY_VARIABLE, KeyError, MIN_PASSWORD_CHARS, PASSWORD_VARIABLE};
use crate::home::{HomeError, KeystoreError};
use crate::model::Status;
use crate::report::OperationReport;
use crate::watcher::WatchError;

/// Something that the owner must put right.
pub fn setup(cause: impl Into<String>, fix: impl Into<String>) -> ToolError {
    ToolError::new("setup_needed", cause, fix)
}

/// An operation's result. Running a command again makes a new operation, so a tool's advice to repeat would be wrong.
pub fn conclude(executor: &Executor, outcome: &Outcome) -> ToolResult<OperationReport> {
    let report = OperationReport::of_outcome(executor, outcome);
    let report = report.ok_or_else(|| ToolError::internal("The operation has no outcome."))?;
    let is_unknown = report.status == Status::Unknown;
    report.into_result().map_err(|mut error| {
        if is_unknown {
            error.fix =
                "Do not send it again until `hashpower-executor history` shows its outcome. A running `serve` or \
                         `watch` sees it through."
                    .to_owned();
        }
        error
    })
}

impl From<HomeError> for ToolError {
    fn from(error: HomeError) -> Self {
        let fix = match error {
            HomeError::File(error) => return error.into(),
            HomeError::NoUserFolder => "Pass --home DIR.",
            HomeError::NoWallet(_) => "Run `hashpower-executor init --network sandbox`, or pass --home DIR.",
            HomeError::Settings(_) => "Undo the edit, or upgrade hashpower-executor.",
        };
        setup(error.to_string(), fix)
    }
}

impl From<KeyError> for ToolError {
    fn from(error: KeyError) -> Self {
        let fix = match &error {
            KeyError::File(error) => return error.clone().into(),
            KeyError::NotAKey(_) => "A key is 64 hex digits, with or without 0x.".to_owned(),
            KeyError::Missing(_) => {
                format!("Run `hashpower-executor restore FILE` or `import`, or set {KEY_VARIABLE}.")
            }
            KeyError::OtherWallet { .. } => format!("Check {KEY_VARIABLE}, and give each wallet its own --home."),
            KeyError::Remote => {
                "Import or back it up with the signer's own tools, and use `init --key-store remote`.".to_owned()
            }
            KeyError::NoPassword => format!("Run this in a terminal, or set {PASSWORD_VARIABLE}."),
            KeyError::ShortPassword => format!("Use at least {MIN_PASSWORD_CHARS} characters."),
            KeyError::PasswordsDiffer => "Try again.".to_owned(),
            KeyError::Keystore { problem: KeystoreError::WrongPasswordOrDamaged, .. } => {
                format!("Type the password again, or correct {PASSWORD_VARIABLE}.")
            }
            KeyError::Keystore { .. } => {
                "Give a file made by `backup` or a wallet. For a bare key, use `import`.".to_owned()
            }
            KeyError::Keychain(_) => {
                "Unlock it. On a machine without one, set up with --key-store keystore or --key-store file.".to_owned()
            }
            KeyError::LooseMode { path, .. } => format!("Run `chmod 600 {}`.", path.display()),
        };
        setup(error.to_string(), fix)
    }
}

impl From<WatchError> for ToolError {
    fn from(error: WatchError) -> Self {
        match error {
            WatchError::AlreadyRunning => setup("A watcher is already running in this home.", "One is enough."),
            WatchError::Engine(error) => error.into(),
        }
    }
}
