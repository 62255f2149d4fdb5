//! What keeps the popup's cost level as the inbox grows.

use super::*;

fn ended(id: usize, at: i64) -> Session {
    let turn = Turn { end_time: Some(time::timestamp(at)), ..Turn::default() };
    Session { turn: Some(turn), ..session(&id.to_string(), State::Ready, Group::Ready, None) }
}

fn loads(model: &mut Model, message: Message, now: i64) -> usize {
    update(model, message, now).iter().filter(|effect| **effect == Effect::LoadToday).count()
}

fn changed(session: Session) -> Message {
    watched(Update::Session(Box::new(session)))
}

#[test]
fn a_burst_of_changes_asks_for_todays_figures_once_and_reading_never_does() {
    let mut model = inbox();
    let burst = (0..2000).map(|id| loads(&mut model, changed(ended(id, 1)), 5000));
    assert_eq!(burst.sum::<usize>(), 0, "the first answer is still awaited");
    let busy_day = || Message::Today(Some(Stats { turns: 2000, ..Stats::default() }));
    assert_eq!(loads(&mut model, busy_day(), 6000), 0);
    assert_eq!(loads(&mut model, Message::Tick, 30_000), 1);
    assert_eq!(loads(&mut model, busy_day(), 30_000), 0);
    let read = |id| changed(Session { unread: false, ..ended(id, 1) });
    assert_eq!((0..2000).map(|id| loads(&mut model, read(id), 100_000)).sum::<usize>(), 0);
}

#[test]
fn the_rows_follow_the_inbox_through_every_kind_of_change() {
    let mut model = inbox();
    let groups = [Group::NeedsAttention, Group::Ready, Group::Running, Group::Recent];
    for step in 0..600 {
        let id = (step * 7 % 23).to_string();
        let asked = (step % 3 == 0).then_some((step as i64 % 11, Format::Text, "?"));
        let message = match step % 5 {
            0 => watched(Update::Removed(id)),
            _ => changed(session(&id, State::Ready, groups[step % 4], asked)),
        };
        update(&mut model, message, 0);
        let expected = model.inbox.sessions();
        assert!(model.rows.shown().map(|row| &row.id).eq(expected.iter().map(|one| &one.id)));
        assert_eq!(model.queue(), model.inbox.queue());
        assert_eq!(model.rows.counts().unread, expected.iter().filter(|one| one.unread).count());
    }
}
