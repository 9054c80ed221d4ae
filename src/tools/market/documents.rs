//! The market's rules, compiled in: `get_market_rules`, `get_margin_model` and `get_units_and_scaling`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{NoArgs, Slug};
use crate::documents::{DOCUMENTS, Document};
use crate::tools::{Effect, Markdown, Report, Tool};
use crate::upstream::Sharing;
use crate::{Context, ToolError, ToolResult, VERSION};

/// When the documents were last held against the contracts.
const REVISED_AT: &str = "2027-01-01T00:00:00.000Z";

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Entry {
    slug: &'static str,
    title: &'static str,
    topic: &'static str,
    blurb: &'static str,
    path: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct RulesArgs {
    /// More: Omit for the list.
    slug: Option<Slug>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Rules {
    #[serde(rename_all = "camelCase")]
    Index {
        docs_url: String,
        hint: &'static str,
        documents: Vec<Entry>,
        r#ref: String,
        generated_at: &'static str,
    },
    Page {
        slug: String,
        markdown: String,
    },
}

pub(super) fn market_rules_tool() -> Tool {
    Tool::new("get_market_rules", "Market rules", "List the rule documents, or read one by slug.", get_market_rules)
}

async fn get_market_rules(cx: &Context, args: RulesArgs) -> ToolResult<Rules> {
    let Some(Slug(slug)) = args.slug else {
        return Ok(Rules::Index {
            docs_url: cx.config().docs_url.clone(),
            hint: "Call again with a slug to read that document. A slug not listed here is fetched from docsUrl.",
            documents: DOCUMENTS
                .iter()
                .map(|&Document { slug, title, topic, blurb, .. }| Entry {
                    slug,
                    title,
                    topic,
                    blurb,
                    path: path(slug),
                })
                .collect(),
            r#ref: format!("v{VERSION}"),
            generated_at: REVISED_AT,
        });
    };
    let markdown = match built_in(&slug) {
        Some(text) => text.to_owned(),
        None => fetch(cx, &slug).await?,
    };
    Ok(Rules::Page { slug, markdown })
}

fn built_in(slug: &str) -> Option<&'static str> {
    DOCUMENTS.iter().find(|document| document.slug == slug).map(|document| document.text)
}

fn path(slug: &str) -> String {
    format!("/semantics/{slug}.md")
}

async fn fetch(cx: &Context, slug: &str) -> ToolResult<String> {
    let known = DOCUMENTS.iter().map(|document| document.slug).collect::<Vec<_>>().join(", ");
    let page = cx.fetch_doc(&path(slug), Sharing::Shared).await.map_err(|error| ToolError {
        cause: format!("`slug` \"{slug}\" is not built in. {}", error.cause),
        fix: format!("Retry shortly, or use one of: {known}."),
        ..error
    })?;
    // A site may answer a missing page with its home page.
    let is_html = |page: &str| page.trim_start().get(..9).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype"));
    page.filter(|page| !is_html(page)).ok_or_else(|| {
        let cause = format!("`slug` \"{slug}\" names no document here or on the docs site (404).");
        ToolError::new(ToolError::NOT_FOUND, cause, format!("Use one of: {known}."))
    })
}

impl Report for Rules {
    fn summary(&self) -> String {
        match self {
            Self::Index { documents, .. } => format!("{} documents describe the market's rules.", documents.len()),
            Self::Page { slug, .. } => format!("The document {slug}."),
        }
    }

    fn markdown(&self) -> Option<&str> {
        if let Self::Page { markdown, .. } = self { Some(markdown) } else { None }
    }
}

pub(super) fn margin_model_tool() -> Tool {
    Tool::new("get_margin_model", "Margin model", "How margin and liquidation work.", get_margin_model)
        .effect(Effect::Local)
}

async fn get_margin_model(_: &Context, _: NoArgs) -> ToolResult<Markdown> {
    Ok(bundle("Margin model", &["perps-margin-and-liquidation", "futures-margin"]))
}

pub(super) fn units_and_scaling_tool() -> Tool {
    Tool::new(
        "get_units_and_scaling",
        "Units and scaling",
        "Contract size and number scales. More: It covers every price and quantity.",
        get_units_and_scaling,
    )
    .effect(Effect::Local)
}

async fn get_units_and_scaling(_: &Context, _: NoArgs) -> ToolResult<Markdown> {
    Ok(bundle("Units and scaling", &["oracle-reading", "futures-contract-specs", "perps-trading"]))
}

fn bundle(heading: &str, slugs: &[&str]) -> Markdown {
    let start = format!("# {heading}\n\nSource: this server's documents {}.", slugs.join(", "));
    let texts = slugs.iter().copied().filter_map(built_in);
    Markdown(texts.fold(start, |bundle, text| bundle + "\n\n---\n\n" + text.trim_end()))
}
