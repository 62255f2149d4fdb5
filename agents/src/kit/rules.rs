//! Tells the rules that only name tools and programs from those that may quote a secret.

/// The words after these are their subcommands, and no arguments.
const WITH_SUBCOMMANDS: [&str; 20] = [
    "aws",
    "brew",
    "bun",
    "bundle",
    "cargo",
    "docker",
    "gcloud",
    "gh",
    "git",
    "go",
    "helm",
    "just",
    "kubectl",
    "make",
    "npm",
    "pip",
    "pnpm",
    "terraform",
    "uv",
    "yarn",
];

/// Whether each rule of a list such as `Read,Bash(git push:*)` is safe to store.
pub(crate) fn are_public(list: &str) -> bool {
    list.split_terminator(')').all(|part| {
        let (tools, subject) = part.split_once('(').unwrap_or((part, ""));
        let is_of_names = |c: char| c.is_ascii_alphanumeric() || "_-.*/, ".contains(c);
        tools.chars().all(is_of_names) && is_public_subject(subject)
    })
}

/// A path, a domain, or a program with its subcommands and plain options.
fn is_public_subject(subject: &str) -> bool {
    let mut words = subject.trim_end_matches(['*', ':', ' ']).split(' ');
    let first = words.next().unwrap_or_default();
    let is_of_path = |c: char| c.is_alphanumeric() || "_-.*/~".contains(c);
    let mut takes_subcommand = WITH_SUBCOMMANDS.contains(&first);
    let is_plain = |word: &str| {
        let is_option = word.starts_with("--") || word.starts_with('-') && word.len() <= 3;
        takes_subcommand &= !is_option;
        let is_lower_case = word.chars().all(|c| c.is_ascii_lowercase() || "-:*".contains(c));
        is_lower_case && (is_option || takes_subcommand && !word.starts_with('-'))
    };
    first.trim_start_matches("domain:").chars().all(is_of_path) && words.all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_that_could_hold_a_password_is_private() {
        for rule in [
            "",
            "Read Edit,mcp__github__*",
            "Bash(git push:*),Bash(rm -rf *) WebFetch(domain:example.com)",
            "Bash(npm run test:*)",
            "Read(./secrets/**)",
            "shell(git push --force)",
        ] {
            assert!(are_public(rule), "{rule}");
        }
        for rule in [
            "Bash(PGPASSWORD=hunter psql:*)",
            "Bash(mysql -phunter:*)",
            "Bash(docker login -p hunter)",
            "Bash(sshpass hunter)",
            "Bash(curl https://u:p@host)",
            "Bash(tool --token=abc)",
            "Read,Bash(git push Tok3n)",
            "Bash(a\nb)",
        ] {
            assert!(!are_public(rule), "{rule}");
        }
    }
}
