//! The one way to count an inbox, for every frontend and the status line.

use beacon_proto::v1::{Session, State};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub agents: usize,
    /// Open requests. One that is dismissed still waits, and one that is snoozed is left out.
    pub waiting: usize,
    pub unread: usize,
    /// One whose answer waits for its check counts too.
    pub working: usize,
    pub blind: usize,
    pub cut_off: usize,
}

impl Counts {
    pub fn of(session: &Session) -> Counts {
        let is_snoozed = session.snooze_end_time.is_some();
        let is_at_work = matches!(session.state(), State::Working | State::Background);
        Counts {
            agents: (!matches!(session.state(), State::Ended | State::Unreachable)).into(),
            waiting: if is_snoozed { 0 } else { session.requests.len() },
            unread: session.unread.into(),
            working: (is_at_work || session.checking).into(),
            blind: session.blind.is_some().into(),
            cut_off: (session.cut_off.is_some() && session.host.is_none()).into(),
        }
    }

    /// Such as `1 waiting`, `2 unread` and `3 working`. A count of none is left out.
    pub fn words(&self) -> Vec<String> {
        let all = [
            (self.waiting, "waiting"),
            (self.unread, "unread"),
            (self.working, "working"),
            (self.blind, "blind"),
        ];
        let present = all.into_iter().filter(|(number, _)| *number > 0);
        present.map(|(number, word)| format!("{number} {word}")).collect()
    }
}

impl std::iter::Sum for Counts {
    fn sum<All: Iterator<Item = Counts>>(all: All) -> Counts {
        all.fold(Counts::default(), |sum, one| Counts {
            agents: sum.agents + one.agents,
            waiting: sum.waiting + one.waiting,
            unread: sum.unread + one.unread,
            working: sum.working + one.working,
            blind: sum.blind + one.blind,
            cut_off: sum.cut_off + one.cut_off,
        })
    }
}
