//! `beacon clockify push`
//!
//! What Clockify already holds is read first and left out, which makes any push safe to repeat.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fs::File;
use std::ops::Range;
use std::time::Duration;

use beacon_proto::time;
use beacon_proto::v1::{ClockifySettings, GetSettingsRequest, TimeEntry, TimeFilter};
use beacon_system::{duration, ranges, text};
use jiff::tz::TimeZone;
use serde_json::json;

use crate::clockify::api::{Api, Failure, Project, iso};
use crate::clockify::fields::Chooser;
use crate::clockify::journal::Journal;
use crate::clockify::key;
use crate::clockify::plan::{self, Account, Entry};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::say;
use crate::turns;

struct Push<'a> {
    context: &'a Context,
    settings: &'a ClockifySettings,
    dry_run: bool,
    entries: Vec<serde_json::Value>,
    seconds: u64,
    /// How many have all their work in Clockify.
    turns: usize,
    errors: Vec<Error>,
}

pub async fn push(context: &Context, dry_run: bool, filter: TimeFilter) -> Result {
    let settings = context
        .call(async |daemon| daemon.get_settings(GetSettingsRequest {}).await)
        .await?
        .clockify;
    let settings = &settings.ok_or_else(|| Error::from(tonic::Status::unimplemented("")))?;
    let _lock = lock(context)?;
    let unlogged =
        turns::list(context, TimeFilter { unlogged: true, ..filter.clone() }, false).await?;
    let mut push = Push {
        context,
        settings,
        dry_run,
        entries: Vec::new(),
        seconds: 0,
        turns: 0,
        errors: Vec::new(),
    };
    push.run(&unlogged, filter.hosts).await?;
    let entries = match push.entries.len() {
        1 => "1 entry".to_owned(),
        number => format!("{number} entries"),
    };
    let length = duration::hours(Duration::from_secs(push.seconds));
    let turns = text::count(push.turns, "turn");
    let left = unlogged.len() - push.turns;
    let rest = if left > 0 {
        format!(" That leaves {} unlogged.", text::count(left, "turn"))
    } else {
        String::new()
    };
    let line = match dry_run {
        _ if unlogged.is_empty() => "No finished turn is unlogged.".to_owned(),
        true => format!("Would send {entries} ({length}), and mark {turns} as logged.{rest}"),
        false => format!("Sent {entries} ({length}), and marked {turns} as logged.{rest}"),
    };
    let result =
        json!({"dry_run": dry_run, "entries": push.entries, "turns": push.turns, "unlogged": left});
    context.print_result(result, line);
    Error::all(push.errors)
}

impl Push<'_> {
    async fn run(&mut self, unlogged: &[TimeEntry], hosts: Vec<String>) -> Result {
        let since_time = unlogged.first().and_then(|turn| turn.start_time);
        let until = unlogged.iter().filter_map(|turn| turn.end_time).map(time::ms).max();
        let Some((since, until)) = since_time.map(time::ms).zip(until) else { return Ok(()) };
        let api = Api::connect(self.settings, &key::read()?).await?;
        let projects = api.projects().await?;
        let existing = api.entries(since / 1000..until / 1000).await?;
        let around = TimeFilter {
            since_time,
            until_time: Some(time::timestamp(until)),
            hosts,
            ..TimeFilter::default()
        };
        let around = turns::list(self.context, around, true).await?;
        let journal = Journal::read(&self.context.paths)?;
        let mut accounts = self.accounts(unlogged, &projects);
        for account in &mut accounts {
            account.add_existing(&existing, &journal);
            let is_its_own = |turn: &&TimeEntry| {
                plan::project_of(turn.project_label.as_str(), self.settings, &projects)
                    .is_ok_and(|it| it.id == account.project.id)
            };
            let logged = around.iter().filter(|turn| turn.logged).filter(is_its_own);
            account.billed =
                ranges::merge(account.billed.drain(..).chain(logged.flat_map(TimeEntry::at_work)));
        }
        let entries = plan::entries(&accounts, &TimeZone::system());
        if !self.dry_run {
            journal.add(entries.iter().map(|entry| entry.posting.clone()).collect())?;
        }
        self.send_all(&api, &mut accounts, entries.into()).await;
        let done = Vec::from_iter(accounts.into_iter().flat_map(Account::fully_billed));
        if !self.dry_run {
            turns::mark_logged(self.context, &done).await?;
        }
        self.turns = done.len();
        Ok(())
    }

    fn accounts<'a>(
        &mut self,
        unlogged: &'a [TimeEntry],
        projects: &'a [Project],
    ) -> Vec<Account<'a>> {
        let mut by_label = BTreeMap::new();
        let mut accounts = BTreeMap::new();
        for turn in unlogged {
            let label = turn.project_label.as_str();
            let find = || {
                plan::project_of(label, self.settings, projects).map_err(|it| self.errors.push(it))
            };
            let Ok(project) = *by_label.entry(label).or_insert_with(find) else { continue };
            let empty =
                Account { project, turns: Vec::new(), billed: Vec::new(), earlier: Vec::new() };
            accounts.entry(&project.id).or_insert(empty).turns.push(turn);
        }
        accounts.into_values().collect()
    }

    /// Adds the work of each entry that is made to what its account has billed.
    async fn send_all(
        &mut self,
        api: &Api,
        accounts: &mut [Account<'_>],
        mut queue: VecDeque<Entry>,
    ) {
        let mut chooser = Chooser::new(api, &self.settings.tags);
        let mut put_back = HashSet::new();
        while let Some(entry) = queue.pop_front() {
            let account = &mut accounts[entry.account];
            match self.send(api, &mut chooser, account, &entry).await {
                Ok(()) => account.billed.extend(entry.posting.work),
                Err(Failure::Stop(error)) => return self.errors.push(error),
                Err(Failure::Invalid(mut error) | Failure::Refused(mut error)) => {
                    let start = time::local(time::timestamp(entry.posting.seconds.start * 1000));
                    error.message = text::line(&format!(
                        "not sent: {}, {start}: {}",
                        account.project.name, error.message
                    ));
                    self.errors.push(error);
                    // Old time may be locked, and must not use up the requests that the rest needs.
                    if put_back.insert(entry.account) {
                        let own = queue.iter().take_while(|it| it.account == entry.account).count();
                        let rest = Vec::from_iter(queue.drain(..own).rev());
                        queue.extend(rest);
                    }
                }
            }
        }
    }

    async fn send(
        &mut self,
        api: &Api,
        chooser: &mut Chooser<'_>,
        account: &Account<'_>,
        entry: &Entry,
    ) -> std::result::Result<(), Failure> {
        let Entry { posting, description, .. } = entry;
        if posting.seconds.is_empty() {
            return Ok(());
        }
        let project = account.project;
        let labels = account.turns.iter().map(|turn| turn.project_label.as_str());
        let task = labels
            .chain([project.name.as_str()])
            .find_map(|name| plan::setting_for(name, &self.settings.tasks));
        loop {
            let fields = chooser.fields(&project.id, task).await?;
            if self.dry_run {
                break;
            }
            match api.create(project, &posting.seconds, description, &fields).await {
                Ok(()) => break,
                Err(Failure::Invalid(error)) if chooser.learn(&error.message).await => {}
                Err(failure) => return Err(failure),
            }
        }
        self.note(project, &posting.seconds, description);
        Ok(())
    }

    fn note(&mut self, project: &Project, seconds: &Range<i64>, description: &str) {
        let length = seconds.end.abs_diff(seconds.start);
        if !self.context.json {
            let start = time::local(time::timestamp(seconds.start * 1000));
            say(format!(
                "{start:>16}  {:>8}  {}  {description}",
                duration::brief(Duration::from_secs(length)),
                text::line(&project.name)
            ));
        }
        self.seconds += length;
        self.entries.push(json!({"project": project.name, "start": iso(seconds.start), "end": iso(seconds.end), "description": description}));
    }
}

/// Two pushes at once would each find the other's entries missing.
fn lock(context: &Context) -> Result<File> {
    let path = context.paths.state.join("clockify.lock");
    let file = File::create(&path).map_err(|error| Error::file(&path, error))?;
    file.try_lock().map_err(|_| Error::new("another push is running", "wait for it to end"))?;
    Ok(file)
}
