//! A real `sshd` on loopback, which logs in to another bed.

use std::process::Stdio;

use beacon_system::process;

use super::{Bed, Running, run, until};

pub struct Sshd<'a> {
    near: &'a Bed,
    _server: Running,
}

impl Bed {
    /// Makes `far` reachable from this bed's `ssh` as `host`. Beacon is off the `PATH` there, and the
    /// login prints a greeting.
    pub fn reach<'a>(&'a self, far: &Bed, host: &str) -> Sshd<'a> {
        for key in [far.text("tmp/host_key"), self.text(&format!("tmp/{host}.key"))] {
            assert_eq!(
                run(
                    self.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &key]),
                    b""
                )
                .code,
                0
            );
        }
        std::fs::create_dir_all(far.path("home/.cargo")).unwrap();
        std::os::unix::fs::symlink(far.path("bin"), far.path("home/.cargo/bin")).unwrap();
        let variables: Vec<_> =
            far.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
        far.script("login", &format!("echo 'Welcome to {host}'; printf 'no line end'\nexec env -i {} PATH=/usr/bin:/bin sh -c \"$SSH_ORIGINAL_COMMAND\"", variables.join(" ")));
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (far_root, near_root) = (far.text(""), self.text(""));
        far.write("tmp/sshd_config", format!(
"ListenAddress 127.0.0.1:{port}\nHostKey {far_root}tmp/host_key\nAuthorizedKeysFile {near_root}tmp/{host}.key.pub\nPidFile none\n\
StrictModes no\nUsePAM no\nPermitUserRC no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n\
SetEnv HOME={far_root}home\nForceCommand {far_root}bin/login\n"));
        self.write(
            &format!("tmp/{host}.known"),
            format!("[127.0.0.1]:{port} {}", far.read("tmp/host_key.pub")),
        );
        self.write("tmp/ssh_config", format!(
"{}Host {host}\nHostName 127.0.0.1\nPort {port}\nIdentityFile {near_root}tmp/{host}.key\nIdentitiesOnly yes\n\
UserKnownHostsFile {near_root}tmp/{host}.known\nGlobalKnownHostsFile /dev/null\n", self.read("tmp/ssh_config")));
        // `ssh` takes its home from the password file, so it is told to read nothing there.
        self.script("ssh", &format!("[ -e {near_root}tmp/cut ] && echo 'Network is unreachable' >&2 && exit 255\nexec /usr/bin/ssh -F {near_root}tmp/ssh_config \"$@\""));
        let mut sshd = far.command("/usr/sbin/sshd");
        sshd.args(["-D", "-E", &far.text("tmp/sshd.log"), "-f", &far.text("tmp/sshd_config")])
            .stderr(Stdio::null());
        let server = Running(sshd.spawn().unwrap());
        until(|| far.read("tmp/sshd.log"), |log| log.contains("listening"));
        Sshd { near: self, _server: server }
    }
}

impl Sshd<'_> {
    /// The pids of the `ssh` processes that the near daemon runs.
    pub fn links(&self) -> Vec<u32> {
        let is_ssh =
            |pid: &u32| process::executable(*pid).is_some_and(|program| program.ends_with("ssh"));
        process::children(self.near.daemon_pid()).into_iter().filter(is_ssh).collect()
    }

    pub fn cut(&self) {
        self.near.write("tmp/cut", "");
        self.links().into_iter().for_each(|pid| super::signal(pid, rustix::process::Signal::KILL));
    }

    pub fn mend(&self) {
        std::fs::remove_file(self.near.path("tmp/cut")).unwrap();
    }
}
