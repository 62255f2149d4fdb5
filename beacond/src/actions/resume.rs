//! Reopens one conversation, or jumps to it if it is open.

use beacon_core::{Agent, Hosting, Input, Remark, Session, TargetError, Tracker};
use beacon_proto::Reason;
use beacon_proto::v1::ResumeConversationResponse;

use super::inbox::no_single_match;
use crate::actions::relaunch::Conversation;
use crate::actions::{Actions, Requester};
use crate::base::api_error::{ApiError, Result};
use crate::convert::view;
use crate::observe::past::Past;
use crate::places::Caller;
use crate::store::TurnReader;

impl Actions {
    pub async fn resume(
        &self,
        name: &str,
        requester: Requester,
        caller: Caller,
    ) -> Result<ResumeConversationResponse> {
        self.panes.list_if_stale().await;
        let caller = self.on_some_server(caller).await;
        let name = name.trim();
        let known = self.named_session(name).await?;
        let is_described = |it: &&Session| {
            !it.is_live()
                && (it.details.cut_off.is_some() || self.config.get().declared(&it.agent).is_some())
        };
        if let Some(session) = known.as_ref().filter(is_described) {
            let conversation = self.conversation_of(session).await;
            return self.reopen(conversation, Some(session), &requester, &caller).await;
        }
        let target = known.and_then(|session| session.key).unwrap_or(name.to_lowercase());
        let past = self.one_past(&target).await?;
        let agent = Agent::named(past.agent.name);
        let key = past.key.clone();
        let holder = self.engine.read(move |tracker| tracker.by_key(&agent, &key).cloned()).await?;
        if let Some(session) = holder.as_ref().filter(|it| it.is_live() && !needs_a_viewer(it)) {
            let jumped = self.jump(&session.id, &caller, "resume").await?;
            let pane = jumped.session.and_then(|session| session.pane).unwrap_or_default().id;
            return Ok(ResumeConversationResponse { pane, was_live: true, ..Default::default() });
        }
        let conversation = match &holder {
            Some(session) if session.details.cut_off.is_some() => {
                self.conversation_of(session).await
            }
            holder => self.past_conversation(past, holder.as_ref()).await?,
        };
        self.reopen(conversation, holder.as_ref(), &requester, &caller).await
    }

    /// The session that a word means. A project's name means no session by itself, since the
    /// project may have conversations that Beacon never saw.
    async fn named_session(&self, name: &str) -> Result<Option<Session>> {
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
        let word = beacon_system::text::folded(name);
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
        Err(no_single_match(name, &Vec::from_iter(found.iter().map(view::session))))
    }

    async fn past_conversation(
        &self,
        past: Past,
        holder: Option<&Session>,
    ) -> Result<Conversation> {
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

    async fn reopen(
        &self,
        conversation: Conversation,
        session: Option<&Session>,
        requester: &Requester,
        caller: &Caller,
    ) -> Result<ResumeConversationResponse> {
        let start_unknown = conversation.start.is_none();
        let destination = self.destination(caller).await?;
        let plan = self.plan_relaunch(conversation, requester, &destination).await?;
        let pane = self.open_agent(&plan.launch, caller).await?.id.to_string();
        if let Some(refusal) = plan.refusal() {
            let hint =
                format!("pane {pane} has the command typed; add what is missing, and press Enter");
            let message = format!("the agent was {refusal}");
            return Err(ApiError::new(Reason::NotStarted, message, &hint));
        }
        let restored = session.map(|it| Input::Remarked(it.id.clone(), Remark::Restored));
        self.engine.apply(Vec::from_iter(restored)).await?;
        let substitute_folder = plan.substitute_folder;
        Ok(ResumeConversationResponse { pane, was_live: false, substitute_folder, start_unknown })
    }
}

/// A shared server shows a conversation, open request and all, to any terminal that asks for it.
fn needs_a_viewer(session: &Session) -> bool {
    session.hosting == Hosting::Shared && session.pane().is_none()
}
