//! What may be said back about a caller's text: whether it is safe to repeat, and which known name it resembles.

const MAX_NAME_BYTES: usize = 48;
/// The least Jaro-Winkler similarity that is worth a suggestion. `expiry` and `expirationAt` just reach it.
const LEAST_SIMILARITY: f64 = 0.84;
/// A name at least this long is taken to be meant by one that contains it, as `price` is by `limitPrice`.
const LEAST_CONTAINED_BYTES: usize = 4;

/// Whether `text` holds about 64 hex digits, as a private key does even if it was pasted badly, or reads like a recovery
/// phrase.
pub fn looks_secret(text: &str) -> bool {
    let has_key = text.split(|c: char| !c.is_ascii_hexdigit()).any(|run| (56..=72).contains(&run.len()));
    // Words of the BIP-39 English list have 3 to 8 letters, and a phrase has at least 12.
    let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let has_phrase = words.split(|word| !(3..=8).contains(&word.chars().count())).any(|run| run.len() >= 12);
    has_key || has_phrase
}

/// A name from a caller, if it is safe to repeat in an error or a log.
pub(crate) fn quotable(name: &str) -> &str {
    let is_plain =
        name.len() <= MAX_NAME_BYTES && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./ ".contains(c));
    if is_plain && !name.is_empty() && !looks_secret(name) { name } else { "(unprintable name)" }
}

/// The known name most like `name`, ignoring case and separators, unless none is much like it.
pub(crate) fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |name: &str| -> String {
        name.chars().filter(char::is_ascii_alphanumeric).take(MAX_NAME_BYTES).collect::<String>().to_lowercase()
    };
    let contains = |whole: &str, part: &str| part.len() >= LEAST_CONTAINED_BYTES && whole.contains(part);
    let given = letters(name);
    let alike = known.filter_map(|candidate| {
        let known = letters(candidate);
        let similarity = strsim::jaro_winkler(&given, &known);
        (similarity >= LEAST_SIMILARITY || contains(&given, &known) || contains(&known, &given))
            .then_some((similarity, candidate))
    });
    alike.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
