//! One entity's rows, with indexes that are built the first time a query needs them.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Bound;
use std::sync::Arc;

use super::filter::{Comparison, Filter};
use super::model::Entity;
use super::value::{Value, cell};

/// Past this many, the oldest index is dropped.
const MAX_INDEXES: usize = 16;
/// A filter whose `_in` lists combine into more ranges than this is scanned instead.
const MAX_RANGES: usize = 1_000;

pub(super) type Cells = Arc<[Value]>;

#[derive(Debug)]
pub(super) struct Table {
    pub entity: Arc<Entity>,
    /// What a new row starts as.
    pub blank: Cells,
    rows: HashMap<Value, Cells>,
    indexes: RefCell<VecDeque<Index>>,
    /// Recent writes, oldest first: the block, the id, and the row as it was before.
    undo: VecDeque<(u64, Value, Option<Cells>)>,
}

#[derive(Debug)]
struct Index {
    /// The columns that a query fixes, then the one it orders by, then the id.
    columns: Vec<usize>,
    rows: BTreeMap<Vec<Value>, Cells>,
}

fn key(columns: &[usize], cells: &[Value]) -> Vec<Value> {
    columns.iter().map(|&column| cell(cells, column).clone()).collect()
}

/// One page of a collection.
#[derive(Debug)]
pub(super) struct Page {
    pub filters: Vec<Filter>,
    pub order_by: usize,
    pub descending: bool,
    pub skip: usize,
    pub first: usize,
    /// A block before the head, if the query is pinned to one.
    pub block: Option<u64>,
}

impl Table {
    pub(super) fn new(entity: Arc<Entity>) -> Self {
        let blank = entity.columns.iter().map(|it| if it.nullable { Value::Null } else { it.scalar.zero() }).collect();
        Self { entity, blank, rows: HashMap::new(), indexes: RefCell::default(), undo: VecDeque::new() }
    }

    pub(super) fn get(&self, id: &Value, block: Option<u64>) -> Option<&Cells> {
        let later_write = |block| self.undo.iter().find(|(written, row, _)| *written > block && row == id);
        match block.and_then(later_write) {
            Some((.., before)) => before.as_ref(),
            None => self.rows.get(id),
        }
    }

    /// Stores a row written in `block`, and forgets how rows stood before `oldest`.
    pub(super) fn put(&mut self, cells: Cells, block: u64, oldest: u64) {
        let id = cell(&cells, 0).clone();
        let before = self.replace(&id, Some(cells));
        self.undo.push_back((block, id, before));
        while self.undo.pop_front_if(|(written, ..)| *written <= oldest).is_some() {}
    }

    pub(super) fn rewind_to(&mut self, block: u64) {
        while let Some((_, id, before)) = self.undo.pop_back_if(|(written, ..)| *written > block) {
            self.replace(&id, before);
        }
    }

    /// Sets or removes a row, and returns what it was.
    fn replace(&mut self, id: &Value, cells: Option<Cells>) -> Option<Cells> {
        let before = match &cells {
            Some(cells) => self.rows.insert(id.clone(), cells.clone()),
            None => self.rows.remove(id),
        };
        for index in self.indexes.get_mut() {
            if let Some(before) = &before {
                index.rows.remove(&key(&index.columns, before));
            }
            if let Some(cells) = &cells {
                index.rows.insert(key(&index.columns, cells), cells.clone());
            }
        }
        before
    }

    /// Every row as it stood at `block`, in no order.
    pub(super) fn rows_at(&self, block: Option<u64>) -> impl Iterator<Item = &Cells> {
        let undone: HashMap<_, _> = (self.undo.iter().rev())
            .take_while(|(written, ..)| block.is_some_and(|block| *written > block))
            .map(|(_, id, before)| (id, before.as_ref()))
            .collect();
        self.rows.iter().filter_map(move |(id, cells)| undone.get(id).copied().unwrap_or(Some(cells)))
    }

    pub(super) fn select(&self, page: &Page) -> Vec<Cells> {
        let wanted = |cells: &&Cells| page.filters.iter().all(|filter| filter.matches(cells));
        let changed_since = |block| self.undo.back().is_some_and(|(written, ..)| *written > block);
        let mut rows = if page.block.is_some_and(changed_since) {
            self.rows_at(page.block).filter(wanted).cloned().collect()
        } else {
            self.candidates(page, wanted)
        };
        rows.sort_by(|a, b| {
            let order = (cell(a, page.order_by), cell(a, 0)).cmp(&(cell(b, page.order_by), cell(b, 0)));
            if page.descending { order.reverse() } else { order }
        });
        rows.into_iter().skip(page.skip).take(page.first).collect()
    }

    /// Enough wanted rows from the leading end of each index range to make up the page.
    fn candidates(&self, page: &Page, wanted: impl Fn(&&Cells) -> bool) -> Vec<Cells> {
        let (mut columns, prefixes) = fixed_columns(&page.filters);
        columns.extend([page.order_by, 0]);
        let mut indexes = self.indexes.borrow_mut();
        if !indexes.iter().any(|index| index.columns == columns) {
            if indexes.len() == MAX_INDEXES {
                indexes.pop_front();
            }
            let rows = self.rows.values().map(|cells| (key(&columns, cells), cells.clone())).collect();
            indexes.push_back(Index { columns: columns.clone(), rows });
        }
        let Some(index) = indexes.iter().find(|index| index.columns == columns) else { return Vec::new() };

        let bounds = |sides: [Comparison; 2]| {
            page.filters.iter().filter_map(move |filter| match filter {
                Filter::Compare(column, side, bound) if *column == page.order_by && sides.contains(side) => Some(bound),
                _ => None,
            })
        };
        let low = bounds([Comparison::Gt, Comparison::Gte]).max();
        let high = bounds([Comparison::Lt, Comparison::Lte]).min();
        let needed = page.skip.saturating_add(page.first);
        let mut found = Vec::new();
        for prefix in prefixes {
            let start: Vec<_> = prefix.iter().chain(low).cloned().collect();
            let end: Vec<_> = prefix.iter().chain(high).chain([&Value::End]).cloned().collect();
            if start > end {
                continue;
            }
            let range = index.rows.range((Bound::Included(start), Bound::Included(end))).map(|(_, cells)| cells);
            if page.descending {
                found.extend(range.rev().filter(&wanted).take(needed).cloned());
            } else {
                found.extend(range.filter(&wanted).take(needed).cloned());
            }
        }
        found
    }
}

/// The columns that the filters confine to a few values, and every combination of those values.
fn fixed_columns(filters: &[Filter]) -> (Vec<usize>, Vec<Vec<Value>>) {
    let fixed: BTreeMap<_, _> = (filters.iter())
        .filter_map(|filter| if let Filter::In(column, values) = filter { Some((*column, values)) } else { None })
        .collect();
    let mut columns = Vec::new();
    let mut prefixes = vec![Vec::new()];
    for (column, values) in fixed {
        if prefixes.len().saturating_mul(values.len()) <= MAX_RANGES {
            columns.push(column);
            prefixes = (prefixes.iter())
                .flat_map(|prefix| values.iter().map(move |value| prefix.iter().chain([value]).cloned().collect()))
                .collect();
        }
    }
    (columns, prefixes)
}
