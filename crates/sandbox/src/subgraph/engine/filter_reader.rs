//! Reads the `where` argument.

use std::collections::BTreeSet;

use async_graphql::Value as Json;

use super::filter::{Comparison, Filter, Place};
use super::model::{Column, Entity};
use super::store::Store;
use super::value::{Scalar, Value, cell};

/// The suffixes that graph-node offers after a column's name.
pub(super) fn suffixes(column: &Column) -> Vec<String> {
    let mut suffixes = Vec::from(["", "_not", "_in", "_not_in"].map(String::from));
    let is_enum = !column.is_reference && Scalar::named(&column.type_name).is_none();
    if is_enum || column.scalar == Scalar::Boolean {
        return suffixes;
    }
    suffixes.extend(["_gt", "_lt", "_gte", "_lte"].map(String::from));
    if column.is_reference || column.scalar == Scalar::String {
        for test in ["contains", "starts_with", "ends_with"] {
            suffixes.extend(
                ["", "_not"].into_iter().flat_map(|not| ["", "_nocase"].map(|case| format!("{not}_{test}{case}"))),
            );
        }
    } else if column.scalar == Scalar::Bytes {
        suffixes.extend(["_contains", "_not_contains"].map(String::from));
    }
    suffixes
}

/// Reads `where` arguments. A filter on a related entity is resolved to ids at once, against `store` at `block`.
#[derive(Debug)]
pub(super) struct FilterReader<'a> {
    pub store: &'a Store,
    pub block: Option<u64>,
}

impl FilterReader<'_> {
    /// The conditions that must all hold.
    pub(super) fn read(&self, entity: &Entity, json: &Json) -> Result<Vec<Filter>, String> {
        let Json::Object(members) = json else { return Ok(Vec::new()) };
        if members.contains_key("or") && members.keys().any(|key| key != "or" && key != "and") {
            return Err("Cannot mix column filters with 'or' operator at the same level".into());
        }
        let mut filters = Vec::new();
        for (key, json) in members {
            let groups = || items(json).iter().map(|item| self.read(entity, item)).collect::<Result<Vec<_>, _>>();
            match key.as_str() {
                "and" => filters.extend(groups()?.into_iter().flatten()),
                "or" => filters.push(Filter::Any(groups()?)),
                key => filters.push(self.condition(entity, key, json)?),
            }
        }
        Ok(filters)
    }

    fn condition(&self, entity: &Entity, key: &str, json: &Json) -> Result<Filter, String> {
        let (name, suffix) = key.split_at(key.find('_').unwrap_or(key.len()));
        if let Some(list) = entity.lists.iter().find(|list| list.name == name) {
            return Ok(Filter::In(0, self.related(&list.entity, &list.column, json)?));
        }
        let (position, column) =
            entity.column(name).ok_or_else(|| format!("Entity `{}` has no attribute `{name}`", entity.name))?;
        if suffix == "_" {
            return Ok(Filter::In(position, self.related(&column.type_name, "id", json)?));
        }
        match suffix.strip_prefix("_not") {
            Some(suffix) => Ok(Filter::Not(position, Box::new(test(position, column, suffix, json)?))),
            None => test(position, column, suffix, json),
        }
    }

    /// The values of `column` in the rows of `entity` that match.
    fn related(&self, entity: &str, column: &str, json: &Json) -> Result<BTreeSet<Value>, String> {
        let table = self.store.table(entity)?;
        let filters = self.read(&table.entity, json)?;
        let position = table.entity.column(column).map_or(0, |(position, _)| position);
        let rows = table.rows_at(self.block).filter(|cells| filters.iter().all(|filter| filter.matches(cells)));
        Ok(rows.map(|cells| cell(cells, position).clone()).collect())
    }
}

fn items(json: &Json) -> &[Json] {
    if let Json::List(items) = json { items } else { std::slice::from_ref(json) }
}

fn test(position: usize, column: &Column, suffix: &str, json: &Json) -> Result<Filter, String> {
    let read = |json| column.scalar.read(json);
    if *json == Json::Null && !suffix.is_empty() {
        return Err(format!("Filter not supported by value `null`: `{}{suffix}`", column.name));
    }
    let compare = |comparison| Ok(Filter::Compare(position, comparison, read(json)?));
    let search = |place| {
        let ignore_case = suffix.ends_with("_nocase");
        let value = read(json)?;
        let text = match place {
            Place::Anywhere | Place::End if column.scalar == Scalar::Bytes => value.text().trim_start_matches("0x"),
            _ => value.text(),
        };
        let text = if ignore_case { text.to_lowercase() } else { text.to_owned() };
        Ok(Filter::Text { column: position, place, text, ignore_case })
    };
    match suffix.trim_end_matches("_nocase") {
        "_in" => Ok(Filter::In(position, items(json).iter().map(read).collect::<Result<_, _>>()?)),
        "_gt" => compare(Comparison::Gt),
        "_gte" => compare(Comparison::Gte),
        "_lt" => compare(Comparison::Lt),
        "_lte" => compare(Comparison::Lte),
        "_contains" => search(Place::Anywhere),
        "_starts_with" => search(Place::Start),
        "_ends_with" => search(Place::End),
        _ => Ok(Filter::equals(position, read(json)?)),
    }
}
