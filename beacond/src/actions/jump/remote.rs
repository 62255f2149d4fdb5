//! A jump to another host: switch its client, and bring forward what holds that connection here.

use std::time::Duration;

use beacon_core::Pane;
use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::{self, JumpRequest, JumpResponse, MarkClientsRequest, Target};
use beacon_system::text;
use tokio::time::{Instant, sleep};

use crate::actions::Actions;
use crate::base::api_error::Result;
use crate::places::{Caller, Refusal};
use crate::remote::{adopt, ssh};
use crate::terminals::{self, Raised, tty};

/// How long a mark is looked for.
const SEARCH: Duration = Duration::from_millis(1200);
/// How long a new `ssh` gets to attach.
const ATTACH: Duration = Duration::from_secs(8);
const PAUSE: Duration = Duration::from_millis(80);

/// A client there, and the pane that holds it here. With no pane it is a window, already raised.
type Held = (String, Option<Pane>);

impl Actions {
    pub(super) async fn jump_to_host(
        &self,
        host: &str,
        id: &str,
        caller: &Caller,
    ) -> Result<JumpResponse> {
        let mut held = self.find_holder(host, id).await?;
        let mut note = None;
        let far_id = crate::remote::qualify(id, host);
        let is_in_plain_terminal = self
            .remotes
            .mirrors
            .sessions()
            .iter()
            .any(|it| it.id == far_id && it.pane.is_none() && it.place.is_some());
        // Nothing can attach to a plain terminal a second time.
        if held.is_none() && !is_in_plain_terminal {
            match self.open_connection(host, id, caller).await {
                Ok(()) => {
                    let deadline = Instant::now() + ATTACH;
                    while held.is_none() && Instant::now() < deadline {
                        sleep(PAUSE).await;
                        held = self.find_holder(host, id).await?;
                    }
                    if held.is_none() {
                        return Err(Refusal::CannotLaunch(format!(
                            "a connection to {host} was opened, but was not seen to attach"
                        ))
                        .into());
                    }
                }
                Err(why) => {
                    note = Some(format!(
                        "nothing here is proved to hold a connection to it, and {why}"
                    ))
                }
            }
        }
        let far = v1::Caller {
            tmux_client: held.as_ref().map(|(client, _)| client.clone()),
            ..v1::Caller::default()
        };
        let request = JumpRequest {
            destination: Some(Destination::Target(Target { name: id.to_owned() })),
            caller: Some(far),
        };
        let jumped = self.remotes.call(host, async |daemon| daemon.jump(request).await).await?;
        let raised = match held {
            Some((_, Some(pane))) => {
                self.bring_forward(&pane, caller).await.unwrap_or_else(|refusal| Raised {
                    in_front: false,
                    note: Some(refusal.to_string()),
                    ..Raised::default()
                })
            }
            held => Raised { in_front: held.is_some(), note, ..Raised::default() },
        };
        self.remotes.mirrors.until_read(&far_id).await;
        Ok(JumpResponse {
            session: jumped.session.and_then(|session| adopt(session, host)),
            client: text::fit(&jumped.client, 80),
            raised: raised.in_front,
            note: raised.note,
        })
    }

    async fn find_holder(&self, host: &str, id: &str) -> Result<Option<Held>> {
        let mark = tty::new_mark();
        let request = MarkClientsRequest { session: id.to_owned(), mark: mark.clone() };
        let clients = self
            .remotes
            .call(host, async |daemon| daemon.mark_clients(request).await)
            .await?
            .clients;
        let deadline = Instant::now() + SEARCH;
        while !clients.is_empty() && Instant::now() < deadline {
            if let Some((number, pane)) = self.find_mark(&mark).await {
                return Ok(clients.get(number).map(|client| (client.clone(), pane)));
            }
            sleep(PAUSE).await;
        }
        Ok(None)
    }

    /// In a new window if a client is attached here, else in the user's terminal.
    async fn open_connection(&self, host: &str, id: &str, caller: &Caller) -> Result<(), String> {
        let config = self.config.get();
        let remote = config
            .remotes
            .iter()
            .find(|remote| remote.host == host)
            .ok_or("the host has been removed")?;
        let words = ssh::attach(remote, id).await;
        match self.open_window(host, &words, caller).await.map_err(|refusal| refusal.to_string())? {
            true => Ok(()),
            false => {
                terminals::open(&config.terminal.command, &words, &caller.desktop_variables).await
            }
        }
    }
}
