//! What `--project` stands for, in the commands that take it in place of a target.

use std::collections::BTreeSet;

use beacon_proto::v1::{Caller, ListSessionsRequest, Session, State};
use beacon_system::text;

use crate::args::SessionFilter;
use crate::context::Context;
use crate::error::{Error, Result};

/// The ids of its live agents. An agent that asks is not among them, since it would stop or wait for itself.
pub async fn ids(context: &Context, project: &str, caller: &Caller) -> Result<Vec<String>> {
    let list = async |daemon: &mut beacon_proto::client::Client| {
        daemon.list_sessions(ListSessionsRequest::default()).await
    };
    let mut sessions = context.call(list).await?.sessions;
    let is_caller = |session: &Session| {
        let place = session.pane.as_ref().filter(|_| session.host.is_none());
        place.is_some_and(|it| {
            Some(&it.id) == caller.tmux_pane.as_ref()
                && Some(&it.socket) == caller.tmux_socket.as_ref()
        })
    };
    let filter = SessionFilter::of_project(project.trim());
    sessions.retain(|session| {
        filter.matches(session)
            && !matches!(session.state(), State::Ended | State::Unreachable)
            && !session.demo
            && !is_caller(session)
    });
    if sessions.is_empty() {
        let message = format!("the project `{}` has no live agent", text::fit(project, 60));
        return Err(Error::new(message, "list the agents with `beacon status`"));
    }
    let repositories = BTreeSet::from_iter(sessions.iter().map(|it| (&it.project, &it.host)));
    if repositories.len() > 1 {
        let name = |(project, host): &(&String, &Option<String>)| match host {
            Some(host) => format!("{project} on {host}"),
            None => (*project).clone(),
        };
        let names = Vec::from_iter(repositories.iter().map(name)).join(", ");
        let message =
            format!("`{}` means agents of {}", text::fit(project, 60), text::line(&names));
        return Err(Error::new(message, "add @HOST or @local to it, or name each agent"));
    }
    Ok(sessions.into_iter().map(|session| session.id).collect())
}
