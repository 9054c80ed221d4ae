//! A serde deserializer over JSON that forgives form and is strict about meaning.

use std::cell::RefCell;
use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::problem::Problem;
use super::{amounts, looks_secret};

pub(super) fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    read_seed(PhantomData, value)
}

pub(super) fn is_absent(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn read_seed<'de, S: DeserializeSeed<'de>>(seed: S, value: &Value) -> Result<S::Value, Problem> {
    seed.deserialize(Lenient { value, claimed: None }).map_err(|problem| or_secret(problem, value))
}

/// Whatever else is wrong with a value, that it may be a secret matters more.
#[cold]
fn or_secret(problem: Problem, value: &Value) -> Problem {
    if problem.is_here() && value.as_str().is_some_and(looks_secret) { Problem::secret() } else { problem }
}

struct Lenient<'a> {
    value: &'a Value,
    /// Set when several structs read one object: the names that they know between them.
    claimed: Option<&'a RefCell<Vec<&'static str>>>,
}

/// Some clients send a list or an object as JSON inside a string.
pub(super) fn unquoted(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok().filter(|value: &Value| value.is_array() || value.is_object())
}

impl Lenient<'_> {
    fn with_object<T>(&self, read: impl FnOnce(&Map<String, Value>) -> Result<T, Problem>) -> Result<T, Problem> {
        let unquoted = unquoted(self.value);
        let object = unquoted.as_ref().unwrap_or(self.value).as_object();
        read(object.ok_or_else(|| Problem::new("must be an object.", "Send named values, as in the input schema."))?)
    }
}

fn refuse_unknown(object: &Map<String, Value>, known: &[&str]) -> Result<(), Problem> {
    object.keys().find(|name| !known.contains(&name.as_str())).map_or(Ok(()), |name| Err(Problem::unknown(name, known)))
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            let integer = amounts::whole_number(self.value)?;
            let out_of_range = |_| Problem::new("is out of range.", "Send a smaller number.");
            visitor.visit_i64(integer.try_into().map_err(out_of_range)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'_> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Number(number) => match (number.as_i64(), number.as_f64()) {
                (Some(integer), _) => visitor.visit_i64(integer),
                (None, float) => visitor.visit_f64(float.unwrap_or(f64::MAX)),
            },
            Value::String(text) => visitor.visit_str(text.trim()),
            Value::Array(items) => visitor.visit_seq(Items(items.iter().enumerate())),
            Value::Object(object) => visitor.visit_map(Fields::new(object.iter())),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.value.as_str().and_then(|text| text.trim().to_lowercase().parse().ok()) {
            Some(value) => visitor.visit_bool(value),
            None => self.deserialize_any(visitor),
        }
    }

    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.value {
            Value::Number(number) => visitor.visit_str(&amounts::number_text(number)?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if is_absent(self.value) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let unquoted = unquoted(self.value);
        let value = unquoted.as_ref().unwrap_or(self.value);
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        visitor.visit_seq(Items(items.iter().enumerate()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.with_object(|object| {
            match self.claimed {
                Some(claimed) => claimed.borrow_mut().extend(fields),
                // Some clients cannot send an empty object, and give a tool without arguments a dummy one.
                None if fields.is_empty() => {}
                None => refuse_unknown(object, fields)?,
            }
            let given = object.iter().filter(|(name, value)| fields.contains(&name.as_str()) && !is_absent(value));
            visitor.visit_map(Fields::new(given))
        })
    }

    /// Each member of a tuple struct, such as [`super::Both`], reads its own fields of the same object.
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let own = RefCell::default();
        let parts = visitor.visit_seq(Parts { value: self.value, claimed: self.claimed.unwrap_or(&own) });
        if self.claimed.is_none() {
            self.with_object(|object| refuse_unknown(object, &own.borrow()))?;
        }
        parts
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let given = self.value.as_str().unwrap_or_default().trim();
        let variant = variants.iter().find(|variant| variant.eq_ignore_ascii_case(given));
        visitor.visit_enum(StrDeserializer::new(variant.ok_or_else(|| Problem::unknown_variant(given, variants))?))
    }

    serde::forward_to_deserialize_any! {
        i128 u128 f32 f64 char bytes byte_buf unit unit_struct tuple map identifier ignored_any
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Value>>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Problem;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Problem> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        read_seed(seed, item).map(Some).map_err(|problem| problem.within(&format!("[{index}]")))
    }
}

struct Parts<'a> {
    value: &'a Value,
    claimed: &'a RefCell<Vec<&'static str>>,
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Problem;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Problem> {
        seed.deserialize(Lenient { value: self.value, claimed: Some(self.claimed) }).map(Some)
    }
}

struct Fields<'a> {
    rest: std::vec::IntoIter<(&'a String, &'a Value)>,
    current: (&'a str, &'a Value),
}

impl<'a> Fields<'a> {
    fn new(entries: impl Iterator<Item = (&'a String, &'a Value)>) -> Self {
        Self { rest: Vec::from_iter(entries).into_iter(), current: ("", &Value::Null) }
    }
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Problem;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Problem> {
        let Some((name, value)) = self.rest.next() else { return Ok(None) };
        self.current = (name, value);
        seed.deserialize(StrDeserializer::new(name)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Problem> {
        let (name, value) = self.current;
        read_seed(seed, value).map_err(|problem| problem.within(super::quotable(name)))
    }
}
