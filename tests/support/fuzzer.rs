//! Seeded changes to valid samples, which get further into a parser than random bytes do.
//!
//! `FUZZ_SECONDS` runs each target for that long, in place of its few cases, and `FUZZ_SEED` changes the inputs.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

/// The edges of the integer types, of dates and of the exchange's scales.
const NUMBERS: &str = "0 1 2 00 12 13 29 31 100 255 256 1830 1969 9999 10000 65535 65536 262143 1000000 2147483648 \
    4294967295 4294967296 99999999999 253402300800 9007199254740991 9223372036854775807 9223372036854775808 \
    18446744073709551615 18446744073709551616 1000000000000000000000000 170141183460469231731687303715884105727 \
    170141183460469231731687303715884105728 0.000000001 1e30 1e-30 1e999999999 1e-999999999";
const MARKS: [&str; 20] =
    ["-", "+", ".", ",", ":", ";", "=", "&", "%", "%ff", "$", "\"", "\n", "\0", " ", "0x", "é", "İ", "٣", "\u{feff}"];

/// Replaces one value, at any depth.
pub fn mangle_json(value: &mut Value, random: &mut TestRng) {
    let value = some_node(value, random);
    let extremes = [i128::MAX.to_string(), i128::MIN.to_string(), u64::MAX.to_string(), "9".repeat(78), "é".repeat(40)];
    let others = [json!(null), json!(""), json!("0"), json!("-1"), json!(-1), json!(u64::MAX), json!([]), json!({})];
    let rubbish: Vec<Value> = extremes.into_iter().map(Value::from).chain(others).collect();
    *value = rubbish[random.random_range(0..rubbish.len())].clone();
}

/// Usually a leaf.
fn some_node<'a>(value: &'a mut Value, random: &mut TestRng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(serde_json::Map::len)).unwrap_or(0);
    if count == 0 || random.random_range(0..10) == 0 {
        return value;
    }
    let index = random.random_range(0..count);
    match value {
        Value::Object(fields) => some_node(fields.values_mut().nth(index).unwrap(), random),
        list => some_node(&mut list[index], random),
    }
}

/// A pointer to each number, and to each text that starts like one.
fn figures(value: &Value, pointer: &str) -> Vec<String> {
    let within = |(step, inner): (String, &Value)| figures(inner, &format!("{pointer}/{step}"));
    match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).flat_map(within).collect()
        }
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), field)).flat_map(within).collect(),
        Value::String(text) if text.starts_with("0x") || text.starts_with(char::is_alphabetic) => Vec::new(),
        Value::String(_) | Value::Number(_) => vec![pointer.to_owned()],
        _ => Vec::new(),
    }
}

/// Runs of digits, runs of letters, and each other character.
fn tokens(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    let alike = |a: &char, b: &char| (a.is_numeric() && b.is_numeric()) || (a.is_alphabetic() && b.is_alphabetic());
    characters.chunk_by(alike).map(String::from_iter).collect()
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

/// The inputs of one target. When a case fails, it prints the last that it made.
pub struct Fuzzer {
    target: &'static str,
    random: TestRng,
    least_cases: u32,
    until: Instant,
    /// The cases begun, and how many of them the parser took.
    begun: u32,
    accepted: u32,
    case_began: Instant,
    slowest: Duration,
    last_input: String,
}

impl Fuzzer {
    pub fn new(target: &'static str, least_cases: u32) -> Self {
        let seed = setting("FUZZ_SEED").unwrap_or(1).to_le_bytes().repeat(4);
        Self {
            target,
            random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed),
            least_cases,
            until: Instant::now() + Duration::from_secs(setting("FUZZ_SECONDS").unwrap_or(0)),
            begun: 0,
            accepted: 0,
            case_began: Instant::now(),
            slowest: Duration::ZERO,
            last_input: String::new(),
        }
    }

    /// Whether to run another case. After the last, some must have been taken and some refused.
    pub fn goes_on(&mut self) -> bool {
        if self.begun >= self.least_cases && Instant::now() >= self.until {
            let Self { target, begun, accepted, slowest, .. } = self;
            println!("{target}: {begun} cases, {accepted} accepted, the slowest in {slowest:.0?}");
            assert!((1..*begun).contains(accepted), "the changes to {target} test only one outcome");
            return false;
        }
        self.begun += 1;
        self.case_began = Instant::now();
        true
    }

    /// Ends a case.
    pub fn count(&mut self, was_accepted: bool) {
        self.accepted += u32::from(was_accepted);
        self.slowest = self.slowest.max(self.case_began.elapsed());
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.random_range(0..bound)
    }

    pub fn pick<'a, T>(&mut self, samples: &'a [T]) -> &'a T {
        &samples[self.below(samples.len())]
    }

    /// An extreme that fits in 128 bits.
    pub fn integer(&mut self) -> u128 {
        *self.pick(&NUMBERS.split(' ').filter_map(|number| number.parse().ok()).collect::<Vec<_>>())
    }

    pub fn text(&mut self, sample: &str) -> String {
        let text = (0..self.changes()).fold(sample.to_owned(), |text, _| self.change_text(&text));
        self.made(text)
    }

    pub fn json(&mut self, sample: &Value) -> Value {
        let mut value = sample.clone();
        for _ in 0..self.changes() {
            self.change_json(&mut value);
        }
        self.last_input = value.to_string();
        value
    }

    /// A JSON document that is now and then no longer JSON.
    pub fn document(&mut self, sample: &Value) -> String {
        if self.below(8) == 0 { self.text(&sample.to_string()) } else { self.json(sample).to_string() }
    }

    /// Notes an input that the target made itself.
    pub fn made<T: Debug>(&mut self, input: T) -> T {
        self.last_input = format!("{input:?}");
        input
    }

    fn changes(&mut self) -> usize {
        *self.pick(&[1, 1, 1, 2, 2, 4])
    }

    fn change_text(&mut self, text: &str) -> String {
        let mut tokens = tokens(text);
        if tokens.is_empty() {
            return self.pick(&MARKS).to_string();
        }
        let numbers: Vec<usize> = (0..tokens.len()).filter(|at| tokens[*at].starts_with(char::is_numeric)).collect();
        let number = if numbers.is_empty() { 0 } else { *self.pick(&numbers) };
        let at = self.below(tokens.len());
        let end = tokens.len().min(at + 1 + self.below(12));
        match self.below(12) {
            0..=3 => tokens[number] = self.pick(&NUMBERS.split(' ').collect::<Vec<_>>()).to_string(),
            4 => tokens[number].insert(0, '-'),
            5 => tokens[number] += &"0".repeat(1 + self.below(20)),
            6 => tokens[number] = self.below(60).to_string(),
            7 => tokens.insert(at, self.pick(&MARKS).to_string()),
            8 => tokens[at] = self.pick(&tokens).clone(),
            9 => drop(tokens.drain(at..end)),
            10 => tokens.truncate(at),
            _ => {
                let span: String = tokens[at..end].concat().chars().take(200).collect();
                tokens.insert(at, span.repeat(*self.pick(&[1, 1, 2, 300])));
            }
        }
        tokens.concat()
    }

    fn change_json(&mut self, document: &mut Value) {
        // A changed name or shape is caught at once. A changed figure reaches the arithmetic.
        let figures = figures(document, "");
        if !figures.is_empty() && self.below(2) == 0 {
            let figure = document.pointer_mut(self.pick(&figures).as_str()).unwrap();
            *figure = match figure.as_str() {
                Some(text) => self.change_text(text).into(),
                None => u64::try_from(self.integer()).unwrap_or(u64::MAX).into(),
            };
            return;
        }
        if self.below(5) == 0 {
            return mangle_json(document, &mut self.random);
        }
        match some_node(document, &mut self.random) {
            Value::String(text) => *text = self.change_text(text),
            Value::Bool(flag) => *flag = !*flag,
            Value::Array(items) if !items.is_empty() => match self.below(3) {
                0 => items.reverse(),
                1 => drop(items.remove(self.below(items.len()))),
                _ => items.extend(vec![self.pick(items).clone(); *self.pick(&[1, 2, 60])]),
            },
            Value::Object(fields) if !fields.is_empty() => {
                let name = fields.keys().nth(self.below(fields.len())).unwrap().clone();
                fields.remove(&name);
            }
            other => {
                let text = self.change_text(&other.to_string());
                *other = serde_json::from_str(&text).unwrap_or(text.into());
            }
        }
    }
}

impl Drop for Fuzzer {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{} failed in case {}, on: {:.2000}", self.target, self.begun, self.last_input);
        }
    }
}
