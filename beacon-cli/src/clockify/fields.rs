//! An entry's task and tags: those that the settings name, or else what a workspace insists on.

use std::collections::HashMap;

use beacon_system::text;

use super::api::{Api, Choice, Failure, Fields, List, Required};
use super::plan::is_same;
use crate::error::Error;

/// Is made where a workspace requires a task or a tag, and the choice is not plain.
const OWN_NAME: &str = "Beacon";

/// It asks Clockify for each list once, and only if that is needed.
pub struct Chooser<'a> {
    api: &'a Api,
    tags: &'a [String],
    /// `None` until an entry has been turned down.
    required: Option<Required>,
    lists: HashMap<List, Vec<Choice>>,
}

impl<'a> Chooser<'a> {
    pub fn new(api: &'a Api, tags: &'a [String]) -> Chooser<'a> {
        Chooser { api, tags, required: None, lists: HashMap::new() }
    }

    /// Finds out whether a refusal was for want of a field, and gives whether that is news.
    pub async fn learn(&mut self, refusal: &str) -> bool {
        let before = self.required;
        let mut now = match before {
            Some(known) => known,
            None => self.api.required().await,
        };
        let words =
            Vec::from_iter(refusal.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase));
        now.force_tasks |=
            words.iter().any(|word| matches!(word.as_str(), "task" | "tasks" | "taskid"));
        now.force_tags |=
            words.iter().any(|word| matches!(word.as_str(), "tag" | "tags" | "tagids"));
        self.required = Some(now);
        now != before.unwrap_or_default()
    }

    pub async fn fields(&mut self, project: &str, task: Option<&str>) -> Result<Fields, Failure> {
        let required = self.required.unwrap_or_default();
        let mut fields = Fields::default();
        if task.is_some() || required.force_tasks {
            fields.task = Some(self.choose(List::Tasks(project.to_owned()), task).await?);
        }
        for tag in self.tags {
            fields.tags.push(self.choose(List::Tags, Some(tag)).await?);
        }
        if fields.tags.is_empty() && required.force_tags {
            fields.tags.push(self.choose(List::Tags, None).await?);
        }
        Ok(fields)
    }

    async fn choose(&mut self, list: List, named: Option<&str>) -> Result<String, Failure> {
        let is_new = !self.lists.contains_key(&list);
        if is_new {
            self.lists.insert(list.clone(), self.api.choices(&list).await?);
        }
        let choices = self.lists.entry(list.clone()).or_default();
        let name = named.unwrap_or(OWN_NAME);
        let found = choices.iter().find(|it| it.id == name || is_same(&it.name, name));
        let only = choices.first().filter(|_| named.is_none() && choices.len() == 1);
        if let Some(choice) = found.or(only) {
            return Ok(choice.id.clone());
        }
        if named.is_none() && is_new {
            match self.api.make_choice(&list, OWN_NAME).await {
                Ok(made) => {
                    choices.push(made.clone());
                    return Ok(made.id);
                }
                Err(failure @ Failure::Stop(_)) => return Err(failure),
                Err(_) => {}
            }
        }
        let (noun, setting) = match list {
            List::Tasks(_) => ("task", "clockify.tasks.PROJECT NAME"),
            List::Tags => ("tag", r#"clockify.tags '["NAME"]'"#),
        };
        let cause = match named {
            Some(name) => format!("Clockify has no {noun} called `{name}`"),
            None => format!("the workspace requires a {noun}, and does not let Beacon make one"),
        };
        let names =
            text::fit(&Vec::from_iter(choices.iter().map(|it| it.name.as_str())).join(", "), 200);
        let message = text::line(&format!("{cause}; it has: {names}"));
        Err(Failure::Refused(Error::new(message, format!("run `beacon config set {setting}`"))))
    }
}
