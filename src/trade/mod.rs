//! The arguments and results of trading, which the tools here share with a program that signs.
