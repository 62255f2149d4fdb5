//! A stand-in agent's turns, and what the daemon makes of them.

use std::io::Write;
use std::time::{Duration, Instant};

use beacon_agents::stand_in::title_line;
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::{
    AcknowledgeRequest, CheckFocusRequest, ExplainSessionRequest, ListSessionsRequest, Session,
    State, Target,
};
use beacon_system::{duration, files};
use tempfile::TempDir;

use super::report::{Miss, Outcome};
use super::stand_in;
use crate::context::Context;
use crate::output;

const STEP_DEADLINE: Duration = Duration::from_secs(8);
const PERSON_DEADLINE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(25);

pub struct Trial<'a> {
    context: &'a Context,
    pub folder: TempDir,
    key: String,
    step: u32,
}

impl Trial<'_> {
    pub fn new(context: &Context) -> std::io::Result<Trial<'_>> {
        let folder = tempfile::Builder::new().prefix("run").tempdir_in(&context.paths.state)?;
        Ok(Trial { context, key: stand_in::key(folder.path()), folder, step: 0 })
    }

    /// Makes the stand-in begin a turn, or end it.
    pub async fn advance(&mut self) -> Outcome {
        let state = if self.step.is_multiple_of(2) { State::Working } else { State::Ready };
        files::replace(&stand_in::order(self.folder.path(), self.step), b"")?;
        self.step += 1;
        let took = self
            .until(&format!("it did not become {}", state.word()), |it| it.state() == state)
            .await?;
        Ok(format!("the installed hook line made it {} in {took}", state.word()))
    }

    pub async fn place(&self, pane: Option<&str>) -> Outcome {
        let is_there = |session: &Session| match pane {
            Some(pane) => session.pane.as_ref().is_some_and(|it| it.id == pane),
            None => session.place.is_some(),
        };
        self.until("its process did not lead to its pane or terminal", is_there).await?;
        Ok(format!(
            "its process led to {}",
            pane.map_or("its terminal".to_owned(), |pane| format!("pane {pane}"))
        ))
    }

    pub async fn files(&self) -> Outcome {
        let log = stand_in::log(self.folder.path());
        files::replace(&log, title_line("renamed").as_bytes())?;
        let renamed = self.until("a new file was not read", |it| it.title() == "renamed").await?;
        let mut held_open = std::fs::File::options().append(true).open(&log)?;
        held_open.write_all(title_line("appended").as_bytes())?;
        let appended = self
            .until("a write to an open file was not read", |it| it.title() == "appended")
            .await?;
        Ok(format!("a new file was read in {renamed}, and a write to an open one in {appended}"))
    }

    pub async fn repository(&self) -> Outcome {
        let cwd = std::env::current_dir()?;
        if !cwd
            .ancestors()
            .any(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file())
        {
            return Err(Miss::Skipped(
                "run this in a repository, to try the daemon's access to it".to_owned(),
            ));
        }
        let took = self
            .until(
                "the daemon cannot read this repository; macOS may be asking for your consent",
                |it| it.branch.is_some() || it.label != it.project,
            )
            .await;
        took.map(|took| format!("the daemon read this repository's branch in {took}"))
    }

    pub async fn alert(&self, needs_route: bool) -> Outcome {
        let delivery = async || {
            let request = ExplainSessionRequest { target: self.target(), caller: None };
            let entries = self
                .context
                .call(async |daemon| daemon.explain_session(request).await)
                .await?
                .entries;
            Ok(entries
                .iter()
                .find_map(|it| it.description.strip_prefix("ready alert: ").map(str::to_owned)))
        };
        match poll(
            duration::patience(STEP_DEADLINE),
            "no alert was sent; `beacon notifications` may have it off",
            delivery,
        )
        .await?
        {
            result if result.split("; ").any(|route| route.starts_with("sent by")) => Ok(result),
            result if needs_route && !result.starts_with("not shown") => Err(Miss::Failed(result)),
            result => Err(Miss::Skipped(result)),
        }
    }

    /// Asks the person to leave, and waits until they have.
    pub async fn send_away(&self, then: &str) {
        output::complain(&format!(
            "\n      Switch to another application now. When a banner comes, {then}.\n"
        ));
        tokio::time::sleep(Duration::from_secs(4)).await;
        let _ =
            poll(STEP_DEADLINE, "", async || Ok((!self.watched().await?.0).then_some(()))).await;
    }

    pub async fn marked_read(&self) -> Outcome {
        let is_read = async || Ok(self.session().await?.filter(|it| !it.unread));
        poll(PERSON_DEADLINE, "no click arrived", is_read)
            .await
            .map(|_| "the click arrived".to_owned())
    }

    pub async fn in_front(&self) -> Outcome {
        tokio::time::sleep(Duration::from_secs(1)).await;
        match self.watched().await? {
            (true, reason) => Ok(reason),
            (false, reason) => Err(Miss::Failed(reason)),
        }
    }

    pub async fn end(&self) -> Outcome {
        std::fs::remove_dir_all(self.folder.path())?;
        let took = self.until("its exit was not noticed", |it| it.state() == State::Ended).await;
        let request =
            AcknowledgeRequest { which: self.target().map(Which::Target), ..Default::default() };
        self.context.call(async |daemon| daemon.acknowledge(request).await).await?;
        Ok(format!("its exit was noticed in {}", took?))
    }

    async fn watched(&self) -> Result<(bool, String), Miss> {
        let request = CheckFocusRequest { target: self.target(), caller: None };
        let verdict = self
            .context
            .call(async |daemon| daemon.check_focus(request).await)
            .await?
            .verdicts
            .pop();
        Ok(verdict.map(|it| (it.watched, it.reason)).unwrap_or_default())
    }

    fn target(&self) -> Option<Target> {
        Some(Target { name: self.key.clone() })
    }

    async fn session(&self) -> Result<Option<Session>, Miss> {
        let request = ListSessionsRequest { include_history: true };
        let all =
            self.context.call(async |daemon| daemon.list_sessions(request).await).await?.sessions;
        Ok(all.into_iter().find(|session| session.session_id() == self.key))
    }

    /// Gives how long it took.
    async fn until(&self, or_else: &str, is_so: impl Fn(&Session) -> bool) -> Outcome {
        let began = Instant::now();
        poll(duration::patience(STEP_DEADLINE), or_else, async || {
            Ok(self.session().await?.filter(&is_so))
        })
        .await?;
        Ok(format!("{} ms", began.elapsed().as_millis()))
    }
}

async fn poll<T>(
    deadline: Duration,
    or_else: &str,
    look: impl AsyncFn() -> Result<Option<T>, Miss>,
) -> Result<T, Miss> {
    let began = Instant::now();
    while began.elapsed() < deadline {
        if let Some(found) = look().await? {
            return Ok(found);
        }
        tokio::time::sleep(POLL).await;
    }
    Err(Miss::Failed(or_else.to_owned()))
}
