//! Which parts of the API's sessions and events are private text.

use beacon_privacy::Private;

use crate::v1::fact::Kind;
use crate::v1::{
    Ask, Asking, Call, Declaration, Event, Fact, Failure, Prompt, Request, Session, Stop, Task,
    TaskEnd, ToolUse, Turn,
};

impl Private for Session {
    fn remove_private_text(&mut self) {
        let Session {
            id: _,
            agent: _,
            session_id: _,
            host: _,
            state: _,
            group: _,
            unread: _,
            project: _,
            cwd: _,
            pane: _,
            binding: _,
            background_tasks: _,
            change_time: _,
            demo: _,
            nested: _,
            unreachable_time: _,
            unread_outcome: _,
            unread_time: _,
            label: _,
            branch: _,
            changes: _,
            parent: _,
            snooze_end_time: _,
            first_id: _,
            model: _,
            context: _,
            quotas: _,
            limit: _,
            cut_off: _,
            place: _,
            queued: _,
            lost_prompts: _,
            blind: _,
            work: _,
            check: _,
            checking: _,
            collisions: _,
            activity,
            turn,
            requests,
            title,
        } = self;
        turn.remove_private_text();
        requests.remove_private_text();
        *title = None;
        activity.remove_private_text();
    }
}

impl Private for Turn {
    fn remove_private_text(&mut self) {
        let Turn {
            id: _,
            start_time: _,
            end_time: _,
            outcome: _,
            duration: _,
            waited: _,
            asleep: _,
            logged: _,
            failure,
        } = self;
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
        let Request { id: _, ask_time: _, seen: _, dismissed: _, answer_route: _, ask } = self;
        ask.remove_private_text();
    }
}

impl Private for Ask {
    fn remove_private_text(&mut self) {
        let Ask { kind: _, tool: _, summary, body, questions } = self;
        questions.clear();
        *summary = None;
        *body = None;
    }
}

impl Private for Event {
    fn remove_private_text(&mut self) {
        let Event {
            id: _,
            time: _,
            agent: _,
            channel: _,
            session_id: _,
            turn_id: _,
            subagent_id: _,
            cwd: _,
            log_path: _,
            origin: _,
            fault: _,
            context_size: _,
            spent_micro_usd: _,
            quotas: _,
            tool_use,
            facts,
        } = self;
        tool_use.remove_private_text();
        facts.remove_private_text();
    }
}

impl Private for ToolUse {
    fn remove_private_text(&mut self) {
        let ToolUse { tool: _, argument } = self;
        *argument = None;
    }
}

impl Private for Fact {
    fn remove_private_text(&mut self) {
        let Fact { kind } = self;
        kind.remove_private_text();
    }
}

impl Private for Kind {
    fn remove_private_text(&mut self) {
        match self {
            Kind::Title(title) | Kind::GeneratedTitle(title) => title.clear(),
            Kind::Prompt(Prompt { by: _, task_id: _, text }) => *text = None,
            Kind::Declaration(Declaration { state: _, message }) => *message = None,
            Kind::Asking(Asking { certainty: _, call: _, ask })
            | Kind::RelayableCall(Asking { certainty: _, call: _, ask }) => {
                ask.remove_private_text()
            }
            Kind::RelayedRequest(ask) => ask.remove_private_text(),
            Kind::Failure(failure) => failure.remove_private_text(),
            Kind::Signal(_)
            | Kind::TeammateWoken(_)
            | Kind::CallStarted(Call { id: _, fingerprint: _ })
            | Kind::CallFinished(Call { id: _, fingerprint: _ })
            | Kind::Stop(Stop { running: _, again: _ })
            | Kind::TaskStarted(Task { id: _, kind: _ })
            | Kind::TaskEnded(TaskEnd { id: _, wakes: _ }) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use beacon_privacy::Previews;

    use super::*;
    use crate::v1::Body;

    fn secret() -> Option<String> {
        Some("secret".to_owned())
    }

    fn ask() -> Option<Ask> {
        let body = Some(Body { text: "secret".to_owned(), ..Body::default() });
        Some(Ask { tool: Some("Bash".to_owned()), summary: secret(), body, ..Ask::default() })
    }

    /// How many secrets, and how many tools' names, are left.
    fn left(previews: Previews, value: impl Private + std::fmt::Debug) -> [usize; 2] {
        let all = format!("{:?}", previews.screen(value));
        ["secret", "Bash"].map(|word| all.matches(word).count())
    }

    #[test]
    fn a_session_and_an_event_keep_their_private_text_only_with_previews() {
        let failure = Failure { reason: "rate_limit".to_owned(), message: secret() };
        let session = Session {
            title: secret(),
            turn: Some(Turn { failure: Some(failure.clone()), ..Turn::default() }),
            requests: vec![Request { ask: ask(), ..Request::default() }],
            ..Session::default()
        };
        assert_eq!(left(Previews::On, session.clone()), [4, 1]);
        assert_eq!(left(Previews::Off, session), [0, 1]);

        let kinds = [
            Kind::Title("secret".to_owned()),
            Kind::Prompt(Prompt { text: secret(), ..Prompt::default() }),
            Kind::Declaration(Declaration { state: 0, message: secret() }),
            Kind::Asking(Asking { ask: ask(), ..Asking::default() }),
            Kind::Failure(failure),
        ];
        let event =
            Event { facts: kinds.map(|kind| Fact { kind: Some(kind) }).into(), ..Event::default() };
        assert_eq!(left(Previews::On, event.clone()), [6, 1]);
        assert_eq!(left(Previews::Off, event), [0, 1]);
    }
}
