//! A kept hedge, run for months on an exchange in memory.

mod cases;
mod properties;
mod run;
