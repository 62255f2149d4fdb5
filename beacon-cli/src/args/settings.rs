//! The arguments of the commands that change settings.

use std::path::PathBuf;

use clap::Subcommand;

#[derive(Debug, Subcommand)]
pub enum ConfigCommand {
    /// Print where the settings file is
    Path,
    /// Print a setting, or all of them
    Get {
        /// Such as alerts.ready
        key: Option<String>,
    },
    /// Check a value and store it. The file's comments are kept
    Set {
        /// Such as `answering true`. Several pairs are set together
        #[arg(required = true, value_name = "KEY VALUE")]
        pairs: Vec<String>,
    },
    /// Put a setting back to its default
    Unset {
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<String>,
    },
    /// Open the file in $VISUAL or $EDITOR, and check it afterwards
    Edit,
}

#[derive(Debug, Subcommand)]
pub enum PhoneCommand {
    /// Set up an ntfy topic, show its QR code, and send a test
    Add {
        /// Your own server, with or without a topic. Without it, a new topic on ntfy.sh
        url: Option<String>,
        /// A file that holds the server's access token
        #[arg(long, value_name = "FILE")]
        token_file: Option<PathBuf>,
    },
    /// Stop sending alerts to the phone
    Remove,
}

#[derive(Debug, Subcommand)]
pub enum WebCommand {
    /// Serve the page on this machine's loopback address
    On {
        /// In place of 7433, or of the one that you gave last
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        /// The address by which the phone reaches it, such as https://desk.example.ts.net
        #[arg(long)]
        url: Option<String>,
    },
    /// Close its port
    Off,
    /// Show a QR code that lets one device in
    Pair,
    /// List the paired devices
    Devices,
    /// Cut a device off at once
    Revoke {
        /// Its id or its name
        device: String,
    },
}
