//! The top page of the help, with its commands grouped by job.

use clap::CommandFactory;

use super::Cli;

const GROUPS: [(&str, &str); 9] = [
    ("See what needs you", "status tui gui next jump jump-last back"),
    ("Read and reply", "read send stop answer approve deny ack unread snooze name"),
    ("Start and bring back agents", "launch restore conversations resume"),
    ("From a worktree to a merged branch", "worktrees diff check finish trust"),
    ("Alerts", "mute unmute notifications phone away test"),
    ("Time and billing", "stats export mark-logged clockify"),
    ("Scripting", "wait watch run report mcp socket"),
    ("Set-up", "install uninstall config tmux remote daemon demo clear-demo"),
    ("When something is wrong", "doctor selftest explain focus-status health ping version"),
];
const NAME_COLUMNS: usize = 15;

impl Cli {
    /// As `command`, which is quicker to build and lists the commands in one block.
    pub fn grouped() -> clap::Command {
        let command = Cli::command();
        let (header, literal) =
            (*command.get_styles().get_header(), *command.get_styles().get_literal());
        let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
        for (heading, names) in GROUPS {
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
        page += &format!(
            "\n{header}Options:{header:#}\n{{options}}\n\n`beacon COMMAND --help` says more about one."
        );
        command.help_template(page)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let mut grouped = Vec::from_iter(GROUPS.iter().flat_map(|(_, names)| names.split(' ')));
        let command = Cli::command();
        let mut shown = Vec::from_iter(
            command.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name()),
        );
        grouped.sort_unstable();
        shown.sort_unstable();
        assert_eq!(grouped, shown);
    }
}
