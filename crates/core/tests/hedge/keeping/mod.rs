//! A kept hedge, run for months on an exchange in memory.

mod bitcoin;
mod cases;
mod halving;
mod properties;
mod run;
