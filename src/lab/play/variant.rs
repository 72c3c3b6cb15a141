//! What sets one side of an experiment apart: named variants, and changes to the scenario.

use ron::value::RawValue;
use serde::{Deserialize, Deserializer, de::Error};

use crate::lab::Tier;
use crate::settings::ron::{dialect, merge::is_group};

/// A file gives it as `"name"`, as `("name", tier)`, as `(field: value)`, or as a list of those.
#[derive(Clone, Debug, Default)]
pub(crate) struct Variant {
    /// What the game applies, in order.
    pub named: Vec<(String, Tier)>,
    /// RON to lay over the scenario's, in order.
    pub changes: Vec<String>,
}

impl Variant {
    pub fn named(name: &str, tier: Tier) -> Self {
        Self {
            named: vec![(name.to_owned(), tier)],
            changes: Vec::new(),
        }
    }

    fn add(&mut self, part: &RawValue) -> Result<(), String> {
        if is_group(part) {
            self.changes.push(part.get_ron().to_owned());
        } else if let Ok(name) = part.into_rust() {
            self.named.push((name, Tier(0)));
        } else if let Ok((name, tier)) = part.into_rust() {
            self.named.push((name, Tier(tier)));
        } else {
            return Err(format!(
                "`{}` is not \"a name\", (\"a name\", tier) or (field: value)",
                part.trim().get_ron()
            ));
        }
        Ok(())
    }
}

/// The change that sets a scenario's `bot`.
pub(crate) fn bot_change(name: &str) -> Result<String, String> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    match !name.is_empty() && name.chars().all(is_word) {
        true => Ok(format!("(bot: r#{name})")),
        false => Err("a name has only letters, digits and `_`".to_owned()),
    }
}

impl<'de> Deserialize<'de> for Variant {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let whole = Box::<RawValue>::deserialize(input)?;
        let list = dialect().from_str::<Vec<Box<RawValue>>>(whole.get_ron());
        let mut variant = Self::default();
        for part in list.unwrap_or_else(|_| vec![whole]) {
            variant.add(&part).map_err(D::Error::custom)?;
        }
        Ok(variant)
    }
}
