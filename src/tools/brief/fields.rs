//! A result's JSON, opened for taking keys out of it.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

/// One object's members, in their order. Values are compared as text without quotes, such as `0`, `[]` or `GTC`.
#[derive(Debug)]
pub struct Fields {
    members: Vec<(String, Box<RawValue>)>,
    /// Whether the unsigned transactions are the only way to act on this result.
    needs_calldata: bool,
}

impl Fields {
    /// The brief form of the result `json`. `can_sign` says that the program which serves it sends its own transactions.
    pub(in crate::tools) fn shorten(json: &str, can_sign: bool, omit: fn(&mut Self)) -> serde_json::Result<String> {
        let mut result: Self = serde_json::from_str(json)?;
        result.needs_calldata = !can_sign && !result.has("signUrl");
        omit(&mut result);
        if !result.has("detail") {
            result.members.push(("detail".to_owned(), to_raw_value("brief")?));
        }
        serde_json::to_string(&result)
    }

    pub fn has(&self, key: &str) -> bool {
        self.text(key).is_some()
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.text(key) == Some(value)
    }

    /// Leaves these out, unless they are null, which may mark a gap.
    pub fn omit(&mut self, keys: &[&str]) {
        self.members.retain(|(key, value)| !keys.contains(&key.as_str()) || value.get() == "null");
    }

    /// Leaves out those that have their `usual` value.
    pub fn omit_if(&mut self, usual: &str, keys: &[&str]) {
        self.members.retain(|(key, value)| !keys.contains(&key.as_str()) || value.get().trim_matches('"') != usual);
    }

    /// Leaves `key` out if `other` says the same.
    pub fn omit_repeat(&mut self, key: &str, other: &str) {
        if self.text(key) == self.text(other) {
            self.omit(&[key]);
        }
    }

    /// Leaves out these parts of unsigned transactions, if a link or the program itself does the signing.
    pub fn omit_calldata(&mut self, keys: &[&str]) {
        if !self.needs_calldata {
            self.omit(keys);
        }
    }

    /// Shortens the object at `key`.
    pub fn within(&mut self, key: &str, omit: fn(&mut Self)) {
        let Some(mut inner) = self.read::<Self>(key) else { return };
        inner.needs_calldata = self.needs_calldata;
        omit(&mut inner);
        self.write(key, &inner);
    }

    /// Shortens each object of the list at `key`.
    pub fn each(&mut self, key: &str, omit: fn(&mut Self)) {
        let Some(mut rows) = self.read::<Vec<Self>>(key) else { return };
        for row in &mut rows {
            row.needs_calldata = self.needs_calldata;
            omit(row);
        }
        self.write(key, &rows);
    }

    /// Leaves out the objects of the list at `key` that the summary tells of.
    pub fn omit_rows(&mut self, key: &str, is_told: fn(&Self) -> bool) {
        let Some(mut rows) = self.read::<Vec<Self>>(key) else { return };
        rows.retain(|row| !is_told(row));
        self.write(key, &rows);
    }

    /// The length of the list at `key`.
    pub fn count(&self, key: &str) -> usize {
        self.read::<Vec<Self>>(key).map_or(0, |rows| rows.len())
    }

    fn raw(&self, key: &str) -> Option<&str> {
        self.members.iter().find(|(name, _)| name == key).map(|(_, value)| value.get())
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.raw(key).map(|raw| raw.trim_matches('"'))
    }

    /// `None` if it is absent or null.
    fn read<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    fn write(&mut self, key: &str, value: &impl Serialize) {
        if let Some((_, old)) = self.members.iter_mut().find(|(name, _)| name == key)
            && let Ok(new) = to_raw_value(value)
        {
            *old = new;
        }
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.members.iter().map(|(key, value)| (key, value)))
    }
}

// serde_json's own map would sort the keys, and put the summary last.
impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;

        impl<'de> Visitor<'de> for InOrder {
            type Value = Fields;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Fields, M::Error> {
                let members = std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>()?;
                Ok(Fields { members, needs_calldata: true })
            }
        }

        deserializer.deserialize_map(InOrder)
    }
}
