//! A request to `/info` that knows how to read its reply, and a history read in pages.

use hashpower_core::compact::sort_by_key;
use serde::Deserialize;

use crate::units::Millis;

/// The weight that all requests from one IP address may have in a minute.
pub const WEIGHT_PER_MINUTE: u32 = 1_200;

/// A reply that is not what the request calls for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("Hyperliquid's reply is unreadable: {0}")]
pub struct Unreadable(String);

impl Unreadable {
    const LONGEST: usize = 200;

    pub(crate) fn new(why: &str) -> Self {
        Self(why.chars().take(Self::LONGEST).collect())
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Unreadable> {
    serde_json::from_slice(body).map_err(|error| Unreadable::new(&error.to_string()))
}

/// A request to `/info`, whose reply is a `T`.
#[derive(Debug)]
pub struct Query<T> {
    pub(crate) body: String,
    pub(crate) weight: u32,
    /// How many rows of history an answer has.
    pub(crate) rows: fn(&T) -> usize,
    pub(crate) read: fn(&[u8]) -> Result<T, Unreadable>,
}

impl<T> Query<T> {
    /// The JSON to post.
    pub fn body(&self) -> String {
        self.body.clone()
    }

    /// What it counts towards [`WEIGHT_PER_MINUTE`].
    pub fn weight(&self) -> u32 {
        self.weight
    }

    /// What it turned out to count on top of that: one for every 20 rows of history.
    pub fn extra_weight(&self, answer: &T) -> u32 {
        u32::try_from((self.rows)(answer) / 20).unwrap_or(u32::MAX)
    }

    /// Reads the body of an HTTP 200. Fields that are not known are passed over, and one that is missing is an error.
    pub fn read(&self, body: &[u8]) -> Result<T, Unreadable> {
        (self.read)(body)
    }
}

/// A history between two times, both included. Give [`Self::add`] the reply to each [`Self::next_query`].
#[derive(Debug)]
pub struct Pages<T> {
    /// What has been read, oldest first.
    pub items: Vec<T>,
    /// Whether more than a page fell in one millisecond, so that the rest of that millisecond could not be read.
    pub is_cut_short: bool,
    next: Option<Millis>,
    to: Millis,
    source: Source<T>,
}

/// Where a history comes from.
#[derive(Debug)]
pub(crate) struct Source<T> {
    /// The request's fields other than its times, as JSON without the braces.
    pub fields: String,
    pub weight: u32,
    pub page_size: usize,
    pub time_of: fn(&T) -> Millis,
}

impl<T: for<'de> Deserialize<'de>> Pages<T> {
    pub(crate) fn new(source: Source<T>, from: Millis, to: Millis) -> Self {
        Self { items: Vec::new(), is_cut_short: false, next: (from <= to).then_some(from), to, source }
    }

    /// The request for the next page, until the history is whole.
    pub fn next_query(&self) -> Option<Query<Vec<T>>> {
        let body = format!(r#"{{{},"startTime":{},"endTime":{}}}"#, self.source.fields, self.next?.0, self.to.0);
        Some(Query { body, weight: self.source.weight, rows: Vec::len, read: |body| parse(body) })
    }

    /// The time from which nothing has been read yet, until the history is whole.
    pub fn unread_from(&self) -> Option<Millis> {
        self.next
    }

    /// Takes the reply to [`Self::next_query`].
    pub fn add(&mut self, mut page: Vec<T>) {
        let Some(from) = self.next.take() else { return };
        let time_of = self.source.time_of;
        let is_full = page.len() >= self.source.page_size;
        page.retain(|item| (from..=self.to).contains(&time_of(item)));
        sort_by_key(&mut page, time_of);
        match page.last().map(time_of) {
            _ if !is_full => {}
            // A full page may end part of the way through a millisecond, so the next one reads all of that again.
            Some(last) if last > from => {
                page.retain(|item| time_of(item) < last);
                self.next = Some(last);
            }
            Some(last) => {
                self.is_cut_short = true;
                self.next = (last < self.to).then_some(last.plus(1));
            }
            None => self.is_cut_short = true,
        }
        self.items.append(&mut page);
    }
}
