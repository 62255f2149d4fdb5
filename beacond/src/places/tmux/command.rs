//! Runs tmux against one server, and reads its answers.

use std::path::PathBuf;
use std::time::Duration;

use beacon_core::Server;
use beacon_system::places::tmux;
use beacon_system::{duration, process};
use tokio::process::Command;

use super::escapes;
use crate::base::child;
use crate::places::refusal::Refusal;

const COMMAND_DEADLINE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("tmux at {} did not answer: {}", .0.display(), .1.detail())]
    Failed(PathBuf, child::Error),
    #[error("the tmux server at {} is no longer the same one", .0.display())]
    Replaced(PathBuf),
}

struct Output {
    text: String,
    escapes_dollars: bool,
}

/// Runs one or more commands in one process. Each argument arrives as it is.
pub async fn run(server: &Server, commands: &[&[&str]]) -> Result<String, Error> {
    let Output { text, escapes_dollars } = output(server, commands).await?;
    Ok(if escapes_dollars { escapes::without_dollar_escapes(&text) } else { text })
}

/// As [`run`], for `capture-pane`, to whose text no version adds anything.
pub async fn capture(server: &Server, commands: &[&[&str]]) -> Result<String, Error> {
    Ok(output(server, commands).await?.text)
}

/// As [`run`], with no word of them in a list of processes, and no limit on their length.
pub async fn run_unseen(server: &Server, commands: &[&[&str]]) -> Result<(), Error> {
    let line = |command: &&[&str]| {
        Vec::from_iter(command.iter().map(|word| quoted(word))).join(" ") + "\n"
    };
    feed(server, &["source-file", "-"], &String::from_iter(commands.iter().map(line))).await
}

/// Runs one command that reads its standard input.
pub async fn feed(server: &Server, command: &[&str], input: &str) -> Result<(), Error> {
    let mut client = client(server)?;
    let fed =
        child::feed(client.args(command), input.as_bytes(), duration::patience(COMMAND_DEADLINE))
            .await;
    fed.map_err(|error| Error::Failed(server.socket.clone(), error))
}

/// One word of a tmux configuration file.
fn quoted(word: &str) -> String {
    let escape = |c: char| match c {
        ' ' | 'a'..='z' | 'A'..='Z' | '0'..='9' | '\u{80}'.. => c.to_string(),
        _ => format!("\\{:03o}", u32::from(c)),
    };
    format!("\"{}\"", String::from_iter(word.chars().map(escape)))
}

fn client(server: &Server) -> Result<Command, Error> {
    if !process::is_running(server.process.pid, server.process.stamp) {
        return Err(Error::Replaced(server.socket.clone()));
    }
    let mut client = Command::new(program(server));
    // `-u` keeps text whole where there is no locale, and `-N` never starts a server.
    client.env_remove("TMUX").env_remove("TMUX_PANE").args(["-u", "-N", "-S"]).arg(&server.socket);
    Ok(client)
}

async fn output(server: &Server, commands: &[&[&str]]) -> Result<Output, Error> {
    let replaced = || Error::Replaced(server.socket.clone());
    let mut client = client(server)?;
    client.args(["display-message", "-p", &format!("#{{pid}} {}", escapes::PROBE)]);
    for command in commands {
        client.arg(";").args(command.iter().map(|word| tmux::whole_word(word)));
    }
    let output = child::output(&mut client, duration::patience(COMMAND_DEADLINE)).await;
    let output = output.map_err(|error| Error::Failed(server.socket.clone(), error))?;
    let (first_line, text) = output.split_once('\n').unwrap_or_default();
    match first_line.split_once(' ') {
        Some((pid, probe)) if pid.parse() == Ok(server.process.pid) => {
            Ok(Output { text: text.to_owned(), escapes_dollars: probe != escapes::PROBE })
        }
        _ => Err(replaced()),
    }
}

pub fn program(server: &Server) -> PathBuf {
    tmux::program(Some(server.process.pid))
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        Refusal::ServerFailed(error.to_string())
    }
}

/// A format for rows of fields, which no name or title can forge or break.
pub struct Rows<const N: usize> {
    mark: String,
    pub format: String,
}

impl<const N: usize> Rows<N> {
    pub fn new(fields: [&str; N]) -> Rows<N> {
        let mark = format!("<{:x}", fastrand::u64(..));
        let format = fields.iter().map(|field| format!("#{{{field}}}{mark}|")).collect::<String>();
        Rows { format: format!("{mark}>{format}"), mark }
    }

    pub fn read<'a>(&self, output: &'a str) -> Vec<[&'a str; N]> {
        let start = format!("{}>", self.mark);
        let end = format!("{}|", self.mark);
        let fields = |row: &'a str| row.split(&end).take(N).collect::<Vec<_>>().try_into().ok();
        output.split(&start).skip(1).filter_map(fields).collect()
    }
}
