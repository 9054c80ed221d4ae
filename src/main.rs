//! `hashpower-mcp`: the server over stdio or HTTP, and a check of a deployed one.

mod smoke;

use std::error::Error;
use std::io::IsTerminal;
use std::net::{IpAddr, Ipv4Addr};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, Subcommand, ValueEnum};
use hashpower_mcp::config::ConfigError;
use hashpower_mcp::entry::{MeasuredHost, NativeHost, listen, start_logging};
use hashpower_mcp::mcp::{Server, stdio};
use hashpower_mcp::{App, Config, Context};
use tokio::net::TcpListener;

const DEFAULT_PORT: u16 = 8080;

const ENVIRONMENT: &str = "\
Environment:
  HASHPOWER_ENV              testnet (default), mainnet or sandbox
  HASHPOWER_RPC_URL          RPC URLs in order of preference, separated by commas
  HASHPOWER_TOOLS            Which tools to list: all (default), miner, trader or reader
  HASHPOWER_SANDBOX_URL      Where hashpower-sandbox listens (default http://127.0.0.1:8545)
  HASHPOWER_PUBLIC_URL       The deployment whose /sign page signing links open
  HASHPOWER_DOCS_URL         The exchange's docs site
  HASHPOWER_HYPERLIQUID_URL  Hyperliquid's API (default: its network of the same name)
  HASHPOWER_ALLOWED_ORIGINS  Web origins that may call over HTTP, separated by commas
  HASHPOWER_SHARE_MS         How long market reads are shared (default 1000)
  HASHPOWER_STATEMENT_ROWS   Rows of history that one get_statement call reads (default 50000)
  HASHPOWER_ORACLES_SUBGRAPH_URL, HASHPOWER_PERPS_SUBGRAPH_URL, HASHPOWER_FUTURES_SUBGRAPH_URL,
  HASHPOWER_VAULT_SUBGRAPH_URL, HASHPOWER_POINTS_SUBGRAPH_URL";

#[derive(Debug, Parser)]
#[command(version, about, after_help = ENVIRONMENT, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// How to serve [default: $HASHPOWER_TRANSPORT, or stdio]
    #[arg(long, ignore_case = true)]
    transport: Option<Transport>,
    /// The address for HTTP to listen on [default: $HASHPOWER_HOST, or 127.0.0.1]
    #[arg(long)]
    host: Option<IpAddr>,
    /// The port for HTTP [default: $PORT, $HASHPOWER_PORT, or 8080]
    #[arg(long)]
    port: Option<u16>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Call every read tool of a deployment, and report what differs from this release or from another server
    Smoke(smoke::Smoke),
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Transport {
    Stdio,
    Http,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let _logging = start_logging();
    run(Cli::parse()).await.unwrap_or_else(|error| {
        eprintln!("hashpower-mcp: {error}");
        ExitCode::FAILURE
    })
}

async fn run(cli: Cli) -> Result<ExitCode, Box<dyn Error>> {
    if let Some(Command::Smoke(smoke)) = &cli.command {
        return Ok(if smoke.run().await? { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let config = Config::from_vars(|name| std::env::var(name).ok())?;
    let server = Arc::new(Server::keyless(config.network));

    let read_transport = |text: &str| Transport::from_str(text, true).ok();
    match setting(cli.transport, &["HASHPOWER_TRANSPORT"], "stdio or http", read_transport)? {
        None | Some(Transport::Stdio) => {
            if std::io::stdin().is_terminal() {
                eprintln!("{} is waiting for an MCP client on standard input. See --help.", server.name());
            }
            let app = App::new(config, Arc::new(NativeHost::reading_ahead()));
            stdio::serve(&server, || Context::new(&app)).await?;
        }
        Some(Transport::Http) => {
            let host = setting(cli.host, &["HASHPOWER_HOST"], "an IP address", |text| text.parse().ok())?;
            let port = setting(cli.port, &["PORT", "HASHPOWER_PORT"], "from 0 to 65535", |text| text.parse().ok())?;
            let host = host.unwrap_or(Ipv4Addr::LOCALHOST.into());
            let port = port.unwrap_or(DEFAULT_PORT);
            let listener = TcpListener::bind((host, port))
                .await
                .map_err(|error| format!("cannot listen on {host} port {port}: {error}. Choose another with --port"))?;
            eprintln!("{} is listening on http://{}", server.name(), listener.local_addr()?);
            let measured = Arc::new(MeasuredHost::new(&config, &server));
            let app = App::new(config, measured.clone());
            listen(listener, move |request| {
                let measured = Arc::clone(&measured);
                let server = Arc::clone(&server);
                let cx = Context::new(&app);
                async move { measured.respond(&server, &cx, request).await }
            })
            .await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A flag's value, or else that of the first variable that is not blank. Clap's own `env` would refuse a blank one,
/// and an unrelated `PORT` would stop a stdio server.
fn setting<T>(
    flag: Option<T>,
    variables: &[&str],
    expected: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, ConfigError> {
    let set = |name: &&str| {
        std::env::var(name).ok().filter(|value| !value.trim().is_empty()).map(|value| (name.to_string(), value))
    };
    match variables.iter().find_map(set).filter(|_| flag.is_none()) {
        Some((name, value)) => {
            read(value.trim()).map(Some).ok_or_else(|| ConfigError::new(&name, format!("must be {expected}")))
        }
        None => Ok(flag),
    }
}
