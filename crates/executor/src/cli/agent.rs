//! `agent add`, `set`, `list` and `revoke`.

use hashpower_core::{DAY, Timestamp, Usdc, Venue};
use hashpower_mcp::spreadsheet::dollars;
use hashpower_mcp::{ToolError, ToolResult};
use serde_json::{Value, json};

use super::errors;
use super::terminal::{answer, note, say, table, wants_json};
use crate::engine::Executor;
use crate::model::{ACTIONS, Agent, AgentScope, AnyVenue, Caps, Hours, WallTime, new_token, token_hash, utc};
use crate::policy::{parse_amount, parse_time};

const MAX_NAME_BYTES: usize = 32;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a token and print it, this once
    Add {
        name: String,
        #[command(flatten)]
        limits: Limits,
    },
    /// Change an agent's scope. Its token stays
    Set {
        name: String,
        #[command(flatten)]
        limits: Limits,
    },
    List,
    /// End a token for good
    Revoke {
        name: String,
    },
}

/// The owner's policy applies as well, so none of these can widen it.
#[derive(Debug, clap::Args)]
pub struct Limits {
    /// perps, futures, hyperliquid [default: perps,futures]
    #[arg(long, value_delimiter = ',')]
    venues: Option<Vec<AnyVenue>>,
    /// The tools that may sign; bare for none [default: place_order,modify_order,close_position,set_tpsl]
    #[arg(long, value_delimiter = ',', num_args = 0.., value_parser = ACTIONS)]
    actions: Option<Vec<String>>,
    /// When it may add risk, in UTC, such as 09:00-17:30; 00:00-24:00 is always
    #[arg(long)]
    hours: Option<Hours>,
    /// When the token ends, such as 2027-03-31 [default: in 30 days]
    #[arg(long, value_parser = parse_time)]
    expires: Option<Timestamp>,
    /// Have the watcher cancel its orders after this long without a request, and when its token ends; 0 is off
    #[arg(long)]
    heartbeat_seconds: Option<u32>,
    #[arg(long, value_parser = parse_amount)]
    max_order_usdc: Option<Usdc>,
    #[arg(long, value_parser = parse_amount)]
    max_daily_usdc: Option<Usdc>,
    /// It may not take the whole wallet's gross position above this
    #[arg(long, value_parser = parse_amount)]
    max_position_usdc: Option<Usdc>,
    #[arg(long, value_parser = parse_amount)]
    max_daily_deposit_usdc: Option<Usdc>,
    #[arg(long)]
    max_orders_per_minute: Option<u32>,
}

impl Limits {
    fn over(self, scope: AgentScope) -> AgentScope {
        let (venues, on_hyperliquid) = self.venues.map_or((scope.venues, scope.on_hyperliquid), AnyVenue::split);
        AgentScope {
            venues,
            on_hyperliquid,
            actions: self.actions.unwrap_or(scope.actions),
            hours: self.hours.or(scope.hours),
            expires: self.expires.unwrap_or(scope.expires),
            heartbeat_seconds: self.heartbeat_seconds.unwrap_or(scope.heartbeat_seconds),
            caps: Caps {
                order: self.max_order_usdc.or(scope.caps.order),
                daily: self.max_daily_usdc.or(scope.caps.daily),
                position: self.max_position_usdc.or(scope.caps.position),
                daily_deposit: self.max_daily_deposit_usdc.or(scope.caps.daily_deposit),
                orders_per_minute: self.max_orders_per_minute.or(scope.caps.orders_per_minute),
            },
        }
    }
}

pub fn run(executor: &Executor, command: Command) -> ToolResult<()> {
    let journal = &executor.journal;
    let now = executor.now();
    let named = |name: &str| {
        let unknown = || ToolError::new(ToolError::NOT_FOUND, "No agent has that name.", "See `agent list`.");
        journal.agent(name)?.ok_or_else(unknown)
    };
    let subject = match &command {
        Command::Add { name, .. } | Command::Set { name, .. } | Command::Revoke { name } => Some(name.clone()),
        Command::List => None,
    };
    match command {
        Command::Add { name, limits } => {
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
                let fix = format!("Use up to {MAX_NAME_BYTES} letters, digits, hyphens and underscores.");
                return Err(errors::setup("That name cannot be used.", fix));
            }
            let token = new_token();
            if !journal.add_agent(&name, token_hash(&token), limits.over(default_scope(now)))? {
                return Err(errors::setup(format!("There is or was an agent named {name}."), "Choose another name."));
            }
            answer(json!({ "name": name, "token": token }), |_| say(&token))?;
            note("This token is shown only now. The agent sends it as `Authorization: Bearer TOKEN`.");
        }
        Command::Set { name, limits } => {
            let agent = named(&name)?;
            let agent = Agent { scope: limits.over(agent.scope), ..agent };
            journal.save_agent(&agent)?;
            list(vec![agent], now)?;
        }
        Command::List => list(journal.agents()?, now)?,
        Command::Revoke { name } => {
            let agent = Agent { revoked: true, ..named(&name)? };
            journal.save_agent(&agent)?;
            let orders =
                if agent.scope.heartbeat_seconds > 0 { "The watcher cancels its orders" } else { "Its orders stay" };
            answer(as_json(&agent, now), |_| {
                say(format_args!("{name} is revoked. {orders}, and its positions and triggers stay."));
            })?;
        }
    }
    if let Some(name) = subject
        && named(&name)?.scope.heartbeat_seconds > 0
        && let Some(problem) = executor.watcher_status()?.problem()
    {
        note(format_args!("Warning: {problem} Without one, nothing cancels this agent's orders."));
    }
    Ok(())
}

fn default_scope(now: WallTime) -> AgentScope {
    let actions = ["place_order", "modify_order", "close_position", "set_tpsl"].map(String::from).into();
    let expires = Timestamp::new(now.seconds().get() + 30 * DAY);
    AgentScope { venues: Venue::ALL.into(), actions, expires, ..AgentScope::default() }
}

/// Its caps are in plain USDC, as its options and `get_limits` give them.
fn as_json(agent: &Agent, now: WallTime) -> Value {
    let AgentScope { caps, hours, .. } = &agent.scope;
    json!({
        "name": agent.name,
        "lapsed": agent.lapse(now).map(|lapse| lapse.to_string()),
        "expires": utc(agent.scope.expires),
        "venues": AnyVenue::names(&agent.scope.venues, agent.scope.on_hyperliquid),
        "actions": agent.scope.actions,
        "hoursUtc": hours.map(|hours| hours.to_string()),
        "heartbeatSeconds": agent.scope.heartbeat_seconds,
        "maxOrderUsdc": caps.order.map(dollars),
        "maxDailyUsdc": caps.daily.map(dollars),
        "maxPositionUsdc": caps.position.map(dollars),
        "maxDailyDepositUsdc": caps.daily_deposit.map(dollars),
        "maxOrdersPerMinute": caps.orders_per_minute,
    })
}

fn list(agents: Vec<Agent>, now: WallTime) -> ToolResult<()> {
    if wants_json() {
        return agents.iter().try_for_each(|agent| answer(as_json(agent, now), drop));
    }
    let or_dash = |value: Option<String>| value.unwrap_or_else(|| "-".to_owned());
    let row = |agent: Agent| {
        let state =
            agent.lapse(now).map_or_else(|| format!("until {}", utc(agent.scope.expires)), |lapse| lapse.to_string());
        let scope = agent.scope;
        let [order, daily, position, deposit] =
            [scope.caps.order, scope.caps.daily, scope.caps.position, scope.caps.daily_deposit]
                .map(|limit| or_dash(limit.map(Usdc::dollars)));
        [
            agent.name,
            state,
            AnyVenue::names(&scope.venues, scope.on_hyperliquid).join(","),
            or_dash(scope.hours.map(|hours| hours.to_string())),
            order,
            daily,
            position,
            deposit,
            or_dash(scope.caps.orders_per_minute.map(|most| most.to_string())),
            or_dash((scope.heartbeat_seconds > 0).then(|| format!("{} s", scope.heartbeat_seconds))),
            scope.actions.join(","),
        ]
    };
    let header = [
        "name",
        "token",
        "venues",
        "hours",
        "order",
        "daily",
        "position",
        "deposit",
        "per minute",
        "heartbeat",
        "actions",
    ];
    table(header, agents.into_iter().map(row));
    Ok(())
}
