//! The command line.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hashpower_mcp::entry::start_logging;
use hashpower_mcp::{ToolError, ToolResult};

use super::opening::{open_to_look, open_to_sign};
use super::setup::Wallet;
use super::terminal::{self, note, wants_json};
use super::{agent, control, events, history, hyperliquid, jobs, serve, setup, statement, status, sweep, watch};
use crate::home::{Home, keys};
use crate::model::JobId;

const ENVIRONMENT: &str = "\
Environment:
  HASHPOWER_RPC_URL            RPC URLs in order of preference, separated by commas
  HASHPOWER_SANDBOX_URL        Where hashpower-sandbox listens (default: as at init, or http://127.0.0.1:8545)
  HASHPOWER_PRIVATE_KEY        The key, for bots that keep none on disk
  HASHPOWER_HYPERLIQUID_URL    In place of Hyperliquid's own API for the home's network
  HASHPOWER_SIGNER_URL         The remote signer, for --key-store remote
  HASHPOWER_KEYSTORE_PASSWORD  The password of the keystore, or of a backup";

#[derive(Debug, Parser)]
#[command(version, about, after_help = ENVIRONMENT)]
struct Cli {
    /// The folder with the key, policy and journal [default: ~/.hashpower]
    #[arg(long, global = true, env = "HASHPOWER_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// Print one JSON object a line, a failure included, and any words to standard error
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Make a home folder, a key and a policy
    Init(setup::Init),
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
    /// Fire triggers, guard the margin and settle futures until stopped, or only send alerts for any wallet
    Watch(watch::Options),
    /// List events, or wait for the next
    Events(events::Options),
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
    /// Show each job's progress, and what it is waiting for
    Jobs(jobs::Listing),
    /// End a job and cancel its orders, leaving its positions
    StopJob { job: JobId },
    /// Let a paused job go on
    ResumeJob { job: JobId },
    /// List operations, newest first
    History(history::Options),
    /// Show what the account earned over a period, or write its ledger
    Statement(statement::Options),
    /// Manage the tokens of agents that connect over HTTP
    #[command(subcommand)]
    Agent(Box<agent::Command>),
    /// Set up trading of the bitcoin perpetual on Hyperliquid
    #[command(subcommand)]
    Hyperliquid(hyperliquid::Command),
    /// Send all collateral, USDC and ETH, or an amount of USDC, to another address
    Sweep(sweep::Options),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::set_json(cli.json);
    let _logging = start_logging();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(|error| ToolError::internal(error.to_string())).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        // A read of standard input would otherwise hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    note(format_args!("hashpower-executor: {} {}", error.cause, error.fix));
    if wants_json() {
        let _ = terminal::write(&format!("{}\n", error.to_json()));
    }
    ExitCode::FAILURE
}

async fn run(Cli { home, command, .. }: Cli) -> ToolResult<()> {
    let is_named = home.is_some();
    let home = Home::locate(home)?;
    match command {
        Command::Init(options) => setup::init(&home, &options).await,
        Command::Import(options) => setup::install(&home, &options, || Ok(Wallet::Key(keys::from_input()?))).map(drop),
        Command::Restore { file, options } => setup::restore(&home, &file, &options),
        Command::Backup { file } => setup::back_up(&home, &file),
        Command::Serve(options) => serve::run(&home, is_named, &options).await,
        Command::Watch(options) => watch::run(&home, &options).await,
        Command::Events(options) => events::show(&open_to_look(&home)?, &options).await,
        Command::Status => status::show(&open_to_look(&home)?).await,
        Command::Check { file } => status::check_policy(&home, file.as_deref()),
        Command::Approve(approval) => control::approve(&home, &approval).await,
        Command::Stop => control::stop(&home).await,
        Command::Resume => control::resume(&open_to_look(&home)?),
        Command::Close(closing) => control::close(&open_to_sign(&home)?, &closing).await,
        Command::Jobs(listing) => jobs::show(&open_to_look(&home)?, &listing),
        Command::StopJob { job } => jobs::stop(&home, job).await,
        Command::ResumeJob { job } => jobs::resume(&open_to_look(&home)?, job),
        Command::History(options) => history::show(&open_to_look(&home)?, &options).await,
        Command::Statement(options) => statement::show(&home, &options).await,
        Command::Agent(command) => agent::run(&open_to_look(&home)?, *command),
        Command::Hyperliquid(command) => hyperliquid::run(&home, &command).await,
        Command::Sweep(options) => sweep::run(&open_to_sign(&home)?, &options).await,
    }
}
