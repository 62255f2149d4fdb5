//! The daemon as a launchd agent or a systemd user unit. Both are built on every system, so
//! that tests on one cover the other.

use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_proto::start::{self, LAUNCHD_LABEL, SYSTEMD_UNIT};
use beacon_proto::v1::Finding;
use beacon_proto::{Paths, files};
use plist::{Dictionary, Value};

use crate::program;

/// launchd refuses a job while it is still removing the last one of that name.
const BOOTSTRAP_TRIES: u32 = 10;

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
            manager: if cfg!(target_os = "macos") { Manager::Launchd } else { Manager::Systemd },
            paths,
        }
    }

    pub fn file(self) -> PathBuf {
        let home = &self.paths.home;
        match self.manager {
            Manager::Launchd => home.join(format!("Library/LaunchAgents/{LAUNCHD_LABEL}.plist")),
            Manager::Systemd => {
                let config = std::env::var_os("XDG_CONFIG_HOME")
                    .map(PathBuf::from)
                    .filter(|dir| dir.is_absolute());
                config.unwrap_or(home.join(".config")).join("systemd/user").join(SYSTEMD_UNIT)
            }
        }
    }

    /// A clean exit leaves it stopped, so `beacon daemon stop` needs only a signal.
    pub fn definition(self, daemon: &Path) -> String {
        // The agents' folders are in the installer's record, which can hold several.
        let places = start::path_variables()
            .filter(|(name, _)| !matches!(*name, "CLAUDE_CONFIG_DIR" | "CODEX_HOME"));
        let places = places
            .chain([("HOME", self.paths.home.clone())])
            .map(|(name, path)| (name, path.to_string_lossy().into_owned()));
        let variables: Vec<_> =
            places.chain(std::env::var("PATH").map(|path| ("PATH", path))).collect();
        match self.manager {
            Manager::Launchd => launchd_plist(&daemon.to_string_lossy(), &variables),
            Manager::Systemd => systemd_unit(&daemon.to_string_lossy(), &variables),
        }
    }

    pub async fn is_available(self) -> bool {
        match self.manager {
            Manager::Launchd => launchctl(&["print", &start::launchd_domain()]).await.is_ok(),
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
            Manager::Launchd => {
                let _ = launchctl(&["bootout", &job()]).await;
                let _ = launchctl(&["enable", &job()]).await;
                let mut tries = 1;
                while let Err(error) = launchctl(&[
                    "bootstrap",
                    &start::launchd_domain(),
                    &self.file().to_string_lossy(),
                ])
                .await
                {
                    if tries == BOOTSTRAP_TRIES {
                        return Err(error);
                    }
                    tries += 1;
                    tokio::time::sleep(Duration::from_millis(200)).await;
                }
            }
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
            Manager::Launchd if !self.is_loaded().await => Ok(()),
            Manager::Launchd => launchctl(&["bootout", &job()]).await.map(drop),
            Manager::Systemd => systemctl(&["disable", "--now", SYSTEMD_UNIT]).await.map(drop),
        }
    }

    async fn is_loaded(self) -> bool {
        match self.manager {
            Manager::Launchd => launchctl(&["print", &job()]).await.is_ok(),
            Manager::Systemd => systemctl(&["is-enabled", SYSTEMD_UNIT]).await.is_ok(),
        }
    }

    pub async fn check(self) -> Finding {
        let file = self.file();
        if !self.paths.service_marker().exists() {
            Finding::ok("service", "none; the daemon starts on demand")
        } else if file.exists() && self.is_loaded().await {
            Finding::ok("service", file.display().to_string())
        } else {
            Finding::fault(
                "service",
                format!("{} is missing or not loaded", file.display()),
                "run `beacon install --apply`",
            )
        }
    }

    /// Whether the manager has yet to be given the daemon, or has lost it.
    pub async fn needs_enabling(self) -> bool {
        !self.paths.service_marker().exists() || !self.is_loaded().await
    }
}

fn job() -> String {
    format!("{}/{LAUNCHD_LABEL}", start::launchd_domain())
}

async fn launchctl(arguments: &[&str]) -> Result<String, String> {
    program::run("launchctl", arguments).await
}

async fn systemctl(arguments: &[&str]) -> Result<String, String> {
    program::run("systemctl", &[&["--user"], arguments].concat()).await
}

fn launchd_plist(daemon: &str, variables: &[(&str, String)]) -> String {
    let job = Dictionary::from_iter([
        ("Label", Value::from(LAUNCHD_LABEL)),
        ("ProgramArguments", Value::Array(vec![daemon.into()])),
        ("EnvironmentVariables", Dictionary::from_iter(variables.iter().cloned()).into()),
        ("RunAtLoad", true.into()),
        ("KeepAlive", Dictionary::from_iter([("SuccessfulExit", false)]).into()),
        // Hooks wait on the daemon, so it must not be throttled.
        ("ProcessType", "Interactive".into()),
        ("ThrottleInterval", 2.into()),
    ]);
    let mut xml = Vec::new();
    Value::from(job).to_writer_xml(&mut xml).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&xml).into_owned() + "\n"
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
    format!(
        "[Unit]\nDescription=Beacon, which watches coding agents\n\n\
         [Service]\nExecStart={}\n{environment}Restart=on-failure\nRestartSec=1\n\n\
         [Install]\nWantedBy=default.target\n",
        quote(daemon)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: &str = "/Users/a b/100% <&>/beacond";

    #[test]
    fn the_plist_reads_back_with_its_paths_whole() {
        let xml = launchd_plist(AWKWARD, &[("BEACON_HOME", AWKWARD.to_owned())]);
        let job = Value::from_reader_xml(xml.as_bytes()).unwrap().into_dictionary().unwrap();
        assert_eq!(job["ProgramArguments"], Value::Array(vec![AWKWARD.into()]));
        assert_eq!(
            job["EnvironmentVariables"].as_dictionary().unwrap()["BEACON_HOME"],
            AWKWARD.into()
        );
        assert_eq!(job["KeepAlive"].as_dictionary().unwrap()["SuccessfulExit"], false.into());
        assert_eq!(job["ProcessType"], "Interactive".into());
        assert_eq!(job["Label"], LAUNCHD_LABEL.into());
    }

    #[test]
    fn the_unit_quotes_its_paths() {
        let unit = systemd_unit(AWKWARD, &[("HOME", "/a \"b\"".to_owned())]);
        assert!(unit.contains("ExecStart=\"/Users/a b/100%% <&>/beacond\"\n"), "{unit}");
        assert!(unit.contains("Environment=\"HOME=/a \\\"b\\\"\"\n"), "{unit}");
    }
}
