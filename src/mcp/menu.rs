//! What one client is shown: the tools of its set, and only the instructions and prompts that lead to those.
//!
//! A tool that is not listed still answers if it only reads, since the server's pages and other tools' advice use it.

use super::{Prompt, Server};
use crate::config::ToolSet;
use crate::tools::{Effect, Tool};
use crate::{Context, ToolError, ToolResult};

#[derive(Clone, Copy)]
pub(super) struct Menu<'a> {
    server: &'a Server,
    /// The operator's set. No write outside it is served.
    configured: ToolSet,
    /// The client's, which is the operator's unless its URL names another.
    chosen: ToolSet,
}

impl<'a> Menu<'a> {
    pub(super) fn of(server: &'a Server, cx: &Context) -> Self {
        let configured = cx.config().tool_set;
        Self { server, configured, chosen: cx.extension().copied().unwrap_or(configured) }
    }

    /// The entries of `tools/list`, joined by commas.
    pub(super) fn listings(self) -> String {
        self.server.listings_where(|tool| self.lists(tool))
    }

    /// Without each sentence that names an unlisted tool, and each paragraph that opens with one.
    pub(super) fn instructions(self) -> String {
        let paragraphs = self.server.instructions().split("\n\n").filter_map(|paragraph| {
            let sentences = paragraph.split_inclusive(". ");
            let opening = sentences.clone().next()?;
            let kept: String = sentences.filter(|sentence| !self.leads_astray(sentence)).collect();
            (!self.leads_astray(opening)).then(|| kept.trim_end().to_owned())
        });
        let note = (self.chosen != ToolSet::All)
            .then(|| format!("Only a {}'s tools are offered here. Tell the user if a task needs more.", self.chosen));
        paragraphs.chain(note).collect::<Vec<_>>().join("\n\n")
    }

    pub(super) fn prompts(self) -> Vec<Prompt> {
        self.server.prompts().iter().copied().filter(|prompt| !self.leads_astray(prompt.text)).collect()
    }

    /// Refuses a write that is not listed.
    pub(super) fn permit(self, tool: &Tool) -> ToolResult<()> {
        let Some(set) = self.excluding(tool).filter(|_| is_write(tool)) else { return Ok(()) };
        let fix = if set == self.configured {
            "The owner can choose another with HASHPOWER_TOOLS."
        } else {
            "Choose another with `tools` in the server's URL."
        };
        Err(ToolError::new(ToolError::UNKNOWN_TOOL, format!("{} is not in the {set} set of tools.", tool.name), fix))
    }

    fn lists(self, tool: &Tool) -> bool {
        self.excluding(tool).is_none()
    }

    /// The set that keeps a tool off the list.
    fn excluding(self, tool: &Tool) -> Option<ToolSet> {
        let binding = is_write(tool).then_some(self.configured).into_iter().chain([self.chosen]);
        binding.filter(|set| *set != ToolSet::All).find(|set| !self.server.is_in_set(*set, tool))
    }

    /// Whether `text` names a tool, or a family such as `build_*`, that the server has and does not list.
    fn leads_astray(self, text: &str) -> bool {
        if self.configured == ToolSet::All && self.chosen == ToolSet::All {
            return false;
        }
        text.split(|c: char| !c.is_ascii_alphanumeric() && !"_*".contains(c)).any(|word| {
            let is_named =
                |tool: &&Tool| word.strip_suffix('*').map_or(tool.name == word, |start| tool.name.starts_with(start));
            let mut named = self.server.tools().filter(is_named).peekable();
            named.peek().is_some() && !named.any(|tool| self.lists(tool))
        })
    }
}

fn is_write(tool: &Tool) -> bool {
    matches!(tool.effect, Effect::Write { .. })
}
