//! Values that were replaced or deleted while the host ran. They often still work, so the latest ones stay hidden.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use super::{Held, Spellings, shown_name};

/// Each rotation builds the redactor anew, so these bound what a plugin can make that cost.
const REDACTED_VALUES: usize = 32;
const REDACTED_BYTES: usize = 1024 * 1024;
/// Few, because the end of each piece of a streamed response is compared with every spelling of every value.
const CONCEALED_VALUES_PER_SECRET: usize = 4;

/// Each list has the oldest value first.
#[derive(Default)]
pub struct Replaced {
    /// Kept out of what the plugin says, since it may still have them in its module state.
    redacted: VecDeque<(String, Arc<Spellings>)>,
    /// Sealed values, which are also kept out of responses, since a server may show what it was sent earlier.
    /// Each secret has its own list, so that a plugin cannot push them out by changing another secret.
    concealed: HashMap<String, VecDeque<Arc<Held>>>,
}

impl Replaced {
    /// Notes that the secret `name` has changed from `old` to `new`. None means that it is not set.
    pub fn note_change(&mut self, name: &str, old: Option<Arc<Held>>, new: Option<&Held>) {
        if let Some(old) = &old {
            self.keep_redacted(name, old.spellings.clone());
        }
        let values = self.concealed.entry(shown_name(name).to_owned()).or_default();
        values.extend(old.filter(|old| old.secret.seal.is_some()));
        // A value that is set again follows its new seal, or the lack of one.
        if let Some(new) = new {
            values.retain(|old| old.secret.value != new.secret.value);
        }
        if values.len() > CONCEALED_VALUES_PER_SECRET {
            values.pop_front();
        }
    }

    pub fn keep_redacted(&mut self, name: &str, spellings: Arc<Spellings>) {
        let values = &mut self.redacted;
        values.push_back((name.to_owned(), spellings));
        let mut bytes: usize = values.iter().map(|(_, spellings)| spellings.value().len()).sum();
        while values.len() > REDACTED_VALUES || (values.len() > 1 && bytes > REDACTED_BYTES) {
            bytes -= values.pop_front().map_or(0, |(_, spellings)| spellings.value().len());
        }
    }

    pub fn redacted(&self) -> impl Iterator<Item = (&String, &Arc<Spellings>)> {
        self.redacted.iter().map(|(name, spellings)| (name, spellings))
    }

    pub fn concealed(&self) -> impl Iterator<Item = &Arc<Held>> {
        self.concealed.values().flatten()
    }
}
