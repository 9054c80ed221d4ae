//! The core's hedge plan, run from every start day of a history.
