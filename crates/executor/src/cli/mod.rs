//! The commands. Running one is what shows that the owner, and not a model, is asking.

mod agent;
mod control;
mod history;
mod serve;
mod setup;
mod status;
mod sweep;

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use alloy_signer_local::PrivateKeySigner;
use clap::{Parser, Subcommand};
use hashpower_mcp::entry::NativeHost;
use hashpower_mcp::{App, Config, ToolError, ToolResult};

use crate::engine::Executor;
use crate::home::{Home, Settings};
use crate::report::OperationReport;
use crate::{errors, keys, watcher};

const ENVIRONMENT: &str = "\
Environment:
  HASHPOWER_RPC_URL            RPC URLs in order of preference, separated by commas
  HASHPOWER_SANDBOX_URL        Where hashpower-sandbox listens (default: as at init, or http://127.0.0.1:8545)
  HASHPOWER_PRIVATE_KEY        The key, for bots that keep none on disk
  HASHPOWER_KEYSTORE_PASSWORD  The password of the keystore, or of a backup";

#[derive(Debug, Parser)]
#[command(version, about, after_help = ENVIRONMENT)]
struct Cli {
    /// The folder with the key, policy and journal [default: ~/.hashpower]
    #[arg(long, global = true, env = "HASHPOWER_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Make a home folder, a key and a policy
    Init(setup::Options),
    /// As init, with a key that you type or pipe in
    Import(setup::Options),
    /// As init, with the key in a backup
    Restore {
        file: PathBuf,
        #[command(flatten)]
        options: setup::Options,
    },
    /// Write the key to a new encrypted keystore file
    Backup { file: PathBuf },
    /// Serve MCP over stdio, or to agents over HTTP
    Serve(serve::Options),
    /// Fire triggers, guard the margin and settle futures, until stopped
    Watch {
        /// How often to read the account
        #[arg(long, default_value_t = 1100, value_parser = clap::value_parser!(u64).range(10..=10_000))]
        interval_ms: u64,
    },
    /// Show the account, the limits, the watcher and what awaits approval
    Status,
    /// Check the policy file, and show it as it is understood
    Check { file: Option<PathBuf> },
    /// Approve a waiting operation and send it, or go through all that wait
    Approve(control::Approval),
    /// Block signing and cancel every order
    Stop,
    /// Lift a stop
    Resume,
    /// Close positions, by default all of them
    Close(control::Closing),
    /// List operations, newest first
    History(history::Options),
    /// Manage the tokens of agents that connect over HTTP
    #[command(subcommand)]
    Agent(Box<agent::Command>),
    /// Send all collateral, USDC and ETH to another address
    Sweep(sweep::Options),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(|error| ToolError::internal(error.to_string())).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        // A read of standard input would otherwise hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    note(format_args!("hashpower-executor: {} {}", error.cause, error.fix));
    ExitCode::FAILURE
}

async fn run(Cli { home, command }: Cli) -> ToolResult<()> {
    let home = Home::locate(home)?;
    match command {
        Command::Init(options) => setup::init(&home, &options).await,
        Command::Import(options) => setup::install(&home, &options, keys::from_input).map(drop),
        Command::Restore { file, options } => setup::install(&home, &options, || keys::decrypt(&file)).map(drop),
        Command::Backup { file } => setup::back_up(&home, &file),
        Command::Serve(options) => serve::run(&home, &options).await,
        Command::Watch { interval_ms } => {
            match watcher::watch(&open_to_sign(&home)?, Duration::from_millis(interval_ms)).await? {}
        }
        Command::Status => status::show(&open_to_look(&home)?).await,
        Command::Check { file } => status::check_policy(&file.unwrap_or_else(|| home.policy())),
        Command::Approve(approval) => control::approve(&home, &approval).await,
        Command::Stop => control::stop(&home).await,
        Command::Resume => open_to_look(&home)?.resume().map(|()| say("Trading may go on, within the policy.")),
        Command::Close(closing) => control::close(&open_to_sign(&home)?, &closing).await,
        Command::History(options) => history::show(&open_to_look(&home)?, &options).await,
        Command::Agent(command) => agent::run(&open_to_look(&home)?, *command),
        Command::Sweep(options) => sweep::run(&open_to_sign(&home)?, &options).await,
    }
}

/// The server's configuration. A home fixes the network, whatever the environment says.
fn app(settings: Option<&Settings>) -> ToolResult<Arc<App>> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    if let Some((settings, named)) = settings.zip(variable("HASHPOWER_ENV"))
        && named.parse().ok() != Some(settings.network)
    {
        let cause = format!("HASHPOWER_ENV names another network than this home's, which is {}.", settings.network);
        return Err(errors::setup(cause, "Unset it, or give each network its own --home."));
    }
    let config = Config::from_vars(|name| match (name, settings) {
        ("HASHPOWER_ENV", Some(settings)) => Some(settings.network.to_string()),
        ("HASHPOWER_SANDBOX_URL", Some(settings)) => variable(name).or_else(|| settings.sandbox_url.clone()),
        _ => variable(name),
    });
    let config = config.map_err(|error| errors::setup(format!("{error}."), "Correct the variable."))?;
    Ok(App::new(config, Arc::new(NativeHost::default())))
}

fn open(home: &Home, settings: &Settings, key: Option<PrivateKeySigner>) -> ToolResult<Executor> {
    Executor::open(home.clone(), app(Some(settings))?, settings.address, key)
}

fn open_to_look(home: &Home) -> ToolResult<Executor> {
    open(home, &home.require_settings()?, None)
}

fn open_to_sign(home: &Home) -> ToolResult<Executor> {
    let settings = home.require_settings()?;
    open(home, &settings, Some(keys::require(home, &settings)?))
}

/// An operation's result. Running a command again makes a new operation, so a tool's advice to repeat would be wrong.
fn conclude(report: OperationReport) -> ToolResult<OperationReport> {
    report.into_result().map_err(|error| match &*error.code {
        errors::OUTCOME_UNKNOWN => {
            let fix = "Do not send it again until `hashpower-executor history` shows its outcome. A running `serve` or \
                       `watch` sees it through.";
            ToolError { fix: fix.to_owned(), ..error }
        }
        _ => error,
    })
}

/// Prints a line. A reader that has gone, such as `head`, is no error.
fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn note(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Asks on the terminal. `None` if there is no clear answer, as when input has ended.
fn ask(question: impl Display) -> Option<bool> {
    let _ = write!(std::io::stderr(), "{question} [y/n] ");
    match std::io::stdin().lines().next()?.ok()?.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}

/// Prints rows under a header, in aligned columns.
fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut columns = tabwriter::TabWriter::new(std::io::stdout());
    let mut lines = std::iter::once(header.join("\t")).chain(rows.into_iter().map(|row| row.join("\t")));
    let _ = lines.try_for_each(|line| writeln!(columns, "{line}")).and_then(|()| columns.flush());
}
