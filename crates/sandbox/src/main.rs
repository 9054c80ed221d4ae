//! `hashpower-sandbox`: runs the sandbox, sends a command to a running one, or backtests a hedge.

mod cli;

use std::error::Error;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hashpower_sandbox::backtest;

use cli::{Command, HyperliquidCommand, ServeArguments};

/// A local Hashpower exchange for offline use and paper trading.
///
/// With no command it serves JSON-RPC and the subgraphs on loopback until it is stopped.
#[derive(Debug, Parser)]
#[command(version)]
struct Cli {
    /// The port to serve on, where 0 takes a free one, or that a command goes to [default: 8545]
    #[arg(long, global = true)]
    port: Option<u16>,
    #[command(flatten)]
    serving: ServeArguments,
    #[command(subcommand)]
    command: Option<Task>,
}

#[derive(Debug, Subcommand)]
enum Task {
    #[command(flatten)]
    Steer(Command),
    /// Steer the Hyperliquid that the sandbox serves
    #[command(subcommand)]
    Hyperliquid(HyperliquidCommand),
    Backtest(Box<backtest::Arguments>),
}

fn main() -> ExitCode {
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .with_max_level(tracing::Level::INFO)
        .log_internal_errors(false)
        .init();
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            writeln!(io::stderr(), "hashpower-sandbox: {failure}").ok();
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { port, serving, command }: Cli) -> Result<(), Box<dyn Error>> {
    let has_serving_options = serving != Cli::parse_from([""]).serving;
    match command {
        Some(Task::Backtest(_)) if has_serving_options => {
            Err("backtest starts no sandbox, so its options go after the word backtest".into())
        }
        Some(Task::Backtest(arguments)) => Ok(print(backtest::run(&arguments)?.trim_end())?),
        Some(Task::Steer(_) | Task::Hyperliquid(_)) if has_serving_options => {
            Err("a command goes to a running sandbox, so of these options it takes only --port".into())
        }
        Some(Task::Steer(command)) => Ok(print(&command.run(port)?)?),
        Some(Task::Hyperliquid(command)) => Ok(print(&command.run(port)?)?),
        None => {
            let sandbox = serving.start(port)?;
            print(&format!("hashpower-sandbox is ready at {}", sandbox.url()))?;
            // Every change is saved before it is answered, so a signal may end the process at any moment.
            loop {
                std::thread::park();
            }
        }
    }
}

/// A reader that has gone, as `head` goes, is no failure.
fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
