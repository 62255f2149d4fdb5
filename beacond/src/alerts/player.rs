//! Which sound each kind of alert has, and playing it where the banner does not.

use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_agents::kit::folder::{entries, is_file};
use beacon_core::AlertKind;
use beacon_proto::v1::Finding;
use beacon_system::files;
use tokio::process::Command;

use crate::base::{blocking, child};
use crate::config::Config;

const LONGEST: Duration = Duration::from_secs(10);
/// Each is tried in turn, since one may be installed without its sound server.
const PLAYERS: &[&[&str]] = if cfg!(target_os = "macos") {
    &[&["afplay"]]
} else {
    &[
        &["pw-play"],
        &["paplay"],
        &["canberra-gtk-play", "-f"],
        &["ffplay", "-nodisp", "-autoexit"],
        &["mpv", "--no-video"],
        &["aplay", "-q"],
    ]
};
const SAMPLE_RATE: u32 = 22_050;

#[derive(Clone)]
pub struct Sound {
    kind: AlertKind,
    /// A system sound's name, or a file's absolute path.
    pub name: String,
}

impl Sound {
    /// `None` if it is switched off.
    pub fn of(kind: AlertKind, config: &Config) -> Option<Sound> {
        let [on_macos, on_linux] = match kind {
            AlertKind::Attention => ["Funk", "message-new-instant"],
            AlertKind::Ready => ["Glass", "complete"],
            AlertKind::Failed => ["Basso", "dialog-error"],
            AlertKind::Start | AlertKind::Background => ["Pop", "bell"],
        };
        let usual = if cfg!(target_os = "macos") { on_macos } else { on_linux };
        let name = config.alerts.sounds.of(kind).unwrap_or(usual).trim();
        let file = || {
            std::env::home_dir().unwrap_or_default().join(name.strip_prefix("~/").unwrap_or(name))
        };
        let name = if name.contains('/') {
            file().to_string_lossy().into_owned()
        } else {
            name.to_owned()
        };
        (!name.is_empty() && !name.eq_ignore_ascii_case("off")).then_some(Sound { kind, name })
    }

    pub fn is_file(&self) -> bool {
        self.name.starts_with('/')
    }

    /// Beacon's own tone, which is written into `state`, stands in for one that is missing.
    pub async fn play(self, state: PathBuf) {
        let own = state.join(format!("{}.wav", self.kind.word()));
        let kind = self.kind;
        let file = match self.file().await {
            Some(file) => file,
            None => {
                let _ = blocking::look(&own, move |own| files::replace(own, &tone(kind))).await;
                own
            }
        };
        // aplay would make noise of any other format.
        let is_wave = file.extension().is_some_and(|end| end.eq_ignore_ascii_case("wav"));
        for player in PLAYERS.iter().filter(|player| is_wave || player[0] != "aplay") {
            let played =
                child::output(Command::new(player[0]).args(&player[1..]).arg(&file), LONGEST).await;
            if matches!(played, Ok(_) | Err(child::Error::TimedOut(_))) {
                return;
            }
        }
    }

    async fn file(&self) -> Option<PathBuf> {
        if self.is_file() {
            return blocking::look(self.name.as_ref(), |file| {
                Ok(is_file(file).then(|| file.to_owned()))
            })
            .await
            .ok()?;
        }
        let home = std::env::home_dir().unwrap_or_default();
        let name = self.name.clone();
        let find = move |home: &Path| {
            let shared =
                std::env::var_os("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
            let data =
                [home.join(".local/share")].into_iter().chain(std::env::split_paths(&shared));
            let themes = data
                .flat_map(|data| entries(&data.join("sounds")))
                .map(|theme| theme.join("stereo"));
            let folders =
                themes.chain([home.join("Library/Sounds"), "/System/Library/Sounds".into()]);
            Ok(folders
                .flat_map(|folder| entries(&folder))
                .find(|file| file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(&name))))
        };
        blocking::look(&home, find).await.ok()?
    }
}

/// Two fading notes as a WAV file: rising for a request, and falling for an answer.
fn tone(kind: AlertKind) -> Vec<u8> {
    let notes: [f32; 2] = match kind {
        AlertKind::Attention => [660.0, 990.0],
        AlertKind::Ready => [784.0, 523.0],
        AlertKind::Failed => [311.0, 233.0],
        AlertKind::Start | AlertKind::Background => [523.0, 523.0],
    };
    let sample = |hertz: f32, index: u32| {
        let seconds = index as f32 / SAMPLE_RATE as f32;
        (((seconds * hertz * std::f32::consts::TAU).sin() * (-20.0 * seconds).exp() * 9000.0)
            as i16)
            .to_le_bytes()
    };
    let data = Vec::from_iter(
        notes
            .into_iter()
            .flat_map(|hertz| (0..SAMPLE_RATE / 5).flat_map(move |index| sample(hertz, index))),
    );
    let length = data.len() as u32;
    // PCM, one channel, 16 bits.
    let format =
        [16, 0x0001_0001, SAMPLE_RATE, SAMPLE_RATE * 2, 0x0010_0002].map(u32::to_le_bytes).concat();
    [
        b"RIFF",
        &(length + 36).to_le_bytes()[..],
        b"WAVEfmt ",
        &format,
        b"data",
        &length.to_le_bytes(),
        &data,
    ]
    .concat()
}

/// `server_plays` says that the banners bring their own sound.
pub async fn probe(config: &Config, server_plays: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for kind in
        config.policy().alerts.into_iter().filter(|kind| config.alerts.sounds.of(*kind).is_some())
    {
        if let Some(sound) = Sound::of(kind, config)
            && sound.file().await.is_none()
        {
            findings.push(
                Finding::notice("sounds", format!("the sound `{}` was not found", sound.name))
                    .with_fix(format!(
                        "run `beacon config set alerts.sounds.{} NAME_OR_FILE`",
                        kind.word()
                    )),
            );
        }
    }
    let mut has_player = server_plays;
    for player in PLAYERS {
        has_player = has_player || blocking::find_own_program(player[0]).await.is_ok();
    }
    findings.extend((!has_player).then(|| {
        Finding::notice("sounds", "the notification server plays none, and no player is installed")
            .with_fix("install pw-play, paplay or aplay")
    }));
    findings
}
