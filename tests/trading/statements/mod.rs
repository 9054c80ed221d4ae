//! `get_statement`, held against what the sandbox's vault and venues really did.

mod examples;
mod gaps;
mod pages;
mod random;
mod sheets;
mod story;
mod traces;
mod truth;
