//! The settings that a trainer tunes, and saving them.

use std::sync::Arc;

use toml_edit::Value;

use super::{Desk, Result, settings::Settings};
use crate::suggest::{Estimator, Selection};

/// The settings that a trainer tries out and saves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// How a candidate is chosen.
    pub selection: Selection,
    /// Cohesion's α.
    pub cohesion_alpha: f32,
}

impl Settings {
    /// Those of the settings that a trainer tunes.
    pub fn tuning(&self) -> Tuning {
        Tuning { selection: self.selection, cohesion_alpha: self.learning.cohesion_alpha }
    }

    /// Changes those of the settings that a trainer tunes.
    pub fn tune(&mut self, tuning: Tuning) {
        (self.selection, self.learning.cohesion_alpha) = (tuning.selection, tuning.cohesion_alpha);
    }
}

impl Desk {
    /// Writes what a trainer changed into the desk's settings, and works by it from now on.
    pub async fn save_tuning(&mut self, tuning: Tuning) -> Result<()> {
        self.save_settings(&tuning.changes_from(self.settings.tuning())).await?;
        Arc::make_mut(&mut self.settings).tune(tuning);
        Ok(())
    }
}

impl Tuning {
    /// Its keys in a settings file.
    pub(super) const NAMES: [&str; 4] = [
        "selection.estimator",
        "selection.precision_weight",
        "selection.ready_precision",
        "learning.cohesion_alpha",
    ];

    /// In the order of [`Tuning::NAMES`].
    fn values(self) -> [Value; 4] {
        let Self { selection, cohesion_alpha } = self;
        // By way of its shortest decimal, or 0.8 would be written as 0.800000011920929.
        let number =
            |value: f32| Value::from(value.to_string().parse().unwrap_or(f64::from(value)));
        let estimator = if selection.estimator == Estimator::Max { "max" } else { "weighted" };
        [
            estimator.into(),
            number(selection.precision_weight),
            number(selection.ready_precision),
            number(cohesion_alpha),
        ]
    }

    /// Only what differs is written, so that nobody else's change, and no personal setting, is carried.
    fn changes_from(self, old: Self) -> Vec<(&'static str, Value)> {
        let all = Self::NAMES.into_iter().zip(self.values()).zip(old.values());
        all.filter(|((_, new), old)| new.to_string() != old.to_string())
            .map(|(new, _)| new)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, old: Tuning, new: Tuning) -> String {
        let mut document = text.parse().unwrap();
        for (name, value) in new.changes_from(old) {
            crate::desk::settings::set(&mut document, name, value);
        }
        document.to_string()
    }

    fn tuned() -> (Tuning, Tuning) {
        let old = Settings::default().tuning();
        let selection = Selection { ready_precision: 0.85, ..old.selection };
        (old, Tuning { selection, cohesion_alpha: 0.1 })
    }

    #[test]
    fn comments_and_other_keys_stay() {
        let (old, new) = tuned();
        let text = "# Ours\n[selection]\n# Agreed in May\nready_precision = 0.8 # strict\n";
        assert_eq!(
            edited(text, old, new),
            text.replace("0.8", "0.85") + "\n[learning]\ncohesion_alpha = 0.1\n"
        );
    }

    #[test]
    fn any_layout_reads_back() {
        let (old, new) = tuned();
        for text in [
            "",
            include_str!("../../config.toml"),
            "selection.precision_weight = 0.5\n[desk]\nname = 'Ours'",
            "\u{feff}selection = { ready_precision = 1 }\r\n",
        ] {
            assert_eq!(Settings::parse(&edited(text, old, new)).unwrap().tuning(), new);
        }
    }
}
