//! Hyperliquid over HTTP, with real signatures.
