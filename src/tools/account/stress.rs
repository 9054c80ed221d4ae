//! `stress_account`.

use futures_util::future::{OptionFuture, join};
use hashpower_core::plan::{self, Scenario};
use hashpower_core::{BPS, DAY, Exchange, Intent, Price, Shocks, TimeInForce, Usdc, Venue, WAD, decimal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hyperliquid::{BothStressed, Stressable};
use crate::args::{self, Both, Count, ExpiryArg, PriceArg, QuantityArg, Wallet, zero_as_absent};
use crate::read::Request;
use crate::tools::{Fields, Report, Tool, omissions};
use crate::trade::{HyperliquidArg, MAX_BATCH, MarginSummary, WalletArg, check_form, limit_list, warn_of_scale};
use crate::{Context, ToolError, ToolResult};

const USUAL_MOVES_BPS: [i64; 7] = [-5_000, -2_500, -1_000, 0, 1_000, 2_500, 5_000];
const MAX_MOVES: usize = 50;
const MOVE_RANGE_BPS: std::ops::RangeInclusive<i64> = -9_999..=1_000_000;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StressArgs {
    /// -2000 is a 20% fall. More: Each gives a row. Default: 0 and 10, 25, 50% each way.
    pub price_moves_bps: Option<Vec<i64>>,
    /// More: A difficulty step; a rise lowers hashprice.
    pub difficulty_bps: Option<i64>,
    /// More: Margin shocks; 1500 is 15%. Default: the exchange's.
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub im_shock_bps: Option<Count<0, 10_000>>,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub mm_shock_bps: Option<Count<0, 10_000>>,
    pub funding_days: Option<Count<0, 3_650>>,
    /// Taken as filled. More: Each fills at its price, which is the mark by default.
    #[serde(default)]
    pub orders: Vec<Hypothetical>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hypothetical {
    pub venue: Venue,
    pub expiration_at: Option<ExpiryArg>,
    #[serde(default, deserialize_with = "zero_as_absent")]
    pub price: Option<PriceArg>,
    pub quantity: QuantityArg,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stress {
    pub wallet: Wallet,
    pub index_price: Price,
    /// With the hypothetical orders and the shocks, at today's price.
    pub base: MarginSummary,
    pub scenarios: Vec<Row>,
    pub exact: bool,
    pub note: &'static str,
    pub chain_head: String,
    /// A sentence on shocks below the exchange's, after a space.
    #[serde(skip)]
    lowered_shocks: String,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub price_move_bps: i64,
    pub index_price: Price,
    /// The change in equity from now, with fees and funding.
    pub pnl: Usdc,
    pub funding_paid: Usdc,
    pub initial_margin: Usdc,
    pub maintenance_margin: Usdc,
    pub liquidatable: bool,
    /// To escape liquidation.
    pub top_up: Usdc,
    /// To be able to trade and withdraw.
    pub top_up_to_initial: Usdc,
    #[serde(flatten)]
    pub both: Option<BothStressed>,
}

impl Report for Stress {
    const BRIEF: Option<fn(&mut Fields)> = Some(omissions::stress);

    fn summary(&self) -> String {
        let fatal = self.scenarios.iter().filter(|row| row.liquidatable).count();
        let outcome = match self.scenarios.iter().max_by_key(|row| row.top_up).filter(|_| fatal > 0) {
            Some(worst) => format!(
                "Liquidatable in {fatal} of {} scenarios; the worst, at {}, needs {} more collateral.",
                self.scenarios.len(),
                worst.index_price.dollars(),
                worst.top_up.dollars_rounded_up()
            ),
            None if self.base.thin_cushion().is_some() => {
                format!("These scenarios pass, yet the account is not safe: {}.", self.base.liquidation())
            }
            None => format!(
                "Survives every scenario with {} of collateral; {}.",
                self.base.balance.dollars(),
                self.base.liquidation()
            ),
        };
        let both: Vec<_> = self.scenarios.iter().filter_map(|row| row.both).collect();
        if both.is_empty() {
            return outcome + &self.lowered_shocks;
        }
        format!("On Hashpower: {outcome}{}{}", self.lowered_shocks, BothStressed::in_brief(&both))
    }
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "stress_account",
        "Stress an account",
        "Margin, PnL and top-up needed under price moves and other shocks. More: Those are a difficulty step, \
         raised margin shocks, funding and hypothetical trades.",
        stress_account,
    )
}

async fn stress_account(
    cx: &Context,
    Both(who, Both(args, second)): Both<WalletArg, Both<StressArgs, HyperliquidArg>>,
) -> ToolResult<Stress> {
    let moves = args.price_moves_bps.as_deref().filter(|moves| !moves.is_empty()).unwrap_or(&USUAL_MOVES_BPS);
    limit_list("priceMovesBps", moves, MAX_MOVES)?;
    limit_list("orders", &args.orders, MAX_BATCH)?;
    moves.iter().try_for_each(|bps| check_move("priceMovesBps", *bps))?;
    let difficulty_bps = args.difficulty_bps.unwrap_or_default();
    check_move("difficultyBps", difficulty_bps)?;

    let wallet = who.address(cx)?;
    let request = Request::wallet(wallet);
    let second = OptionFuture::from(second.address(cx, wallet).map(|account| Stressable::read(cx, account)));
    let (portfolio, second) = join(request.load(cx), second).await;
    let portfolio = portfolio?;
    let exact = portfolio.warn_of_estimates(cx);
    let mut exchange = portfolio.at_last_price();
    let equity = exchange.equity(wallet)?;
    // A fee takes no more than the balance, so the trades run on a loan, and the top-up then covers all that they cost.
    exchange.credit(wallet, Usdc::AMPLE)?;
    for order in &args.orders {
        let intent = order.intent(&exchange)?;
        warn_of_scale(cx, &intent);
        exchange.assume_fill(wallet, intent.market, intent.price, intent.quantity)?;
    }
    exchange.credit(wallet, Usdc::AMPLE.negated())?;
    let shock = |bps: Option<Count<0, 10_000>>| bps.map(|bps| i128::from(bps.0) * (WAD / BPS));
    let maintenance = shock(args.mm_shock_bps).unwrap_or(exchange.shocks.maintenance);
    exchange.shocks =
        Shocks { initial: shock(args.im_shock_bps).unwrap_or(exchange.shocks.initial.max(maintenance)), maintenance };

    let funding_seconds = args.funding_days.map_or(0, |days| u64::from(days.0) * DAY);
    let row = |&price_move_bps: &i64| -> ToolResult<Row> {
        let stressed = plan::stress(
            &exchange,
            wallet,
            &Scenario { price_move_bps, difficulty_bps, shocks: None, funding_seconds },
        )?;
        let top_up = stressed.top_up(stressed.margins.maintenance);
        let pnl = stressed.equity.checked_sub(equity)?;
        let with_second = |second: &Option<Stressable>| {
            let row = second.as_ref().map(|second| second.row(price_move_bps, funding_seconds)).transpose()?;
            BothStressed::new(pnl, top_up, row)
        };
        Ok(Row {
            price_move_bps,
            index_price: stressed.index,
            pnl,
            funding_paid: stressed.funding,
            initial_margin: stressed.margins.initial,
            maintenance_margin: stressed.margins.maintenance,
            liquidatable: !top_up.is_zero(),
            top_up,
            top_up_to_initial: stressed.top_up(stressed.margins.initial),
            both: second.as_ref().map(with_second).transpose()?,
        })
    };
    Ok(Stress {
        wallet: Wallet(wallet),
        index_price: exchange.index()?,
        base: MarginSummary::of(&exchange, wallet)?,
        scenarios: moves.iter().map(row).collect::<ToolResult<_>>()?,
        exact,
        note: "Resting orders are margined but do not fill, no future expires, and funding runs at today's rate.",
        chain_head: portfolio.head.number.to_string(),
        lowered_shocks: lowered_shocks(portfolio.exchange.shocks, exchange.shocks),
    })
}

/// Shocks below the exchange's make an account look safer than it is.
fn lowered_shocks(real: Shocks, assumed: Shocks) -> String {
    let percent = |shock: i128| decimal::format(shock / (WAD / BPS), 2);
    let shocks = [("initial", real.initial, assumed.initial), ("maintenance", real.maintenance, assumed.maintenance)];
    let lowered = shocks.into_iter().filter(|(_, real, assumed)| assumed < real).map(|(name, real, assumed)| {
        format!(
            " That is with the {name} shock lowered to {}% from the exchange's {}%.",
            percent(assumed),
            percent(real)
        )
    });
    lowered.collect()
}

impl Hypothetical {
    fn intent(&self, exchange: &Exchange) -> ToolResult<Intent> {
        let market = args::market(self.venue, self.expiration_at)?;
        let quantity = self.quantity.0;
        let mark = exchange.mark(market)?.for_side(quantity.side());
        let price = self.price.map_or(mark, |price| price.0);
        let intent = Intent { market, price, quantity, time_in_force: TimeInForce::Gtc };
        check_form(exchange, &intent)?;
        Ok(intent)
    }
}

fn check_move(field: &str, bps: i64) -> ToolResult<()> {
    if MOVE_RANGE_BPS.contains(&bps) {
        return Ok(());
    }
    let problem = format!("must be from {} to {}.", MOVE_RANGE_BPS.start(), MOVE_RANGE_BPS.end());
    Err(ToolError::argument(field, problem, "Use basis points: -2000 is a fall of 20%."))
}
