//! The rules that a crate's modules must keep. Each gives a sentence for every breach.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::graph::{Crate, Use};

/// For each module, the siblings that it or anything inside it uses, with an example.
type Siblings<'a> = BTreeMap<&'a [String], BTreeMap<&'a [String], &'a Use>>;

fn describe(found: &Use) -> String {
    format!("{} uses {}", found.user.join("::"), found.path)
}

/// Cycles among the top-level modules, and among those of any one folder. A folder's own `mod.rs` may both use its
/// modules and be used by them.
pub fn cycles(code: &Crate) -> Vec<String> {
    let uses = code.uses();
    let mut siblings = Siblings::new();
    for found in &uses {
        let shared = found.user.iter().zip(&found.used).take_while(|(user, used)| user == used).count();
        if let Some((user, used)) = found.user.get(..=shared).zip(found.used.get(..=shared)) {
            siblings.entry(user).or_default().entry(used).or_insert(found);
        }
    }
    let mut distinct = BTreeSet::new();
    for start in siblings.keys() {
        distinct.extend(shortest_cycle(&siblings, start).map(BTreeSet::from_iter));
    }
    distinct.into_iter().map(|steps| format!("A cycle: {}.", Vec::from_iter(steps).join("; "))).collect()
}

fn shortest_cycle(siblings: &Siblings, start: &[String]) -> Option<Vec<String>> {
    let mut seen = BTreeSet::new();
    let mut queue = VecDeque::from([(start, Vec::new())]);
    while let Some((module, steps)) = queue.pop_front() {
        for (&next, example) in siblings.get(module).into_iter().flatten() {
            let steps = [steps.clone(), vec![describe(example)]].concat();
            if next == start {
                return Some(steps);
            }
            if seen.insert(next) {
                queue.push_back((next, steps));
            }
        }
    }
    None
}

/// Uses of a later top-level module by an earlier one. `order` must list every top-level module, and no other.
pub fn out_of_order(code: &Crate, order: &[&str]) -> Vec<String> {
    let present: BTreeSet<&str> = code.modules.keys().filter_map(|path| path.first()).map(String::as_str).collect();
    let listed = BTreeSet::from_iter(order.iter().copied());
    let unlisted = present.difference(&listed).map(|name| format!("{name} has no place in the order."));
    let absent = listed.difference(&present).map(|name| format!("{name} is in the order, but is no module."));

    let rank = |path: &[String]| order.iter().position(|name| path.first().is_some_and(|first| first == name));
    let upward = code.uses().into_iter().filter_map(|found| {
        (rank(&found.user)? < rank(&found.used)?).then(|| format!("{}, which comes after it.", describe(&found)))
    });
    unlisted.chain(absent).chain(upward).collect()
}

fn is_within(path: &[String], layers: &[&str]) -> bool {
    path.first().is_some_and(|layer| layers.contains(&layer.as_str()))
}

/// Uses by these top-level modules of any part of `target` that is not `allowed`.
pub fn reaches_into(code: &Crate, layers: &[&str], target: &str, allowed: &[&str]) -> Vec<String> {
    let is_barred = |used: &[String]| is_within(used, &[target]) && !allowed.contains(&used.join("::").as_str());
    code.uses().iter().filter(|found| is_within(&found.user, layers) && is_barred(&found.used)).map(describe).collect()
}

/// String literals in these top-level modules that hold one of `names`.
pub fn mentions(code: &Crate, layers: &[&str], names: &[String]) -> Vec<String> {
    let mut found = Vec::new();
    for (path, module) in &code.modules {
        if is_within(path, layers) {
            let named = names.iter().filter(|name| module.strings.iter().any(|text| text.contains(*name)));
            found.extend(named.map(|name| format!("{} names {name}.", path.join("::"))));
        }
    }
    found
}
