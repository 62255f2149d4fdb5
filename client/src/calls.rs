//! The calls that a person's keys and clicks make. A session is named by any target.

use std::time::Duration;

use beacon_proto::client::{self, Client};
use beacon_proto::time;
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::*;
use tonic::Result;

use crate::work::CheckWords;

/// How long a reply waits for an agent that is starting.
const REPLY_PATIENCE: Duration = Duration::from_secs(2);

pub struct Calls {
    pub daemon: Client,
    pub caller: Caller,
}

impl Calls {
    /// Gives a note if it landed only in part.
    pub async fn jump(&mut self, session: String) -> Result<Option<String>> {
        let request = JumpRequest {
            destination: target(session).map(Destination::Target),
            caller: self.caller(),
        };
        Ok(self.daemon.jump(request).await?.into_inner().note)
    }

    /// `None` stands for all.
    pub async fn acknowledge(&mut self, session: Option<String>) -> Result<()> {
        let which = Some(session.and_then(target).map_or(Which::All(true), Which::Target));
        let request = AcknowledgeRequest { which, caller: self.caller(), if_in_view: false };
        self.daemon.acknowledge(request).await.map(drop)
    }

    /// For an answer that has been on show. Gives whether anyone could have seen it.
    pub async fn mark_read(&mut self, session: String) -> Result<bool> {
        let which = target(session).map(Which::Target);
        let request = AcknowledgeRequest { which, caller: self.caller(), if_in_view: true };
        Ok(!self.daemon.acknowledge(request).await?.into_inner().sessions.is_empty())
    }

    pub async fn mark_unread(&mut self, session: String) -> Result<()> {
        let request = MarkUnreadRequest { target: target(session), caller: self.caller() };
        self.daemon.mark_unread(request).await.map(drop)
    }

    /// `None` ends a snooze.
    pub async fn snooze(&mut self, session: String, length: Option<Duration>) -> Result<()> {
        let duration = length.and_then(time::span);
        let request =
            SnoozeSessionRequest { target: target(session), caller: self.caller(), duration };
        self.daemon.snooze_session(request).await.map(drop)
    }

    pub async fn read(&mut self, session: String) -> Result<Option<String>> {
        let request = ReadAnswerRequest { target: target(session), caller: self.caller() };
        Ok(self.daemon.read_answer(request).await?.into_inner().answer)
    }

    /// Gives whether the daemon holds it until the agent is at rest.
    pub async fn reply(&mut self, session: String, text: String) -> Result<bool> {
        let patience = time::span(REPLY_PATIENCE);
        let request = SendPromptRequest {
            target: target(session),
            caller: self.caller(),
            text,
            patience,
            ..Default::default()
        };
        Ok(self.daemon.send_prompt(request).await?.into_inner().receipt.is_some_and(|it| it.queued))
    }

    /// Gives how many held prompts it dropped.
    pub async fn stop(&mut self, session: String) -> Result<u32> {
        let request =
            StopAgentRequest { target: target(session), caller: self.caller(), quit: false };
        Ok(self.daemon.stop_agent(request).await?.into_inner().dropped)
    }

    pub async fn answer(&mut self, request: String, answer: Answer) -> Result<()> {
        self.daemon
            .answer_request(AnswerRequestRequest { request, answer: Some(answer) })
            .await
            .map(drop)
    }

    pub async fn diff(&mut self, session: String) -> Result<String> {
        let diff = self.diff_of(session, DiffScope::Unspecified, true).await?;
        Ok(diff.patch + if diff.cut { "\nThe rest is too long to show.\n" } else { "" })
    }

    /// Only a look that `is_seen` moves the line between what is old and what is new.
    pub async fn diff_of(
        &mut self,
        session: String,
        scope: DiffScope,
        is_seen: bool,
    ) -> Result<GetDiffResponse> {
        let (target, caller, scope) = (target(session), self.caller(), scope.into());
        let request =
            GetDiffRequest { target, caller, scope, unseen: !is_seen, ..Default::default() };
        Ok(self.daemon.get_diff(request).await?.into_inner())
    }

    pub async fn keep_comments(&mut self, session: String, comments: Vec<Comment>) -> Result<()> {
        let request =
            KeepCommentsRequest { target: target(session), caller: self.caller(), comments };
        self.daemon.keep_comments(request).await.map(drop)
    }

    /// The result of its last check in a line, and then the end of its output.
    pub async fn check_output(&mut self, session: String) -> Result<String> {
        let request = RunCheckRequest {
            target: target(session),
            caller: self.caller(),
            shell: None,
            last: true,
        };
        let last = self.daemon.run_check(request).await?.into_inner();
        let result = last.check.map(|check| check.in_full());
        let output = last.output.unwrap_or("Its output was not kept through a restart.".to_owned());
        Ok(format!("{}.\n\n{output}\n", result.unwrap_or_default()))
    }

    /// The inbox's sessions too.
    pub async fn history(&mut self) -> Result<Vec<Session>> {
        Ok(self
            .daemon
            .list_sessions(ListSessionsRequest { include_history: true })
            .await?
            .into_inner()
            .sessions)
    }

    /// This machine's total since midnight.
    pub async fn today(&mut self) -> Result<Stats> {
        let midnight = jiff::ZonedDateTime::now()
            .start_of_day()
            .map_or(0, |it| it.timestamp().as_millisecond());
        let filter =
            Some(TimeFilter { since_time: Some(time::timestamp(midnight)), ..Default::default() });
        let stats = self.daemon.get_stats(GetStatsRequest { filter, ..Default::default() }).await?;
        Ok(stats.into_inner().total.unwrap_or_default())
    }

    /// With no words, the newest.
    pub async fn conversations(&mut self, words: &str) -> Result<Vec<Conversation>> {
        let words = words.split_whitespace().map(str::to_owned).collect();
        let request = ListConversationsRequest { words, ..Default::default() };
        Ok(self.daemon.list_conversations(request).await?.into_inner().conversations)
    }

    /// It gets this process's variables, as does one that is resumed.
    pub async fn launch(&mut self, agent: String, directory: String) -> Result<()> {
        let home = beacon_agents::profile(&agent).and_then(|profile| profile.moved_home());
        let request = LaunchAgentRequest {
            agent_home: home.map(|home| home.to_string_lossy().into_owned()),
            agent,
            directory,
            caller: self.caller(),
            search_path: client::search_path(),
            environment: client::environment(),
            ..Default::default()
        };
        self.daemon.launch_agent(request).await.map(drop)
    }

    pub async fn resume(&mut self, target: String) -> Result<()> {
        let (search_path, environment) = (client::search_path(), client::environment());
        let request =
            ResumeConversationRequest { target, caller: self.caller(), search_path, environment };
        self.daemon.resume_conversation(request).await.map(drop)
    }

    fn caller(&self) -> Option<Caller> {
        Some(self.caller.clone())
    }
}

fn target(name: String) -> Option<Target> {
    Some(Target { name })
}
