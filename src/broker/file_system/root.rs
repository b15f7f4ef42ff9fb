//! Finds a path inside one folder on disk. Every function blocks.
//!
//! cap-std opens each step from the handle of the step before, and follows no link, so nothing that changes meanwhile
//! can lead out. Links are read and followed here, because each folder on the way must also be seen not to be dataDir.

use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    io,
    path::{Component, Path, PathBuf},
};

use aip_wire::Errno;
use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::fs::Dir;

use super::paths::path_in_realm;
use crate::{
    error::{Code, Error},
    manifest::Folder,
    profile::FileFailure,
};

/// As in Linux.
const MOST_LINKS: usize = 40;
/// Folders opened for one path. A link's `..` starts again from the root, so a few links could otherwise take minutes.
const MOST_STEPS: usize = 10_000;

type Result<T> = std::result::Result<T, FileFailure>;

/// Tells a folder by what it is, whatever its name, its case or its links.
#[derive(Clone, Copy, PartialEq)]
struct Identity {
    device: u64,
    inode: u64,
}

impl Identity {
    fn of(dir: &Dir) -> io::Result<Self> {
        let metadata = dir.dir_metadata()?;
        Ok(Self { device: metadata.dev(), inode: metadata.ino() })
    }

    /// None if no folder is there. Follows links.
    fn at(path: &Path) -> io::Result<Option<Self>> {
        match Folder::assumed(path.to_owned()).open() {
            Ok(dir) => Self::of(&dir).map(Some),
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(cause) => Err(cause),
        }
    }

    /// macOS's `/dev/fd`, where each name opens a file that the app has open, wherever that file lies.
    fn of_open_files() -> io::Result<Option<Self>> {
        if !cfg!(target_os = "macos") {
            return Ok(None);
        }
        match Self::at(Path::new("/dev/fd")) {
            // The app's own sandbox closes the folder, so no plugin's path can pass through it either.
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(None),
            found => found,
        }
    }
}

/// What is hidden inside a root.
#[derive(Clone, Copy)]
struct Hidden {
    data_dir: Option<Identity>,
    open_files: Option<Identity>,
    /// As `aip pack` leaves them out, and so that `.env` and `.git` stay the author's.
    dot_files: bool,
}

impl Hidden {
    fn hides_name(self, above: &[OsString], name: &OsStr) -> bool {
        self.dot_files && name.as_encoded_bytes().starts_with(b".") && above.iter().all(|it| it != "node_modules")
    }

    fn check(self, dir: Dir) -> Result<Dir> {
        // `/proc/self/mem` and `environ` are regular files, through which a grant of `/` would reach the whole app.
        #[cfg(target_os = "linux")]
        if rustix::fs::fstatfs(&dir).is_ok_and(|found| found.f_type == rustix::fs::PROC_SUPER_MAGIC) {
            return Err(about_a_process().into());
        }
        let identity = Some(Identity::of(&dir)?);
        if identity == self.open_files {
            return Err(about_a_process().into());
        }
        if identity == self.data_dir { Err(in_data_dir().into()) } else { Ok(dir) }
    }
}

pub struct Root {
    dir: Dir,
    /// With links resolved.
    real_path: PathBuf,
    /// How a path in it begins for the realm, within its mount.
    prefix: String,
    hidden: Hidden,
}

/// A name in a folder that is held open. What has the name, if anything does, must be used without following a link.
pub struct Entry {
    pub folder: Dir,
    /// `.` for the root itself.
    pub name: OsString,
    /// From the root, with links resolved.
    names: Vec<OsString>,
    real_root: PathBuf,
    prefix: String,
    hidden: Hidden,
}

impl Root {
    /// An installed plugin's folder is inside dataDir.
    pub fn of_plugin(path: &Path, data_dir: Option<&Path>) -> Result<Self> {
        Self::open(path.to_owned(), String::new(), data_dir, true)
    }

    pub fn of_user(path: &Path, data_dir: Option<&Path>) -> Result<Self> {
        let prefix = path_in_realm(&path.to_string_lossy()).trim_start_matches('/').to_owned();
        let root = Self::open(dunce::canonicalize(path)?, prefix, data_dir, false)?;
        if let Some(data_dir) = root.hidden.data_dir {
            // A folder that cannot be opened is not dataDir, which just was.
            let is_data_dir = |above: &Path| Identity::at(above).is_ok_and(|found| found == Some(data_dir));
            if root.real_path.ancestors().skip(1).any(is_data_dir) {
                return Err(in_data_dir().into());
            }
        }
        Ok(root)
    }

    fn open(real_path: PathBuf, prefix: String, data_dir: Option<&Path>, dot_files: bool) -> Result<Self> {
        let data_dir = data_dir.map(Identity::at).transpose()?.flatten();
        let hidden = Hidden { data_dir, open_files: Identity::of_open_files()?, dot_files };
        let dir = hidden.check(Folder::assumed(real_path.clone()).open()?)?;
        Ok(Self { dir, real_path, prefix, hidden })
    }

    /// `follow` says whether a link at the end is followed.
    pub fn find(self, path: &[String], follow: bool) -> Result<Entry> {
        // On Windows these would name another folder, a drive or a stream.
        if cfg!(windows) && path.iter().any(|name| name.contains(['\\', ':'])) {
            return Err(Errno::Einval.into());
        }
        let mut pending: VecDeque<OsString> = path.iter().map(OsString::from).collect();
        let (mut folder, mut names) = (self.dir.try_clone()?, Vec::<OsString>::new());
        let mut links = 0;
        for _ in 0..MOST_STEPS {
            let Some(name) = pending.pop_front() else { return Ok(self.entry(folder, ".".into(), names)) };
            if name == ".." {
                names.pop().ok_or_else(leads_outside)?;
                pending = names.drain(..).chain(pending).collect();
                folder = self.dir.try_clone()?;
                continue;
            }
            if self.hidden.hides_name(&names, &name) {
                return Err(Errno::Enoent.into());
            }
            let is_last = pending.is_empty();
            let kind = folder.symlink_metadata(&name).map(|metadata| metadata.file_type());
            if kind.as_ref().is_ok_and(|kind| kind.is_symlink()) && (follow || !is_last) {
                links += 1;
                if links > MOST_LINKS {
                    break;
                }
                let mut target = folder.read_link_contents(&name)?;
                if target.has_root() {
                    target = target.strip_prefix(&self.real_path).map_err(|_| leads_outside())?.to_owned();
                    (folder, names) = (self.dir.try_clone()?, Vec::new());
                }
                pending = steps(&target)?.into_iter().chain(pending).collect();
            } else if is_last {
                if kind.is_ok_and(|kind| kind.is_dir())
                    && let Ok(dir) = folder.open_dir_nofollow(&name)
                {
                    self.hidden.check(dir)?;
                }
                names.push(name.clone());
                return Ok(self.entry(folder, name, names));
            } else {
                folder = self.hidden.check(folder.open_dir_nofollow(&name)?)?;
                names.push(name);
            }
        }
        Err(Errno::Eloop.into())
    }

    fn entry(self, folder: Dir, name: OsString, names: Vec<OsString>) -> Entry {
        Entry { folder, name, names, real_root: self.real_path, prefix: self.prefix, hidden: self.hidden }
    }
}

fn steps(target: &Path) -> Result<Vec<OsString>> {
    let step = |part: Component| match part {
        Component::Normal(_) | Component::ParentDir => Ok(part.as_os_str().to_owned()),
        _ => Err(leads_outside().into()),
    };
    target.components().filter(|part| *part != Component::CurDir).map(step).collect()
}

impl Entry {
    pub fn is_root(&self) -> bool {
        self.names.is_empty()
    }

    /// As the realm spells it within its mount, with links resolved.
    pub fn real_path(&self) -> String {
        let prefix = Some(self.prefix.as_str().into()).filter(|_| !self.prefix.is_empty());
        prefix.into_iter().chain(self.names.iter().map(|name| name.to_string_lossy())).collect::<Vec<_>>().join("/")
    }

    pub fn open_folder(&self) -> Result<Dir> {
        self.hidden.check(self.folder.open_dir_nofollow(&self.name)?)
    }

    /// Whether a listing of this folder, which is open as `dir`, leaves `name` out.
    pub fn hides(&self, dir: &Dir, name: &OsStr, is_folder: bool) -> bool {
        let is_refused = || dir.open_dir_nofollow(name).is_ok_and(|inner| self.hidden.check(inner).is_err());
        self.hidden.hides_name(&self.names, name) || (is_folder && is_refused())
    }

    /// Moving a folder or a link on the way to dataDir would expose the profile under another name, or let the plugin
    /// put a profile of its own in its place.
    pub fn refuse_if_on_the_way_to(&self, data_dir: Option<&Path>) -> Result<()> {
        let Some(data_dir) = data_dir else { return Ok(()) };
        let own = match self.folder.symlink_metadata(&self.name) {
            Ok(found) if found.is_dir() => Some(Identity::of(&self.folder.open_dir_nofollow(&self.name)?)?),
            // Nothing is read through the link. A link that leads nowhere is not on the way.
            Ok(found) if found.is_symlink() => {
                Identity::at(&self.real_root.join(self.names.iter().collect::<PathBuf>())).ok().flatten()
            }
            _ => None,
        };
        let Some(own) = own else { return Ok(()) };
        let real = dunce::canonicalize(data_dir).unwrap_or_default();
        if data_dir.ancestors().chain(real.ancestors()).any(|above| Identity::at(above).is_ok_and(|it| it == Some(own)))
        {
            return Err(Code::Permission
                .because("that folder holds the host app's own data, so it must stay as it is")
                .into());
        }
        Ok(())
    }
}

pub fn in_data_dir() -> Error {
    Code::Permission.because("that is the host app's own data, which no grant of a folder covers")
}

pub fn about_a_process() -> Error {
    Code::Permission.because("that folder shows the insides of running programs, which no grant of a folder covers")
}

fn leads_outside() -> Error {
    Code::Permission.because("a link on that path leads outside its folder: use a file inside it")
}
