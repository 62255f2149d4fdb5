//! The way to a host, by the user's ssh configuration, with options that keep every hop of it off
//! their shared connections. The `ssh` for a jump host takes no options from its parent's.

use std::time::Duration;

use beacon_system::{duration, process};
use rustix::process::{Pid, getsid};
use tokio::process::Command;

use super::ssh;
use crate::base::child;

const QUERY_DEADLINE: Duration = Duration::from_secs(5);
/// The host and its jump hosts.
const MAX_HOPS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Login {
    Own,
    /// Through a shared connection that runs in the background, wherever a hop has one. One that is
    /// also somebody's terminal could not end while the link was up.
    Borrowed,
}

#[derive(Debug, Default)]
pub struct Route {
    /// For the hop's `ssh`, ahead of its other words.
    pub options: Vec<String>,
    /// The address that this machine connects to, which may be a jump host's.
    pub first_server: String,
    pub borrows: bool,
}

/// What `ssh -G` prints.
struct Settings(String);

impl Settings {
    async fn of(words: &[String]) -> Settings {
        let mut query = Command::new("ssh");
        query.args(["-G", "-o", ssh::IGNORE_UNKNOWN]).args(words);
        let printed = child::output(&mut query, duration::patience(QUERY_DEADLINE)).await;
        Settings(printed.unwrap_or_default())
    }

    fn get(&self, name: &str) -> Option<&str> {
        let value = self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.filter(|value| *value != "none")
    }
}

/// A jump host's `ssh`.
#[derive(Debug, PartialEq)]
struct Proxy {
    program: String,
    /// As the shell is to get them.
    arguments: String,
    /// The jump hosts before this one.
    earlier: Option<String>,
}

impl Proxy {
    /// From `[user@]host[:port]`, or several with commas.
    fn of_jump(hops: &str) -> Option<Proxy> {
        let (earlier, last) = hops.rsplit_once(',').map_or((None, hops), |(a, b)| (Some(a), b));
        let last = last.strip_prefix("ssh://").unwrap_or(last);
        let port = last.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let host = port.map_or(last, |(host, _)| host).replace(['[', ']'], "");
        let port = port.into_iter().flat_map(|(_, port)| ["-p", port]);
        let arguments = shlex::try_join(port.chain(["-W", "[%h]:%p", "--", &host])).ok()?;
        Some(Proxy { program: "ssh".to_owned(), arguments, earlier: earlier.map(str::to_owned) })
    }

    /// `None` if the command is some other program.
    fn of_command(command: &str) -> Option<Proxy> {
        let (program, arguments) = command.split_once(char::is_whitespace)?;
        (program.rsplit('/').next() == Some("ssh")).then(|| Proxy {
            program: program.to_owned(),
            arguments: arguments.to_owned(),
            earlier: None,
        })
    }
}

pub async fn to(host: &str, login: Login) -> Route {
    let route = hop(vec!["--".to_owned(), host.to_owned()], None, login, MAX_HOPS).await;
    let first_server = Some(route.first_server).filter(|server| !server.is_empty());
    Route { first_server: first_server.unwrap_or_else(|| host.to_owned()), ..route }
}

async fn hop(words: Vec<String>, jumps: Option<String>, login: Login, hops_left: usize) -> Route {
    let settings = Settings::of(&words).await;
    let address = settings.get("hostname").zip(settings.get("port"));
    let mut route = Route {
        options: ssh::unattended(),
        first_server: address.map(|(host, port)| format!("{host}:{port}")).unwrap_or_default(),
        borrows: false,
    };
    let shared = settings.get("controlpath").filter(|_| login == Login::Borrowed);
    if let Some(socket) = shared.map(|socket| socket.replace('%', "%%"))
        && is_in_background(&socket).await
    {
        // If it closes meanwhile, no login is tried in its place.
        route.options.extend(["-S", &socket, "-o", "ProxyCommand=false"].map(str::to_owned));
        return Route { borrows: true, ..route };
    }
    route.options.extend(["-S", "none"].map(str::to_owned));

    let proxy = match jumps.as_deref().or(settings.get("proxyjump")) {
        Some(jumps) => Proxy::of_jump(jumps),
        None => settings.get("proxycommand").and_then(Proxy::of_command),
    };
    let Some(Proxy { program, arguments, earlier }) = proxy else { return route };
    if hops_left == 1 {
        // Jump hosts that lead to each other would start `ssh` without end.
        route.options.extend(["-o", "ProxyCommand=false"].map(str::to_owned));
        return route;
    }
    let filled = arguments.replace("%h", settings.get("hostname").unwrap_or("host"));
    let words = shlex::split(&filled.replace("%p", "22")).unwrap_or_default();
    let before = Box::pin(hop(words, earlier, login, hops_left - 1)).await;
    let options = shlex::try_join(before.options.iter().map(String::as_str)).unwrap_or_default();
    let options = options.replace('%', "%%");
    route
        .options
        .extend(["-o".to_owned(), format!("ProxyCommand={program} {options} {arguments}")]);
    Route { options: route.options, ..before }
}

/// As `ControlPersist` and `ssh -f` leave one: in a session of its own, with no terminal.
async fn is_in_background(socket: &str) -> bool {
    let mut check = Command::new("ssh");
    check.args(["-o", ssh::IGNORE_UNKNOWN, "-S", socket, "-O", "check", "host"]);
    let said = child::remarks(&mut check, duration::patience(QUERY_DEADLINE)).await;
    let master = || {
        let pid = said.ok()?.split_once("(pid=")?.1.split_once(')')?.0.parse::<u32>().ok()?;
        Pid::from_raw(i32::try_from(pid).ok()?).zip(process::info(pid))
    };
    master().is_some_and(|(pid, info)| info.tty.is_none() && getsid(Some(pid)) == Ok(pid))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_jump_host_is_the_proxy_and_goes_through_the_others() {
        let read = |hops| {
            let Proxy { arguments, earlier, .. } = Proxy::of_jump(hops).unwrap();
            (shlex::split(&arguments).unwrap().join(" "), earlier)
        };
        assert_eq!(read("gate"), ("-W [%h]:%p -- gate".to_owned(), None));
        assert_eq!(read("[::1]"), ("-W [%h]:%p -- ::1".to_owned(), None));
        assert_eq!(
            read("a,b:1,me@[::1]:2222"),
            ("-p 2222 -W [%h]:%p -- me@::1".to_owned(), Some("a,b:1".to_owned()))
        );
        assert_eq!(Proxy::of_command("nc %h %p"), None);
    }
}
