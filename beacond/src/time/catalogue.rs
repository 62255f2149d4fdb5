//! The names that a filter can use, and the one project or branch that each stands for.

use std::collections::BTreeSet;

use beacon_proto::Reason;
use beacon_proto::v1::{ListProjectsResponse, TimeEntry, TimeFilter};
use beacon_system::text;

use super::projects::{Names, Projects};
use crate::base::api_error::ApiError;
use crate::git::Folders;
use crate::store::TurnGroup;

pub struct Catalogue {
    pub projects: Projects,
    /// Each project, and each of its branches.
    scopes: Vec<(Names, Option<String>)>,
    agents: BTreeSet<String>,
}

/// A project, or one of its branches.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    label: String,
    branch: Option<String>,
}

impl Catalogue {
    /// `sessions` has the project and agent of each, which may have had no turn yet.
    pub fn new(
        groups: Vec<TurnGroup>,
        sessions: Vec<(String, String)>,
        folders: &Folders,
    ) -> Catalogue {
        let projects =
            Projects::new(groups.iter().map(|group| group.site.clone()).collect(), folders);
        let mut agents =
            BTreeSet::from_iter(beacon_agents::PROFILES.iter().map(|it| it.name.to_owned()));
        let mut scopes = Vec::new();
        for TurnGroup { site, branch, agent } in groups {
            scopes.push((projects.of(&site), None));
            scopes.extend(branch.map(|branch| (projects.of(&site), Some(branch))));
            agents.insert(agent);
        }
        let (in_use, running): (Vec<_>, Vec<_>) = sessions.into_iter().unzip();
        agents.extend(running);
        for project in
            in_use.into_iter().chain(folders.given_names().into_iter().map(|(_, name)| name))
        {
            if !scopes.iter().any(|(names, _)| is_same(&names.project, &project)) {
                scopes.push((Names { label: project.clone(), project }, None));
            }
        }
        Catalogue { projects, scopes, agents }
    }

    pub fn list(&self) -> ListProjectsResponse {
        let names =
            self.scopes.iter().flat_map(|(names, branch)| ranked_names(names, branch.as_deref()));
        let names = BTreeSet::from_iter(names.map(|(_, name)| name));
        ListProjectsResponse {
            names: Vec::from_iter(names),
            agents: Vec::from_iter(self.agents.clone()),
        }
    }

    /// `None` if this machine does not know the name.
    pub fn scope(&self, name: &str) -> Result<Option<Scope>, ApiError> {
        let mut found = BTreeSet::new();
        for (names, branch) in &self.scopes {
            let matching = ranked_names(names, branch.as_deref())
                .into_iter()
                .filter(|(_, it)| is_same(it, name));
            let scope = || Scope {
                label: names.label.to_lowercase(),
                branch: branch.as_deref().map(str::to_lowercase),
            };
            found.extend(matching.map(|(rank, _)| (rank, scope())));
        }
        let best = found.first().map(|(rank, _)| *rank);
        let mut found = Vec::from_iter(
            found.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, scope)| scope),
        );
        if found.len() > 1 {
            let all =
                Vec::from_iter(found.iter().map(|it| whole_name(&it.label, it.branch.as_deref())));
            let message = format!(
                "`{}` could mean {}",
                text::fit(name, 60),
                text::fit(&all.join(" or "), 300)
            );
            return Err(ApiError::new(
                Reason::FilterAmbiguous,
                message,
                "give each one that you mean",
            ));
        }
        Ok(found.pop())
    }

    /// Fails if the filter has a name that is in none of the chosen hosts' lists.
    pub fn check(
        &self,
        filter: &TimeFilter,
        lists: &[&ListProjectsResponse],
    ) -> Result<(), ApiError> {
        let unknown = |kind: &str, name: &str, known: BTreeSet<&str>| {
            let known = text::fit(&Vec::from_iter(known).join(", "), 300);
            let hint = if known.is_empty() {
                "leave it out".to_owned()
            } else {
                format!("this machine has {known}")
            };
            let message = format!("no {kind} is called `{}`", text::fit(name, 60));
            Err(ApiError::new(Reason::FilterUnknown, message, &hint))
        };
        let is_unknown = |name: &&String| !lists.iter().any(|list| is_among(name, &list.names));
        if let Some(name) = filter.projects.iter().find(is_unknown) {
            return unknown(
                "project or branch",
                name,
                self.scopes.iter().map(|(it, _)| it.label.as_str()).collect(),
            );
        }
        let is_unknown = |name: &&String| !lists.iter().any(|list| knows_agent(list, name));
        match filter.agents.iter().find(is_unknown) {
            Some(name) => unknown("agent", name, self.agents.iter().map(String::as_str).collect()),
            None => Ok(()),
        }
    }
}

impl Scope {
    pub fn holds(&self, label: &str, branch: Option<&str>) -> bool {
        is_same(&self.label, label)
            && self.branch.as_ref().is_none_or(|own| branch.is_some_and(|it| is_same(own, it)))
    }
}

/// The part of a filter that a host knows. `None` if that could pick no turn.
pub fn known_part(filter: &TimeFilter, list: &ListProjectsResponse) -> Option<TimeFilter> {
    let mut part = TimeFilter { hosts: Vec::new(), ..filter.clone() };
    part.projects.retain(|name| is_among(name, &list.names));
    part.agents.retain(|name| knows_agent(list, name));
    let picks_all_or_some = part.projects.is_empty() == filter.projects.is_empty()
        && part.agents.is_empty() == filter.agents.is_empty();
    picks_all_or_some.then_some(part)
}

/// For another host's entry, since release 0.2.0 also picks a turn by a name that it no longer has.
pub fn is_named(entry: &TimeEntry, wanted: &[String]) -> bool {
    let names =
        Names { project: entry.project.clone(), label: entry.project_label.as_str().to_owned() };
    let mut all =
        [None, entry.branch.as_deref()].into_iter().flat_map(|branch| ranked_names(&names, branch));
    wanted.is_empty() || all.any(|(_, name)| is_among(&name, wanted))
}

pub fn is_among(name: &str, names: &[String]) -> bool {
    names.iter().any(|other| is_same(other, name))
}

fn knows_agent(list: &ListProjectsResponse, name: &str) -> bool {
    list.agents.is_empty() || is_among(name, &list.agents)
}

/// What a project or a branch may be called. The name of lowest rank wins.
fn ranked_names(names: &Names, branch: Option<&str>) -> Vec<(u8, String)> {
    match branch {
        None => vec![(0, names.label.clone()), (1, names.project.clone())],
        Some(own) => vec![
            (2, whole_name(&names.label, branch)),
            (3, whole_name(&names.project, branch)),
            (3, own.to_owned()),
        ],
    }
}

fn whole_name(project: &str, branch: Option<&str>) -> String {
    branch.map_or_else(|| project.to_owned(), |branch| format!("{project}/{branch}"))
}

fn is_same(one: &str, other: &str) -> bool {
    let plain = |name: &str| beacon_system::text::folded(name.trim());
    plain(one) == plain(other)
}
