//! What a list of steps would do to an account, in the terms that limits use.
