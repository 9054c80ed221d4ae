//! What a tool returns, and the envelope around it.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

use super::Fields;
use crate::args::Detail;
use crate::trade::WriteTools;
use crate::{Context, ToolError, ToolResult};

/// A JSON result. It serialises as an object without `summary`, `network` or `warnings`, which the envelope adds.
pub trait Report: Serialize + JsonSchema + Sized {
    /// For a large result, what `detail: "brief"` leaves out of its JSON.
    const BRIEF: Option<fn(&mut Fields)> = None;

    /// One sentence, in dollars and contracts.
    fn summary(&self) -> String;

    /// For a brief result, whatever must be cut before it is JSON. The summary has been written by then.
    fn abridged(self) -> Self {
        self
    }

    /// A document to send as the text block in place of the JSON. The JSON must hold it too, since some clients show
    /// only that.
    fn markdown(&self) -> Option<&str> {
        None
    }
}

/// A result that is only a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Markdown(pub String);

/// What a tool's download gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Download {
    /// `next` is the path of the next part, if this is not the last.
    Csv { name: String, text: String, next: Option<String> },
    /// More must be read before there is anything to send, and this path does so.
    GoOnAt(String),
}

/// A result, serialised once. At least one form is present.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rendered {
    pub json: Option<String>,
    pub markdown: Option<String>,
}

impl Rendered {
    /// The result's text block.
    pub fn text(&self) -> &str {
        self.markdown.as_deref().or(self.json.as_deref()).unwrap_or_default()
    }
}

/// A [`Report`] or [`Markdown`].
pub trait Output {
    const HAS_BRIEF_FORM: bool;

    fn render(self, cx: &Context, detail: Detail) -> ToolResult<Rendered>;

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema>;
}

#[derive(Serialize, JsonSchema)]
struct Envelope<'a, T> {
    summary: String,
    network: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(flatten)]
    report: &'a T,
}

impl<T: Report> Output for T {
    const HAS_BRIEF_FORM: bool = T::BRIEF.is_some();

    fn render(self, cx: &Context, detail: Detail) -> ToolResult<Rendered> {
        let summary = self.summary();
        let omit = T::BRIEF.filter(|_| detail == Detail::Brief);
        let report = if omit.is_some() { self.abridged() } else { self };
        let network = cx.config().network.chain_name();
        let envelope = Envelope { summary, network, warnings: cx.take_warnings(), report: &report };
        rendered(cx, serde_json::to_string(&envelope), omit, report.markdown())
    }

    fn schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(generator.root_schema_for::<Envelope<'_, T>>())
    }
}

// Not generic, so that the Worker holds one copy.
fn rendered(
    cx: &Context,
    json: serde_json::Result<String>,
    omit: Option<fn(&mut Fields)>,
    markdown: Option<&str>,
) -> ToolResult<Rendered> {
    let can_sign = WriteTools::of(cx) != WriteTools::KEYLESS;
    let json = match omit {
        Some(omit) => json.and_then(|full| Fields::shorten(&full, can_sign, omit)),
        None => json,
    };
    let json = json.map_err(|error| ToolError::internal(format!("The result could not be written: {error}.")))?;
    Ok(Rendered { json: Some(json), markdown: markdown.map(str::to_owned) })
}

impl Output for Markdown {
    const HAS_BRIEF_FORM: bool = false;

    fn render(self, _: &Context, _: Detail) -> ToolResult<Rendered> {
        Ok(Rendered { json: None, markdown: Some(self.0) })
    }

    fn schema(_: &mut SchemaGenerator) -> Option<Schema> {
        None
    }
}
