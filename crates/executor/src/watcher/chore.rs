//! Work that runs beside the watcher's loop, one run at a time, and less and less often while it stays due.

use tokio::task::JoinHandle;

#[derive(Debug, Default)]
pub(super) struct Chore {
    task: Option<JoinHandle<()>>,
    runs_in_a_row: u32,
    readings_to_skip: u32,
}

impl Chore {
    pub fn is_running(&self) -> bool {
        self.task.as_ref().is_some_and(|task| !task.is_finished())
    }

    /// Whether at least one run has finished since the work became due.
    pub fn has_been_tried(&self) -> bool {
        self.runs_in_a_row > u32::from(self.is_running())
    }

    /// Called at each reading. The gap between runs doubles, up to `slowest` readings.
    pub fn run_if<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        is_due: bool,
        slowest: u32,
        work: impl FnOnce() -> F,
    ) {
        if self.is_running() {
            return;
        }
        if !is_due {
            *self = Self::default();
        } else if self.readings_to_skip > 0 {
            self.readings_to_skip -= 1;
        } else {
            self.task = Some(tokio::spawn(work()));
            self.readings_to_skip = 2_u32.saturating_pow(self.runs_in_a_row).min(slowest) - 1;
            self.runs_in_a_row += 1;
        }
    }
}
