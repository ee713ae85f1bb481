//! Telling one customer's details from the desk's own, by how many customers were told them.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::reading::Reading;
use crate::{
    suggest::snapshot::Table,
    text::{Detail, Key, Secrecy, SlotKind},
};

/// A value told to this many customers unprompted is the desk's own.
const MANY: u32 = 3;

/// Counts the different customers who were told something: exactly up to three, roughly beyond.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Audience {
    first: [u32; 2],
    pub count: u32,
}

impl Audience {
    pub fn everyone() -> Self {
        Self { first: [0; 2], count: MANY }
    }
    pub fn add(&mut self, customer: Key) {
        let customer = (customer >> 32) as u32 | 1;
        if !self.first.contains(&customer) {
            if let Some(free) = self.first.get_mut(self.count as usize) {
                *free = customer;
            }
            self.count += 1;
        }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct ValueUse {
    /// Those who were told it without having given it.
    told: Audience,
    /// How often it was beyond doubt one person's.
    personal: u32,
}

/// How the desk has used each value and word.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Privacy {
    values: Table<ValueUse>,
    /// Those who were written each word in lower case.
    plain_words: Table<Audience>,
    /// How many different amounts or dates have followed the same words.
    variety: Table<u32>,
}

impl Privacy {
    /// Counts a pair. A suggestion sent back unchanged proves nothing about what is public.
    pub fn count(&mut self, reading: &Reading) {
        if !reading.is_independent() {
            return;
        }
        for (detail, &context) in reading.details.iter().zip(&reading.contexts) {
            if varies(detail) && self.values.get(detail.key).is_none() {
                *self.variety.entry(context) += 1;
            }
            let value = self.values.entry(detail.key);
            let is_guess = detail.secrecy == Secrecy::UnlessOrdinary;
            if detail.secrecy == Secrecy::Always {
                value.personal += 1;
            } else if !detail.echoed && !is_guess {
                value.told.add(reading.customer);
            }
        }
        for &word in &reading.plain_words {
            self.plain_words.entry(word).add(reading.customer);
        }
    }

    /// The details of a reply that must become slots.
    pub fn private<'a>(&self, reading: &'a Reading) -> Vec<&'a Detail> {
        let details = reading.details.iter().zip(&reading.contexts);
        details
            .filter(|&(detail, &context)| self.is_private(detail, context))
            .map(|(detail, _)| detail)
            .collect()
    }

    fn is_private(&self, detail: &Detail, context: Key) -> bool {
        let value = self.values.at(detail.key);
        match detail.secrecy {
            Secrecy::Always => true,
            // Among many different refunds, a few happen to be equal. A list price outnumbers them.
            Secrecy::UnlessCommon if varies(detail) => {
                detail.echoed || value.told.count < MANY.max(self.variety.at(context))
            }
            Secrecy::UnlessCommon => value.told.count < MANY.max(4 * value.personal),
            Secrecy::UnlessOrdinary => !self.is_ordinary(detail.key),
            Secrecy::IfKnownName => value.personal > 0 && !self.is_ordinary(detail.key),
        }
    }

    /// Whether a word is an ordinary one or a product's name. Being a common name is not enough.
    pub fn is_ordinary(&self, word: Key) -> bool {
        let value = self.values.at(word);
        self.plain_words.at(word).count >= MANY.max(value.personal / 2)
            || value.told.count >= MANY + 10 * value.personal
    }
}

fn varies(detail: &Detail) -> bool {
    matches!(detail.kind, SlotKind::Amount | SlotKind::Date)
}
