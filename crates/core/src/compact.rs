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

    /// As [`Self::collect_tree`], for items that can fail. It stops at the first that does.
    fn try_collect_tree<Tree: Default + Extend<Item>, Item, Error>(self) -> Result<Tree, Error>
    where
        Self: Iterator<Item = Result<Item, Error>>,
    {
        let mut tree = Tree::default();
        for item in self {
            tree.extend([item?]);
        }
        Ok(tree)
    }
}

impl<I: Iterator> CollectTree for I {}
