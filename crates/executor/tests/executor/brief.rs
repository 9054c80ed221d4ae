//! `detail: "brief"` on the executor.
