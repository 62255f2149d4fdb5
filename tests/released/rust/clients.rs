//! `beacon-cli`, `beacon-tui` and `beacon-tray`.

use std::fmt::Debug;
use std::io;
use std::process::ExitCode;

use beacon_proto::Paths;
use beacon_proto::v1::{Banner, BannerEvent, Caller};
use beacon_tray::banners::{self, Center};
use tokio::sync::mpsc::UnboundedReceiver;

#[derive(Clone)]
struct Banners;

impl Center for Banners {
    async fn is_permitted(&self) -> bool {
        false
    }
    async fn show(&self, _: &Banner) -> bool {
        false
    }
    fn withdraw(&self, _: &str) {}
    fn complain(&self, _: &str) {}
}

fn cli() {
    let _: fn() -> ExitCode = beacon_cli::main;
    implements!(beacon_cli::Cli: Debug, clap::Parser, clap::Args);
}

fn tui() {
    let _ = async |paths: &Paths, caller: Caller, agents: Vec<String>| {
        let _: io::Result<()> = beacon_tui::run(paths, caller, agents).await;
    };
}

fn tray() {
    let _: fn() -> ExitCode = beacon_tray::main;
    implements!(banners::Cue: Debug);
    let _: [banners::Cue; _] = [banners::Cue::Look];
    let _: fn(String, BannerEvent) -> banners::Cue = banners::Cue::Clicked;
    let _ = async |paths: Paths, center: Banners, cues: UnboundedReceiver<banners::Cue>| {
        banners::present(paths, center, cues).await
    };
}
