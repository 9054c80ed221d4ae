//! What to ask the chain and the subgraphs, how to read the answers, and a portfolio loaded into the core.

pub mod chain;
pub mod portfolio;
pub mod subgraphs;
