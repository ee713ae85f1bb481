//! A trainer's work. Its parts are in `corrections`, `review`, `explanation` and `results`.

use super::Models;
use crate::store::Store;

/// Corrects, reviews and explains what is suggested.
#[derive(Clone, Debug)]
pub struct Trainer {
    pub(super) store: Store,
    pub(super) models: Models,
    pub(super) operator: String,
}
