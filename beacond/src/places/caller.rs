//! Where a call comes from.

use std::path::PathBuf;

use beacon_core::PaneId;
use beacon_proto::{Reason, v1};

use super::layout::{Client, Layout};
use crate::base::api_error::ApiError;

#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The socket of the server that it runs under.
    pub socket: Option<PathBuf>,
    pub pane: Option<PaneId>,
    /// The name of the client that asks.
    pub client: Option<String>,
    /// It is a click on the desktop.
    pub desktop: bool,
    /// What leads to that desktop, each as `NAME=value`.
    pub desktop_variables: Vec<String>,
    /// It says that it is an agent, and perhaps which conversation it holds.
    pub is_agent: bool,
    pub agent_key: Option<String>,
    pub ancestors: Vec<u32>,
    /// It may start, prompt and read agents, and do nothing that could widen one's rights.
    pub is_restricted: bool,
}

impl From<Option<v1::Caller>> for Caller {
    fn from(caller: Option<v1::Caller>) -> Caller {
        let caller = caller.unwrap_or_default();
        Caller {
            socket: caller.tmux_socket.map(PathBuf::from),
            pane: caller.tmux_pane.as_deref().and_then(PaneId::parse),
            client: caller.tmux_client,
            desktop: caller.desktop,
            desktop_variables: caller.desktop_variables,
            is_agent: caller.agent,
            is_restricted: caller.restricted,
            agent_key: caller.agent_session_id,
            ancestors: caller.ancestors,
        }
    }
}

impl Caller {
    /// `deed` completes "this caller may not".
    pub fn check_unrestricted(&self, deed: &str) -> Result<(), ApiError> {
        let message = format!("this caller may not {deed}");
        let refusal = ApiError::new(Reason::NotPermitted, message, "ask the person to do it");
        if self.is_restricted { Err(refusal) } else { Ok(()) }
    }

    /// The client that is named, else one that shows the caller's pane or its workspace.
    pub fn own_client<'a>(&self, layout: &'a Layout) -> Option<&'a Client> {
        let find = |matches: &dyn Fn(&Client) -> bool| {
            layout.clients.iter().find(|client| matches(client))
        };
        find(&|client| Some(&client.name) == self.client.as_ref())
            .or_else(|| find(&|client| Some(client.pane) == self.pane))
            .or_else(|| find(&|client| self.pane.is_some_and(|pane| layout.can_see(client, pane))))
    }

    /// The popup and the bound keys name their client from inside it, so the person is at that one.
    pub fn is_key_press_in(&self, client: &Client) -> bool {
        self.socket.is_some() && self.client.as_ref() == Some(&client.name)
    }
}
