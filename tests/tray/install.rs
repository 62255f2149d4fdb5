//! What `beacon install` does for the desktop: Linux's for real, and macOS's with recorders.

use plist::{Dictionary, Value};
use serde_json::json;

use super::rig::Closer;
use crate::bed::{Bed, run};

const AUTOSTART: &str = "home/.config/autostart/dev.beacon.Beacon.desktop";
const LAUNCHER: &str = "home/.local/share/applications/dev.beacon.Beacon.desktop";
const ICON: &str = "home/.local/share/icons/hicolor/256x256/apps/dev.beacon.Beacon.png";
const APP: &str = "home/Applications/Beacon.app";
const AGENT: &str = "home/Library/LaunchAgents/dev.beacon.tray.plist";

#[test]
fn on_linux_the_tray_starts_now_and_at_login_and_goes_with_uninstall() {
    let mut bed = Bed::new();
    bed.env.insert("BEACON_HOME", bed.text("a \"b\" $c \\ 100%"));
    let (desktop, _closer) = (bed.desktop(), Closer(&bed));
    let pid = || desktop.run("beacon-tray", &["--pid"]);
    desktop.run("beacon", &["install", "--apply", "--no-service"]);
    assert_eq!(
        [AUTOSTART, LAUNCHER, ICON].map(|file| bed.path(file).exists()),
        [false, true, true]
    );
    assert!(desktop.run("beacon", &["doctor"]).contains("not running; it does not start at login"));

    assert!(desktop.run("beacon", &["install", "--apply"]).contains("The tray is running"));
    let first = pid();
    assert!(desktop.run("beacon", &["install", "--apply"]).contains("Nothing to change"));
    let doctor = desktop.run("beacon", &["doctor"]);
    assert!(
        doctor.contains(&format!("running as pid {}; it starts at login", first.trim())),
        "{doctor}"
    );
    assert!(doctor.contains("no panel here shows tray icons"), "{doctor}");
    let valid = run(
        bed.command("desktop-file-validate").args([bed.path(AUTOSTART), bed.path(LAUNCHER)]),
        b"",
    );
    assert_eq!((valid.code, &*valid.out), (0, ""));

    // A login has none of Beacon's variables, so the entry must carry the awkward home.
    desktop.run("beacon-tray", &["--quit"]);
    let _login =
        desktop.start("env", &["-u", "BEACON_HOME", "gio", "launch", &bed.text(AUTOSTART)]);
    crate::bed::until(pid, |pid| !pid.is_empty() && *pid != first);

    bed.ok(&["uninstall", "--apply"]);
    assert_eq!([AUTOSTART, LAUNCHER, ICON].map(|file| bed.path(file).exists()), [false; 3]);
    assert_eq!(pid(), "");
}

fn mac() -> Bed {
    let mut bed = Bed::new();
    bed.env.insert("BEACON_TEST_MAC_APP", "1".to_owned());
    for tool in ["launchctl", "codesign", "lsregister"] {
        // The app counts as signed ad hoc, unless there is a file of this name.
        bed.script(tool, &format!("echo \"{tool} $*\" >> ~/asked; [ \"$2\" != '-R=anchor apple generic' ] || [ -e ~/notarized ]"));
    }
    bed
}

fn plist(bed: &Bed, file: &str) -> Dictionary {
    Value::from_file(bed.path(file)).unwrap().into_dictionary().unwrap()
}

#[test]
fn the_mac_app_is_built_signed_registered_started_and_removed() {
    let bed = mac();
    let (app, domain) = (bed.text(APP), beacon_system::start::launchd_domain());
    assert!(
        bed.ok(&["install"]).contains(&format!("Would write {app}")) && !bed.path(APP).exists()
    );
    assert!(bed.beacon(&["install", "--apply"]).err.contains("the tray did not start"));
    let asked = bed.read("home/asked");
    let steps = [
        "codesign --force --sign - --identifier dev.beacon.Beacon ",
        &format!("lsregister -f {app}\n"),
        &format!("launchctl bootstrap {domain} {}\n", bed.text(AGENT)),
    ]
    .map(|step| asked.find(step));
    assert!(steps[0].is_some() && steps.is_sorted(), "{asked}");
    assert_eq!(bed.path("home/Applications").read_dir().unwrap().count(), 1);

    let (info, agent) = (plist(&bed, &format!("{APP}/Contents/Info.plist")), plist(&bed, AGENT));
    let text = |key| info[key].as_string().unwrap();
    let program = format!("{app}/Contents/MacOS/{}", text("CFBundleExecutable"));
    assert!(run(bed.command(&program).arg("--version"), b"").out.contains(text("CFBundleVersion")));
    assert!(
        bed.read(&format!("{APP}/Contents/Resources/{}.icns", text("CFBundleIconFile")))
            .starts_with("icns")
    );
    assert!(
        text("NSAppleEventsUsageDescription").contains("terminal")
            && info["LSUIElement"] == true.into()
    );
    let scheme = info["CFBundleURLTypes"].as_array().unwrap()[0].as_dictionary().unwrap();
    let list = |item: &str| Value::Array(vec![item.into()]);
    assert_eq!(scheme["CFBundleURLSchemes"], list("beacon"));
    assert_eq!(agent["ProgramArguments"], list(&program));
    assert_eq!(agent["AssociatedBundleIdentifiers"], list(text("CFBundleIdentifier")));
    assert_eq!(agent["LimitLoadToSessionType"], "Aqua".into());

    // The app holds no daemon, and still starts one.
    let link = bed
        .command(&program)
        .arg("--follow=beacon://event/x")
        .env_remove("BEACON_NO_AUTOSTART")
        .output();
    assert!(!link.unwrap().status.success() && bed.beacon(&["ping"]).code == 0);

    // Signing again would cost the permissions that macOS has granted.
    assert_eq!(bed.json(&["install", "--apply"])["changes"], json!([]));
    assert_eq!(bed.read("home/asked").matches("--sign").count(), 1);
    assert!(bed.ok(&["doctor"]).contains(&format!("ok      app       {app}")));
    std::fs::remove_file(&program).unwrap();
    assert!(bed.beacon(&["doctor"]).out.contains("is not the installed version"));
    assert!(bed.ok(&["install", "--apply"]).contains(&format!("Wrote {app}")));

    bed.write("home/asked", "");
    bed.ok(&["uninstall", "--apply"]);
    let asked = bed.read("home/asked");
    assert!(
        asked.ends_with(&format!("bootout {domain}/dev.beacon.tray\nlsregister -u {app}\n")),
        "{asked}"
    );
    assert!(!bed.path(APP).exists() && !bed.path(AGENT).exists());
}

#[test]
fn a_notarized_app_is_copied_as_it_is_and_never_signed_again() {
    let bed = mac();
    bed.sh("cd ../bin; for name in beacon*; do cp $name copy; mv copy $name; done; beacon-tray --write-app ../libexec/Beacon.app; touch ~/notarized; rm ~/asked");
    bed.script("ditto", "mkdir -p \"${2%/*}\"; cp -R \"$1\" \"$2\"");
    assert!(bed.ok(&["install", "--apply", "--no-service"]).contains("Beacon.app"));
    bed.sh("rm -r ../libexec ../beacon/installed.json");
    assert!(!bed.ok(&["install", "--apply", "--no-service"]).contains("Beacon.app"));
    assert!(!bed.read("home/asked").contains("--sign"));
}

#[test]
fn another_app_of_that_name_is_never_touched() {
    let (bed, info) = (mac(), format!("{APP}/Contents/Info.plist"));
    let theirs = "<plist><dict><key>CFBundleIdentifier</key><string>org.example.Beacon</string></dict></plist>";
    bed.write(&info, theirs);
    assert!(bed.beacon(&["install", "--apply"]).err.contains("another app is called Beacon.app"));
    assert_eq!(run(bed.command("beacon-tray").args(["--write-app", &bed.text(APP)]), b"").code, 1);
    assert!(!bed.path(AGENT).exists());
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!((bed.read(&info), bed.read("home/asked")), (theirs.to_owned(), String::new()));
}

#[test]
fn an_app_that_cannot_be_signed_leaves_the_old_one_and_no_litter() {
    let bed = mac();
    bed.ok(&["install", "--apply", "--no-service"]);
    assert!(!bed.path(AGENT).exists() && !bed.read("home/asked").contains("launchctl"));
    bed.script("codesign", "echo 'no room' >&2; exit 1");
    let again = bed.beacon(&["install", "--apply", "--no-service"]);
    assert!(again.err.contains("no room") && !again.out.contains("Wrote"), "{again:?}");
    assert!(bed.path(APP).join("Contents/MacOS/beacon-tray").exists());
    assert_eq!(bed.path("home/Applications").read_dir().unwrap().count(), 1);
    bed.ok(&["uninstall", "--apply", "--no-service"]);
    assert!(!bed.path(APP).exists());
}
