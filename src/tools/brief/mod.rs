//! `detail: "brief"`. It only takes keys out of the full result, so one that is added later shows until it is named here.

mod fields;
pub mod omissions;

pub use self::fields::Fields;
