//! macOS's part: where `Beacon.app` goes, and the agent that starts it at login.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use beacon_proto::v1::Finding;
use beacon_system::{Paths, files, text};

use super::launchd::{self, Job};
use super::plan::Change;
use super::record::{Record, sha256};
use super::{APP_ID, Plan, tray};
use crate::error::{Error, Result};
use crate::program;

pub const JOB: Job = Job("dev.beacon.tray");
const LSREGISTER: &str = "/System/Library/Frameworks/CoreServices.framework/Frameworks/\
    LaunchServices.framework/Support/lsregister";
const REINSTALL: &str = "run `beacon install --apply`";

const START_DEADLINE: Duration = Duration::from_secs(8);

type Step<T = ()> = std::result::Result<T, String>;

/// A scratch home, as in a test, keeps away from what the whole machine shares.
fn is_real_home(paths: &Paths) -> bool {
    cfg!(target_os = "macos") && paths.home.parent() == Some(Path::new("/Users"))
}

/// Where it may be, best first.
fn places(paths: &Paths) -> Vec<PathBuf> {
    let shared = Path::new("/Applications");
    let is_open =
        is_real_home(paths) && rustix::fs::access(shared, rustix::fs::Access::WRITE_OK).is_ok();
    let folders =
        is_open.then(|| shared.to_owned()).into_iter().chain([paths.home.join("Applications")]);
    folders.map(|folder| folder.join("Beacon.app")).collect()
}

/// Other apps have this name too.
fn is_ours(app: &Path) -> bool {
    info(app, "CFBundleIdentifier").as_deref() == Some(APP_ID)
}

fn info(app: &Path, key: &str) -> Option<String> {
    let info = plist::Value::from_file(app.join("Contents/Info.plist")).ok()?;
    info.into_dictionary()?.remove(key)?.into_string()
}

fn installed(paths: &Paths) -> Option<PathBuf> {
    places(paths).into_iter().find(|app| is_ours(app))
}

/// Where it is, or else the first place that is free.
fn destination(paths: &Paths) -> Option<PathBuf> {
    installed(paths)
        .or_else(|| places(paths).into_iter().find(|app| app.symlink_metadata().is_err()))
}

fn executable(app: &Path) -> PathBuf {
    app.join("Contents/MacOS/beacon-tray")
}

/// The tray in the app finds Beacon's other programs through this.
fn programs_link(paths: &Paths) -> PathBuf {
    paths.state.join("programs")
}

fn fingerprint() -> Result<String> {
    let program = tray::program()?;
    Ok(sha256(&fs::read(&program).map_err(|error| Error::file(&program, error))?))
}

async fn is_current(app: &Path, paths: &Paths) -> Result<bool> {
    if !executable(app).exists() {
        return Ok(false);
    }
    Ok(match Record::load(paths).app_sha256 == Some(fingerprint()?) {
        true => true,
        false => {
            info(app, "CFBundleVersion").as_deref() == Some(beacon_proto::VERSION)
                && has_developer_id(app).await
        }
    })
}

/// Only such a signature keeps the app's permissions across upgrades, so it is never replaced.
async fn has_developer_id(app: &Path) -> bool {
    program::run(
        "codesign",
        &["--verify".as_ref(), "-R=anchor apple generic".as_ref(), app.as_os_str()],
    )
    .await
    .is_ok()
}

/// The signed app that a release brings with it.
fn bundled() -> Option<PathBuf> {
    let app = beacon_system::start::sibling("beacon")
        .ok()?
        .parent()?
        .with_file_name("libexec/Beacon.app");
    (is_ours(&app) && info(&app, "CFBundleVersion").as_deref() == Some(beacon_proto::VERSION))
        .then_some(app)
}

fn log(paths: &Paths) -> PathBuf {
    paths.state.join("tray.log")
}

/// Since it was last started by the installer.
pub fn last_words(paths: &Paths) -> Option<String> {
    let log = fs::read(log(paths)).ok()?;
    Some(text::fit(String::from_utf8_lossy(&log).trim().lines().next_back()?, 200))
}

/// An app that is current and whole is left alone: macOS ties permissions to its signature.
pub async fn plan_app(plan: &mut Plan<'_>) -> Result {
    match destination(plan.paths) {
        Some(app) if is_current(&app, plan.paths).await? && verify(&app).await.is_ok() => {}
        Some(app) => plan.announce(app, Change::Write),
        None => plan.warn(
            "another app is called Beacon.app, so there is no menu-bar app; rename it and run this again",
        ),
    }
    Ok(())
}

pub fn plan_login(plan: &mut Plan) -> Result {
    let Some(app) = destination(plan.paths) else { return Ok(()) };
    let mut variables = super::path_variables();
    variables.push(("HOME", plan.paths.home.to_string_lossy().into_owned()));
    variables.extend(std::env::var("PATH").map(|path| ("PATH", path)));
    let definition = JOB.definition(&executable(&app), &variables, &log(plan.paths), true);
    plan.write_own(JOB.file(plan.paths), Some(definition))
}

pub fn plan_removal(plan: &mut Plan) -> Result {
    for app in places(plan.paths).into_iter().filter(|app| is_ours(app)) {
        plan.announce(app, Change::Remove);
    }
    plan.write_own(JOB.file(plan.paths), None)
}

pub async fn install_app(plan: &mut Plan<'_>) {
    let paths = plan.paths;
    let Some(app) = destination(paths) else { return };
    if let Err(error) = link_programs(paths) {
        plan.warn(format!("the app may not find the daemon: {}", error.message));
    }
    if !plan.changes(&app) {
        return;
    }
    if let Err(error) = build(&app, paths).await {
        return plan.retract(&app, format!("{} was not built: {error}", app.display()));
    }
    if let Err(error) = lsregister(paths, "-f", &app).await {
        plan.warn(format!("beacon:// links may not work until the app has been opened: {error}"));
    }
}

fn link_programs(paths: &Paths) -> Result {
    let program = tray::program()?;
    let link = programs_link(paths);
    files::create_private_dir(&paths.state)?;
    files::remove_optional(&link)?;
    Ok(std::os::unix::fs::symlink(program.parent().unwrap_or(&program), link)?)
}

/// The old app goes only once the new one is whole and signed.
async fn build(app: &Path, paths: &Paths) -> Step {
    let draft = app.with_file_name(format!(".Beacon-{}.app", std::process::id()));
    let replace = async {
        match bundled() {
            Some(signed) => drop(program::run("ditto", &[&signed, &draft]).await?),
            None => tray::write("--write-app", &draft).await?,
        }
        tray::quit().await?;
        if is_ours(app) {
            fs::remove_dir_all(app).map_err(|error| error.to_string())?;
        }
        fs::rename(&draft, app).map_err(|error| error.to_string())
    };
    replace.await.inspect_err(|_| drop(fs::remove_dir_all(&draft)))?;
    let record = fingerprint().map(|new| Record { app_sha256: Some(new), ..Record::load(paths) });
    record.and_then(|record| record.save(paths)).map_err(|error| error.message)
}

pub async fn remove_app(plan: &mut Plan<'_>) {
    let paths = plan.paths;
    if plan.changes(&JOB.file(paths))
        && let Err(error) = JOB.unload().await
    {
        plan.warn(error);
    }
    for app in places(paths).into_iter().filter(|app| is_ours(app)) {
        let _ = lsregister(paths, "-u", &app).await;
        if let Err(error) = fs::remove_dir_all(&app) {
            plan.retract(&app, format!("{}: {error}", app.display()));
        }
    }
    let _ = files::remove_optional(&programs_link(paths));
}

/// Gives whether there is a desktop to run it on.
pub async fn start_tray(plan: &Plan<'_>) -> Step<bool> {
    if installed(plan.paths).is_none() {
        return Err("there is no app to start".to_owned());
    }
    if !launchd::is_available().await {
        return Ok(false);
    }
    let is_settled = !plan.changes(&JOB.file(plan.paths)) && JOB.is_loaded().await;
    if !is_settled || tray::pid().await.is_none() {
        // One that was started by hand would keep the lock.
        tray::quit().await?;
        let _ = files::remove_optional(&log(plan.paths));
        JOB.load(plan.paths).await?;
    }
    let began = Instant::now();
    while tray::pid().await.is_none() {
        if began.elapsed() > START_DEADLINE {
            return Err(last_words(plan.paths)
                .unwrap_or("launchd took its job, and nothing runs".to_owned()));
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(true)
}

pub async fn check_app(paths: &Paths) -> Finding {
    let Some(app) = installed(paths) else {
        return Finding::notice("app", "Beacon.app is not installed, so banners have no buttons")
            .with_fix(REINSTALL);
    };
    if !is_current(&app, paths).await.unwrap_or_default() {
        Finding::fault("app", format!("{} is not the installed version", app.display()), REINSTALL)
    } else if let Err(error) = verify(&app).await {
        Finding::fault("app", format!("its signature is broken: {error}"), REINSTALL)
    } else {
        Finding::ok("app", app.display().to_string())
    }
}

async fn verify(app: &Path) -> Step {
    program::run("codesign", &["--verify".as_ref(), app.as_os_str()]).await.map(drop)
}

async fn lsregister(paths: &Paths, flag: &str, app: &Path) -> Step {
    let lsregister = if is_real_home(paths) { LSREGISTER } else { "lsregister" };
    program::run(lsregister, &[flag.as_ref(), app.as_os_str()]).await.map(drop)
}
