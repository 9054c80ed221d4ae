//! A request's positional parameters.

use alloy_eips::{BlockId, BlockNumberOrTag};
use alloy_primitives::U64;
use serde::Deserialize;
use serde_json::Value;

use super::answer::Failure;
use crate::Error;
use crate::chain::View;

#[derive(Debug, Clone, Copy)]
pub(super) struct Params<'a>(&'a [Value]);

impl<'a> Params<'a> {
    pub(super) fn of(request: &'a Value) -> Result<Self, Failure> {
        match request.get("params") {
            None | Some(Value::Null) => Ok(Self(&[])),
            Some(Value::Array(params)) => Ok(Self(params)),
            Some(_) => Err(Failure::invalid_params("params must be a list")),
        }
    }

    /// A missing parameter reads as null.
    pub(super) fn get<T: Deserialize<'a>>(self, position: usize) -> Result<T, Failure> {
        T::deserialize(self.0.get(position).unwrap_or(&Value::Null))
            .map_err(|error| Failure::invalid_params(format!("invalid argument {position}: {error}")))
    }

    /// A JSON number, or a string in hex or decimal.
    pub(super) fn number(self, position: usize) -> Result<u64, Failure> {
        Ok(self.get::<U64>(position)?.to())
    }

    /// The block named, or `None` if it does not exist or has been forgotten.
    pub(super) fn find_block(self, position: usize, view: View<'_>) -> Result<Option<u64>, Failure> {
        Ok(self.past_block(position, view)?.filter(|number| view.chain.time_of(*number).is_some()))
    }

    /// The newest by default.
    fn past_block(self, position: usize, view: View<'_>) -> Result<Option<u64>, Failure> {
        Ok(match self.get::<Option<BlockId>>(position)?.unwrap_or_default() {
            BlockId::Hash(hash) => view.number_of(hash.block_hash),
            BlockId::Number(tag) => Some(block_number(tag, view)).filter(|number| *number <= view.head),
        })
    }

    pub(super) fn block(self, position: usize, view: View<'_>) -> Result<u64, Failure> {
        Ok(self.past_block(position, view)?.ok_or_else(|| Error::refused("header not found"))?)
    }
}

/// `safe`, `finalized` and `pending` all mean the newest block.
pub(super) fn block_number(tag: BlockNumberOrTag, view: View<'_>) -> u64 {
    match tag {
        BlockNumberOrTag::Number(number) => number,
        BlockNumberOrTag::Earliest => 0,
        _ => view.head,
    }
}
