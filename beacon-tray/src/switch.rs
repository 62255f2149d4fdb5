//! The settings that are on or off, as the menu and the window name them.

use beacon_proto::v1::Settings;

use crate::daemon::Call;

pub struct Switch {
    pub label: &'static str,
    pub about: &'static str,
    field: fn(&mut Settings) -> &mut Option<bool>,
}

pub const KINDS: [Switch; 5] = [
    Switch {
        label: "Needs attention",
        about: "An agent asks for a permission, an answer or a plan's approval.",
        field: |settings| &mut settings.alert_attention,
    },
    Switch {
        label: "Ready",
        about: "A turn has finished.",
        field: |settings| &mut settings.alert_ready,
    },
    Switch {
        label: "Failed",
        about: "A turn has ended in an error.",
        field: |settings| &mut settings.alert_failed,
    },
    Switch {
        label: "Started",
        about: "A turn has begun.",
        field: |settings| &mut settings.alert_start,
    },
    Switch {
        label: "Background",
        about: "An agent is back at its prompt, with work still running.",
        field: |settings| &mut settings.alert_background,
    },
];

pub const BANNER_OPTIONS: [Switch; 2] = [
    Switch {
        label: "Sound",
        about: "Play a sound with each banner.",
        field: |settings| &mut settings.sound,
    },
    Switch {
        label: "Skip the watched pane",
        about: "No banner for the pane that you are looking at. It stays unread.",
        field: |settings| &mut settings.skip_watched,
    },
];

pub const PREVIEWS: Switch = Switch {
    label: "Previews",
    about: "Let prompts, commands and titles reach banners and the database.",
    field: |settings| &mut settings.previews,
};

impl Switch {
    pub fn is_on(&self, mut settings: Settings) -> bool {
        (self.field)(&mut settings).unwrap_or_default()
    }

    /// Names only this setting, so that it undoes no change made elsewhere.
    pub fn flip(&self, settings: Settings) -> Call {
        let mut change = Settings::default();
        *(self.field)(&mut change) = Some(!self.is_on(settings));
        Call::Change(change)
    }
}
