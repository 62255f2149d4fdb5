//! Naming a session.

use beacon_core::{Remark, SessionId};
use beacon_proto::v1::Session;
use beacon_system::text;

use crate::actions::Actions;
use crate::base::api_error::{Result, invalid};

const MAX_NAME_CHARS: usize = 60;

impl Actions {
    /// `None` takes its name away.
    pub async fn name(&self, id: &SessionId, name: Option<&str>) -> Result<Session> {
        self.remark(id, Remark::Named(checked_name(name)?)).await
    }
}

/// A name is a TARGET, so it must not read as a pane, a host or a flag.
pub(super) fn checked_name(name: Option<&str>) -> Result<Option<String>> {
    let name = name.map(text::line).filter(|name| !name.is_empty());
    let is_bad = |name: &String| {
        name.chars().count() > MAX_NAME_CHARS || name.contains('@') || name.starts_with(['%', '-'])
    };
    if name.as_ref().is_some_and(is_bad) {
        return Err(invalid(
            "a name has at most 60 characters, has no `@`, and does not start with `%` or `-`",
        ));
    }
    Ok(name)
}
