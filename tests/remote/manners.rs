//! A link under the user's own ssh settings, which it must neither trip over nor harm.

use std::process::Stdio;

use super::beds;
use crate::bed::{Bed, Running, until};

fn set(near: &Bed, settings: &str) {
    near.write("tmp/ssh_config", format!("{settings}\n{}", near.read("tmp/ssh_config")));
}

fn share_connections(near: &Bed) {
    set(near, &format!("ControlMaster auto\nControlPath {}-%n", near.text("tmp/mux")));
}

#[test]
fn no_ssh_setting_breaks_a_link_or_hides_why_there_is_none() {
    let (near, far) = beds();
    let _sshd = near.reach(&far, "dev");
    share_connections(&near);
    set(
        &near,
        "IgnoreUnknown UseKeychain\nUseKeychain yes\nControlPersist 5\nRequestTTY force\nSessionType none\n\
        StdinNull yes\nForkAfterAuthentication yes\nRemoteCommand exit\nLogLevel QUIET",
    );
    far.report("there", "working");
    assert!(near.ok(&["remote", "add", "dev"]).starts_with("dev: live, 1 session"));
    assert!(!near.path("tmp/mux-dev").exists());
    near.write("tmp/dev.key.pub", "");
    assert!(near.fails(&["remote", "add", "dev"]).contains("accepts no key"));
}

#[test]
fn the_users_login_to_a_host_or_its_jump_host_ends_while_the_link_stays() {
    for proxy in [
        "ProxyJump none",
        "ProxyJump gate",
        "ProxyJump gate,gate",
        "ProxyCommand ssh -W %h:%p gate",
    ] {
        let ((near, far), gate) = (beds(), Bed::new());
        let _sshds = [near.reach(&far, "dev"), near.reach(&gate, "gate")];
        set(&near, &format!("Host dev\n{proxy}"));
        share_connections(&near);
        let host = if proxy.ends_with("none") { "dev" } else { "gate" };
        let mut ssh = near.command("ssh");
        ssh.args([host, "cat"]).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut login = Running(ssh.spawn().unwrap());
        until(|| near.path(&format!("tmp/mux-{host}")).exists(), |is_shared| *is_shared);
        near.ok(&["remote", "add", "dev"]);
        drop(login.0.stdin.take());
        assert_eq!(login.code(), Some(0), "{proxy}");
        far.report("there", "working");
        near.until_state("there", "working");
    }
}

#[test]
fn a_host_that_takes_no_key_is_reached_through_a_login_in_the_background() {
    let (near, far) = beds();
    let _sshd = near.reach(&far, "dev");
    share_connections(&near);
    near.sh("ssh -o ControlPersist=60 dev true >/dev/null 2>&1");
    near.write("tmp/dev.key.pub", "");
    assert!(near.ok(&["remote", "add", "dev"]).starts_with("dev: live"));
    near.sh("ssh -O exit dev");
}

#[test]
fn neither_more_hosts_nor_a_restart_repeat_a_refused_login_at_once() {
    let (near, far) = (Bed::new(), Bed::started());
    let _sshd = near.reach(&far, "dev");
    near.ok(&["daemon", "start"]);
    near.ok(&["remote", "add", "dev"]);
    near.ok(&["daemon", "stop"]);
    near.write("tmp/ssh_config", near.read("tmp/ssh_config").replace("Host dev", "Host *"));
    let settings = near.read("beacon/config.toml");
    let host = &settings[settings.find("[[").unwrap()..];
    near.write("beacon/config.toml", format!("{settings}\n{}", host.replace("dev", "two")));
    near.write("tmp/dev.key.pub", "");
    let ssh = near.read("bin/ssh");
    let note = format!("case \"$*\" in *bridge*) date +%s >> {};; esac", near.text("tmp/logins"));
    near.script("ssh", &format!("{note}\n{ssh}"));

    near.ok(&["daemon", "start"]);
    until(|| near.read("beacon/ssh-refused"), |server| !server.is_empty());
    near.ok(&["daemon", "restart"]);
    let logins = || Vec::from_iter(near.read("tmp/logins").lines().flat_map(str::parse::<u64>));
    let times = until(logins, |times| times.len() > 1);
    assert!(times[1] - times[0] >= 14, "{times:?}");
}
