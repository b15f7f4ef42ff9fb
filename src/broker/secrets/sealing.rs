//! Puts a sealed secret's real value into a request to its own hosts, and takes it out of every response.

use std::{borrow::Cow, collections::BTreeSet, sync::Arc};

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use data_url::mime::Mime;
use url::Url;

use super::{Held, Redactor, shown_name, spellings};
use crate::{
    broker::{Authority, authority::PermittedUrl},
    error::{Code, Result},
    profile::{Seal, SealPlace},
};

pub struct Seals {
    sealed: Vec<Arc<Held>>,
    /// Earlier sealed values. They are hidden like the others, and never put into a request.
    replaced: Vec<Arc<Held>>,
    /// Turns real values back into their stand-ins.
    pub concealer: Arc<Redactor>,
}

/// The sealed secrets that may go to one host in one part of a request.
pub struct Opener<'a> {
    secrets: Vec<&'a Held>,
    /// The most bytes that it may make. A short stand-in, repeated, could otherwise become gigabytes.
    limit: usize,
    /// The names of the secrets that it has put in.
    opened: BTreeSet<&'a str>,
}

impl Seals {
    pub(super) fn new<'a>(
        held: impl Iterator<Item = &'a Arc<Held>>,
        replaced: impl Iterator<Item = &'a Arc<Held>>,
    ) -> Self {
        let sealed: Vec<_> = held.filter(|held| held.secret.seal.is_some()).cloned().collect();
        let replaced: Vec<_> = replaced.cloned().collect();
        Self { concealer: Arc::new(concealer(sealed.iter().chain(&replaced))), sealed, replaced }
    }

    pub fn none() -> Self {
        Self::new(std::iter::empty(), std::iter::empty())
    }

    /// A seal's host can put the value in a cookie that other hosts are sent. None if there is no sealed value.
    pub fn withheld_from(&self, url: &Url, cookies: &[u8]) -> Option<Vec<u8>> {
        let Cow::Owned(_) = self.concealer.bytes(cookies) else { return None };
        let foreign = self.sealed.iter().chain(&self.replaced).filter(|held| seal_for(held, url).is_none());
        Some(concealer(foreign).bytes(cookies).into_owned())
    }

    /// Whether a body that is sent to this URL must be searched for stand-ins.
    pub fn may_open_in_body(&self, url: &Url) -> bool {
        self.sealed.iter().filter_map(|held| seal_for(held, url)).any(|seal| seal.places.contains(&SealPlace::Body))
    }

    pub fn opener(&self, authority: &Authority, url: &PermittedUrl, place: SealPlace, limit: usize) -> Opener<'_> {
        let applies = |held: &&Held| {
            url.is_listed()
                && authority.vault_names.contains(&held.name)
                && seal_for(held, url.url()).is_some_and(|seal| seal.places.contains(&place))
        };
        let secrets = self.sealed.iter().map(Arc::as_ref).filter(applies).collect();
        Opener { secrets, limit, opened: BTreeSet::new() }
    }
}

fn concealer<'a>(sealed: impl Iterator<Item = &'a Arc<Held>>) -> Redactor {
    Redactor::new(sealed.map(|held| (held.spellings.clone(), held.stand_in.clone())))
}

const BASIC: &[u8] = b"basic ";

/// The decoded `user:password` of a header's value.
pub fn basic_credentials(value: &[u8]) -> Option<Vec<u8>> {
    let (_, encoded) = value.split_at_checked(BASIC.len()).filter(|(scheme, _)| scheme.eq_ignore_ascii_case(BASIC))?;
    BASE64_STANDARD.decode(encoded.trim_ascii()).ok()
}

/// The secret's seal, if that names the URL's host.
fn seal_for<'a>(held: &'a Held, url: &Url) -> Option<&'a Seal> {
    held.secret.seal.as_ref().filter(|seal| seal.hosts.iter().any(|host| Some(host.as_str()) == url.host_str()))
}

impl<'a> Opener<'a> {
    pub fn into_opened(self) -> BTreeSet<&'a str> {
        self.opened
    }

    /// None if there is no stand-in.
    fn open(&mut self, bytes: &[u8], escape: fn(&str) -> String) -> Result<Option<Vec<u8>>> {
        if self.secrets.is_empty() {
            return Ok(None);
        }
        let finder =
            AhoCorasick::new(self.secrets.iter().map(|held| &held.stand_in)).expect("the patterns are few and short");
        let (mut out, mut at) = (Vec::new(), 0);
        for found in finder.find_iter(bytes) {
            out.extend_from_slice(&bytes[at..found.start()]);
            let held = self.secrets[found.pattern()];
            out.extend_from_slice(escape(&held.secret.value).as_bytes());
            self.opened.insert(shown_name(&held.name));
            at = found.end();
            if out.len() + bytes.len() - at > self.limit {
                return Err(Code::Limit.because("the request is too large once its sealed secrets are put in"));
            }
        }
        out.extend_from_slice(&bytes[at..]);
        Ok((at > 0).then_some(out))
    }

    pub fn header(&mut self, value: &[u8]) -> Result<Option<Vec<u8>>> {
        if let Some(credentials) = basic_credentials(value)
            && let Some(opened) = self.open(&credentials, str::to_owned)?
        {
            return Ok(Some([&value[..BASIC.len()], BASE64_STANDARD.encode(opened).as_bytes()].concat()));
        }
        self.open(value, str::to_owned)
    }

    /// Only the path and the query, so that the host stays the one that was checked.
    pub fn url(&mut self, url: &Url) -> Result<Url> {
        let mut opened = url.clone();
        if let Some(path) = self.open(url.path().as_bytes(), spellings::url_escaped)? {
            opened.set_path(&String::from_utf8_lossy(&path));
        }
        if let Some(query) = self.open(url.query().unwrap_or_default().as_bytes(), spellings::url_escaped)? {
            opened.set_query(Some(&String::from_utf8_lossy(&query)));
        }
        Ok(opened)
    }

    pub fn body(&mut self, body: &Bytes, content_type: Option<&Mime>) -> Result<Bytes> {
        let escape = match content_type.and_then(|kind| kind.subtype.rsplit('+').next()) {
            Some("json") => spellings::json_escaped,
            // A script that sends JSON often leaves its type as text.
            Some("plain") if matches!(body.trim_ascii_start().first(), Some(b'{' | b'[')) => spellings::json_escaped,
            Some("x-www-form-urlencoded") => spellings::form_escaped,
            Some("xml") => spellings::xml_escaped,
            _ => str::to_owned,
        };
        Ok(self.open(body, escape)?.map_or_else(|| body.clone(), Bytes::from))
    }
}
