//! The program's command line.

mod client;
mod command;
mod serve;
mod values;

pub(crate) use command::Command;
pub(crate) use serve::ServeArguments;
