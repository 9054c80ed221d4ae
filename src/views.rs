//! The MCP App views and the browser's pages, each served as one self-contained HTML document.
//!
//! A view draws its tool's ordinary result, so a call costs the same whether or not anyone sees a picture.

use serde_json::Value;

/// The MIME type by which a host knows an MCP App.
pub const MIME_TYPE: &str = "text/html;profile=mcp-app";

/// The view of `get_market_snapshot`.
pub const MARKET: &str = "ui://hashpower/market";
/// The view of `get_account`.
pub const ACCOUNT: &str = "ui://hashpower/account";
/// The view of `plan_hedge`.
pub const HEDGE: &str = "ui://hashpower/hedge";

macro_rules! source {
    ($file:literal) => {
        include_str!(concat!("../views/", $file))
    };
}

// Statics, so that the program holds one copy of each.
static BASE_STYLE: &str = source!("views.css");
static CHART_STYLE: &str = source!("charts.css");
static PAGE_STYLE: &str = source!("controls.css");
static BASE_SCRIPTS: [&str; 3] = [source!("format.js"), source!("dom.js"), source!("orders.js")];
static CHART_SCRIPTS: [&str; 3] = [source!("axes.js"), source!("plot.js"), source!("charts.js")];
static PAGE_SCRIPTS: [&str; 2] = [source!("update.js"), source!("wallet.js")];
static PRACTICE_SCRIPT: &str = source!("practice.js");
static HOST_SCRIPT: &str = source!("host.js");
static MARKET_SCRIPT: &str = source!("market.js");
static ACCOUNT_SCRIPT: &str = source!("account.js");
static HEDGE_SCRIPT: &str = source!("hedge.js");
static BITCOIN_SCRIPT: &str = source!("bitcoin.js");

/// A picture of one tool's result, for hosts that show MCP Apps.
#[derive(Debug)]
pub struct View {
    pub uri: &'static str,
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    scripts: &'static [&'static str],
    /// The function that `scripts` export.
    renderer: &'static str,
    /// The tool that it asks for the full form of a brief result.
    tool: &'static str,
}

pub static VIEWS: [View; 3] = [
    View {
        uri: MARKET,
        name: "market-view",
        title: "Hashpower market",
        description: "Hashprice candles, book depth and the forward curve",
        scripts: &[MARKET_SCRIPT],
        renderer: "renderMarket",
        tool: "get_market_snapshot",
    },
    View {
        uri: ACCOUNT,
        name: "account-view",
        title: "Hashpower account",
        description: "Margin against hashprice, with both liquidation bounds",
        scripts: &[ACCOUNT_SCRIPT],
        renderer: "renderAccount",
        tool: "get_account",
    },
    View {
        uri: HEDGE,
        name: "hedge-view",
        title: "Hashpower hedge plan",
        description: "A hedge plan's payoff, strip and collateral",
        scripts: &[BITCOIN_SCRIPT, HEDGE_SCRIPT],
        renderer: "renderHedge",
        tool: "plan_hedge",
    },
];

impl View {
    pub fn html(&self) -> String {
        let start = format!("showToolResults({:?}, {});", self.tool, self.renderer);
        let scripts = [&CHART_SCRIPTS[..], self.scripts, &[HOST_SCRIPT, &start]].concat();
        document(self.title, "", CHART_STYLE, r#"<main class="framed"></main>"#, &scripts)
    }
}

/// A page for a browser.
#[derive(Debug)]
pub struct Page {
    title: &'static str,
    /// Charts place their marks with style attributes, which the page's policy must then allow.
    pub has_charts: bool,
    style: &'static str,
    body: &'static str,
    scripts: &'static [&'static str],
}

/// `/`: a hedge calculator, the connected account, the market and client set-up.
pub static HOME: Page = Page {
    title: "Hashpower: fix your mining revenue",
    has_charts: true,
    style: source!("page.css"),
    body: source!("page.html"),
    scripts: &[
        MARKET_SCRIPT,
        ACCOUNT_SCRIPT,
        BITCOIN_SCRIPT,
        HEDGE_SCRIPT,
        source!("outlook.js"),
        source!("statement.js"),
        source!("panel.js"),
        source!("holder.js"),
        source!("sites.js"),
        source!("form.js"),
        source!("calculator.js"),
        source!("connect.js"),
        source!("page.js"),
    ],
};

/// `/sign`: what a signing link would do, and sending it from the reader's own wallet.
pub static SIGN: Page = Page {
    title: "Hashpower: review and sign",
    has_charts: false,
    style: source!("sign/page.css"),
    body: source!("sign/page.html"),
    scripts: &[
        source!("sign/api.js"),
        source!("sign/history.js"),
        source!("sign/sending.js"),
        source!("sign/following.js"),
        source!("sign/drawing.js"),
        source!("sign/elsewhere.js"),
        source!("sign/signing.js"),
        source!("sign/main.js"),
    ],
};

impl Page {
    /// The response's policy lets only what has `nonce` run. The scripts read `settings`.
    pub fn html(&self, nonce: &str, settings: &Value, offers_practice: bool) -> String {
        let settings = settings.to_string().replace('<', "\\u003c");
        let body = format!(r#"{}<script type="application/json" id="settings">{settings}</script>"#, self.body);
        let (chart_style, chart_scripts): (_, &[&str]) =
            if self.has_charts { (CHART_STYLE, &CHART_SCRIPTS) } else { ("", &[]) };
        let practice: &[&str] = if offers_practice { &[PRACTICE_SCRIPT] } else { &[] };
        let scripts = [chart_scripts, &PAGE_SCRIPTS, practice, self.scripts].concat();
        document(self.title, nonce, &[chart_style, PAGE_STYLE, self.style].concat(), &body, &scripts)
    }
}

fn document(title: &str, nonce: &str, style: &str, body: &str, scripts: &[&str]) -> String {
    let module: String = BASE_SCRIPTS.iter().chain(scripts).map(|script| without_imports(script)).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style nonce="{nonce}">{BASE_STYLE}{style}</style>
</head>
<body>
{body}
<script type="module" nonce="{nonce}">{module}</script>
</body>
</html>
"#
    )
}

/// A script without its leading imports. They exist for the type checker: once joined, the scripts share one scope.
fn without_imports(mut script: &str) -> &str {
    while let Some((_, rest)) = script.strip_prefix("import ").and_then(|import| import.split_once(';')) {
        script = rest.trim_start();
    }
    script
}
