//! Silencing everything, a project or a session.

use std::time::Duration;

use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{Mute, Target};
use beacon_system::text::folded;

use crate::actions::Actions;
use crate::base::api_error::Result;
use crate::base::now;
use crate::convert::view;
use crate::engine::MuteChange;
use crate::places::Caller;

impl Actions {
    /// With no target it is everything, and with no length it lasts until it is taken back.
    pub async fn mute(
        &self,
        target: Option<Target>,
        caller: &Caller,
        length: Option<Duration>,
    ) -> Result {
        let scope = Some(self.scope(target, caller).await?);
        let end_time = length.and_then(|length| view::stamp(now() + length));
        Ok(self.engine.change_mutes(MuteChange::Add(Mute { scope, end_time })).await?)
    }

    pub async fn unmute(&self, target: Option<Target>, caller: &Caller) -> Result {
        Ok(self.engine.change_mutes(MuteChange::Remove(self.scope(target, caller).await?)).await?)
    }

    /// What is muted already under that name, else a project, else one session.
    async fn scope(&self, target: Option<Target>, caller: &Caller) -> Result<Scope> {
        let Some(target) = target else { return Ok(Scope::Everything(true)) };
        let is = |name: &str| folded(name) == folded(target.name.trim());
        let muted = self.mutes.current().into_iter().filter_map(|mute| mute.scope);
        let projects =
            self.list(true).await?.into_iter().map(|session| Scope::Project(session.project));
        match muted
            .chain(projects)
            .find(|scope| matches!(scope, Scope::Project(name) | Scope::Session(name) if is(name)))
        {
            Some(scope) => Ok(scope),
            None => {
                let session = self.resolve(Some(target), caller).await?;
                Ok(Scope::Session(session.first_id.unwrap_or(session.id)))
            }
        }
    }
}
