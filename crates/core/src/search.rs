//! Finding the edge of what passes.

use crate::Wide;

/// Margin is nearly piecewise linear, so a few guesses usually land on the edge. After these, halving takes over.
const GUESSES: u32 = 16;

/// One trial of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Trial {
    /// Whether the value is acceptable.
    pub passes: bool,
    /// By how much, in any unit that crosses zero near the edge. It only speeds the search.
    pub slack: Option<i128>,
}

/// The value nearest `failing` that still passes, given that `passing` does and `failing` does not.
///
/// The next value toward `failing` is known to fail, even where rounding makes `passes` uneven.
pub fn last_passing<E>(
    passing: i128,
    failing: i128,
    mut passes: impl FnMut(i128) -> Result<bool, E>,
) -> Result<i128, E> {
    last_with_slack(passing, failing, None, |value| Ok(Trial { passes: passes(value)?, slack: None }))
}

/// As [`last_passing`], in fewer trials. `known` is a value already tried, with its slack.
pub fn last_with_slack<E>(
    mut passing: i128,
    mut failing: i128,
    known: Option<(i128, i128)>,
    mut trial: impl FnMut(i128) -> Result<Trial, E>,
) -> Result<i128, E> {
    let mut older = None;
    let mut newer = known;
    let mut guesses = 0;
    while passing.abs_diff(failing) > 1 {
        let root = older.zip(newer).filter(|_| guesses < GUESSES).and_then(secant_root);
        let guess = root.and_then(|root| guess_between(passing, failing, root));
        guesses += u32::from(guess.is_some());
        let value = guess.unwrap_or(passing.midpoint(failing));
        let Trial { passes, slack } = trial(value)?;
        *if passes { &mut passing } else { &mut failing } = value;
        (older, newer) = (newer, slack.map(|slack| (value, slack)));
    }
    Ok(passing)
}

/// A value strictly between the two, given where the slack seems to cross zero.
fn guess_between(passing: i128, failing: i128, root: i128) -> Option<i128> {
    let low = passing.min(failing);
    let high = passing.max(failing);
    if (low..=high).contains(&root) {
        return Some(root.clamp(low + 1, high - 1));
    }
    // Fill loss grows with the root of the size, so a line drawn from far away overshoots an edge that is near.
    let overshot = (root < passing) == (passing < failing);
    let step = i128::try_from(passing.abs_diff(failing).isqrt()).ok().filter(|_| overshot)?;
    Some(if passing < failing { passing + step } else { passing - step })
}

fn secant_root(((x0, y0), (x1, y1)): ((i128, i128), (i128, i128))) -> Option<i128> {
    (Wide::of(x1) - (Wide::of(x1) - x0) * y1 / (Wide::of(y1) - y0)).get().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The edge, and the trials that it took.
    fn search(passing: i128, failing: i128, slack: impl Fn(i128) -> i128) -> (i128, u32) {
        let mut trials = 0;
        let edge = last_with_slack::<()>(passing, failing, None, |value| {
            trials += 1;
            Ok(Trial { passes: slack(value) >= 0, slack: Some(slack(value)) })
        });
        (edge.unwrap(), trials)
    }

    #[test]
    fn a_near_edge_in_a_vast_range_takes_few_trials() {
        let slack = |size: i128| 20_000_000_000 - 5_669_000 * size.abs() - 2_000_000 * size.abs().isqrt();
        for sign in [1, -1] {
            let (edge, trials) = search(0, sign * 10_i128.pow(12), slack);
            assert!(slack(edge) >= 0 && slack(edge + sign) < 0, "{edge}");
            assert!(trials <= 10, "{trials}");
        }
    }

    #[test]
    fn misleading_slack_costs_only_the_guesses() {
        let slack = |value: i128| if value <= 777_777 { 1 } else { -value * value };
        let (edge, trials) = search(0, 1 << 40, slack);
        assert_eq!(edge, 777_777);
        assert!(trials <= 40 + GUESSES, "{trials}");
    }
}
