//! Bursts, a program that presents banners, and alerts with no desktop.

use beacon_proto::v1::present_banners_response::Order;
use beacon_proto::v1::{BannerEvent, PresentBannersRequest, ReportBannerRequest, WatchRequest};
use serde_json::json;

use crate::bed::{Bed, until};

#[test]
fn a_burst_is_one_banner_and_a_restart_repeats_none() {
    let bed = Bed::new();
    let desktop = bed.desktop();
    for key in ["a", "b", "c", "d"] {
        bed.report(key, "ready");
    }
    bed.ok(&["daemon", "start"]);
    until(
        || desktop.banners(),
        |banners| banners.iter().any(|banner| banner.contains("4 agents need you")),
    );
    assert_eq!(until(|| desktop.shown(), |shown| *shown != Some(0)), Some(1));
    bed.ok(&["ack", "b"]);
    until(|| desktop.banners(), |banners| banners.last().unwrap().contains("3 agents need you"));
    desktop.choose_acknowledge();
    until(|| bed.sessions(), |sessions| sessions.iter().all(|session| session["unread"] == false));

    bed.report("a", "failed");
    until(|| bed.alerts(), |alerts| alerts.len() == 5);
    bed.ok(&["daemon", "restart"]);
    until(|| desktop.shown(), |shown| *shown == Some(0));
    assert_eq!(bed.alert_kinds().len(), 5);
    assert_eq!(desktop.banners().iter().filter(|banner| banner.contains("failed")).count(), 1);
}

#[test]
fn a_click_that_raises_no_window_says_why_once() {
    let bed = Bed::started();
    let (desktop, tmux) = (bed.desktop(), bed.tmux("default"));
    let (agent, _terminal) = (tmux.agent("claude", "api"), tmux.attach("work"));
    let remarks = || {
        desktop.banners().iter().filter(|banner| banner.contains("no window was raised")).count()
    };
    for turn in ["a", "b"] {
        agent.turn(turn);
        desktop.click();
        until(|| agent.session(), |session| session["unread"] == false);
        until(remarks, |remarks| *remarks > 0);
        desktop.run("dunstctl", &["close-all"]);
    }
    bed.alert_kinds();
    assert_eq!(remarks(), 1);
}

#[test]
fn a_presenter_takes_the_banners_unless_it_may_not_or_cannot() {
    let bed = Bed::started();
    let desktop = bed.desktop();
    bed.rpc(async |mut daemon| {
        let mut orders = daemon
            .present_banners(PresentBannersRequest { permitted: true })
            .await
            .unwrap()
            .into_inner();
        let mut next = async || orders.message().await.unwrap().unwrap().order.unwrap();
        let mut reporter = daemon.clone();
        let mut tell = async |key: &str, event: BannerEvent| {
            reporter
                .report_banner(ReportBannerRequest { key: key.to_owned(), event: event.into() })
                .await
                .unwrap()
        };
        bed.report("a", "attention");
        let Order::Show(banner) = next().await else { panic!("no banner") };
        assert_eq!((banner.title.as_str(), banner.sticky), ("home · needs attention", true));
        tell(&banner.key, BannerEvent::Shown).await;
        bed.ok(&["ack", "a"]);
        assert_eq!(next().await, Order::Withdraw(banner.key));
        assert_eq!(desktop.banners().len(), 0);

        bed.report("a", "ready");
        let Order::Show(banner) = next().await else { panic!("no banner") };
        tell(&banner.key, BannerEvent::NotShown).await;
        until(|| desktop.banners(), |banners| banners.len() == 1);
        tell(&banner.key, BannerEvent::Acknowledged).await;
        until(|| bed.session("a"), |session| session["unread"] == false);

        let _refused =
            daemon.present_banners(PresentBannersRequest { permitted: false }).await.unwrap();
        assert!(bed.ok(&["doctor"]).contains("System Settings › Notifications › Beacon"));
        bed.report("a", "failed");
        until(|| desktop.banners(), |banners| banners.len() == 2);
    });
}

#[test]
fn with_no_desktop_an_alert_from_a_hidden_pane_reaches_the_terminal() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (agent, terminal) = (tmux.agent("claude", "api"), tmux.attach("work"));
    terminal.outer.run(&["pipe-pane", "-t", "%0", &format!("cat >> {}", bed.text("tmp/screen"))]);
    for (setting, route, sent) in [
        ("OSC 9", "OSC 9", "]9;Beacon: api · ready · Claude"),
        ("osc777", "OSC 777", "]777;notify;api · ready;Claude"),
        ("osc99", "OSC 99", ":d=0;api · ready"),
        ("auto", "the bell and a tmux message", "\x07"),
    ] {
        bed.configure("", &format!("terminal = \"{setting}\""));
        assert!(bed.ok(&["doctor"]).contains(&format!("{} as {route}", terminal.name)));
        let before = bed.read("tmp/screen").len();
        agent.turn(setting);
        until(|| bed.read("tmp/screen").split_off(before), |screen| screen.contains(sent));
    }
    terminal.until_shown("Beacon: api · ready");
    bed.rpc(async |mut daemon| {
        let _mirror = daemon.watch(WatchRequest { mirror: true }).await.unwrap();
        assert!(bed.ok(&["doctor"]).contains("another host mirrors this one"));
    });
    assert_eq!(agent.session()["pane"]["id"], json!(agent.pane));
}

#[test]
fn a_click_is_heard_straight_after_the_token_that_gnome_sends_first() {
    let bed = Bed::started();
    let desktop = bed.desktop();
    let address = bed.env["DBUS_SESSION_BUS_ADDRESS"].as_str();
    let server = zbus::blocking::connection::Builder::address(address).unwrap().build().unwrap();
    for round in 0..10 {
        bed.turn("s", &round.to_string());
        until(|| bed.alerts().len(), |sent| *sent == round + 1);
        until(|| desktop.banners().len(), |asked| *asked == round + 1);
        let log = bed.read("tmp/dbus-monitor.log");
        let call = log.lines().rfind(|line| line.ends_with("member=Notify")).unwrap();
        let asker = call.split(' ').find_map(|word| word.strip_prefix("sender="));
        // dunst counts its banners from 2.
        let id = round as u32 + 2;
        for (signal, word) in [("ActivationToken", "token"), ("ActionInvoked", "acknowledge")] {
            let (path, interface) =
                ("/org/freedesktop/Notifications", "org.freedesktop.Notifications");
            server.emit_signal(asker, path, interface, signal, &(id, word)).unwrap();
        }
        until(|| bed.session("s"), |session| session["unread"] == false);
        until(|| desktop.shown(), |shown| *shown == Some(0));
    }
}
