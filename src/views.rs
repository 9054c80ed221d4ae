//! The MCP App views and the browser page, each served as one self-contained HTML document.
//!
//! A view draws its tool's ordinary result, so a call costs the same whether or not anyone sees a picture.

/// The MIME type by which a host knows an MCP App.
pub const MIME_TYPE: &str = "text/html;profile=mcp-app";

/// The view of `get_market_snapshot`.
pub const MARKET: &str = "ui://hashpower/market";
/// The view of `get_account`.
pub const ACCOUNT: &str = "ui://hashpower/account";
/// The view of `plan_hedge`.
pub const HEDGE: &str = "ui://hashpower/hedge";

/// The page's `Content-Security-Policy`: it talks only to its own origin, and no string can become markup.
pub const PAGE_POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
    img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

macro_rules! source {
    ($file:literal) => {
        include_str!(concat!("../views/", $file))
    };
}

// Statics, so that the program holds one copy of each.
static STYLE: &str = concat!(source!("views.css"), source!("charts.css"));
static SHARED_SCRIPTS: [&str; 6] = [
    source!("format.js"),
    source!("dom.js"),
    source!("axes.js"),
    source!("plot.js"),
    source!("charts.js"),
    source!("orders.js"),
];
static HOST_SCRIPT: &str = source!("host.js");
static MARKET_SCRIPT: &str = source!("market.js");
static HEDGE_SCRIPT: &str = source!("hedge.js");

/// A picture of one tool's result, for hosts that show MCP Apps.
#[derive(Debug)]
pub struct View {
    pub uri: &'static str,
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    script: &'static str,
    /// The function that `script` exports.
    renderer: &'static str,
}

pub static VIEWS: [View; 3] = [
    View {
        uri: MARKET,
        name: "market-view",
        title: "Hashpower market",
        description: "Hashprice candles, book depth and the forward curve",
        script: MARKET_SCRIPT,
        renderer: "renderMarket",
    },
    View {
        uri: ACCOUNT,
        name: "account-view",
        title: "Hashpower account",
        description: "Margin against hashprice, with both liquidation bounds",
        script: source!("account.js"),
        renderer: "renderAccount",
    },
    View {
        uri: HEDGE,
        name: "hedge-view",
        title: "Hashpower hedge plan",
        description: "A hedge plan's payoff, strip and collateral",
        script: HEDGE_SCRIPT,
        renderer: "renderHedge",
    },
];

impl View {
    pub fn html(&self) -> String {
        let start = format!("showToolResults({});", self.renderer);
        document(self.title, "", r#"<main class="framed"></main>"#, &[HOST_SCRIPT, self.script, &start])
    }
}

/// What a browser gets at `/`: the live market, a hedge calculator and client set-up.
pub fn page() -> String {
    let scripts = [
        MARKET_SCRIPT,
        HEDGE_SCRIPT,
        source!("update.js"),
        source!("panel.js"),
        source!("form.js"),
        source!("calculator.js"),
        source!("connect.js"),
        source!("page.js"),
    ];
    document("Hashpower: fix your mining revenue", source!("page.css"), source!("page.html"), &scripts)
}

fn document(title: &str, style: &str, body: &str, scripts: &[&str]) -> String {
    let module: String = SHARED_SCRIPTS.iter().chain(scripts).map(|script| without_imports(script)).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{STYLE}{style}</style>
</head>
<body>
{body}
<script type="module">{module}</script>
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
