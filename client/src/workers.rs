//! Puts the agents that another has launched below that one.

use std::collections::HashMap;

use beacon_proto::v1::Session;

/// The same sessions in the same order, but for workers whose parent is among them.
pub fn under_parents(sessions: &[Session]) -> Vec<&Session> {
    let family = Vec::from_iter(sessions.iter().map(|session| {
        (session.first_id.as_deref().unwrap_or(&session.id), session.parent.as_deref())
    }));
    family_order(&family).into_iter().map(|(index, _)| &sessions[index]).collect()
}

/// Takes each one's first id and parent. Gives their positions, each with whether it is below a parent.
pub fn family_order(family: &[(&str, Option<&str>)]) -> Vec<(usize, bool)> {
    let mut order = Vec::from_iter((0..family.len()).map(|index| (index, false)));
    if family.iter().all(|(_, parent)| parent.is_none()) {
        return order;
    }
    let positions =
        HashMap::<_, _>::from_iter(family.iter().zip(0..).map(|((id, _), at)| (*id, at)));
    let parent = |index: &usize| positions.get(family[*index].1?).copied();
    for (index, is_below) in &mut order {
        *is_below = parent(index).is_some();
    }
    // The bound holds if another host sends parents in a circle.
    order.sort_by_cached_key(|(index, _)| {
        let mut line = Vec::from_iter(std::iter::successors(Some(*index), parent).take(16));
        line.reverse();
        line
    });
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn workers_follow_their_parent_and_an_orphan_stays() {
        let family =
            [("w", Some("p")), ("o", Some("gone")), ("p", None), ("z", None), ("x", Some("w"))];
        assert_eq!(
            super::family_order(&family),
            [(1, false), (2, false), (0, true), (4, true), (3, false)]
        );
    }
}
