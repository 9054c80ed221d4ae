//! MCP over standard input and output, one message a line.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use futures_util::future::{BoxFuture, try_join};
use futures_util::stream::{self, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use super::peer::offers_forms;
use super::running::RunningCalls;
use super::transport::{Connection, Transport};
use super::{MAX_MESSAGE_BYTES, Server};
use crate::Context;
use crate::memory::lock;

/// Messages being answered at once, and answers waiting to be written. Beyond either, input waits.
const MAX_PENDING: usize = 256;

/// Serves until the input ends and every call has finished. `context` makes each message's [`Context`].
///
/// Calls run concurrently on the current task. One that the client cancels is told so through
/// [`Context::is_cancelled`] and its answer is dropped, but no tool is ever stopped halfway.
pub async fn serve(server: &Server, context: impl Fn() -> Context) -> io::Result<()> {
    serve_on(server, context, tokio::io::stdin(), tokio::io::stdout()).await
}

/// [`serve`] over any pair of streams.
pub async fn serve_on(
    server: &Server,
    context: impl Fn() -> Context,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let (outbox, outgoing) = mpsc::channel(MAX_PENDING);
    let answer_all = async move {
        let client = Arc::new(Client::new(outbox.downgrade()));
        let connection: Arc<dyn Connection> = client.clone();
        let lines = stream::unfold(BufReader::new(input), |mut input| async {
            // Input that cannot be read has ended.
            let line = read_line(&mut input).await.ok().flatten();
            if line.is_none() {
                client.hang_up();
            }
            Some((line?, input))
        });
        let answer = async |line: Vec<u8>| {
            if !line.trim_ascii().is_empty()
                && let Some(reply) = server.answer(&context(), &line, Transport::Stream(&connection)).await
            {
                // This fails only once the writer has gone, and then nobody is listening.
                let _ = outbox.send(reply.body).await;
            }
        };
        lines.for_each_concurrent(MAX_PENDING, &answer).await;
        Ok(())
    };
    try_join(answer_all, write_all(outgoing, output)).await.map(drop)
}

/// The next line. Of one that is too long, only enough is kept for it to be refused.
async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<Vec<u8>>> {
    let limit = MAX_MESSAGE_BYTES as u64 + 1;
    let mut line = Vec::new();
    let mut rest = Vec::new();
    let mut read = input.take(limit).read_until(b'\n', &mut line).await?;
    while read as u64 == limit && !line.ends_with(b"\n") && !rest.ends_with(b"\n") {
        rest.clear();
        read = input.take(limit).read_until(b'\n', &mut rest).await?;
    }
    Ok((!line.is_empty()).then_some(line))
}

/// Writes lines until no more can come. After the client closes its end they are discarded, so that calls still finish.
async fn write_all(mut outgoing: mpsc::Receiver<String>, mut output: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut outcome = Ok(());
    while let Some(mut line) = outgoing.recv().await {
        line.push('\n');
        if outcome.is_ok() {
            outcome = async { output.write_all(line.as_bytes()).await.and(output.flush().await) }.await;
        }
    }
    outcome.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

#[derive(Debug)]
struct Client {
    // Weak, so that a context which outlives its call does not keep the server from ending.
    outbox: mpsc::WeakSender<String>,
    can_elicit: AtomicBool,
    has_left: AtomicBool,
    next_id: AtomicU64,
    running: RunningCalls,
    /// Our open requests by id, each with the id of the call that made it.
    questions: Mutex<HashMap<Value, (Value, oneshot::Sender<Value>)>>,
}

impl Client {
    fn new(outbox: mpsc::WeakSender<String>) -> Self {
        Self {
            outbox,
            can_elicit: AtomicBool::new(false),
            has_left: AtomicBool::new(false),
            next_id: AtomicU64::new(1),
            running: RunningCalls::default(),
            questions: Mutex::default(),
        }
    }

    fn hang_up(&self) {
        self.has_left.store(true, Ordering::Relaxed);
        lock(&self.questions).clear();
    }
}

/// A request of ours. If it is dropped unanswered, the client is told to take the question down.
struct Question<'a> {
    client: &'a Client,
    id: Value,
    answered: bool,
}

impl Drop for Question<'_> {
    fn drop(&mut self) {
        lock(&self.client.questions).remove(&self.id);
        if !self.answered {
            self.client.notify("notifications/cancelled", json!({ "requestId": self.id }));
        }
    }
}

impl Connection for Client {
    fn handle_initialize(&self, capabilities: &Value) {
        self.can_elicit.store(offers_forms(capabilities), Ordering::Relaxed);
    }

    fn handle_response(&self, id: &Value, result: Value) {
        if let Some((_, waiter)) = lock(&self.questions).remove(id) {
            let _ = waiter.send(result);
        }
    }

    fn withdraw_questions(&self, id: &Value) {
        lock(&self.questions).retain(|_, (call, _)| call != id);
    }

    fn can_elicit(&self) -> bool {
        self.can_elicit.load(Ordering::Relaxed)
    }

    fn running_calls(&self) -> &RunningCalls {
        &self.running
    }

    fn notify(&self, method: &str, params: Value) {
        if let Some(outbox) = self.outbox.upgrade() {
            // A client too far behind to take a notification loses nothing by missing it.
            let _ = outbox.try_send(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
        }
    }

    fn request<'a>(&'a self, call: &'a Value, method: &'a str, params: Value) -> BoxFuture<'a, Value> {
        Box::pin(async move {
            let outbox = self.outbox.upgrade().filter(|_| !self.has_left.load(Ordering::Relaxed));
            let Some(outbox) = outbox else { return Value::Null };
            let id = Value::from(self.next_id.fetch_add(1, Ordering::Relaxed));
            let (waiter, answer) = oneshot::channel();
            lock(&self.questions).insert(id.clone(), (call.clone(), waiter));
            let line = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string();
            let mut question = Question { client: self, id, answered: false };
            let answer = if outbox.send(line).await.is_ok() { answer.await.ok() } else { None };
            question.answered = answer.is_some();
            drop(question);
            answer.unwrap_or_default()
        })
    }
}
