//! Agents that are found by their titles: their settings for those, and what stands in for one.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use beacon_agents::seam::{Advice, Screen};
use beacon_core::{Agent, Binding, Hosting, Input, NoPane, PaneId, PaneInfo, Server, SessionId};
use beacon_proto::v1::Finding;
use beacon_system::process;
use tokio::time::Instant;

use super::Panes;
use crate::base::{blocking, lock, now};
use crate::convert::view;
use crate::engine;
use crate::observe::occupant::Found;

/// The person can change them while the agent runs.
const MAX_SETTINGS_AGE: Duration = Duration::from_secs(5);
const BEHIND_AN_EDITOR: Advice = Advice {
    cause: "the agent runs in another program's terminal, which may keep its title from the pane",
    fix: "start it in a pane of its own",
};

/// Why one agent's title does not tell all that it could.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    agent: Agent,
    advice: Advice,
}

/// Reads the settings that are due, and each title again by them.
pub async fn follow_settings(occupants: &mut BTreeMap<PaneId, Found>, panes: &mut [PaneInfo]) {
    // Most panes share one configuration folder.
    let mut read = BTreeMap::new();
    for info in panes {
        let Some(found) = occupants.get_mut(&info.id) else { continue };
        let Some(screen) = titled_screen(&found.occupant.agent) else { continue };
        if found.settings_read_at.is_some_and(|at| at.elapsed() < MAX_SETTINGS_AGE) {
            continue;
        }
        found.settings_read_at = Some(Instant::now());
        let user_home = || process::variable(found.occupant.process.id.pid, "HOME");
        let usual = || Some(screen.profile().usual_home(user_home()?.as_ref()));
        let Some(home) = found.start.home.clone().or_else(usual) else { continue };
        let settings = match read.entry((found.occupant.agent.clone(), home.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let look = blocking::look(&home, |home| Ok(screen.title_settings(home)));
                unknown.insert(look.await.ok())
            }
        };
        if let Some(settings) = settings {
            found.title_settings = settings.clone();
            found.occupant.title = found.parse(&found.title);
            info.occupant = Some(found.occupant.clone());
        }
    }
}

impl Panes {
    pub(super) fn note_title_gaps(
        &self,
        server: &Server,
        occupants: &BTreeMap<PaneId, Found>,
        locked_titles: &BTreeMap<PaneId, Advice>,
    ) {
        let gap = |(pane, found): (&PaneId, &Found)| {
            let screen = titled_screen(&found.occupant.agent)?;
            let advice = (locked_titles.get(pane).copied())
                .or((!found.has_keyboard).then_some(BEHIND_AN_EDITOR))
                .or(screen.title_gap(&found.title_settings))?;
            Some(Gap { agent: found.occupant.agent.clone(), advice })
        };
        lock(&self.memory.title_gaps)
            .insert(server.clone(), occupants.iter().filter_map(gap).collect());
    }

    /// The likely reason that no title leads to this session, if none does.
    pub async fn title_gap_of(&self, id: &SessionId) -> Option<Advice> {
        let id = id.clone();
        let agent = self.engine.read(move |tracker| {
            let session = tracker.get(&id).filter(|session| session.hosting == Hosting::Shared)?;
            (session.binding == Binding::None(NoPane::Unproved)).then(|| session.agent.clone())
        });
        let agent = agent.await.ok()??;
        self.all_title_gaps().into_iter().find(|gap| gap.agent == agent).map(|gap| gap.advice)
    }

    pub async fn title_findings(&self) -> Result<Vec<Finding>, engine::Error> {
        let finding =
            |gap: Gap| Finding::notice(gap.agent.name(), gap.advice.cause).with_fix(gap.advice.fix);
        let causes: Vec<_> = self.all_title_gaps().into_iter().map(finding).collect();
        let mut unplaced = self.engine.read(view::title_findings).await?;
        unplaced.retain(|general| causes.iter().all(|cause| cause.part != general.part));
        Ok([causes, unplaced].concat())
    }

    fn all_title_gaps(&self) -> BTreeSet<Gap> {
        lock(&self.memory.title_gaps).values().flatten().cloned().collect()
    }

    /// Reads the screens that may show the prompt of a conversation with no pane, if one is on this
    /// server. All are read together, since a prompt that two of them show proves nothing.
    pub(super) async fn look_for_prompts(&self, server: &Server) {
        let panes = self.engine.read(|tracker| {
            let with_agent = |pane| Some((tracker.shown_in(&pane)?.agent.clone(), pane));
            Vec::from_iter(tracker.prompt_panes(now()).into_iter().filter_map(with_agent))
        });
        let panes = panes.await.unwrap_or_default();
        if panes.iter().all(|(_, pane)| pane.server != *server) {
            return;
        }
        let mut screens = Vec::new();
        for (agent, pane) in panes {
            if let Some(screen) = beacon_agents::screen(&agent)
                && let Some(console) = self.places.place_of(&pane.server).console()
                && let Ok(text) = console.text(&pane).await
            {
                screens.push((pane, screen.prompts(&text)));
            }
        }
        self.engine.send(vec![Input::PromptsShown(screens)]).await;
    }
}

/// `None` unless the agent is found by its title.
fn titled_screen(agent: &Agent) -> Option<&'static dyn Screen> {
    beacon_agents::screen(agent).filter(|screen| screen.title_advice().is_some())
}
