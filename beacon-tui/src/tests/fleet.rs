//! Reading answers, replying, and answering questions.

use super::*;

fn key(model: &mut Model, code: KeyCode, now: i64) -> Vec<Effect> {
    let effects = update(model, Message::Terminal(Event::Key(code.into())), now);
    effects
        .into_iter()
        .filter(|it| !matches!(it, Effect::Capture(_) | Effect::LoadAnswer(_)))
        .collect()
}

fn showing(sessions: Vec<Session>) -> Model {
    let settings = Some(Settings { answering: Some(true), ..Settings::default() });
    let mut model = Model::new(Vec::new(), String::new());
    update(
        &mut model,
        watched(Update::Snapshot(Snapshot { sessions, settings, ..Snapshot::default() })),
        0,
    );
    model
}

fn ready(id: &str) -> Session {
    let turn = Turn {
        end_time: Some(time::timestamp(0)),
        outcome: Outcome::Ready.into(),
        ..Turn::default()
    };
    Session { turn: Some(turn), ..session(id, State::Ready, Group::Ready, None) }
}

#[test]
fn an_answer_that_is_read_keeps_its_row_and_a_reply_goes_on_to_the_next_unread() {
    let mut model = showing(vec![ready("a"), ready("b")]);
    update(&mut model, Message::Answer(("a".to_owned(), 0), Some("**Done.**".to_owned())), 0);
    assert!(
        update(&mut model, Message::Tick, 3000).contains(&Effect::MarkRead(("a".to_owned(), 0)))
    );
    let read = Session { unread: false, group: Group::Recent.into(), ..ready("a") };
    update(&mut model, watched(Update::Session(Box::new(read))), 3000);
    assert_eq!(model.rows.shown().next().unwrap().id, "a");

    "rjq".chars().for_each(|c| drop(key(&mut model, KeyCode::Char(c), 3000)));
    assert_eq!(
        key(&mut model, KeyCode::Enter, 3000),
        [Effect::Reply("a".to_owned(), "jq".to_owned())]
    );
    assert_eq!(model.selected.as_deref(), Some("b"));
    update(
        &mut model,
        Message::ReplyRefused("b".to_owned(), "kept".to_owned(), String::new()),
        3000,
    );
    key(&mut model, KeyCode::Char('r'), 3000);
    assert_eq!(
        key(&mut model, KeyCode::Enter, 3000),
        [Effect::Reply("b".to_owned(), "kept".to_owned())]
    );
}

#[test]
fn digits_choose_a_questions_options_and_never_jump() {
    let mut asking =
        session("a", State::Attention, Group::NeedsAttention, Some((0, Format::Text, "")));
    let input = r#"{"questions": [{"question": "One?", "options": ["A", "B"]},
        {"question": "Two?", "multiSelect": true, "options": ["C", "D"]}, {"question": "Three?"}]}"#;
    asking.requests[0].ask = Some(asks::questions("ask", input));
    let mut model = showing(vec![asking, ready("b")]);
    let typed =
        "9221\nrx\n".chars().map(|c| if c == '\n' { KeyCode::Enter } else { KeyCode::Char(c) });
    let effects = Vec::from_iter(typed.flat_map(|code| key(&mut model, code, ARMING_MS)));
    let [Effect::Answer(_, answer)] = &effects[..] else { panic!("{effects:?}") };
    let words = answer.choices.iter().map(|choice| choice.labels.concat() + choice.text());
    assert_eq!(Vec::from_iter(words), ["B", "DC", "x"]);
}

#[test]
fn a_reply_to_a_plain_terminal_is_refused_before_it_is_typed_unless_the_agent_has_a_channel() {
    let kind = beacon_proto::v1::PlaceKind::Terminal.into();
    let place = beacon_proto::v1::Place { kind, description: "xterm".to_owned() };
    let after_r = |agent: &str| {
        let (place, agent) = (Some(place.clone()), agent.to_owned());
        let mut model = showing(vec![Session { place, pane: None, agent, ..ready("a") }]);
        key(&mut model, KeyCode::Char('r'), 3000);
        model
    };
    assert!(matches!(after_r("claude").mode, crate::model::Mode::Reply { .. }));
    let model = after_r("gemini");
    assert!(matches!(model.mode, crate::model::Mode::Browse));
    assert!(model.notice.unwrap().contains("needs tmux"));
}

#[test]
fn an_answer_stays_unread_while_nobody_could_have_seen_it() {
    use ratatui::crossterm::event::Event;
    let turn_end = ("a".to_owned(), 0);
    let mut model = showing(vec![ready("a")]);
    let mut is_marked = |message, now| {
        let effects =
            [update(&mut model, message, now), update(&mut model, Message::Tick, now + 3000)];
        effects.concat().contains(&Effect::MarkRead(turn_end.clone()))
    };
    assert!(!is_marked(Message::Tick, 0), "it has not been loaded");
    is_marked(Message::Terminal(Event::FocusLost), 3000);
    assert!(!is_marked(Message::Answer(turn_end.clone(), Some("Done.".to_owned())), 6000));
    assert!(is_marked(Message::Terminal(Event::FocusGained), 9000));
    assert!(is_marked(Message::Unseen(turn_end.clone()), 12_000), "it tries again");
    assert!(!is_marked(Message::Unseen(turn_end.clone()), 90_000), "the person has gone");
}

#[test]
fn the_key_after_tmuxs_prefix_does_nothing() {
    use ratatui::crossterm::event::{KeyEvent, KeyModifiers};
    let mut model = showing(vec![ready("a")]);
    let prefix = KeyEvent::new(KeyCode::Char('b'), KeyModifiers::CONTROL);
    update(&mut model, Message::Terminal(Event::Key(prefix)), 0);
    assert!(key(&mut model, KeyCode::Char('S'), 0).is_empty());
    assert!(matches!(key(&mut model, KeyCode::Char('S'), 0)[..], [Effect::Stop(_)]));
}

#[test]
fn a_task_can_go_to_any_project_or_the_popups_folder_and_keeps_its_choice() {
    let at =
        |id: &str, cwd: &str| Session { project: cwd.into(), cwd: Some(cwd.into()), ..ready(id) };
    let mut model = showing(vec![at("a", "/shop"), at("b", "/docs"), at("c", "/shop")]);
    (model.agents, model.cwd) = (vec!["claude".to_owned()], "/blog".to_owned());
    let mut folder_after = |code| {
        key(&mut model, code, 0);
        model.task.as_ref().unwrap().directory.clone()
    };
    let (plus, down) = (KeyCode::Char('+'), KeyCode::Down);
    let keys = [plus, down, down, down, KeyCode::Up, KeyCode::Char('x'), KeyCode::Esc, plus];
    assert_eq!(keys.map(&mut folder_after)[..4], ["/shop", "/blog", "/docs", "/shop"]);
    assert_eq!(folder_after(KeyCode::Char('y')), "/docs");
}
