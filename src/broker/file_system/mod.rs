//! The requests behind `node:fs`: the plugin's own folder, `/data`, and the folders that the user granted.

mod data;
mod disk;
mod grants;
mod paths;
mod root;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use aip_wire::{Errno, FileAction, FileRequest, Mount};
use bytes::Bytes;
use serde_json::json;

use super::{Broker, Caller, Reply};
use crate::{
    app::AuditKind,
    error::{Code, Result},
    profile::{Access, FileFailure},
};
pub use grants::{PermittedPath, mounts};
pub use paths::path_in_realm;
use paths::{Answer, names};
use root::Root;
pub(super) use root::{about_a_process, in_data_dir};

impl Broker {
    pub(super) async fn file_request(
        self: &Arc<Self>,
        request: FileRequest,
        body: Bytes,
        caller: &Caller,
    ) -> Result<Reply> {
        if !self.authority.runtime.has_node() {
            return Err(Code::Permission.because("this runtime has no files: set \"runtime\": \"node\""));
        }
        let room = match request.action {
            FileAction::Read { length, .. } => length,
            FileAction::List { room } => room,
            _ => 0,
        };
        if room > self.services.limits.body_bytes {
            return Err(Code::Limit.because("a read may take at most bodyBytes"));
        }
        let mut reservation = self.reserve_reply(room);
        reservation.grow_to(room).await;
        let outcome = match request.mount {
            Mount::Plugin => self.in_own_folder(request).await,
            Mount::Data => self.in_data(request, body, caller).await,
            Mount::User => self.in_users_folder(request, body, caller).await,
        };
        match outcome {
            Ok(Answer { value, bytes }) => {
                Ok(Reply { value: json!({ "value": value }), body: reservation.attach(bytes), ..Reply::default() })
            }
            Err(FileFailure::Errno(errno)) => Ok(json!({ "errno": errno }).into()),
            Err(FileFailure::Error(error)) => Err(error),
        }
    }

    async fn in_own_folder(&self, FileRequest { path, action, .. }: FileRequest) -> Result<Answer, FileFailure> {
        if action.is_write() {
            return Err(Errno::Erofs.into());
        }
        let (folder, data_dir) = (self.authority.folder.clone(), self.services.profile.data_dir.clone());
        self.with_descriptors(move || {
            let root = Root::of_plugin(folder.path(), data_dir.as_deref())?;
            disk::perform(root.find(&names(&path)?, disk::follows_link(&action))?, None, action, &[])
        })
        .await
    }

    async fn in_data(&self, request: FileRequest, body: Bytes, caller: &Caller) -> Result<Answer, FileFailure> {
        let FileRequest { path, action, .. } = request;
        let (target, is_write) = (format!("/data/{path}"), action.is_write());
        let storage =
            self.audited_as(AuditKind::Storage, is_write, &target, caller, self.authority.permit_storage())?;
        let access = if is_write { Access::Write } else { Access::Read };
        self.in_storage(&storage, access, move |contents| data::perform(contents, &names(&path)?, action, &body)).await
    }

    async fn in_users_folder(
        self: &Arc<Self>,
        request: FileRequest,
        body: Bytes,
        caller: &Caller,
    ) -> Result<Answer, FileFailure> {
        let (broker, caller) = (self.clone(), Caller { call_id: caller.call_id.clone(), ..Caller::default() });
        self.with_descriptors(move || {
            let FileRequest { path, action, .. } = request;
            let find = |path: &str| {
                let data_dir = broker.services.profile.data_dir.as_deref();
                let decision = PermittedPath::new(&broker.authority, path, &action, data_dir);
                broker.audited_as(AuditKind::Fs, action.is_write(), &format!("/{path}"), &caller, decision)?.entry()
            };
            let entry = find(&path)?;
            let destination = match &action {
                FileAction::Rename { to } => Some(find(to)?),
                _ => None,
            };
            disk::perform(entry, destination, action, &body)
        })
        .await
    }
}
