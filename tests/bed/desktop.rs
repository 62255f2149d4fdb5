//! A real session bus, X server and notification server.

use std::process::Stdio;

use super::{Bed, Running, run, until};

const BUS: &str = r#"<busconfig><type>session</type><listen>ADDRESS</listen>
<policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>"#;
const DUNST: &str = "[global]\norigin = top-left\noffset = 0x0\nwidth = 400\nmarkup = full\nfont = DejaVu Sans 11\n\
    mouse_left_click = do_action\ndmenu = /bin/grep Mark\nignore_dbusclose = false\n\
    [urgency_normal]\ntimeout = 0\n";

pub struct Desktop<'a> {
    pub bed: &'a Bed,
    pub display: String,
    _processes: Vec<Running>,
}

impl Bed {
    pub fn bus(&self) -> Running {
        self.write("tmp/bus.conf", BUS.replace("ADDRESS", &self.env["DBUS_SESSION_BUS_ADDRESS"]));
        let log = std::fs::File::create(self.path("tmp/bus.log")).unwrap();
        let mut bus = self.command("dbus-daemon");
        bus.args(["--nofork", "--print-address", "--config-file", &self.text("tmp/bus.conf")]);
        let bus = Running(bus.stdout(log).stderr(Stdio::null()).spawn().unwrap());
        until(|| self.read("tmp/bus.log"), |log| !log.is_empty());
        bus
    }

    pub fn desktop(&self) -> Desktop<'_> {
        self.write("tmp/dunstrc", DUNST);
        // Tests in other network namespaces share the X socket folder, and cannot see each other.
        let display = format!(":{}", fastrand::u32(1000..50_000));
        let start = |program: &str, arguments: &[&str]| {
            let log = std::fs::File::create(self.path(&format!("tmp/{program}.log"))).unwrap();
            let mut command = self.command(program);
            Running(
                command
                    .args(arguments)
                    .env("DISPLAY", &display)
                    .stdout(log)
                    .stderr(Stdio::null())
                    .spawn()
                    .unwrap(),
            )
        };
        let printed = |program: &str| {
            until(|| self.read(&format!("tmp/{program}.log")), |log| !log.is_empty())
        };
        let bus = self.bus();
        let x = start(
            "Xvfb",
            &[
                &display,
                "-displayfd",
                "1",
                "-screen",
                "0",
                "1280x800x24",
                "-nolisten",
                "tcp",
                "-noreset",
            ],
        );

        printed("Xvfb");
        let monitor = start("dbus-monitor", &["--session", "member=Notify", "member=Mark"]);
        printed("dbus-monitor");
        let dunst = start("dunst", &["-config", &self.text("tmp/dunstrc")]);
        let desktop = Desktop { bed: self, display, _processes: vec![dunst, monitor, x, bus] };
        until(|| desktop.shown(), Option::is_some);
        desktop
    }
}

impl Desktop<'_> {
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        run(self.bed.command(program).args(arguments).env("DISPLAY", &self.display), b"").out
    }

    /// Starts a program on this display.
    pub fn start(&self, program: &str, arguments: &[&str]) -> Running {
        let mut command = self.bed.command(program);
        command
            .args(arguments)
            .env("DISPLAY", &self.display)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Running(command.spawn().unwrap())
    }

    pub fn window_manager(&self) -> Running {
        let openbox = self
            .start("openbox", &["--startup", &format!("touch {}", self.bed.text("tmp/managed"))]);
        until(|| self.bed.path("tmp/managed").exists(), |ready| *ready);
        openbox
    }

    /// A real terminal window that runs this command, once it is in front.
    pub fn xterm(&self, title: &str, command: &str) -> Running {
        let xterm = self.start(
            "xterm",
            &["-T", title, "-geometry", "80x24+500+400", "-e", "sh", "-c", command],
        );
        until(|| self.front(), |front| front == title);
        xterm
    }

    /// The title of the window that has the focus.
    pub fn front(&self) -> String {
        self.run("xdotool", &["getactivewindow", "getwindowname"]).trim().to_owned()
    }

    /// Each call that asked for a banner, as the bus carried it.
    pub fn banners(&self) -> Vec<String> {
        // The bus keeps order, so once this mark is in the log, all that came before it is whole.
        let path = format!("/mark{:016x}", fastrand::u64(..));
        self.run("dbus-send", &["--session", &path, "dev.beacon.Test.Mark"]);
        let log = until(|| self.bed.read("tmp/dbus-monitor.log"), |log| log.contains(&path));
        let lines = log.lines().take_while(|line| !line.contains(&path));
        let calls = Vec::from_iter(lines.filter(|line| !line.ends_with("member=Mark"))).join("\n");
        calls.split("member=Notify\n").skip(1).map(str::to_owned).collect()
    }

    /// How many are on the screen.
    pub fn shown(&self) -> Option<u32> {
        self.run("dunstctl", &["count", "displayed"]).trim().parse().ok()
    }

    /// Clicks the top banner with the mouse, until it goes.
    pub fn click(&self) {
        self.until_dealt_with("xdotool", &["mousemove", "60", "20", "click", "1"]);
    }

    pub fn choose_acknowledge(&self) {
        self.until_dealt_with("dunstctl", &["context"]);
    }

    fn until_dealt_with(&self, program: &str, arguments: &[&str]) {
        until(|| self.shown(), |shown| *shown == Some(1));
        // Another banner may follow at once, to say what came of it.
        let before = self.banners().len();
        let is_gone = || self.shown() == Some(0) || self.banners().len() > before;
        until(|| (self.run(program, arguments), is_gone()), |(_, is_gone)| *is_gone);
    }
}
