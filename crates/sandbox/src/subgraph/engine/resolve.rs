//! What each generated field does when it is queried.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use async_graphql::dynamic::{FieldValue, ResolverContext};
use async_graphql::{SelectionField, Value as Json, value};

use super::filter::{Comparison, Filter};
use super::filter_reader::FilterReader;
use super::model::{Column, DerivedList, Entity, INTERVALS};
use super::store::Store;
use super::table::{Cells, Page};
use super::value::{Scalar, Value, cell};
use crate::lock;

pub(super) const DEFAULT_FIRST: i64 = 100;
const MAX_FIRST: i64 = 1_000;
/// The most rows in one answer, nested lists included.
const MAX_ROWS: usize = 100_000;
/// The most rows times the fields asked of each.
const MAX_VALUES: usize = 1_000_000;

pub(super) type Resolved<'a> = Result<Option<FieldValue<'a>>, String>;

/// What the resolvers of one request share.
#[derive(Debug)]
pub(super) struct Scope {
    pub store: Arc<Mutex<Store>>,
    pub rows: AtomicUsize,
    pub values: AtomicUsize,
}

/// A row on its way to the fields below it, which read at the same block.
#[derive(Debug)]
struct Parent {
    cells: Cells,
    block: Option<u64>,
}

fn scope<'a>(context: &ResolverContext<'a>) -> Result<&'a Scope, String> {
    context.ctx.data().map_err(|error| error.message)
}

fn store<'a>(context: &ResolverContext<'a>) -> Result<MutexGuard<'a, Store>, String> {
    Ok(lock(&scope(context)?.store))
}

fn parent<'a>(context: &ResolverContext<'a>) -> Result<&'a Parent, String> {
    context.parent_value.try_downcast_ref().map_err(|error| error.message)
}

fn argument<'a>(context: &'a ResolverContext<'_>, name: &str) -> &'a Json {
    context.args.as_index_map().get(name).unwrap_or(&Json::Null)
}

fn word(json: &Json) -> Option<&str> {
    match json {
        Json::Enum(name) => Some(name),
        Json::String(text) => Some(text),
        _ => None,
    }
}

fn child<'a>(cells: &Cells, block: Option<u64>) -> FieldValue<'a> {
    FieldValue::owned_any(Parent { cells: cells.clone(), block })
}

/// The `block` argument, if it names a block before the head.
fn pinned_block(context: &ResolverContext<'_>, store: &Store) -> Result<Option<u64>, String> {
    let Json::Object(pin) = argument(context, "block") else { return Ok(None) };
    let number = |name| if let Some(Json::Number(number)) = pin.get(name) { number.as_u64() } else { None };
    let head = store.head().number;
    let oldest = store.oldest_block();
    let exact = match pin.get("hash").and_then(word) {
        Some(hash) => {
            let number = hash.parse().ok().and_then(|hash| store.head().hashes.number_of(hash));
            Some(number.ok_or("no block with that hash found")?)
        }
        None => number("number"),
    };
    match (exact.or(number("number_gte")), exact) {
        (Some(wanted), _) if wanted > head => Err(format!(
            "Failed to decode `block.number` value: `subgraph sandbox has only indexed up to block number {head} \
             and data for block number {wanted} is therefore not yet available`"
        )),
        (_, Some(wanted)) if wanted < oldest => Err(format!(
            "subgraph sandbox only has data starting at block number {oldest} \
             and data for block number {wanted} is therefore not available"
        )),
        _ => Ok(exact.filter(|&wanted| wanted < head)),
    }
}

fn count(context: &ResolverContext<'_>, name: &str, default: i64, most: i64) -> Result<usize, String> {
    let count = if let Json::Number(number) = argument(context, name) { number.as_i64() } else { None };
    let count = count.unwrap_or(default);
    (usize::try_from(count).ok().filter(|_| count <= most))
        .ok_or_else(|| format!("The `{name}` argument must be between 0 and {most}, but is {count}"))
}

/// How many fields are asked for below this one, at any depth.
fn width(field: SelectionField<'_>) -> usize {
    field.selection_set().map(|field| 1 + width(field)).sum()
}

fn page<'a>(
    context: &ResolverContext<'a>,
    store: &Store,
    table: &str,
    block: Option<u64>,
    implied: Option<Filter>,
) -> Resolved<'a> {
    let table = store.table(table)?;
    let entity = &table.entity;
    let mut filters = FilterReader { store, block }.read(entity, argument(context, "where"))?;
    filters.extend(implied);
    let order_by = word(argument(context, "orderBy")).unwrap_or(if entity.aggregation { "timestamp" } else { "id" });
    let rows = table.select(&Page {
        filters,
        order_by: entity.column(order_by).map_or(0, |(position, _)| position),
        descending: word(argument(context, "orderDirection")).map_or(entity.aggregation, |it| it == "desc"),
        skip: count(context, "skip", 0, i32::MAX.into())?,
        first: count(context, "first", DEFAULT_FIRST, MAX_FIRST)?,
        block,
    });
    if scope(context)?.rows.fetch_add(rows.len(), Ordering::Relaxed) + rows.len() > MAX_ROWS {
        return Err(format!("the result is larger than the allowed limit of {MAX_ROWS} rows"));
    }
    let values = rows.len() * width(context.field());
    if scope(context)?.values.fetch_add(values, Ordering::Relaxed) + values > MAX_VALUES {
        return Err(format!("the result is larger than the allowed limit of {MAX_VALUES} values"));
    }
    Ok(Some(FieldValue::list(rows.iter().map(|cells| child(cells, block)))))
}

pub(super) fn by_id<'a>(context: &ResolverContext<'a>, entity: &Entity) -> Resolved<'a> {
    let store = store(context)?;
    let block = pinned_block(context, &store)?;
    let id = entity.columns.first().map_or(Scalar::Id, |id| id.scalar).read(argument(context, "id"))?;
    Ok(store.table(&entity.name)?.get(&id, block).map(|cells| child(cells, block)))
}

pub(super) fn collection<'a>(context: &ResolverContext<'a>, entity: &Entity) -> Resolved<'a> {
    let store = store(context)?;
    let block = pinned_block(context, &store)?;
    let interval = word(argument(context, "interval"));
    let Some((interval, seconds)) = INTERVALS.into_iter().find(|(name, _)| Some(*name) == interval) else {
        return page(context, &store, &entity.name, block, None);
    };
    let current_bucket = Value::Int(i128::from(store.head().time / seconds * seconds) * 1_000_000);
    let finished = (entity.column("timestamp"))
        .filter(|_| word(argument(context, "current")) != Some("include"))
        .map(|(position, _)| Filter::Compare(position, Comparison::Lt, current_bucket));
    page(context, &store, &format!("{}/{interval}", entity.name), block, finished)
}

pub(super) fn derived<'a>(context: &ResolverContext<'a>, list: &DerivedList) -> Resolved<'a> {
    let store = store(context)?;
    let parent = parent(context)?;
    let column = store.table(&list.entity)?.entity.column(&list.column);
    let owned = column.map(|(position, _)| Filter::equals(position, cell(&parent.cells, 0).clone()));
    page(context, &store, &list.entity, parent.block, owned)
}

pub(super) fn stored<'a>(context: &ResolverContext<'a>, position: usize, column: &Column) -> Resolved<'a> {
    let parent = parent(context)?;
    let value = cell(&parent.cells, position);
    if !column.is_reference {
        return Ok(column.scalar.write(value).map(FieldValue::value));
    }
    Ok(store(context)?.table(&column.type_name)?.get(value, parent.block).map(|cells| child(cells, parent.block)))
}

pub(super) fn meta<'a>(context: &ResolverContext<'a>) -> Resolved<'a> {
    let store = store(context)?;
    let head = store.head();
    // graph-node knows the hash and time of its head only.
    let block = match pinned_block(context, &store)? {
        Some(number) => value!({ "number": number }),
        None => value!({
            "number": head.number,
            "timestamp": head.time,
            "hash": head.hashes.of(head.number).to_string(),
            "parentHash": head.hashes.of_parent(head.number).to_string(),
        }),
    };
    Ok(Some(FieldValue::value(value!({ "block": block, "deployment": "sandbox", "hasIndexingErrors": false }))))
}

/// A member of the plain object that `meta` made.
pub(super) fn member<'a>(context: &ResolverContext<'a>, name: &str) -> Resolved<'a> {
    let Some(Json::Object(members)) = context.parent_value.as_value() else { return Ok(None) };
    Ok(members.get(name).cloned().map(FieldValue::value))
}
