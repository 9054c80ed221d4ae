//! Conditions on rows.

use std::collections::BTreeSet;

use super::value::{Value, cell};

/// A condition on a row. The numbers are column positions.
#[derive(Debug)]
pub(super) enum Filter {
    In(usize, BTreeSet<Value>),
    Compare(usize, Comparison, Value),
    Text {
        column: usize,
        place: Place,
        text: String,
        ignore_case: bool,
    },
    /// As in SQL, a null in the column satisfies neither a condition nor its negation.
    Not(usize, Box<Filter>),
    /// Any one of these groups holds in full.
    Any(Vec<Vec<Filter>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comparison {
    Gt,
    Gte,
    Lt,
    Lte,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Anywhere,
    Start,
    End,
}

impl Filter {
    pub(super) fn equals(column: usize, value: Value) -> Self {
        Self::In(column, [value].into())
    }

    pub(super) fn matches(&self, cells: &[Value]) -> bool {
        match self {
            Self::In(column, values) => values.contains(cell(cells, *column)),
            Self::Compare(column, comparison, bound) => match (cell(cells, *column), comparison) {
                (Value::Null, _) => false,
                (value, Comparison::Gt) => value > bound,
                (value, Comparison::Gte) => value >= bound,
                (value, Comparison::Lt) => value < bound,
                (value, Comparison::Lte) => value <= bound,
            },
            Self::Text { column, place, text, ignore_case } => {
                let value = cell(cells, *column).text();
                let value = if *ignore_case { value.to_lowercase() } else { value.to_owned() };
                match place {
                    Place::Anywhere => value.contains(text),
                    Place::Start => value.starts_with(text),
                    Place::End => value.ends_with(text),
                }
            }
            Self::Not(column, filter) => *cell(cells, *column) != Value::Null && !filter.matches(cells),
            Self::Any(groups) => groups.iter().any(|group| group.iter().all(|filter| filter.matches(cells))),
        }
    }
}
