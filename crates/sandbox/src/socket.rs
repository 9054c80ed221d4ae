//! JSON-RPC over a WebSocket, at the same URLs as over HTTP.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use serde_json::Value;
use tokio::time::sleep;

use crate::node::Node;
use crate::rpc::{self, Subscriptions};
use crate::{Error, SocketFault, lock};

/// With no request to prompt it, the node looks at its clock and its faults this often.
const TICK: Duration = Duration::from_millis(250);

/// One open socket's standing with its node.
#[derive(Debug)]
pub(crate) struct Session {
    name: String,
    /// How often the node had cut its sockets when this one opened.
    cuts: u64,
    subscriptions: Subscriptions,
}

/// What a socket is to do next.
enum Turn {
    Send(Vec<Value>),
    KeepSilent,
    Cut,
}

impl Session {
    /// `None` if the node refuses sockets.
    pub(crate) fn open(node: &Mutex<Node>, name: String) -> Result<Option<Self>, Error> {
        let mut node = lock(node);
        let endpoint = node.endpoints.node(&name)?;
        let session = Self { name, cuts: endpoint.socket_cuts, subscriptions: Subscriptions::default() };
        Ok((!endpoint.faults.refuses_sockets()).then_some(session))
    }

    /// Serves until either side ends the connection.
    pub(crate) async fn serve(mut self, node: Arc<Mutex<Node>>, mut socket: WebSocket) -> Option<()> {
        let mut new_blocks = lock(&node).new_blocks.subscribe();
        let mut request = None;
        loop {
            // Turns wait on locks and on the disk.
            let node = Arc::clone(&node);
            let body = request.take();
            let taking = tokio::task::spawn_blocking(move || (self.take_turn(&node, body.as_deref()), self));
            let turn;
            (turn, self) = taking.await.ok()?;
            match turn.ok()? {
                Turn::Cut => return None,
                // Reading would answer pings.
                Turn::KeepSilent => {
                    sleep(TICK).await;
                    continue;
                }
                Turn::Send(messages) => {
                    for message in messages {
                        socket.send(Message::text(message.to_string())).await.ok()?;
                    }
                }
            }
            tokio::select! {
                message = socket.recv() => {
                    let message = message?.ok()?;
                    request = matches!(message, Message::Text(_) | Message::Binary(_)).then(|| message.into_data().to_vec());
                }
                _ = new_blocks.changed() => {}
                () = sleep(TICK) => {}
            }
        }
    }

    /// Answers the `request`, if there is one, and then pushes what is new.
    fn take_turn(&mut self, node: &Mutex<Node>, request: Option<&[u8]>) -> Result<Turn, Error> {
        let reply = request.and_then(|body| rpc::answer(node, &self.name, body, Some(&mut self.subscriptions)).body);
        lock(node).serve(|node| {
            let endpoint = node.endpoints.node(&self.name)?;
            match endpoint.faults.socket {
                _ if endpoint.socket_cuts != self.cuts => return Ok(Turn::Cut),
                Some(SocketFault::Silent) => return Ok(Turn::KeepSilent),
                Some(SocketFault::Unsubscribed) => self.subscriptions.clear(),
                _ => {}
            }
            let pushes = self.subscriptions.catch_up(node.chain.view(&endpoint.delay));
            endpoint.traffic.pushes += pushes.len() as u64;
            Ok(Turn::Send(reply.into_iter().chain(pushes).collect()))
        })?
    }
}
