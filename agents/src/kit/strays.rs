//! Which conversation an agent holds, when no hook says so and its files name no process.
//!
//! A folder alone proves nothing. The conversation must have begun as the agent was launched, or
//! be written at this moment while no other agent there could be writing it.

use std::collections::BTreeMap;
use std::time::Duration;

use beacon_core::{Activity, Fact, Moment, Observation, Source};

use crate::seam::{FollowedSession, ReadContext, Stray};

/// How long an agent may take from its launch to its first conversation.
const MAX_STARTUP: Duration = Duration::from_secs(60);
/// A process's start is known only to about this.
const LAUNCH_PRECISION: Duration = Duration::from_secs(1);
/// A conversation that was written this recently is being written.
const JUST_WRITTEN: Duration = Duration::from_secs(3);
/// How long it is remembered that a conversation was another session's.
const ENDED_MEMORY: Duration = Duration::from_secs(600);

/// A conversation that has had a prompt.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub key: String,
    pub cwd: String,
    pub began_at: Moment,
    pub written_at: Moment,
}

/// The conversations that sessions hold, or held a short while ago.
#[derive(Default)]
pub struct Held {
    pub live: BTreeMap<String, FollowedSession>,
    ended: BTreeMap<String, Moment>,
}

impl Held {
    pub fn follow(&mut self, session: &FollowedSession, now: Moment) {
        if session.is_live {
            self.live.insert(session.key.clone(), session.clone());
        } else if self.live.remove(&session.key).is_some() {
            self.ended.retain(|_, at| now.since(*at) < ENDED_MEMORY);
            self.ended.insert(session.key.clone(), now);
        }
    }

    pub fn has(&self, candidate: &Candidate) -> bool {
        let ended_at = self.ended.get(&candidate.key);
        self.live.contains_key(&candidate.key)
            || ended_at.is_some_and(|at| candidate.written_at <= *at + JUST_WRITTEN)
    }

    pub fn is_in_turn(&self, key: &str) -> bool {
        self.live.get(key).is_some_and(|session| session.is_in_turn)
    }

    /// Each stray that has proved to hold a conversation which no session does.
    pub fn pair<'a>(
        &self,
        strays: &[&'a Stray],
        candidates: &'a [Candidate],
        now: Moment,
    ) -> Vec<(&'a Stray, &'a Candidate)> {
        let mut free = Vec::from_iter(candidates.iter().filter(|candidate| !self.has(candidate)));
        free.sort_by_key(|candidate| candidate.began_at);
        let mut pairs: Vec<(&Stray, &Candidate)> = Vec::new();
        for candidate in free {
            let is_paired =
                |stray: &Stray| pairs.iter().any(|(other, _)| other.process == stray.process);
            let near = strays.iter().copied().filter(|stray| stray.cwd == candidate.cwd);
            let near = Vec::from_iter(near.filter(|stray| !is_paired(stray)));
            let began_it = |stray: &&&Stray| {
                let launched_at = stray.process.launched_at;
                let startup = launched_at - LAUNCH_PRECISION..launched_at + MAX_STARTUP;
                stray.key.is_none() && startup.contains(&candidate.began_at)
            };
            let writes_it = |stray: &&&Stray| {
                now.since(candidate.written_at) < JUST_WRITTEN
                    && candidate.written_at > stray.process.launched_at
                    && stray.activity != Some(Activity::Resting)
                    && !stray.key.as_deref().is_some_and(|key| self.is_in_turn(key))
            };
            let stray = sole(near.iter().filter(began_it)).or(sole(near.iter().filter(writes_it)));
            pairs.extend(stray.map(|stray| (*stray, candidate)));
        }
        pairs
    }
}

pub(crate) fn sole<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// Says that a stray holds this conversation. Gives false if its process has gone.
pub fn open(stray: &Stray, key: &str, context: &mut ReadContext) -> bool {
    let origin = context.processes.origin(&stray.agent, stray.process.id.pid);
    let Some(origin) = origin.filter(|origin| origin.process == Some(stray.process)) else {
        return false;
    };
    let folder = (context.folder_of)(&stray.cwd);
    for fact in
        [Some(Fact::Opened), stray.is_headless.then_some(Fact::Headless)].into_iter().flatten()
    {
        context.found.push(Observation {
            origin: Some(origin.clone()),
            folder: Some(folder.clone()),
            ..Observation::new(context.now, Source::StatusFile, stray.agent.clone(), key, fact)
        });
    }
    true
}

#[cfg(test)]
mod tests {
    use beacon_core::{Agent, Folder, Origin, Process, ProcessId};

    use super::*;
    use crate::seam::Processes;

    fn at(seconds: i64) -> Moment {
        Moment(1_000_000 + seconds * 1000)
    }

    fn stray(&(launched, activity): &(i64, Option<Activity>)) -> Stray {
        Stray {
            agent: Agent::named("a"),
            process: Process {
                id: ProcessId { pid: launched as u32, stamp: 1 },
                launched_at: at(launched),
            },
            cwd: "/p".to_owned(),
            key: None,
            title: String::new(),
            activity,
            is_headless: false,
        }
    }

    /// Strays are launches, and conversations are a beginning and a last write. The time is 500.
    fn pairs(strays: &[(i64, Option<Activity>)], conversations: &[(i64, i64)]) -> Vec<(u32, i64)> {
        let candidate = |&(began, written): &(i64, i64)| Candidate {
            key: began.to_string(),
            cwd: "/p".to_owned(),
            began_at: at(began),
            written_at: at(written),
        };
        let strays = Vec::from_iter(strays.iter().map(stray));
        let candidates = Vec::from_iter(conversations.iter().map(candidate));
        let pairs = Held::default().pair(&Vec::from_iter(&strays), &candidates, at(500));
        pairs.iter().map(|(stray, it)| (stray.process.id.pid, it.key.parse().unwrap())).collect()
    }

    #[test]
    fn a_conversation_goes_to_the_one_agent_that_can_have_begun_it_or_be_writing_it() {
        assert_eq!(pairs(&[(10, None), (15, None)], &[(18, 90), (13, 80)]), [(10, 13), (15, 18)]);
        assert_eq!(pairs(&[(100, None)], &[(5, 499)]), [(100, 5)]);
        let titled = [(100, Some(Activity::Resting)), (101, Some(Activity::Busy))];
        assert_eq!(pairs(&titled, &[(104, 499)]), [(101, 104)]);
    }

    #[test]
    fn a_folder_alone_gives_no_conversation() {
        assert_eq!(pairs(&[(100, None)], &[(5, 400), (300, 400)]), []);
        assert_eq!(pairs(&[(100, None), (101, None)], &[(104, 499)]), []);
    }

    #[test]
    fn a_stray_is_still_itself_when_the_clock_has_moved_but_not_when_its_pid_is_reused() {
        struct Running(Process);
        impl Processes for Running {
            fn origin(&self, _: &Agent, _: u32) -> Option<Origin> {
                Some(Origin { process: Some(self.0), ..Origin::default() })
            }
        }
        let stray = stray(&(100, None));
        let opens = |process| {
            let mut context = ReadContext {
                now: at(500),
                folder_of: &|cwd| Folder { cwd: cwd.to_owned(), project: "p".to_owned() },
                processes: &Running(process),
                found: Vec::new(),
                hand_over: None,
            };
            open(&stray, "key", &mut context)
        };
        assert!(opens(Process { launched_at: Moment(at(100).0 + 1), ..stray.process }));
        assert!(!opens(Process { id: ProcessId { pid: 100, stamp: 2 }, ..stray.process }));
    }
}
