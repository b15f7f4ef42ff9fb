//! A plugin's secrets while it runs: reading them, sealing them, and keeping them out of what it says.

mod access;
mod redactor;
mod redactor_stream;
mod replaced;
mod sealing;
mod spellings;

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::Authority;
use crate::{
    error::{Code, Result},
    manifest::signed_in_secret,
    profile::{Ciphertexts, Profile, Secret},
    work::{random_bytes, sha256_hex},
};
pub use redactor::Redactor;
pub use redactor_stream::RedactorStream;
use replaced::Replaced;
pub use sealing::{Opener, Seals, basic_credentials};
pub use spellings::SHORTEST_SECRET;
use spellings::Spellings;

struct Held {
    name: String,
    ciphertext: String,
    secret: Secret,
    spellings: Arc<Spellings>,
    /// What the realm gets if the secret is sealed.
    stand_in: String,
}

pub struct Secrets {
    /// Makes stand-ins unguessable, and the same for one name across rotations.
    salt: [u8; 32],
    state: Mutex<State>,
    /// Held while `held` catches up with the vault, so that an older reading never lands on a newer one.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The vault's contents and the names that `held` reflects.
    synced: Option<(Arc<Ciphertexts>, Arc<[String]>)>,
    held: HashMap<String, Arc<Held>>,
    /// Passwords, and values from the `env` option. They are only redacted, and never looked up here.
    redacted_only: HashMap<String, Arc<Spellings>>,
    replaced: Replaced,
    /// Both are built when next needed.
    redactor: Option<Arc<Redactor>>,
    seals: Option<Arc<Seals>>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self { salt: random_bytes(), state: Mutex::default(), turn: Default::default() }
    }
}

impl Secrets {
    /// Decrypts what `authority` can come to know. Needs the key only if one of those is set.
    pub async fn unlock(&self, profile: &Profile, authority: &Authority) -> Result<()> {
        for password in &authority.passwords {
            let value = match password.value() {
                Some(value) => value,
                None => password.decrypt(&*profile.vault.unlock().await?, &authority.plugin_key)?,
            };
            self.redact_from_now_on(&password.vault_name, value);
        }
        if authority.vault_names.is_empty() { Ok(()) } else { self.follow_vault(profile, authority).await }
    }

    async fn follow_vault(&self, Profile { store, vault, .. }: &Profile, authority: &Authority) -> Result<()> {
        let names = &authority.vault_names;
        let mut key = None;
        loop {
            let turn = self.turn.lock().await;
            let stored = store.secrets(&authority.plugin_key)?;
            let changes = self.state.lock().changes(&stored, names);
            // The record is read after the secrets, so a realm learns no value that was set after its grant was revoked.
            if !changes.is_empty()
                && !store.stored(&authority.plugin_key).record?.is_some_and(|it| authority.is_still_granted_by(&it))
            {
                return Err(Code::Aborted.because("the call was ended because the plugin's grant was revoked"));
            }
            if key.is_none() && changes.iter().any(|name| stored.contains_key(*name)) {
                // Nobody waits behind a slow keychain, and the wait may outlast a write.
                drop(turn);
                key = Some(vault.unlock().await?);
                continue;
            }
            for name in changes {
                let fresh = stored.get(name).zip(key.as_ref()).map(|(ciphertext, key)| {
                    let secret = key.decrypt(&authority.plugin_key, name, ciphertext);
                    secret.map(|secret| block_in_place(|| self.hold(name, ciphertext, secret)))
                });
                let fresh = fresh.transpose()?;
                self.state.lock().replace(name, fresh);
            }
            self.state.lock().synced = Some((stored, names.clone()));
            return Ok(());
        }
    }

    fn hold(&self, name: &str, ciphertext: &str, secret: Secret) -> Arc<Held> {
        let stand_in = self.stand_in(shown_name(name));
        let spellings = Arc::new(Spellings::of(&secret.value, secret.seal.is_some()));
        Arc::new(Held { name: name.to_owned(), ciphertext: ciphertext.to_owned(), secret, spellings, stand_in })
    }

    /// Lower-case letters and digits, which no escaping changes.
    pub fn stand_in(&self, name: &str) -> String {
        format!("sealed{}", &sha256_hex(&[&self.salt, name.as_bytes()].concat())[..32])
    }

    /// What a realm may be told, after `unlock`.
    pub fn value_for_realm(&self, name: &str) -> Option<String> {
        let held = self.state.lock().held.get(name)?.clone();
        Some(if held.secret.seal.is_some() { held.stand_in.clone() } else { held.secret.value.clone() })
    }

    fn is_sealed(&self, name: &str) -> bool {
        self.state.lock().held.get(name).is_some_and(|held| held.secret.seal.is_some())
    }

    fn redact_from_now_on(&self, name: &str, value: &str) {
        let mut state = self.state.lock();
        if state.redacted_only.get(name).is_some_and(|spellings| spellings.value() == value) {
            return;
        }
        if let Some(old) = state.redacted_only.insert(name.to_owned(), Arc::new(Spellings::of(value, false))) {
            state.replaced.keep_redacted(name, old);
        }
        state.redactor = None;
    }

    pub fn redactor(&self) -> Arc<Redactor> {
        let State { redactor, held, redacted_only, replaced, .. } = &mut *self.state.lock();
        let build = || {
            let current = held.values().map(|held| (&held.name, &held.spellings)).chain(&*redacted_only);
            let all = current.chain(replaced.redacted());
            Arc::new(Redactor::new(
                all.map(|(name, spellings)| (spellings.clone(), format!("[redacted {}]", shown_name(name)))),
            ))
        };
        redactor.get_or_insert_with(build).clone()
    }

    pub fn seals(&self) -> Arc<Seals> {
        let State { seals, held, replaced, .. } = &mut *self.state.lock();
        seals.get_or_insert_with(|| Arc::new(Seals::new(held.values(), replaced.concealed()))).clone()
    }
}

/// The name by which the plugin and the user know an entry of the vault.
fn shown_name(vault_name: &str) -> &str {
    signed_in_secret(vault_name).unwrap_or(vault_name)
}

impl State {
    /// Those of these names whose entry in the vault is not the one held.
    fn changes<'a>(&self, stored: &Arc<Ciphertexts>, names: &'a Arc<[String]>) -> Vec<&'a String> {
        if self.synced.as_ref().is_some_and(|synced| Arc::ptr_eq(&synced.0, stored) && Arc::ptr_eq(&synced.1, names)) {
            return Vec::new();
        }
        names.iter().filter(|name| stored.get(*name) != self.held.get(*name).map(|held| &held.ciphertext)).collect()
    }

    fn replace(&mut self, name: &str, fresh: Option<Arc<Held>>) {
        self.replaced.note_change(name, self.held.remove(name), fresh.as_deref());
        if let Some(fresh) = fresh {
            self.held.insert(name.to_owned(), fresh);
        }
        (self.synced, self.redactor, self.seals) = (None, None, None);
    }
}
