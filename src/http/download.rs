//! `GET` of a file that a tool offers, with the tool's arguments in the query.

use http::header::{self, HeaderName, HeaderValue};
use http::{Method, Request, Response, StatusCode};
use serde_json::Value;

use super::{api, bare, not_allowed, reply, with_header};
use crate::Context;
use crate::mcp::Server;
use crate::tools::Download;

pub(super) fn is_offered(server: &Server, path: &str) -> bool {
    server.tools().any(|tool| tool.download.is_some_and(|offer| offer.path == path))
}

pub(super) async fn get(server: &Server, cx: &Context, request: &Request<Vec<u8>>) -> Response<String> {
    let path = request.uri().path();
    let offer = server.tools().filter_map(|tool| tool.download).find(|offer| offer.path == path);
    let Some(offer) = offer.filter(|_| request.method() == Method::GET) else {
        return not_allowed(path, "GET, OPTIONS");
    };
    let pairs = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let arguments = Value::Object(pairs.map(|(name, value)| (name.into_owned(), value.into())).collect());
    let response = match (offer.write)(cx, arguments).await {
        Ok(Download::Csv { name, text, next }) => {
            let response = reply(StatusCode::OK, "text/csv; charset=utf-8", text);
            let response =
                with_text(response, header::CONTENT_DISPOSITION, &format!("attachment; filename=\"{name}\""));
            next.iter()
                .fold(response, |response, next| with_text(response, header::LINK, &format!("<{next}>; rel=\"next\"")))
        }
        Ok(Download::GoOnAt(next)) => with_text(bare(StatusCode::FOUND), header::LOCATION, &next),
        Err(error) => api::failure(&error),
    };
    with_header(response, header::CACHE_CONTROL, "no-store")
}

fn with_text(mut response: Response<String>, name: HeaderName, value: &str) -> Response<String> {
    response.headers_mut().extend(HeaderValue::from_str(value).ok().map(|value| (name, value)));
    response
}
