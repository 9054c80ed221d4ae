//! All of one subgraph's tables, and how an indexer writes to them.

use std::collections::HashMap;
use std::sync::Arc;

use super::model::{Entity, INTERVALS, Model};
use super::table::{Cells, Table};
use super::value::{Value, cell};
use crate::chain::BlockHashes;

/// How many blocks behind the head a query may be pinned.
const RETAINED_BLOCKS: u64 = 256;

/// The newest block that a subgraph has indexed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    pub number: u64,
    pub time: u64,
    pub hashes: BlockHashes,
}

#[derive(Debug)]
pub(crate) struct Store {
    /// By entity name; an aggregation has one table for each interval, such as `BtcUsdCandle/hour`.
    tables: HashMap<String, Table>,
    head: Head,
    /// The first block whose rows are still known.
    oldest_block: u64,
    /// The block that writes belong to.
    pub block: u64,
}

/// A copy of one row, read and written by field name.
#[derive(Debug)]
pub(crate) struct Row {
    entity: Arc<Entity>,
    cells: Vec<Value>,
    pub is_new: bool,
}

impl Store {
    pub(super) fn new(model: &Model) -> Self {
        let mut tables = HashMap::new();
        for entity in &model.entities {
            if entity.aggregation {
                tables
                    .extend(INTERVALS.map(|(name, _)| (format!("{}/{name}", entity.name), Table::new(entity.clone()))));
            } else {
                tables.insert(entity.name.clone(), Table::new(entity.clone()));
            }
        }
        Self { tables, head: Head::default(), oldest_block: 0, block: 0 }
    }

    pub(super) fn table(&self, name: &str) -> Result<&Table, String> {
        self.tables.get(name).ok_or_else(|| format!("Failed to resolve named type `{name}`"))
    }

    pub(crate) fn head(&self) -> &Head {
        &self.head
    }

    pub(crate) fn set_head(&mut self, head: Head) {
        self.oldest_block = self.oldest_block.max(head.number.saturating_sub(RETAINED_BLOCKS));
        self.head = head;
    }

    pub(crate) fn oldest_block(&self) -> u64 {
        self.oldest_block
    }

    /// Undoes the writes of the blocks after `block`, which must be no older than the oldest.
    pub(crate) fn rewind_to(&mut self, block: u64) {
        self.tables.values_mut().for_each(|table| table.rewind_to(block));
    }

    /// A number of a row, which is 0 if the row does not exist.
    pub(crate) fn int(&self, table: &str, id: &Value, field: &str) -> i128 {
        let stored = self.tables.get(table).and_then(|table| Some((table.get(id, None)?, table.entity.column(field)?)));
        stored.map_or(0, |(cells, (position, _))| cell(cells, position).int())
    }

    /// Changes a row, which starts blank if it does not exist yet.
    pub(crate) fn edit<T: Default>(&mut self, table: &str, id: &Value, change: impl FnOnce(&mut Row) -> T) -> T {
        debug_assert!(self.tables.contains_key(table), "no table {table}");
        let Some(table) = self.tables.get_mut(table) else { return T::default() };
        let stored = table.get(id, None);
        let cells = stored.unwrap_or(&table.blank).to_vec();
        let mut row = Row { entity: table.entity.clone(), cells, is_new: stored.is_none() };
        row.set("id", id);
        let result = change(&mut row);
        table.put(Cells::from(row.cells), self.block, self.oldest_block);
        result
    }
}

impl Row {
    fn position(&self, field: &str) -> usize {
        let position = self.entity.column(field).map(|(position, _)| position);
        debug_assert!(position.is_some(), "{} has no field {field}", self.entity.name);
        position.unwrap_or(usize::MAX)
    }

    pub(crate) fn has(&self, field: &str) -> bool {
        self.entity.column(field).is_some()
    }

    pub(crate) fn get(&self, field: &str) -> &Value {
        cell(&self.cells, self.position(field))
    }

    pub(crate) fn int(&self, field: &str) -> i128 {
        self.get(field).int()
    }

    pub(crate) fn set(&mut self, field: &str, value: impl Into<Value>) -> &mut Self {
        let position = self.position(field);
        if let Some(cell) = self.cells.get_mut(position) {
            *cell = value.into();
        }
        self
    }

    pub(crate) fn add(&mut self, field: &str, amount: i128) -> &mut Self {
        self.set(field, self.int(field).saturating_add(amount))
    }

    /// Makes the field at least `floor`.
    pub(crate) fn raise(&mut self, field: &str, floor: i128) -> &mut Self {
        self.set(field, self.int(field).max(floor))
    }
}
