//! The log of a native program: `tracing` events, one a line on standard error.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

const BACKLOG_LINES: usize = 1024;
const FLUSH_WAIT: Duration = Duration::from_millis(200);

/// Keep this until the program ends. Dropping it waits briefly for the last lines to be written.
#[derive(Debug)]
#[must_use]
pub struct Logging {
    backlog: Backlog,
    finished: Receiver<()>,
}

/// Lines on their way to the thread that writes them. `None` ends that thread.
///
/// Some MCP clients pipe standard error and never read it. Lines are then dropped, where a plain write would block
/// every call.
#[derive(Clone, Debug)]
struct Backlog(SyncSender<Option<Vec<u8>>>);

/// Sends this project's events to standard error. Those of libraries are left out, since they may quote a URL.
pub fn start_logging() -> Logging {
    let (sender, lines) = mpsc::sync_channel::<Option<Vec<u8>>>(BACKLOG_LINES);
    let (running, finished) = mpsc::channel();
    // Without the thread, the program runs without a log.
    let _ = std::thread::Builder::new().spawn(move || {
        let _running = running;
        lines.iter().map_while(|line| line).try_for_each(|line| io::stderr().write_all(&line))
    });
    let backlog = Backlog(sender);
    let writer = backlog.clone();
    let bare_lines = tracing_subscriber::fmt::layer().without_time().with_level(false).with_target(false);
    let _ = tracing_subscriber::registry()
        .with(bare_lines.with_writer(move || writer.clone()))
        .with(Targets::new().with_target("hashpower", Level::INFO))
        .try_init();
    Logging { backlog, finished }
}

impl Write for Backlog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.try_send(Some(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Logging {
    fn drop(&mut self) {
        let _ = self.backlog.0.try_send(None);
        let _ = self.finished.recv_timeout(FLUSH_WAIT);
    }
}
