//! Documents for browsers, and for agents without MCP.

use http::{Response, StatusCode, header};

use super::{JSON, MARKDOWN, api, browser, openapi, reply, with_header};
use crate::documents::DOCUMENTS;
use crate::mcp::Server;
use crate::tools::Rendered;
use crate::{Context, views};

/// The document at `path`, if there is one. None of them needs an upstream.
pub(super) async fn get(server: &Server, cx: &Context, path: &str) -> Option<Response<String>> {
    let text_of = |result: Rendered| result.text().to_owned();
    let (content_type, body) = match path {
        "/sign" => return Some(browser::page(cx, &views::SIGN)),
        "/llms.txt" => ("text/plain; charset=utf-8", Ok(llms_txt(server))),
        "/openapi.json" | "/api/v1/openapi.json" => (JSON, Ok(openapi::document(server))),
        "/deployments.json" => (JSON, server.deployments(cx).await.map(text_of)),
        "/semantics/index.json" => (JSON, server.rules(cx, None).await.map(text_of)),
        _ => {
            let slug = path.strip_prefix("/semantics/")?.strip_suffix(".md")?;
            (MARKDOWN, Ok(DOCUMENTS.iter().find(|page| page.slug == slug)?.text.to_owned()))
        }
    };
    Some(match body {
        Ok(body) => with_header(reply(StatusCode::OK, content_type, body), header::CACHE_CONTROL, "max-age=300"),
        Err(error) => api::failure(&error),
    })
}

fn llms_txt(server: &Server) -> String {
    let rules: String = DOCUMENTS
        .iter()
        .map(|page| format!("- [{}](/semantics/{}.md): {}\n", page.title, page.slug, page.blurb))
        .collect();
    let tools: String =
        server.tools().map(|tool| format!("- [{0}](/api/v1/{0}): {1}\n", tool.name, tool.title)).collect();
    format!(
        "# Hashpower\n\n\
         > Market data, previews and unsigned transactions for the Hashpower hashprice exchange.\n\n\
         {}\n\n\
         Without MCP, POST a tool's arguments as JSON to its path, which is listed under Tools.\n\n\
         ## Interfaces\n\n\
         - [MCP](/mcp): Streamable HTTP, with no authentication of its own\n\
         - [OpenAPI](/openapi.json): every tool's arguments and result\n\
         - [Deployments](/deployments.json): chain id, addresses and subgraphs\n\
         - [Rules index](/semantics/index.json): the pages below, as JSON\n\n\
         ## Rules\n\n{rules}\n## Tools\n\n{tools}",
        server.instructions(),
    )
}
