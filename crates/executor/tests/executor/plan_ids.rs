//! `execute_hedge` with a `planId`.
