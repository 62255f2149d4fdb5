//! Reopening one conversation, or all the agents that were cut off.

use beacon_core::{Agent, Hosting, Input, Remark, RestorePoint, Session, TargetError, Tracker};
use beacon_proto::v1::{
    RestoreAgentsRequest, RestoreAgentsResponse, RestoredAgent, ResumeConversationRequest,
    ResumeConversationResponse,
};
use tonic::Code;

use super::{Reply, Service};
use crate::actions::{Conversation, Requester};
use crate::agents::past::Past;
use crate::api_error::{self, status};
use crate::convert::view;
use crate::places::{Caller, Reopener};
use crate::store::TurnReader;

/// Two restores at once would each open every agent.
static RESTORING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

impl Service {
    pub(super) async fn resume_conversation(
        &self,
        request: ResumeConversationRequest,
    ) -> Reply<ResumeConversationResponse> {
        self.places.list_if_stale().await;
        let caller = self.places.on_some_server(request.caller.into()).await;
        let requester =
            Requester { search_path: request.search_path, environment: request.environment };
        let name = request.target.trim();
        let known = self.named_session(name).await?;
        let is_described = |it: &&Session| {
            !it.is_live()
                && (it.details.cut_off.is_some() || self.config.get().declared(&it.agent).is_some())
        };
        if let Some(session) = known.as_ref().filter(is_described) {
            let conversation = self.relauncher.conversation_of(session).await;
            return self.open(conversation, Some(session), &requester, &caller).await;
        }
        let target = known.and_then(|session| session.key).unwrap_or(name.to_lowercase());
        let past = self.one_past(&target).await?;
        let agent = Agent::named(past.agent.name);
        let key = past.key.clone();
        let holder = self.engine.read(move |tracker| tracker.by_key(&agent, &key).cloned()).await?;
        if let Some(session) = holder.as_ref().filter(|it| it.is_live() && !needs_a_viewer(it)) {
            let jumped = self.inbox.jump(&session.id, &caller, "resume").await?;
            let pane = jumped.session.and_then(|session| session.pane).unwrap_or_default().id;
            return Ok(ResumeConversationResponse { pane, was_live: true, ..Default::default() });
        }
        let conversation = match &holder {
            Some(session) if session.details.cut_off.is_some() => {
                self.relauncher.conversation_of(session).await
            }
            holder => self.past_conversation(past, holder.as_ref()).await?,
        };
        self.open(conversation, holder.as_ref(), &requester, &caller).await
    }

    /// The session that a word means. A project's name means no session by itself, since the
    /// project may have conversations that Beacon never saw.
    async fn named_session(&self, name: &str) -> Reply<Option<Session>> {
        let word = name.to_owned();
        let find = move |tracker: &Tracker| {
            let ids = match tracker.resolve(&word, None, &[], |_| Default::default()) {
                Ok(id) => vec![id],
                Err(TargetError::Ambiguous(ids)) => ids,
                Err(TargetError::NotFound) => Vec::new(),
            };
            Vec::from_iter(ids.iter().filter_map(|id| tracker.get(id)).cloned())
        };
        let mut found = self.engine.read(find).await?;
        let word = name.to_lowercase();
        found.retain(|it| {
            let is_by_chance = it.project().to_lowercase() == word
                || it.id.0.starts_with(&word) && it.id.0 != word;
            let is_only_way =
                it.details.cut_off.is_some() || beacon_agents::profile(it.agent.name()).is_none();
            !is_by_chance || is_only_way || it.details.identity.name.as_deref() == Some(name)
        });
        let is_same = |pair: &[Session]| pair[0].key.is_some() && pair[0].key == pair[1].key;
        if found.windows(2).all(is_same) {
            return Ok(found.into_iter().max_by_key(|it| (it.is_live(), it.changed_at)));
        }
        Err(api_error::target(name, &Vec::from_iter(found.iter().map(view::session))))
    }

    async fn past_conversation(&self, past: Past, holder: Option<&Session>) -> Reply<Conversation> {
        let start = match holder {
            Some(session) => session.details.start.clone(),
            None => {
                let failed = |error| self.engine.query_failed(error);
                let mut reader = TurnReader::open(&self.database).await.map_err(failed)?;
                reader.past_start(past.agent.name, &past.key).await.map_err(failed)?
            }
        };
        Ok(Conversation {
            agent: Agent::named(past.agent.name),
            key: past.key,
            folder: Some(past.folder),
            log: past.log,
            home: Some(past.home),
            start,
            window_name: None,
        })
    }

    async fn open(
        &self,
        conversation: Conversation,
        session: Option<&Session>,
        requester: &Requester,
        caller: &Caller,
    ) -> Reply<ResumeConversationResponse> {
        let start_unknown = conversation.start.is_none();
        let destination = self.places.destination(caller).await?;
        let plan = self.relauncher.plan(conversation, requester, &destination).await?;
        let pane = self.places.launch(&plan.launch, caller).await?.id.to_string();
        if let Some(refusal) = plan.refusal() {
            let hint =
                format!("pane {pane} has the command typed; add what is missing, and press Enter");
            let message = format!("the agent was {refusal}");
            return Err(status(Code::FailedPrecondition, "NOT_STARTED", message, &hint));
        }
        let restored = session.map(|it| Input::Remarked(it.id.clone(), Remark::Restored));
        self.engine.apply(Vec::from_iter(restored)).await?;
        let substitute_folder = plan.substitute_folder;
        Ok(ResumeConversationResponse { pane, was_live: false, substitute_folder, start_unknown })
    }

    pub(super) async fn restore_agents(
        &self,
        request: RestoreAgentsRequest,
    ) -> Reply<RestoreAgentsResponse> {
        let _restoring = RESTORING.lock().await;
        let caller = request.caller.into();
        let requester =
            Requester { search_path: request.search_path, environment: request.environment };
        self.places.list_if_stale().await;
        let mut reopener = Reopener::new(&self.places, &caller);
        let mut agents = Vec::new();
        let mut reopened = Vec::new();
        for (session, point) in self.engine.read(cut_off).await? {
            let mut agent = RestoredAgent {
                session: Some(view::session(&session)),
                workspace: point.workspace.clone(),
                ..RestoredAgent::default()
            };
            let restore = async {
                let destination = reopener.prepare(&point).await?;
                let conversation = self.relauncher.conversation_of(&session).await;
                let plan = self.relauncher.plan(conversation, &requester, &destination).await?;
                agent.directory = plan.launch.folder.cwd.clone();
                agent.command = plan.launch.line();
                plan.launch.check().await?;
                agent.error = plan.refusal();
                agent.missing = plan.missing;
                if request.dry_run {
                    return Ok(());
                }
                let pane = reopener.reopen(&point, &plan.launch).await?;
                agent.pane = Some(pane.id.to_string());
                agent.socket = Some(pane.server.socket.to_string_lossy().into_owned());
                // One that was not started stays cut off, so that a later restore can try again.
                if agent.missing.is_empty() {
                    reopened.push((session.clone(), pane));
                    // At once, so that a caller who hangs up leaves none to be opened twice.
                    let restored = Input::Remarked(session.id.clone(), Remark::Restored);
                    self.engine.send(vec![restored]).await;
                }
                Reply::Ok(())
            };
            let error = restore.await.err().map(|status| status.message().to_owned());
            agents.push(RestoredAgent { error: error.or(agent.error), ..agent });
        }
        self.engine.read(|_| ()).await?;
        self.places.list_soon();
        tokio::spawn(self.places.clone().notice_false_starts(reopened));
        let missing_servers = reopener
            .missing_servers()
            .map(|socket| socket.to_string_lossy().into_owned())
            .collect();
        Ok(RestoreAgentsResponse { agents, missing_servers })
    }
}

/// Those whose conversations are not open again, in the order of their windows.
fn cut_off(tracker: &Tracker) -> Vec<(Session, RestorePoint)> {
    let is_open = |it: &Session| {
        it.key.as_ref().and_then(|key| tracker.by_key(&it.agent, key)).is_some_and(Session::is_live)
    };
    let sessions = tracker
        .sessions()
        .filter(|it| it.details.cut_off.is_some() && !it.is_live() && !is_open(it));
    let mut all = Vec::from_iter(
        sessions.filter_map(|it| Some((it.clone(), it.details.restore_point.clone()?))),
    );
    all.sort_by_key(|(_, it)| (it.workspace.clone(), it.window_index, it.pane_index));
    all
}

/// A shared server shows a conversation, open request and all, to any terminal that asks for it.
fn needs_a_viewer(session: &Session) -> bool {
    session.hosting == Hosting::Shared && session.pane().is_none()
}
