//! The daemon as a launchd agent or a systemd user unit. Both are built on every system, so
//! that tests on one cover the other.

use std::path::{Path, PathBuf};

use beacon_proto::v1::Finding;
use beacon_system::start::{LAUNCHD_LABEL, SYSTEMD_UNIT};
use beacon_system::{Paths, files};

use super::launchd::{self, Job};
use crate::{folder, program};

const JOB: Job = Job(LAUNCHD_LABEL);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Manager {
    Launchd,
    Systemd,
}

#[derive(Clone, Copy)]
pub struct Service<'a> {
    manager: Manager,
    paths: &'a Paths,
}

impl Service<'_> {
    pub fn of_this_system(paths: &Paths) -> Service<'_> {
        Service {
            manager: if beacon_system::start::uses_launchd() {
                Manager::Launchd
            } else {
                Manager::Systemd
            },
            paths,
        }
    }

    pub fn file(self) -> PathBuf {
        match self.manager {
            Manager::Launchd => JOB.file(self.paths),
            Manager::Systemd => {
                super::xdg::config_home(self.paths).join("systemd/user").join(SYSTEMD_UNIT)
            }
        }
    }

    /// A clean exit leaves it stopped, so `beacon daemon stop` needs only a signal.
    pub fn definition(self, daemon: &Path) -> String {
        let mut variables = super::path_variables();
        variables.push(("HOME", self.paths.home.to_string_lossy().into_owned()));
        variables.extend(std::env::var("PATH").map(|path| ("PATH", path)));
        match self.manager {
            Manager::Launchd => {
                JOB.definition(daemon, &variables, &self.paths.state.join("launchd.log"), false)
            }
            Manager::Systemd => systemd_unit(&daemon.to_string_lossy(), &variables),
        }
    }

    pub async fn is_available(self) -> bool {
        match self.manager {
            Manager::Launchd => launchd::is_available().await,
            // A manager with another home would not see the unit.
            Manager::Systemd => systemctl(&["show-environment"]).await.is_ok_and(|variables| {
                let home = variables.lines().find_map(|line| line.strip_prefix("HOME=/"));
                home.is_none_or(|home| Path::new("/").join(home) == self.paths.home)
            }),
        }
    }

    /// Loads the definition and starts the daemon. From then on, clients ask the manager.
    pub async fn enable(self) -> Result<(), String> {
        let marker = self.paths.service_marker();
        files::remove_optional(&marker).map_err(|error| error.to_string())?;
        match self.manager {
            Manager::Launchd => JOB.load(self.paths).await?,
            Manager::Systemd => {
                systemctl(&["daemon-reload"]).await?;
                systemctl(&["enable", "--now", SYSTEMD_UNIT]).await?;
            }
        }
        files::replace(&marker, b"").map_err(|error| error.to_string())
    }

    pub async fn disable(self) -> Result<(), String> {
        files::remove_optional(&self.paths.service_marker()).map_err(|error| error.to_string())?;
        match self.manager {
            Manager::Launchd => JOB.unload().await,
            Manager::Systemd => systemctl(&["disable", "--now", SYSTEMD_UNIT]).await.map(drop),
        }
    }

    async fn is_loaded(self) -> bool {
        match self.manager {
            Manager::Launchd => JOB.is_loaded().await,
            Manager::Systemd => systemctl(&["is-enabled", SYSTEMD_UNIT]).await.is_ok(),
        }
    }

    pub async fn check(self) -> Finding {
        let file = self.file();
        if !self.paths.service_marker().exists() {
            Finding::ok("service", "none; the daemon starts on demand")
        } else if self.is_bypassed().await {
            Finding::fault(
                "service",
                "the running daemon was not started by launchd, so it is not kept alive and has another program's permissions",
                "run `beacon daemon restart`",
            )
        } else if folder::exists(&file) && self.is_loaded().await {
            Finding::ok("service", file.display().to_string())
        } else {
            Finding::fault(
                "service",
                format!("{} is missing or not loaded", file.display()),
                "run `beacon install --apply`",
            )
        }
    }

    async fn is_bypassed(self) -> bool {
        if !self.must_be_reloaded().await {
            return false;
        }
        let Ok(daemon) = beacon_proto::client::ping(self.paths).await else { return false };
        JOB.pid().await != Some(daemon.pid)
    }

    /// launchd remembers a program's signature until its job is loaded again, and may kill another.
    pub async fn must_be_reloaded(self) -> bool {
        self.manager == Manager::Launchd
            && self.paths.service_marker().exists()
            && self.is_loaded().await
    }

    /// Whether the manager has yet to be given the daemon, or has lost it.
    pub async fn needs_enabling(self) -> bool {
        !self.paths.service_marker().exists() || !self.is_loaded().await
    }
}

async fn systemctl(arguments: &[&str]) -> Result<String, String> {
    program::run("systemctl", &[&["--user"], arguments].concat()).await
}

fn systemd_unit(daemon: &str, variables: &[(&str, String)]) -> String {
    let quote = |text: &str| {
        format!(
            "\"{}\"",
            text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%")
        )
    };
    let environment: String = variables
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quote(&format!("{name}={value}"))))
        .collect();
    // KillMode spares the terminals that it opened, and what clears the status line after a crash.
    format!(
        "[Unit]\nDescription=Beacon, which watches coding agents\n\n\
         [Service]\nExecStart={}\n{environment}Restart=on-failure\nRestartSec=1\nKillMode=process\n\n\
         [Install]\nWantedBy=default.target\n",
        quote(daemon)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: &str = "/Users/a b/100% <&>/beacond";

    #[test]
    fn the_unit_quotes_its_paths() {
        let unit = systemd_unit(AWKWARD, &[("HOME", "/a \"b\"".to_owned())]);
        assert!(unit.contains("ExecStart=\"/Users/a b/100%% <&>/beacond\"\n"), "{unit}");
        assert!(unit.contains("Environment=\"HOME=/a \\\"b\\\"\"\n"), "{unit}");
    }
}
