//! Why the RPC, a subgraph or the docs site gave no answer, for code that has to act on it.

/// What went wrong upstream. [`ToolError::upstream`](super::ToolError::upstream) gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UpstreamFailure {
    /// No connection, no reply in time, or a reply that cannot be read.
    Unreachable,
    /// Too many requests just now.
    Busy {
        retry_after_ms: Option<u64>,
    },
    /// The plan's allowance for the day or the month is used up, so waiting seconds will not help.
    QuotaSpent,
    /// The node has not reached a block that is known to exist.
    Behind,
    WrongChain,
    /// The logs cannot be had within the requests allowed. The widest query that any RPC takes covers `max_blocks`,
    /// which is zero if none serves logs.
    LogsOutOfReach {
        max_blocks: u64,
    },
    /// The call needs more gas than the node allows it.
    OutOfGas,
    /// The call reverted with this data, which may be empty.
    Reverted(Vec<u8>),
    /// The node refused the request itself. `message` is in its words, with any key taken out.
    Rejected {
        reason: Rejection,
        code: i64,
        message: String,
    },
    /// The query does not fit this subgraph's schema.
    SchemaMismatch,
    /// The tool call has made all the requests that it may.
    TooManyReads,
}

/// Why a node refused a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// It already holds this very transaction.
    AlreadyKnown,
    NonceTooLow,
    NonceTooHigh,
    /// The fee is below the base fee, or too little above that of the transaction it would replace.
    Underpriced,
    InsufficientFunds,
    /// The transaction's gas limit is below what any transaction needs, or above the cap.
    GasLimit,
    /// It no longer keeps the state of that block.
    NoHistory,
    /// It does not serve the method.
    Unsupported,
    /// A log query covers too many blocks.
    TooWide,
    /// A log query matches too many logs.
    TooManyLogs,
    Other,
}
