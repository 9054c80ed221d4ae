//! What a running tool can say to its client: progress, and a request for the user's confirmation.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::jsonrpc::{Request, text_at};
use super::revision::{self, Era};
use super::transport::{Connection, Transport};
use crate::Context;

/// The name of our one entry in `inputRequests`, and of the one field in its form.
const CONFIRM: &str = "confirm";

/// What came of asking the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confirmation {
    Accepted,
    Declined,
    /// The question was dismissed or left blank, or the client went away.
    Cancelled,
    /// The client cannot ask its user.
    Unsupported,
    /// The client has to repeat the call with the answer. Return any error, and the question is sent in its place.
    Deferred,
}

/// The client of one call.
#[derive(Debug)]
pub(super) struct Peer {
    id: Value,
    era: Era,
    connection: Option<Arc<dyn Connection>>,
    can_elicit: bool,
    progress_token: Option<Value>,
    progress: AtomicU32,
    reply: Option<(String, Confirmation)>,
    input_request: OnceLock<Value>,
}

impl Peer {
    pub(super) fn new(Request { id, params, .. }: &Request, era: Era, transport: Transport<'_>) -> Arc<Self> {
        let connection = transport.connection().cloned();
        let can_elicit = match era {
            Era::Handshake => connection.as_ref().is_some_and(|connection| connection.can_elicit()),
            Era::Stateless => revision::capabilities(params).is_some_and(offers_forms),
        };
        let answer = params.get("inputResponses").and_then(|answers| answers.get(CONFIRM));
        let reply = answer.filter(|_| can_elicit && era == Era::Stateless).zip(text_at(params, "/requestState"));
        Arc::new(Self {
            id: id.clone(),
            era,
            connection,
            can_elicit,
            progress_token: revision::meta(params, "progressToken").filter(|token| !token.is_null()).cloned(),
            progress: AtomicU32::new(0),
            reply: reply.map(|(answer, state)| (state.to_owned(), read_answer(answer))),
            input_request: OnceLock::new(),
        })
    }

    /// The question to send back in an `input_required` result, if the tool asked one.
    pub(super) fn input_request(&self) -> Option<&Value> {
        self.input_request.get()
    }
}

/// An empty `elicitation` capability means forms.
pub(super) fn offers_forms(capabilities: &Value) -> bool {
    let modes = capabilities.get("elicitation").and_then(Value::as_object);
    modes.is_some_and(|modes| modes.is_empty() || modes.contains_key("form"))
}

/// Only a ticked box is a yes. Some clients send `accept` with nothing in it, without showing the form.
fn read_answer(answer: &Value) -> Confirmation {
    let ticked = answer.get("content").and_then(|content| content.get(CONFIRM)?.as_bool());
    match (text_at(answer, "/action"), ticked) {
        (Some("accept"), Some(true)) => Confirmation::Accepted,
        (Some("accept"), Some(false)) | (Some("decline"), _) => Confirmation::Declined,
        _ => Confirmation::Cancelled,
    }
}

impl Context {
    fn peer(&self) -> Option<&Peer> {
        self.extension::<Arc<Peer>>().map(Arc::as_ref)
    }

    /// Tells the client what the call is doing, if it asked to hear and the transport can carry it.
    pub fn progress(&self, message: &str) {
        if let Some(peer @ Peer { connection: Some(connection), progress_token: Some(token), .. }) = self.peer()
            && !self.is_cancelled()
        {
            let progress = peer.progress.fetch_add(1, Ordering::Relaxed) + 1;
            let params = json!({ "progressToken": token, "progress": progress, "message": message });
            connection.notify("notifications/progress", params);
        }
    }

    /// Asks the user to confirm `message`, and waits without limit.
    ///
    /// A stateless client repeats the call with its answer and `state`. The answer counts only if `state` is the same
    /// again, so `state` must identify exactly what is being confirmed, and must not be guessable.
    pub async fn confirm(&self, message: &str, state: &str) -> Confirmation {
        let Some(peer) = self.peer().filter(|peer| peer.can_elicit) else { return Confirmation::Unsupported };
        // The field has no default, which a client could fill in for the user.
        let field = json!({ "type": "boolean", "title": "Sign and send this" });
        let schema = json!({ "type": "object", "properties": { CONFIRM: field }, "required": [CONFIRM] });
        let params = json!({ "mode": "form", "message": message, "requestedSchema": schema });
        match (peer.era, &peer.connection, &peer.reply) {
            _ if self.is_cancelled() => Confirmation::Cancelled,
            (Era::Handshake, Some(connection), _) => {
                read_answer(&connection.request(&peer.id, "elicitation/create", params).await)
            }
            (_, _, Some((echoed, answer))) if echoed == state => *answer,
            _ => {
                let question = json!({ "method": "elicitation/create", "params": params });
                peer.input_request
                    .get_or_init(|| json!({ "inputRequests": { CONFIRM: question }, "requestState": state }));
                Confirmation::Deferred
            }
        }
    }

    pub(super) fn awaits_confirmation(&self) -> bool {
        self.peer().is_some_and(|peer| peer.input_request().is_some())
    }
}
