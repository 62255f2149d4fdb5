//! Reads and sets a server's global options.

use beacon_core::Server;

use super::command;

pub type Done<T = ()> = Result<T, command::Error>;

/// A global option as it was set. Empty if it is not.
pub async fn option(server: &Server, name: &str) -> Done<String> {
    let value = command::run(server, &[&["show-options", "-gqv", name]]).await?;
    Ok(value.strip_suffix('\n').unwrap_or(&value).to_owned())
}

/// An empty value unsets the option.
pub async fn set(server: &Server, options: &[(&str, &str)]) -> Done {
    let words = |&(name, value): &(_, _)| {
        if str::is_empty(value) {
            vec!["set", "-gqu", name]
        } else {
            vec!["set", "-g", name, value]
        }
    };
    let commands: Vec<_> = options.iter().map(words).collect();
    command::run(server, &commands.iter().map(Vec::as_slice).collect::<Vec<_>>()).await.map(drop)
}
