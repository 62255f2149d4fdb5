//! The sidebar's lines, whose order no change of state disturbs, and what a press does to them.

use beacon_client::Inbox;
use beacon_client::follow::FollowEvent;
use beacon_proto::v1::Session;

/// A click this soon after its line went to another agent was meant for the earlier one.
const SETTLING_MS: i64 = 400;
const WHEEL_LINES: isize = 3;

#[derive(Default)]
pub struct Board {
    pub inbox: Inbox,
    /// `None` before the first word from the daemon.
    pub is_connected: Option<bool>,
    /// Why a jump failed, and when.
    pub notice: Option<(String, i64)>,
    projects: Vec<Project>,
}

pub struct Project {
    pub heading: String,
    pub members: Vec<Member>,
}

/// An agent keeps its line when it begins another conversation, and so gets another id.
pub struct Member {
    first_id: String,
    pub id: String,
}

/// Where one sidebar is in the list.
#[derive(Default)]
pub struct Place {
    /// The first line in view.
    pub top: usize,
    pub selected: Option<String>,
    /// The agent that the list was last scrolled to.
    pub revealed: Option<String>,
    /// For each row of the screen, its agent and since when.
    pub rows: Vec<(Option<String>, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Press {
    Step(isize),
    Wheel(isize),
    /// On this row of the screen.
    Click(usize),
    Enter,
    Leave,
}

pub enum Want {
    GoTo(String),
    Leave,
}

impl Board {
    pub fn follow(&mut self, event: FollowEvent) {
        self.is_connected = Some(matches!(event, FollowEvent::Response(_)));
        if let FollowEvent::Response(response) = event {
            self.inbox.apply(*response);
            self.arrange();
        }
    }

    pub fn projects(&self) -> &[Project] {
        &self.projects
    }

    /// Newcomers go to the end of their project, and a new project to the end of the list.
    fn arrange(&mut self) {
        let mut unplaced = std::collections::BTreeMap::from_iter(
            self.inbox.unordered().map(|session| (session.id.as_str(), session)),
        );
        for project in &mut self.projects {
            project.members.retain_mut(|member| {
                let is_heir = |it: &&Session| it.first_id.as_ref() == Some(&member.first_id);
                let own = unplaced.get(member.id.as_str()).copied();
                let found = own.or_else(|| unplaced.values().copied().find(is_heir));
                let Some(session) = found.filter(|it| heading(it) == project.heading) else {
                    return false;
                };
                member.id.clone_from(&session.id);
                unplaced.remove(session.id.as_str()).is_some()
            });
        }
        self.projects.retain(|project| !project.members.is_empty());
        let mut newcomers = Vec::from_iter(unplaced.into_values());
        newcomers.sort_by_key(|session| (heading(session), &session.label));
        for session in newcomers {
            let first_id = session.first_id.clone().unwrap_or(session.id.clone());
            let (heading, member) = (heading(session), Member { first_id, id: session.id.clone() });
            match self.projects.iter_mut().find(|project| project.heading == heading) {
                Some(project) => project.members.push(member),
                None => self.projects.push(Project { heading, members: vec![member] }),
            }
        }
    }

    pub fn press(&mut self, place: &mut Place, press: Press, now: i64) -> Option<Want> {
        self.notice = None;
        match press {
            Press::Step(by) => {
                let members = self.projects.iter().flat_map(|project| &project.members);
                let ids = Vec::from_iter(members.map(|member| &member.id));
                let at = ids.iter().position(|id| Some(*id) == place.selected.as_ref());
                let to = at.map_or(0, |at| at.saturating_add_signed(by));
                place.selected = ids.get(to).or(ids.last()).map(|id| (*id).clone());
                None
            }
            Press::Wheel(by) => {
                place.top = place.top.saturating_add_signed(by * WHEEL_LINES);
                None
            }
            Press::Click(row) => {
                let settled = place.rows.get(row).filter(|(_, since)| now - since >= SETTLING_MS);
                Some(settled.and_then(|(id, _)| id.clone()).map_or(Want::Leave, Want::GoTo))
            }
            Press::Enter => place.selected.take().map(Want::GoTo),
            Press::Leave => Some(Want::Leave),
        }
    }
}

fn heading(session: &Session) -> String {
    match &session.host {
        Some(host) => format!("{host}: {}", session.project),
        None => session.project.clone(),
    }
}
