//! Files for a realm: the plugin's own code, and the folders that the user granted.

use std::{
    io,
    path::{Component, Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use aip_wire::{
    Dialect, Runtime,
    limits::{MODULE_BYTES, MODULE_COUNT, SMALL_FRAME_BYTES},
};
use bytes::Bytes;
use cap_std::fs::Dir;
use serde_json::{Value, json};

use super::{Authority, Broker, Caller, Reply};
use crate::{
    app::AuditKind,
    budget::descriptors,
    error::{Code, Error, Result},
    manifest::{FileError, Folder, Permission, read_regular_file},
    work::blocking,
};

/// Not `.env`, a key or anything else that its author left lying in the folder.
const MODULE_EXTENSIONS: [&str; 9] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "json"];
/// Resolving one import tries a dozen or two of paths.
const LOOKUPS: usize = 30 * MODULE_COUNT;

#[derive(Default)]
pub struct ModuleBudget {
    lookups: AtomicUsize,
    modules: AtomicUsize,
}

fn spend(counter: &AtomicUsize, limit: usize) -> Result<()> {
    if counter.fetch_add(1, Ordering::Relaxed) < limit {
        return Ok(());
    }
    Err(Code::Limit
        .because(format!("a plugin may import at most {MODULE_COUNT} modules: import fewer, or bundle them into one")))
}

/// A file inside a folder that the user granted. Only [`permit_file`] makes one.
#[derive(Clone)]
pub struct PermittedFile {
    /// As it is granted: absolute, or from the plugin's own folder.
    folder: String,
    inner_path: PathBuf,
}

/// What [`Broker::read_within_budget`] reads.
struct Located {
    dir: Dir,
    path: PathBuf,
}

enum Attempt {
    Read { path: PathBuf, bytes: Vec<u8> },
    NeedsRoom(usize),
}

impl Broker {
    pub(super) async fn stat(&self, path: String) -> Result<Value> {
        spend(&self.modules.lookups, LOOKUPS)?;
        let folder = self.authority.folder.clone();
        self.with_descriptors(move || {
            let found = folder.open().and_then(|dir| {
                let real = dir.canonicalize(or_here(Path::new(&path)))?;
                Ok(json!({ "path": with_slashes(&real), "directory": dir.metadata(&real)?.is_dir() }))
            });
            match found.map_err(FileError::from) {
                Err(FileError::Missing) => Ok(Value::Null),
                other => other.map_err(|cause| file_error(&path, &cause, Code::Load)),
            }
        })
        .await
    }

    pub(super) async fn read_module(&self, path: String) -> Result<Reply> {
        spend(&self.modules.lookups, LOOKUPS)?;
        let (folder, data_dir) = (self.authority.folder.clone(), self.services.profile.data_dir.clone());
        let wanted = path.clone();
        let runtime = self.authority.runtime;
        let locate = move || locate_module(&folder, &wanted, runtime, data_dir.as_deref());
        let failed = move |cause: FileError| file_error(&path, &cause, Code::Load);
        let (real, body) = self.read_within_budget(MODULE_BYTES, locate, failed).await?;
        spend(&self.modules.modules, MODULE_COUNT)?;
        let real = with_slashes(&real);
        self.resources.sources.note_read(&real, &body);
        Ok(Reply { value: real.into(), body, ..Reply::default() })
    }

    pub(super) async fn read_file(&self, path: String, caller: &Caller) -> Result<Reply> {
        let (authority, wanted) = (self.authority.clone(), path.clone());
        let data_dir = self.services.profile.data_dir.clone();
        let decision = self.with_descriptors(move || permit_file(&authority, &wanted, data_dir.as_deref())).await;
        let file = self.audited(AuditKind::Fs, &path, caller, decision)?;
        let failed = move |cause: FileError| {
            // A link can be changed after the check. The read is still confined to the folder.
            let code = if matches!(cause, FileError::Outside) { Code::Permission } else { Code::Tool };
            file_error(&path, &cause, code)
        };
        let (own_folder, failed_to_open) = (self.authority.folder.clone(), failed.clone());
        let locate = move || file.locate(&own_folder).map_err(|cause| failed_to_open(cause.into()));
        let (_, body) = self.read_within_budget(self.services.limits.body_bytes, locate, failed).await?;
        Ok(Reply { body, ..Reply::default() })
    }

    /// Reads a file once the host's budget has room for it, and holds no descriptor while it waits.
    async fn read_within_budget(
        &self,
        limit: usize,
        locate: impl Fn() -> Result<Located> + Clone + Send + 'static,
        failed: impl Fn(FileError) -> Error + Clone + Send + 'static,
    ) -> Result<(PathBuf, Bytes)> {
        // Most files are small, and are read at the first attempt.
        let mut room = SMALL_FRAME_BYTES.min(limit);
        loop {
            let mut reservation = self.reserve_reply(room);
            reservation.grow_to(room).await;
            let (locate, failed, is_first) = (locate.clone(), failed.clone(), room <= SMALL_FRAME_BYTES);
            // The reservation goes with the read, which runs to its end even if the request is dropped.
            let attempt = move || {
                let attempt = locate().and_then(|Located { dir, path }| match read_regular_file(&dir, &path, room) {
                    Ok(bytes) => Ok(Attempt::Read { path, bytes }),
                    Err(FileError::TooLarge(_)) => {
                        match dir.metadata(&path).map_err(|cause| failed(cause.into()))?.len() {
                            size if room == limit || size > limit as u64 => Err(failed(FileError::TooLarge(limit))),
                            size if is_first && size > room as u64 => Ok(Attempt::NeedsRoom(size as usize)),
                            // The file is growing, or does not know its size.
                            _ => Ok(Attempt::NeedsRoom(limit)),
                        }
                    }
                    Err(cause) => Err(failed(cause)),
                });
                (attempt, reservation)
            };
            let (attempt, reservation) = self.with_descriptors(attempt).await;
            match attempt? {
                Attempt::Read { path, bytes } => return Ok((path, reservation.attach(bytes))),
                Attempt::NeedsRoom(bytes) => room = bytes,
            }
        }
    }

    /// Runs file work on a thread of its own, once the process has descriptors to spare.
    pub(super) async fn with_descriptors<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let permit = descriptors::file(self.resources.owner).await;
        blocking(move || {
            let _held_until_done = permit;
            work()
        })
        .await
    }
}

fn locate_module(folder: &Folder, path: &str, runtime: Runtime, data_dir: Option<&Path>) -> Result<Located> {
    let failed = |cause: FileError| file_error(path, &cause, Code::Load);
    let dir = folder.open().map_err(|cause| failed(cause.into()))?;
    let real = dir.canonicalize(or_here(Path::new(path))).map_err(|cause| failed(cause.into()))?;
    if !is_module(&real, runtime) || dir.is_dir(&real) {
        let code = if dir.is_dir(&real) { Code::NotFound } else { Code::Load };
        return Err(code.because(format!("{path} cannot be imported: only JavaScript, TypeScript and JSON files can")));
    }
    if is_in_data_dir(folder.path(), &folder.path().join(&real), data_dir) {
        return Err(failed(FileError::Outside));
    }
    Ok(Located { dir, path: real })
}

fn is_module(path: &Path, runtime: Runtime) -> bool {
    match path.extension() {
        Some(found) => MODULE_EXTENSIONS.iter().any(|known| found == *known),
        // A package's command often has no extension. To `Path`, neither has `.env`.
        None => runtime.has_node() && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")),
    }
}

/// An app may keep its dataDir inside a plugin's folder, as its author would while trying it out.
fn is_in_data_dir(own_folder: &Path, file: &Path, data_dir: Option<&Path>) -> bool {
    let Some(data_dir) = data_dir.and_then(|path| dunce::canonicalize(path).ok()) else { return false };
    if data_dir == own_folder {
        return file.parent() == Some(&data_dir) && file.extension().is_some_and(|extension| extension == "json");
    }
    // An installed plugin's own folder lies inside dataDir.
    data_dir.starts_with(own_folder) && file.starts_with(data_dir)
}

impl PermittedFile {
    fn locate(&self, own_folder: &Folder) -> io::Result<Located> {
        let dir = if Path::new(&self.folder).is_absolute() {
            Folder::assumed(PathBuf::from(&self.folder)).open()?
        } else {
            // The plugin ships this folder, and could have made it a link to anywhere.
            own_folder.open()?.open_dir(&self.folder)?
        };
        Ok(Located { dir, path: or_here(&self.inner_path).to_owned() })
    }
}

/// Blocks, to see where links lead. It fails only by refusing: a permitted file may still be missing or unreadable.
fn permit_file(authority: &Authority, path: &str, data_dir: Option<&Path>) -> Result<PermittedFile> {
    // A plugin that can rename files could win a race against the check for dataDir below. Pandora's cannot.
    if authority.format.dialect != Dialect::Pandora {
        return Err(Code::Permission.because("only a Pandora plugin has readFile: use node:fs"));
    }
    let base = authority.folder.path();
    let wanted = base.join(path);
    let real = wanted.ancestors().find_map(|path| dunce::canonicalize(path).ok());
    if real.as_deref().is_some_and(is_about_a_process) {
        return Err(super::file_system::about_a_process());
    }
    if let Some(data_dir) = data_dir.and_then(|path| dunce::canonicalize(path).ok())
        && let Some(real) = real
        && real.starts_with(&data_dir)
        // An installed plugin's own folder is in there.
        && !(base.starts_with(&data_dir) && *base != data_dir && real.starts_with(base))
    {
        return Err(super::file_system::in_data_dir());
    }
    let within = |folder: &str| wanted.strip_prefix(base.join(folder)).ok().map(Path::to_owned);
    let mut refusal = None;
    for folder in authority.granted.folders() {
        let Some(inner_path) = within(folder) else { continue };
        let file = PermittedFile { folder: folder.to_owned(), inner_path };
        let found = file.locate(&authority.folder).and_then(|Located { dir, path }| dir.metadata(path));
        match found.map_err(FileError::from) {
            Err(FileError::Outside) => refusal = Some(file_error(path, &FileError::Outside, Code::Permission)),
            _ => return Ok(file),
        }
    }
    Err(refusal.unwrap_or_else(|| {
        let declared = authority.declared.folders().find(|folder| within(folder).is_some()).unwrap_or_default();
        authority.refusal(
            Permission::Fs(declared.to_owned()),
            &format!("the folder of {path}"),
            "add it to permissions.fs",
        )
    }))
}

/// Linux's `/proc/<pid>` has a process's environment, and macOS's `/dev/fd` has the files that the app has open.
/// The rest of `/proc`, such as `meminfo`, can be granted.
fn is_about_a_process(real: &Path) -> bool {
    let first_name = real.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next()?.to_str());
    first_name.is_some_and(|name| name.parse::<u32>().is_ok()) || real.starts_with("/dev/fd")
}

fn file_error(path: &str, cause: &FileError, otherwise: Code) -> Error {
    let code = match cause {
        FileError::Missing => Code::NotFound,
        FileError::TooLarge(_) => Code::Limit,
        _ => otherwise,
    };
    code.because(format!("{path} {cause}"))
}

fn or_here(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

fn with_slashes(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
