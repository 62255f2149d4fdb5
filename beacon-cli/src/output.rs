//! Writes to the terminal: colour only where there is one, and a quiet end on a closed pipe.

use std::io::Write;

use anstyle::Style;
use beacon_proto::v1::{Finding, Severity, State};
use beacon_system::text;
use serde::Serialize;

pub mod styles {
    use anstyle::{AnsiColor, Style};

    pub const STRONG: Style = Style::new().bold();
    pub const FAINT: Style = Style::new().dimmed();
    pub const GOOD: Style = AnsiColor::Green.on_default();
    pub const NOTICE: Style = AnsiColor::Yellow.on_default();
    pub const BAD: Style = AnsiColor::Red.on_default();
    pub const FAULT: Style = BAD.bold();
    pub const BUSY: Style = AnsiColor::BrightBlue.on_default();
}

pub fn say(line: impl AsRef<str>) {
    match writeln!(anstream::stdout(), "{}", line.as_ref()) {
        Ok(()) => {}
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => std::process::exit(0),
        Err(error) => {
            complain(&format!("error: cannot write the output: {error}"));
            std::process::exit(1);
        }
    }
}

pub fn complain(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub fn json(value: &impl Serialize) {
    say(to_json(value));
}

pub fn to_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("strings and numbers always serialise");
    // JSON escapes the lower control characters, and a terminal obeys the upper ones too.
    let escape =
        |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    if json.contains(char::is_control) { json.chars().map(escape).collect() } else { json }
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub fn state_style(state: State) -> Style {
    match state {
        State::Attention => styles::NOTICE.bold(),
        State::Failed => styles::FAULT,
        State::Ready => styles::GOOD,
        State::Working | State::Background => styles::BUSY,
        _ => styles::FAINT,
    }
}

/// The terminal's width, or 80 for a pipe.
pub fn columns() -> usize {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok().filter(|size| size.ws_col > 0);
    size.map_or(80, |size| size.ws_col.into())
}

pub fn qr_code(text: &str) {
    // A camera needs dark on light, whatever the terminal's theme.
    let ink = anstyle::Ansi256Color(16).on(anstyle::Ansi256Color(231));
    if let Ok(code) = qrcode::QrCode::new(text) {
        let picture = code.render::<qrcode::render::unicode::Dense1x2>().build();
        picture.lines().for_each(|line| say(paint(ink, line)));
    }
}

pub fn findings(findings: &[Finding]) {
    for finding in findings {
        let style = match finding.severity() {
            Severity::Fault => styles::FAULT,
            Severity::Notice => styles::NOTICE,
            Severity::Ok | Severity::Unspecified => styles::GOOD,
        };
        let severity = paint(style, &text::pad(&finding.severity().word(), 6));
        say(format!(
            "{severity}  {}  {}",
            text::pad(&finding.part, 8),
            text::line(&finding.message)
        ));
        if let Some(fix) = &finding.fix {
            say(format!("{:18}{} {}", "", paint(styles::STRONG, "fix:"), text::line(fix)));
        }
    }
}

pub fn findings_json(findings: &[Finding]) -> Vec<serde_json::Value> {
    let json = |finding: &Finding| {
        serde_json::json!({
            "part": finding.part, "severity": finding.severity().word(),
            "message": finding.message, "fix": finding.fix,
        })
    };
    findings.iter().map(json).collect()
}

pub fn warn(warning: &str) {
    complain(&format!("{} {}", paint(styles::NOTICE, "warning:"), text::printable(warning)));
}
