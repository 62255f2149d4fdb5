//! Sample sessions, for trying the frontends and the alerts.

use std::time::Duration;

use beacon_agents::PROFILES;
use beacon_agents::kit::facts;
use beacon_core::{
    Agent, AlertKind, Call, Fact, Folder, Moment, Observation, Policy, Prompter, Session, Source,
    Task, TaskKind, Tracker,
};
use beacon_proto::asks;
use beacon_proto::v1::{Format, RequestKind};

/// One session for each kind of alert.
pub fn sessions(now: Moment) -> Vec<Observation> {
    let agent = |index: usize| Agent::named(PROFILES[index % PROFILES.len()].name);
    let samples = [
        (AlertKind::Attention, agent(0), "api", "Add rate limiting", 340),
        (AlertKind::Failed, agent(1), "billing", "Migrate the invoice tables", 95),
        (AlertKind::Ready, agent(1), "web", "Fix the login redirect", 610),
        (AlertKind::Start, agent(0), "docs", "Rewrite the install guide", 130),
        (AlertKind::Background, agent(0), "parser", "Find the slow grammar rule", 260),
    ];
    let story = |(kind, agent, project, prompt, age)| {
        let start = now - Duration::from_secs(age);
        story(kind, agent, project, prompt, start, now - Duration::from_secs(age / 20))
    };
    samples.into_iter().flat_map(story).collect()
}

/// A session in the state that raises this kind of alert. It is kept nowhere.
pub fn sample(kind: AlertKind, agent: Agent, now: Moment) -> Option<Session> {
    let mut tracker = Tracker::new(
        Policy::default(),
        beacon_agents::traits(),
        fastrand::u64(..),
        Vec::new(),
        now,
    );
    for observation in
        story(kind, agent, "beacon-test", "Try an alert", now - Duration::from_secs(83), now)
    {
        tracker.apply(beacon_core::Input::Demo(Box::new(observation)), now);
    }
    tracker.sessions().next().cloned()
}

fn story(
    kind: AlertKind,
    agent: Agent,
    project: &str,
    prompt: &str,
    start: Moment,
    until: Moment,
) -> Vec<Observation> {
    let stop = |tasks| Fact::Stopping { tasks: Some(tasks), again: false };
    let end = match kind {
        AlertKind::Start => None,
        AlertKind::Attention => {
            let ask = asks::ask(
                RequestKind::Permission,
                Some("Bash"),
                "Bash: make build",
                Format::Command,
                "make build",
            );
            Some(Fact::Asked(Call::default(), facts::ask(ask)))
        }
        AlertKind::Ready => Some(stop(Vec::new())),
        AlertKind::Failed => Some(Fact::Failed(facts::failure("rate_limit", None))),
        AlertKind::Background => {
            Some(stop(vec![Task { id: "demo".to_owned(), kind: TaskKind::Subagent }]))
        }
    };
    let prompted = Fact::Prompted { by: Prompter::Person, text: Some(prompt.to_owned()) };
    let observation = |(at, fact)| Observation {
        folder: Some(Folder { cwd: format!("/demo/{project}"), project: project.to_owned() }),
        ..Observation::new(at, Source::Hook, agent.clone(), &format!("demo-{project}"), fact)
    };
    [(start, prompted)].into_iter().chain(end.map(|end| (until, end))).map(observation).collect()
}
