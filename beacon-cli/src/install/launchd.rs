//! Agents of launchd. A clean exit leaves one stopped, and any other starts it again.

use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_system::{Paths, start};
use plist::{Dictionary, Value};

use crate::program;

/// launchd refuses a job while it is still removing the last one of that name.
const BOOTSTRAP_TRIES: u32 = 10;

/// By its label.
#[derive(Clone, Copy)]
pub struct Job(pub &'static str);

/// Whether the user is logged in at the screen.
pub async fn is_available() -> bool {
    launchctl(&["print", &start::launchd_domain()]).await.is_ok()
}

impl Job {
    pub fn file(self, paths: &Paths) -> PathBuf {
        paths.home.join(format!("Library/LaunchAgents/{}.plist", self.0))
    }

    /// `log` gets what it says as it fails, which launchd would otherwise drop.
    pub fn definition(
        self,
        program: &Path,
        variables: &[(&str, String)],
        log: &Path,
        needs_screen: bool,
    ) -> String {
        let mut job = Dictionary::from_iter([
            ("Label", Value::from(self.0)),
            ("ProgramArguments", Value::Array(vec![program.to_string_lossy().as_ref().into()])),
            ("EnvironmentVariables", Dictionary::from_iter(variables.iter().cloned()).into()),
            ("RunAtLoad", true.into()),
            ("KeepAlive", Dictionary::from_iter([("SuccessfulExit", false)]).into()),
            // Hooks and clicks wait on it, so it must not be throttled.
            ("ProcessType", "Interactive".into()),
            ("ThrottleInterval", 2.into()),
            ("StandardErrorPath", log.to_string_lossy().as_ref().into()),
            ("AssociatedBundleIdentifiers", Value::Array(vec![super::APP_ID.into()])),
        ]);
        if needs_screen {
            job.insert("LimitLoadToSessionType".into(), "Aqua".into());
        }
        let mut xml = Vec::new();
        Value::from(job).to_writer_xml(&mut xml).expect("writing to memory cannot fail");
        String::from_utf8_lossy(&xml).into_owned() + "\n"
    }

    /// Reads its file afresh, and starts it.
    pub async fn load(self, paths: &Paths) -> Result<(), String> {
        let _ = launchctl(&["bootout", &self.target()]).await;
        let _ = launchctl(&["enable", &self.target()]).await;
        // launchd makes no folder for the log.
        let _ = beacon_system::files::create_private_dir(&paths.state);
        let domain = start::launchd_domain();
        let file = self.file(paths);
        let mut tries = 1;
        while let Err(error) = launchctl(&["bootstrap", &domain, &file.to_string_lossy()]).await {
            if tries == BOOTSTRAP_TRIES {
                return Err(error);
            }
            tries += 1;
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        Ok(())
    }

    pub async fn unload(self) -> Result<(), String> {
        if self.is_loaded().await {
            launchctl(&["bootout", &self.target()]).await?;
        }
        Ok(())
    }

    pub async fn is_loaded(self) -> bool {
        launchctl(&["print", &self.target()]).await.is_ok()
    }

    pub async fn pid(self) -> Option<u32> {
        let printed = launchctl(&["print", &self.target()]).await.ok()?;
        printed.lines().find_map(|line| line.trim().strip_prefix("pid = ")?.parse().ok())
    }

    fn target(self) -> String {
        format!("{}/{}", start::launchd_domain(), self.0)
    }
}

async fn launchctl(arguments: &[&str]) -> Result<String, String> {
    program::run("launchctl", arguments).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plist_reads_back_with_its_paths_whole() {
        let awkward = "/Users/a b/100% <&>/beacond";
        let xml = Job("label").definition(
            awkward.as_ref(),
            &[("BEACON_HOME", awkward.into())],
            "/log".as_ref(),
            false,
        );
        let job = Value::from_reader_xml(xml.as_bytes()).unwrap().into_dictionary().unwrap();
        assert_eq!(job["ProgramArguments"], Value::Array(vec![awkward.into()]));
        assert_eq!(
            job["EnvironmentVariables"].as_dictionary().unwrap()["BEACON_HOME"],
            awkward.into()
        );
        assert_eq!(job["KeepAlive"].as_dictionary().unwrap()["SuccessfulExit"], false.into());
        assert_eq!(job["ProcessType"], "Interactive".into());
        assert_eq!(job["Label"], "label".into());
    }
}
