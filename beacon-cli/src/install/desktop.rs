//! The tray's place on the desktop. Both platforms' halves are built on every system, so that
//! tests on one cover the other.

use beacon_proto::v1::Finding;
use beacon_system::Paths;

use super::{Plan, app, tray, xdg};
use crate::error::Result;
use crate::folder;

#[derive(Clone, Copy)]
enum Platform {
    Mac,
    Linux,
}

#[derive(Clone, Copy)]
pub struct Desktop<'a> {
    platform: Platform,
    paths: &'a Paths,
}

impl Desktop<'_> {
    pub fn of_this_system(paths: &Paths) -> Desktop<'_> {
        let is_mac = cfg!(target_os = "macos") || std::env::var_os("BEACON_TEST_MAC_APP").is_some();
        Desktop { platform: if is_mac { Platform::Mac } else { Platform::Linux }, paths }
    }

    /// Whether this is run from a desktop.
    pub fn is_present() -> bool {
        xdg::has_display()
            || cfg!(target_os = "macos") && std::env::var_os("SSH_CONNECTION").is_none()
    }

    /// False for a build without the feature `desktop`.
    pub fn is_installed() -> bool {
        tray::program().is_ok()
    }

    /// What gives Beacon a name, an icon and its links.
    pub async fn plan_app(self, plan: &mut Plan<'_>) -> Result {
        match self.platform {
            Platform::Mac => app::plan_app(plan).await,
            Platform::Linux => xdg::plan_app(plan),
        }
    }

    pub fn plan_login(self, plan: &mut Plan) -> Result {
        match self.platform {
            Platform::Mac => app::plan_login(plan),
            Platform::Linux => xdg::plan_login(plan),
        }
    }

    pub fn plan_removal(self, plan: &mut Plan) -> Result {
        match self.platform {
            Platform::Mac => app::plan_removal(plan),
            Platform::Linux => xdg::plan_removal(plan),
        }
    }

    /// Follows [`Plan::apply`]. The hooks work without it, so a failure is only a warning.
    pub async fn install_app(self, plan: &mut Plan<'_>) {
        match self.platform {
            Platform::Mac => app::install_app(plan).await,
            Platform::Linux => xdg::install_app(plan).await,
        }
    }

    pub async fn remove_app(self, plan: &mut Plan<'_>) {
        match self.platform {
            Platform::Mac => app::remove_app(plan).await,
            Platform::Linux => xdg::remove_app(plan).await,
        }
    }

    pub async fn start_tray(self, plan: &mut Plan<'_>) {
        let started = match self.platform {
            Platform::Mac => app::start_tray(plan).await,
            Platform::Linux => xdg::start_tray().await,
        };
        match started {
            Ok(true) => plan.note("The tray is running, and starts when you log in."),
            Ok(false) => plan.note("The tray starts when you next log in to a desktop."),
            Err(error) => plan.warn(format!("the tray did not start: {error}")),
        }
    }

    pub async fn stop_tray(self, plan: &mut Plan<'_>) {
        if Desktop::is_installed()
            && let Err(error) = tray::quit().await
        {
            plan.warn(format!("the tray may still be running: {error}"));
        }
    }

    pub fn starts_at_login(self) -> bool {
        match self.platform {
            Platform::Mac => folder::exists(&app::JOB.file(self.paths)),
            Platform::Linux => folder::exists(&xdg::autostart(self.paths)),
        }
    }

    pub async fn check(self) -> Vec<Finding> {
        if !Desktop::is_installed() {
            return vec![Finding::ok(
                "tray",
                "not installed, as Beacon was built without its desktop part",
            )];
        }
        let pid = tray::pid().await;
        let (app, panel, start) = match self.platform {
            Platform::Mac => {
                (Some(app::check_app(self.paths).await), None, Some("open Beacon.app"))
            }
            Platform::Linux => (
                xdg::check_app(self.paths),
                if pid.is_some() { xdg::check_panel().await } else { None },
                xdg::has_display().then_some("run `beacon-tray &`"),
            ),
        };
        let login = if self.starts_at_login() { "starts" } else { "does not start" };
        let tray = match (pid, start) {
            (Some(pid), _) => {
                Finding::ok("tray", format!("running as pid {pid}; it {login} at login"))
            }
            (None, Some(start)) => {
                Finding::notice("tray", format!("not running; it {login} at login"))
                    .with_fix(format!("{start}, or `beacon install --apply`"))
            }
            (None, None) => Finding::ok("tray", "not running, as there is no desktop here"),
        };
        let said = app::last_words(self.paths)
            .map(|words| Finding::notice("tray", format!("it last said: {words}")));
        [Some(tray), panel, app, said].into_iter().flatten().collect()
    }
}
