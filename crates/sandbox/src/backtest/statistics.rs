//! Summaries of a list of integers, each in the list's own scale.

use hashpower_core::{Overflow, Wide};

/// A list of figures, in order. Every summary of an empty one is zero.
#[derive(Debug)]
pub(super) struct Sample(Vec<i128>);

impl FromIterator<i128> for Sample {
    fn from_iter<I: IntoIterator<Item = i128>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        Self(values)
    }
}

impl Sample {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Between the two nearest figures, as spreadsheets reckon it.
    pub(super) fn percentile(&self, percentile: u8) -> Result<i128, Overflow> {
        let hundredths = self.0.len().saturating_sub(1) * usize::from(percentile);
        let lower = self.0.get(hundredths / 100).copied().unwrap_or_default();
        let upper = self.0.get(hundredths / 100 + 1).copied().unwrap_or(lower);
        ((Wide::of(upper) - lower) * (hundredths % 100) as u64 / 100 + lower).get()
    }

    pub(super) fn mean(&self) -> Result<i128, Overflow> {
        mean(self.0.iter().copied().map(Wide::of)).get()
    }

    pub(super) fn standard_deviation(&self) -> Result<i128, Overflow> {
        covariance(&self.0, &self.0).positive_part().sqrt_ceil().get()
    }
}

/// Of two lists of the same length, in the square of their scale.
pub(super) fn covariance(one: &[i128], other: &[i128]) -> Wide {
    let [one_mean, other_mean] = [one, other].map(|values| mean(values.iter().copied().map(Wide::of)));
    mean(one.iter().zip(other).map(|(one, other)| (Wide::of(*one) - one_mean) * (Wide::of(*other) - other_mean)))
}

pub(super) fn mean(values: impl ExactSizeIterator<Item = Wide>) -> Wide {
    let count = values.len().max(1) as u64;
    values.sum::<Wide>() / count
}
