//! A small graph-node: entity tables in memory, behind the GraphQL API that graph-node derives from a schema.

mod api;
mod filter;
mod filter_reader;
mod model;
mod request;
mod resolve;
mod store;
mod table;
mod value;

pub(super) use api::Api;
pub(super) use model::INTERVALS;
pub(super) use store::{Head, Row, Store};
pub(super) use value::Value;
