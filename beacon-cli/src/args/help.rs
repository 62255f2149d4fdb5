//! The top page of the help, with its commands grouped by job.

use clap::CommandFactory;

use super::Cli;

type Groups = &'static [(&'static str, &'static str)];

const DAILY: Groups = &[
    ("See what needs you", "status tui sidebar next jump"),
    ("Read and reply", "read send stop"),
    ("From a task to a merged branch", "launch worktrees diff check finish"),
    ("Bring agents back", "restore resume"),
    ("Set up and repair", "install mute config doctor"),
];
const ALL: Groups = &[
    ("See what needs you", "status tui sidebar gui next jump jump-last back"),
    ("Read and reply", "read send stop answer approve deny ack unread snooze name"),
    ("From a task to a merged branch", "launch worktrees diff check finish trust"),
    ("Bring agents back", "restore conversations resume"),
    ("Alerts", "mute unmute notifications phone web away test"),
    ("Time and billing", "stats export mark-logged clockify"),
    ("Scripting", "wait watch run report mcp socket"),
    ("Set-up", "install uninstall config tmux remote daemon demo clear-demo"),
    ("When something is wrong", "doctor selftest explain focus-status health ping version"),
];
const EXAMPLES: [(&str, &str); 3] = [
    ("beacon install --apply --tmux", "Set Beacon up"),
    ("beacon launch AGENT -w fix -p 'Fix the login'", "Start a task in a worktree"),
    ("beacon finish fix", "Check, merge and remove it"),
];
const NAME_COLUMNS: usize = 15;

impl Cli {
    /// As `command`, which is quicker to build and lists all the commands in one block.
    pub fn grouped(has_all: bool) -> clap::Command {
        let command = Cli::command();
        let (header, literal) =
            (*command.get_styles().get_header(), *command.get_styles().get_literal());
        let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
        for (heading, names) in if has_all { ALL } else { DAILY } {
            page += &format!("\n{header}{heading}:{header:#}\n");
            for sub in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
                let about = sub.get_about().map(ToString::to_string).unwrap_or_default();
                let first_sentence = about.split(". ").next().unwrap_or_default();
                page += &format!(
                    "  {literal}{:NAME_COLUMNS$}{literal:#}{first_sentence}\n",
                    sub.get_name()
                );
            }
        }
        page += &format!("\n{header}Options:{header:#}\n{{options}}\n\n");
        if !has_all {
            page += &format!("{header}Examples:{header:#}\n");
            page.extend(EXAMPLES.map(|(line, what)| format!("  {line:48}{what}\n")));
            page += "\n`beacon help --all` lists every command.\n";
        }
        command.help_template(page + "`beacon COMMAND --help` says more about one.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let mut grouped = Vec::from_iter(ALL.iter().flat_map(|(_, names)| names.split(' ')));
        let command = Cli::command();
        let mut shown = Vec::from_iter(
            command.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name()),
        );
        grouped.sort_unstable();
        shown.sort_unstable();
        assert_eq!(grouped, shown);
        let daily = Vec::from_iter(DAILY.iter().flat_map(|(_, names)| names.split(' ')));
        assert!(daily.len() <= 20 && daily.iter().all(|name| shown.contains(name)));
    }
}
