//! What an order would do: its activity, the rules it breaks, and changes that would make it pass.
