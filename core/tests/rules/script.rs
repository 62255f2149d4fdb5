//! A scenario is a script of steps, such as `0 prompt a / 4 permission x / 9 stop a`, beside the
//! timeline that it should give, such as `0 working / 4 attention !attention / 9 ready !ready`.
//!
//! A step is a time in seconds, a word, and arguments. `log:` or `status:` before the word gives
//! the source, `*name` a subagent, and `@3` the time that it happened if it arrives late.

use beacon_core::AgentTraits;
use beacon_core::*;

pub const EPOCH: i64 = 1_000_000_000;

pub fn at(seconds: f64) -> Moment {
    Moment(EPOCH + (seconds * 1000.0).round() as i64)
}

pub fn observation(key: &str, seconds: f64, step: &str) -> Observation {
    let mut words: Vec<_> = step.split(' ').collect();
    let mut marked = |mark| {
        words.iter().position(|word| word.starts_with(mark)).map(|index| &words.remove(index)[1..])
    };
    let (subagent, stamp) = (marked('*'), marked('@'));
    let (source, word) = match words[0].split_once(':') {
        Some(("status", word)) => (Source::StatusFile, word),
        Some((source, word)) => (Source::from_word(source).unwrap(), word),
        None => (Source::Hook, words[0]),
    };
    let first = words.get(1).copied().filter(|word| *word != "-");
    let task = |word: &&str| Task {
        id: (*word).to_owned(),
        kind: match word.get(..2) {
            Some("sh") => TaskKind::Shell,
            Some("tm") => TaskKind::Teammate,
            Some("wa") => TaskKind::Watch,
            Some("jo") => TaskKind::Job,
            _ => TaskKind::Subagent,
        },
    };
    let tasks = Some(words.iter().skip(2).map(task).collect());
    let ask = |kind| Ask { tool: Some("Bash".to_owned()), ..Ask::unknown(kind) };
    let call = Call::with_id(first.unwrap_or_default());
    let (is_about_turn, fact) = match word {
        "open" => (false, Fact::Opened),
        "exit" => (false, Fact::Closed(Closure::Exited)),
        "clear" => (false, Fact::Closed(Closure::Replaced)),
        "prompt" => (
            true,
            Fact::Prompted {
                by: Prompter::Person,
                text: words.get(2).map(|text| (*text).to_owned()),
            },
        ),
        "scheduled" => (true, Fact::Prompted { by: Prompter::Machine, text: None }),
        "report" => {
            (true, Fact::Prompted { by: Prompter::Task(Some(words[2].to_owned())), text: None })
        }
        "stop" => (true, Fact::Stopping { tasks, again: false }),
        "stop-again" => (true, Fact::Stopping { tasks, again: true }),
        "stopped" => (true, Fact::Stopped { subagents: None }),
        "fail" => (true, Fact::Failed(Failure { reason: "rate_limit".to_owned(), message: None })),
        "interrupt" => (true, Fact::Interrupted),
        "tool" => (false, Fact::CallStarted(call)),
        "done" => (false, Fact::CallFinished(call)),
        "batch" => (false, Fact::StepFinished),
        "permission" => (false, Fact::MayAsk(call, ask(RequestKind::Permission))),
        "soon" => (false, Fact::SoonAsks(call, ask(RequestKind::Permission))),
        "question" => (false, Fact::Asked(call, ask(RequestKind::Question))),
        "plan" => (false, Fact::Proposed(ask(RequestKind::Plan))),
        "reviewer" => (false, Fact::AutoReview(true)),
        "reminder" => (false, Fact::StillAsking(Ask::unknown(RequestKind::Permission))),
        "idle-notice" => (false, Fact::StillResting),
        "task-end" => (false, Fact::TaskEnded { id: words[1].to_owned(), wakes: true }),
        "task" => (false, Fact::TaskStarted(task(&words[1]))),
        "queue" => (false, Fact::Queued),
        "unqueue" => (false, Fact::Unqueued),
        "cron" => (false, Fact::Scheduled),
        "menu" => (false, Fact::MenuOpened),
        "quiet" => (false, Fact::Quiet),
        "headless" => (false, Fact::Headless),
        "chore" => (false, Fact::HousekeepingStarted),
        "chore-done" => (false, Fact::HousekeepingFinished),
        "answered" => (false, Fact::Answered(true)),
        "name" => (false, Fact::Titled(TitleRank::Agent, words[1].to_owned())),
        "busy" => (false, Fact::Activity(Activity::Busy)),
        "waiting" => (false, Fact::Activity(Activity::Waiting)),
        "shells" => (false, Fact::Activity(Activity::Shells)),
        "resting" => (false, Fact::Activity(Activity::Resting)),
        other => panic!("unknown step `{other}`"),
    };
    Observation {
        turn_key: first.filter(|_| is_about_turn).map(str::to_owned),
        subagent: subagent.map(str::to_owned),
        ..Observation::new(
            at(stamp.map_or(seconds, |stamp| stamp.parse().unwrap())),
            source,
            Agent::named("claude"),
            key,
            fact,
        )
    }
}

pub struct World {
    pub tracker: Tracker,
    pub now: Moment,
    pub timeline: Vec<String>,
    pub alerts: Vec<Alert>,
    pub earlier_turns: Vec<Turn>,
    last: Option<State>,
}

pub fn usual_traits() -> std::collections::BTreeMap<Agent, AgentTraits> {
    [(Agent::named("claude"), AgentTraits::USUAL)].into()
}

impl World {
    pub fn new() -> World {
        World::with_traits(Agent::named("claude"), AgentTraits::USUAL)
    }

    pub fn with_traits(agent: Agent, traits: AgentTraits) -> World {
        let tracker =
            Tracker::new(Policy::default(), [(agent, traits)].into(), 7, Vec::new(), at(0.0));
        World {
            tracker,
            now: at(0.0),
            timeline: Vec::new(),
            alerts: Vec::new(),
            earlier_turns: Vec::new(),
            last: None,
        }
    }

    /// Plays steps into the session whose key is `s`.
    pub fn play(&mut self, script: &str) -> &mut World {
        for step in script.split('/').map(str::trim) {
            let (seconds, step) = step.split_once(' ').unwrap();
            let seconds = seconds.parse().unwrap();
            match step {
                "ack" => self.apply(seconds, Input::Acknowledged(self.session("s").id.clone())),
                "sweep" => self.apply(seconds, Input::Sweep),
                "restart" => {
                    self.advance(at(seconds));
                    let stored = self.tracker.sessions().cloned().collect();
                    self.tracker =
                        Tracker::new(Policy::default(), usual_traits(), 8, stored, self.now);
                }
                "reboot" => self.apply(seconds, Input::Rebooted(at(seconds))),
                step => self.observe(seconds, observation("s", seconds, step)),
            }
        }
        self
    }

    pub fn observe(&mut self, seconds: f64, observation: Observation) {
        self.apply(seconds, Input::Observed(Box::new(observation)));
    }

    pub fn apply(&mut self, seconds: f64, input: Input) {
        self.advance(at(seconds));
        self.tracker.apply(input, self.now);
        self.settle();
    }

    pub fn advance(&mut self, until: Moment) {
        while let Some(due) = self.tracker.next_deadline().filter(|due| *due <= until) {
            self.now = self.now.max(due);
            self.settle();
        }
        self.now = until;
    }

    pub fn settle(&mut self) {
        let changes = self.tracker.settle(self.now);
        let state = self.tracker.by_key(&Agent::named("claude"), "s").map(Session::state);
        let changed = state
            .filter(|_| std::mem::replace(&mut self.last, state) != state)
            .map(|state| state.word().to_owned());
        let words: Vec<_> = changed
            .into_iter()
            .chain(changes.alerts.iter().map(|alert| format!("!{}", alert.kind.word())))
            .collect();
        if !words.is_empty() {
            self.timeline.push(format!(
                "{} {}",
                (self.now.0 - EPOCH) as f64 / 1000.0,
                words.join(" ")
            ));
        }
        self.alerts.extend(changes.alerts);
        self.earlier_turns.extend(changes.earlier_turns.into_iter().map(|(_, turn)| turn));
    }

    #[track_caller]
    pub fn session(&self, key: &str) -> &Session {
        self.tracker.by_key(&Agent::named("claude"), key).unwrap()
    }

    pub fn turn(&self) -> &Turn {
        self.session("s").turn.as_ref().unwrap()
    }
}

/// Plays the script, lets an hour pass, and compares the timeline.
#[track_caller]
pub fn check(script: &str, timeline: &str) -> World {
    let mut world = World::new();
    world.play(script);
    world.advance(Moment(world.now.0 + 3_600_000));
    assert_eq!(world.timeline.join(" / "), timeline);
    world
}
