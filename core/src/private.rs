//! Which parts of a session are private text.

use beacon_privacy::Private;

use crate::{Ask, End, Failure, Phase, Request, Session, Titles, Turn};

impl Private for Session {
    fn remove_private_text(&mut self) {
        let Session {
            id: _,
            agent: _,
            key: _,
            folder: _,
            log: _,
            hosting: _,
            process: _,
            viewer: _,
            binding: _,
            tasks: _,
            unread: _,
            created_at: _,
            changed_at: _,
            cleared_at: _,
            ended_at: _,
            details,
            titles,
            turn,
            turn_before_housekeeping,
            requests,
        } = self;
        details.activity.iter_mut().for_each(|it| it.argument = None);
        turn_before_housekeeping.remove_private_text();
        titles.remove_private_text();
        turn.remove_private_text();
        requests.remove_private_text();
    }
}

impl Private for Titles {
    fn remove_private_text(&mut self) {
        let Titles { person, agent, first_prompt } = self;
        *person = None;
        *agent = None;
        *first_prompt = None;
    }
}

impl Private for Turn {
    fn remove_private_text(&mut self) {
        let Turn {
            id: _,
            kind: _,
            keys: _,
            started_at: _,
            waited: _,
            waits: _,
            asleep: _,
            logged: _,
            phase,
        } = self;
        phase.remove_private_text();
    }
}

impl Private for Phase {
    fn remove_private_text(&mut self) {
        match self {
            Phase::Working | Phase::Held { since: _ } => {}
            Phase::Closing(end) | Phase::Done(end) => end.remove_private_text(),
        }
    }
}

impl Private for End {
    fn remove_private_text(&mut self) {
        let End { outcome: _, at: _, presumed: _, failure } = self;
        failure.remove_private_text();
    }
}

impl Private for Failure {
    fn remove_private_text(&mut self) {
        let Failure { reason: _, message } = self;
        *message = None;
    }
}

impl Private for Request {
    fn remove_private_text(&mut self) {
        let Request {
            id: _,
            call: _,
            subagent: _,
            asked_at: _,
            seen: _,
            announced: _,
            dismissed: _,
            ask,
        } = self;
        ask.remove_private_text();
    }
}

impl Private for Ask {
    fn remove_private_text(&mut self) {
        let Ask { kind: _, tool: _, held_hook_id: _, summary, body, questions } = self;
        questions.clear();
        *summary = None;
        *body = None;
    }
}
