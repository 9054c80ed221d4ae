//! Standard error, written from a thread of its own.

use std::io::Write;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use crate::lock;

const BACKLOG_LINES: usize = 1024;
const FLUSH_WAIT: Duration = Duration::from_millis(200);

/// Some MCP clients pipe standard error and never read it. Lines are then dropped, where a plain write would block
/// every call.
#[derive(Debug)]
pub(super) struct Log {
    lines: Option<SyncSender<String>>,
    finished: Mutex<Receiver<()>>,
}

impl Log {
    pub(super) fn start() -> Self {
        let (lines, backlog) = mpsc::sync_channel::<String>(BACKLOG_LINES);
        let (running, finished) = mpsc::channel();
        let writer = std::thread::Builder::new().spawn(move || {
            let _running = running;
            backlog.iter().try_for_each(|line| std::io::stderr().write_all(line.as_bytes()))
        });
        Self { lines: writer.is_ok().then_some(lines), finished: Mutex::new(finished) }
    }

    pub(super) fn write(&self, line: &str) {
        if let Some(lines) = &self.lines {
            let _ = lines.try_send(format!("{line}\n"));
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.lines = None;
        let _ = lock(&self.finished).recv_timeout(FLUSH_WAIT);
    }
}
