//! Sorting that compiles to little code.
//!
//! The standard sort adds about 2 KiB to the Worker's compressed bundle for each type and key that it is used with.

pub use tiny_sort::stable::{sort, sort_by, sort_by_key};

/// In place of `collect` for a `BTreeMap` or a `BTreeSet`, which would bring in the standard sort.
pub trait CollectTree: Iterator + Sized {
    /// Inserts the items one by one. Of equal keys in a map, the last value stays.
    fn collect_tree<Tree: Default + Extend<Self::Item>>(self) -> Tree {
        let mut tree = Tree::default();
        tree.extend(self);
        tree
    }
}

impl<I: Iterator> CollectTree for I {}
