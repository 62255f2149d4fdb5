//! Screens at three widths, and what keys do.

mod bounds;
mod fleet;

use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::*;
use beacon_proto::{asks, time};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::style::Color;

use crate::model::{Action, Effect, Message, Model};
use crate::requests::ARMING_MS;
use crate::update::update;
use crate::view;

fn session(id: &str, state: State, group: Group, asked: Option<(i64, Format, &str)>) -> Session {
    let request = |(at, format, text)| Request {
        id: format!("r-{id}"),
        ask: Some(asks::ask(RequestKind::Permission, Some("Tool"), text, format, text)),
        ask_time: Some(time::timestamp(at)),
        answer_route: AnswerRoute::Hook.into(),
        ..Request::default()
    };
    Session {
        id: id.to_owned(),
        agent: if id == "web" { "codex" } else { "claude" }.to_owned(),
        state: state.into(),
        group: group.into(),
        unread: group != Group::Running,
        project: id.to_owned(),
        label: id.to_owned(),
        place: Some(Place { description: format!("work › {id}"), ..Place::default() }),
        title: Some("Fix the \x1b[2J login redirect, and then some more".to_owned()),
        pane: Some(Pane { session: "work".to_owned(), window: id.to_owned(), ..Pane::default() }),
        requests: asked.map(request).into_iter().collect(),
        change_time: Some(time::timestamp(0)),
        ..Session::default()
    }
}

fn watched(update: Update) -> Message {
    Message::Watched(Box::new(WatchResponse { update: Some(update), ..WatchResponse::default() }))
}

fn inbox() -> Model {
    let long = "cargo build --release && \
        scp target/release/a-program-with-a-rather-long-name deploy@example.org:";
    let sessions = vec![
        session(
            "api",
            State::Attention,
            Group::NeedsAttention,
            Some((1000, Format::Command, long)),
        ),
        session(
            "web",
            State::Attention,
            Group::NeedsAttention,
            Some((2000, Format::Diff, " a.txt\n-old\n+new")),
        ),
        session("日本語の企画", State::Ready, Group::Ready, None),
        session("docs", State::Working, Group::Running, None),
    ];
    let settings = Some(Settings { answering: Some(true), ..Settings::default() });
    let warnings = Some(Warnings {
        findings: vec![Finding::fault("storage", "the disk is full", "free some space")],
    });
    let mut model = Model::new(vec!["claude".to_owned()], "/home/user".to_owned());
    update(
        &mut model,
        watched(Update::Snapshot(Snapshot { sessions, settings, warnings, mutes: None })),
        0,
    );
    let text = "\x1b[31mred\x1b[0m \x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\n> \n\n".to_owned();
    update(
        &mut model,
        Message::Captured("api".to_owned(), Some(CapturePaneResponse { text, takes_mouse: false })),
        0,
    );
    model
}

/// `^` stands for Ctrl-], which types in the pane. Gives what was asked for, other than previews.
fn press(model: &mut Model, keys: &str, now: i64) -> Vec<Effect> {
    let key = |c| match c {
        '^' => KeyEvent::new(KeyCode::Char('5'), KeyModifiers::CONTROL),
        '\n' => KeyCode::Enter.into(),
        c => KeyCode::Char(c).into(),
    };
    let effects =
        keys.chars().flat_map(|c| update(model, Message::Terminal(Event::Key(key(c))), now));
    effects.filter(|effect| !matches!(effect, Effect::Capture(_))).collect()
}

fn screen(model: &Model, width: u16, height: u16) -> TestBackend {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal
        .draw(|frame| {
            view::draw(frame, model);
        })
        .unwrap();
    terminal.backend().clone()
}

fn remember_frame(model: &mut Model) {
    let mut terminal = Terminal::new(TestBackend::new(60, 18)).unwrap();
    terminal.draw(|frame| model.drawn = view::draw(frame, model)).unwrap();
}

fn click(model: &mut Model, action: Action) -> Vec<Effect> {
    remember_frame(model);
    let (area, _) = model.drawn.targets.iter().find(|(_, target)| *target == action).unwrap();
    let kind = MouseEventKind::Down(MouseButton::Left);
    let modifiers = KeyModifiers::NONE;
    let mouse = MouseEvent { kind, column: area.x, row: area.y, modifiers };
    let mut effects = update(model, Message::Terminal(Event::Mouse(mouse)), 9000);
    effects.retain(|effect| !matches!(effect, Effect::Capture(_)));
    effects
}

#[test]
fn screens() {
    for width in [60, 100, 200] {
        let mut all = String::new();
        for keys in ["", "j", "^", "r", "/none", "?", "w", "o"] {
            let mut model = inbox();
            press(&mut model, keys, 65_000);
            model.now = 65_000;
            all += &format!("After `{keys}`:\n{}", screen(&model, width, 18));
            for size in 0..6 {
                screen(&model, size * 7, size);
            }
        }
        for message in [
            watched(Update::Snapshot(Snapshot::default())),
            Message::Offline("the daemon has gone".to_owned()),
        ] {
            let mut model = inbox();
            update(&mut model, message, 0);
            all += &screen(&model, width, 8).to_string();
        }
        insta::assert_snapshot!(format!("width_{width}"), all);
    }
}

#[test]
fn the_preview_keeps_its_colours_unless_colour_is_off() {
    let mut model = inbox();
    press(&mut model, "^", 0);
    assert_eq!(screen(&model, 60, 18).buffer()[(0, 3)].fg, Color::Red);
    model.colour = false;
    assert!(screen(&model, 60, 18).buffer().content.iter().all(|cell| cell.fg == Color::Reset));
}

#[test]
fn the_next_request_comes_up_and_cannot_take_a_key_meant_for_the_last() {
    let mut model = inbox();
    let approve =
        |id: &str| [Effect::Answer(id.to_owned(), Answer { approve: true, ..Answer::default() })];
    assert_eq!(press(&mut model, "y", 1000), approve("r-api"));
    update(
        &mut model,
        watched(Update::Session(Box::new(session("api", State::Working, Group::Running, None)))),
        1100,
    );
    for held in (1660..3000).step_by(40) {
        assert_eq!(press(&mut model, "y", held), []);
    }
    assert_eq!(press(&mut model, "y", 3000 + ARMING_MS), approve("r-web"));
}

#[test]
fn a_reason_goes_to_the_request_that_it_was_begun_for() {
    let mut model = inbox();
    press(&mut model, "rno", 1000);
    update(&mut model, watched(Update::Removed("api".to_owned())), 1100);
    let denial = Answer { approve: false, reason: Some("no y".to_owned()), choices: Vec::new() };
    assert_eq!(press(&mut model, " y\n", 9000), [Effect::Answer("r-api".to_owned(), denial)]);
}

#[test]
fn the_selection_stays_on_its_session_when_rows_move() {
    let mut model = inbox();
    press(&mut model, "jjj", 0);
    let newcomer =
        session("new", State::Attention, Group::NeedsAttention, Some((5, Format::Text, "x")));
    update(&mut model, watched(Update::Session(Box::new(newcomer))), 0);
    assert_eq!(
        press(&mut model, "\n1/web\n", 0),
        ["docs", "new", "web"].map(|id| Effect::Jump(id.to_owned()))
    );
}

#[test]
fn keys_typed_in_the_pane_never_become_commands() {
    let mut model = inbox();
    press(&mut model, "^", 1000);
    update(&mut model, watched(Update::Removed("api".to_owned())), 1100);
    assert!(
        press(&mut model, "yq\n", 9000)
            .iter()
            .all(|effect| matches!(effect, Effect::Send(id, _) if id == "api"))
    );
}

#[test]
fn an_answer_far_above_the_prompt_is_in_the_preview() {
    let mut model = inbox();
    let text = format!("The answer{}> ", "\n".repeat(80));
    let capture = CapturePaneResponse { text, takes_mouse: false };
    update(&mut model, Message::Captured("api".to_owned(), Some(capture)), 0);
    update(&mut model, Message::Terminal(Event::Key(KeyCode::Tab.into())), 0);
    assert!(screen(&model, 100, 18).to_string().contains("The answer"));
}

#[test]
fn the_end_of_a_wide_panes_line_shows_and_its_rules_take_one_row() {
    let mut model = inbox();
    let text = format!("{}\nrm -r {} /etc", "─".repeat(70), "x".repeat(60));
    let capture = CapturePaneResponse { text, takes_mouse: false };
    update(&mut model, Message::Captured("api".to_owned(), Some(capture)), 0);
    press(&mut model, "^", 0);
    let shown = screen(&model, 60, 18).to_string();
    assert!(shown.contains("xxxxxx /etc") && shown.matches('─').count() == 60, "{shown}");
}

#[test]
fn while_typing_buttons_answer_only_a_request_that_must_be_the_one_in_the_pane() {
    let mut model = inbox();
    press(&mut model, "^", 0);
    assert_eq!(
        click(&mut model, Action::Approve),
        [Effect::Answer("r-api".to_owned(), Answer { approve: true, ..Answer::default() })]
    );
    let mut api = model.session().unwrap().clone();
    api.requests.push(Request { id: "second".to_owned(), ..api.requests[0].clone() });
    update(&mut model, watched(Update::Session(Box::new(api))), 9000);
    assert!(!screen(&model, 100, 18).to_string().contains("Approve"));
}

#[test]
fn the_hints_take_one_line_and_can_be_clicked() {
    let mut model = inbox();
    click(&mut model, Action::Help);
    assert!(matches!(model.mode, crate::model::Mode::Help));
    click(&mut model, Action::Close);
    assert_eq!(click(&mut model, Action::Jump), [Effect::Jump("api".into())]);
    update(
        &mut model,
        Message::History(vec![session("old", State::Ended, Group::Recent, None)]),
        0,
    );
    assert_eq!(model.rows.shown().last().unwrap().id, "old");
}

#[test]
fn a_long_request_scrolls_to_its_last_line() {
    let mut model = inbox();
    let long = format!("{}the end", "line\n".repeat(40));
    let api =
        session("api", State::Attention, Group::NeedsAttention, Some((1000, Format::Text, &long)));
    update(&mut model, watched(Update::Session(Box::new(api))), 0);
    assert!(!screen(&model, 60, 18).to_string().contains("the end"));
    for _ in 0..20 {
        remember_frame(&mut model);
        update(&mut model, Message::Terminal(Event::Key(KeyCode::PageDown.into())), 0);
    }
    assert!(screen(&model, 60, 18).to_string().contains("the end"));
}

#[test]
fn a_second_enter_starts_no_second_agent() {
    let mut model = inbox();
    assert!(matches!(
        press(&mut model, "o\n\n", 0)[..],
        [Effect::LoadConversations, Effect::Launch { .. }]
    ));
    update(&mut model, Message::Failed("no".to_owned()), 0);
    assert_eq!(press(&mut model, "\n", 0).len(), 1);
}

#[test]
fn a_small_popup_shows_twelve_agents_by_their_distinct_names_and_what_they_do_now() {
    let worker = |number: usize| Session {
        label: format!("shop/feat/SHOP-14{number:02}-checkout-retry"),
        parent: (number == 3).then(|| "elsewhere".to_owned()),
        activity: Some(ToolUse { tool: "Edit".to_owned(), argument: None }).filter(|_| number > 1),
        ..session(&format!("w{number:02}"), State::Working, Group::Running, None)
    };
    let snapshot = Snapshot { sessions: (1..=15).map(worker).collect(), ..Snapshot::default() };
    let mut model = Model::new(Vec::new(), String::new());
    update(&mut model, watched(Update::Snapshot(snapshot)), 0);
    for (columns, rows) in [(78, 22), (73, 19), (30, 19)] {
        let shown = screen(&model, columns, rows).to_string();
        assert!((1..=12).all(|number| shown.contains(&format!("14{number:02}"))), "{shown}");
        assert!(!shown.contains("Fix the") && !shown.contains('└'), "{shown}");
        assert_eq!(shown.contains("Edit"), columns > 30, "{shown}");
    }
}
