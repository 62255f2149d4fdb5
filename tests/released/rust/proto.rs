//! `beacon-proto`. The messages in `v1` are generated from the `.proto` files, which buf checks.

use std::error::Error;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use beacon_proto::client::{Client, ConnectError};
use beacon_proto::duration::NotADuration;
use beacon_proto::files::{Draft, Style};
use beacon_proto::payload::{Lenient, Lossy, Raw, Text};
use beacon_proto::process::Info;
use beacon_proto::recognise::{Recognised, Role};
use beacon_proto::spool::Taken;
use beacon_proto::time::Span;
use beacon_proto::v1::beacon_service_client::BeaconServiceClient;
use beacon_proto::v1::beacon_service_server::{BeaconService, BeaconServiceServer};
use beacon_proto::v1::{
    AlertKind, Ask, Caller, Event, Finding, Format, GetStatsRequest, Group, Host, Mute, Origin,
    Outcome, PingResponse, Prompt, Request, RequestKind, Session, Settings, Severity, State, Stats,
    WatchResponse, watch_response,
};
use beacon_proto::{
    AgentHomes, Mirror, Paths, PathsError, client, duration, files, inbox_order, json, origin,
    payload, process, recognise, spool, start, text, time, v1,
};
use prost_types::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

fn constants() {
    let _: &[u8] = beacon_proto::DESCRIPTORS;
    let _: &str = beacon_proto::VERSION;
    let _: u32 = beacon_proto::PROTOCOL;
    let _: &str = beacon_proto::BRIDGE_GREETING;
    let _: Duration = beacon_proto::BRIDGE_SILENCE;
}

fn generated() {
    let _: fn(Box<Session>) -> watch_response::Update = watch_response::Update::Session;
    let _: fn(tonic::transport::Channel) -> Client = BeaconServiceClient::new;
    fn serve<T: BeaconService>(service: T) -> BeaconServiceServer<T> {
        BeaconServiceServer::new(service)
    }
}

fn client() {
    implements!(client::ConnectError: Debug, Error);
    let _: [client::ConnectError; _] =
        [client::ConnectError::NotRunning, client::ConnectError::Silent];
    let _: fn(PathsError) -> client::ConnectError = client::ConnectError::Paths;
    let _: fn(PathBuf) -> client::ConnectError = client::ConnectError::Foreign;
    let _: fn(String) -> client::ConnectError = client::ConnectError::StartFailed;
    let _ = async |paths: &Paths| {
        let _: Result<Client, ConnectError> = client::connect(paths).await;
    };
    let _ = async |paths: &Paths| {
        let _: Result<PingResponse, ConnectError> = client::ping(paths).await;
    };
    let _ = async |paths: &Paths| {
        let _: Result<Client, ConnectError> = client::connect_or_start(paths).await;
    };
    let _ = async |paths: &Paths| {
        let _: Result<PingResponse, ConnectError> = client::start_and_wait(paths).await;
    };
    let _: fn() -> Caller = client::caller;
    let _: fn() -> String = client::search_path;
    let _: fn(&str) -> &'static str = client::home_variable;
    let _: fn(&str) -> Option<String> = client::agent_home;
    let _: fn(&tonic::Status) -> Option<String> = client::hint;
    let _: fn(&tonic::Status) -> Option<String> = client::reason;
    implements!(ConnectError: From<PathsError>);
}

fn duration() {
    implements!(duration::NotADuration: Debug, Error);
    let _: fn(&str) -> Result<Duration, NotADuration> = duration::parse;
    let _: fn(Duration) -> Duration = duration::patience;
    let _: fn(Duration) -> String = duration::exact;
    let _: fn(Duration) -> String = duration::brief;
    let _: fn(Duration) -> String = duration::hours;
}

fn files() {
    let _: fn(&Path) -> io::Result<()> = files::create_private_dir;
    let _: fn(&Path) -> io::Result<Option<String>> = files::read_optional;
    let _: fn(&Path) -> io::Result<()> = files::remove_optional;
    let _: fn(&Path) -> PathBuf = files::link_target;
    let _: fn(&Path, &[u8]) -> io::Result<()> = files::replace;
    let _: fn(&Path) -> io::Result<Draft> = files::Draft::of;
    let _: fn(&files::Draft) -> &fs::File = files::Draft::file;
    let _: fn(files::Draft) -> io::Result<()> = files::Draft::publish;
    implements!(files::Style: Clone, Copy, Debug);
    let _: fn(&str) -> (Style, String) = files::Style::split;
    let _: fn(files::Style, &str) -> String = files::Style::apply;
}

fn json() {
    implements!(json::Session<'static>: Debug, Serialize, From<&'static Session>);
}

fn mirror() {
    implements!(Mirror: Clone, Debug, Default, PartialEq);
    fields!(Mirror { settings: Settings, warnings: Vec<Finding>, mutes: Vec<Mute> });
    let _: fn(&mut Mirror, WatchResponse) = Mirror::apply;
    let _: for<'a> fn(&'a Mirror, &str) -> Option<&'a Session> = Mirror::get;
    let _: fn(&Mirror) -> Vec<(&Session, &Request)> = Mirror::queue;
    let _ = |this: &Mirror| {
        let _: Vec<&Session> = Mirror::unordered(this).collect();
    };
    let _: fn(&Mirror) -> Vec<&Session> = Mirror::sessions;
    let _: fn(&Session) -> (i32, i64) = inbox_order;
}

fn origin() {
    let _: fn(&str, u32, Option<&str>, Option<u32>) -> Origin = origin::capture;
    let _: fn(&str) -> Option<(String, Option<u32>)> = origin::parse_tmux;
    let _: fn() -> std::path::PathBuf = origin::tmux_folder;
}

fn paths() {
    implements!(Paths: Clone, Debug);
    fields!(Paths {
        home: PathBuf,
        config: PathBuf,
        data: PathBuf,
        state: PathBuf,
        socket: PathBuf,
    });
    implements!(PathsError: Debug, Error);
    let _: [PathsError; _] = [PathsError::NoHome];
    let _: fn(PathBuf) -> PathsError = PathsError::SocketTooLong;
    let _: fn() -> Result<Paths, PathsError> = Paths::from_env;
    let _: fn(&Paths) -> Result<(), PathsError> = Paths::check_socket_length;
    let _: fn(&Paths) -> PathBuf = Paths::socket_lock;
    let _: fn(&Paths) -> PathBuf = Paths::database;
    let _: fn(&Paths) -> PathBuf = Paths::spool;
    let _: fn(&Paths) -> PathBuf = Paths::log;
    let _: fn(&Paths) -> PathBuf = Paths::start_failure;
    let _: fn(&Paths) -> PathBuf = Paths::stop_marker;
    let _: fn(&Paths) -> PathBuf = Paths::service_marker;
    let _: fn(&Paths) -> PathBuf = Paths::ssh_agent;
    let _: fn(&Paths) -> PathBuf = Paths::installed_homes;
    implements!(AgentHomes: Clone, Debug, Default, PartialEq, Eq, Serialize, DeserializeOwned);
    fields!(AgentHomes { claude: Vec<PathBuf>, codex: Vec<PathBuf> });
    let _: fn(&Path) -> AgentHomes = AgentHomes::from_env;
    let _: fn(&Paths) -> AgentHomes = AgentHomes::installed;
    let _: fn(AgentHomes, AgentHomes) -> AgentHomes = AgentHomes::merged;
}

fn payload() {
    let _: usize = payload::MAX_BODY_BYTES;
    implements!(payload::Lossy: Debug);
    let _: fn(&payload::Text) -> Option<&str> = payload::Text::get;
    let _: fn(&payload::Text) -> &str = payload::Text::word;
    let _: fn(&payload::Text) -> Option<String> = payload::Text::short;
    implements!(payload::Raw: Debug, Default, DeserializeOwned);
    let _: fn(&payload::Raw) -> &str = payload::Raw::json;
    let _: fn(&str) -> String = payload::short;
    let _: fn(RequestKind, Option<&str>, &str, Format, &str) -> Ask = payload::ask;
    let _: fn(Option<&str>, &str) -> Ask = payload::plan;
    let _: fn(&str, &str) -> Ask = payload::questions;
    let _: fn(&str) -> Prompt = payload::prompt;
    implements!(Lenient<bool>: Debug, Default, DeserializeOwned);
    implements!(Lossy: DeserializeOwned);
    let _: fn(Option<Lossy>) -> Text = Lenient;
    let _: fn(&Raw) -> Vec<u32> = Raw::read::<Vec<u32>>;
}

fn process() {
    implements!(process::Info: Clone, Copy, Debug, PartialEq, Eq);
    fields!(process::Info {
        pid: u32,
        parent: u32,
        group: u32,
        stamp: u64,
        tty: Option<u64>,
        foreground: Option<u32>,
        is_stopped: bool,
    });
    let _ = |pid: u32| {
        let _: Vec<Info> = process::lineage(pid).collect();
    };
    let _: fn(u32, u64) -> bool = process::is_running;
    let _: fn(u32, &str) -> Option<String> = process::variable;
    let _: fn(u32) -> Option<Info> = process::info;
    let _: fn(u32) -> Option<u32> = process::parent;
    let _: fn(u32) -> Vec<String> = process::arguments;
    let _: fn(u32) -> Vec<String> = process::environment;
    let _: fn(u32) -> Option<PathBuf> = process::executable;
    let _: fn(u32) -> Option<PathBuf> = process::cwd;
    let _: fn(u32) -> Vec<u32> = process::children;
    let _: fn(u64) -> i64 = process::launched_ms;
    let _: fn() -> String = process::boot_id;
    implements!(v1::Process: From<Info>);
}

fn recognise() {
    implements!(recognise::Recognised: Clone, Copy, Debug, PartialEq, Eq);
    fields!(recognise::Recognised { agent: &'static str, role: Role, is_launcher: bool });
    implements!(recognise::Role: Clone, Copy, Debug, PartialEq, Eq);
    let _: [recognise::Role; _] =
        [recognise::Role::Conversation, recognise::Role::Server, recognise::Role::Errand];
    let _: fn(&Info) -> Option<Recognised> = recognise::process;
    let _: fn(&Path, &[String]) -> Option<Recognised> = recognise::command;
}

fn spool() {
    let _: fn(&Path) -> [PathBuf; 3] = spool::files;
    let _: fn(&Path, Event) -> io::Result<()> = spool::write;
    implements!(spool::Taken: Debug, Default);
    fields!(spool::Taken { events: Vec<Event>, damaged: u64, dropped: u64 });
    let _: fn(&spool::Taken) -> bool = spool::Taken::is_empty;
    let _: fn(spool::Taken) -> io::Result<()> = spool::Taken::discard;
    let _: fn(&Path) -> io::Result<Taken> = spool::take;
}

fn start() {
    let _: &str = start::LAUNCHD_LABEL;
    let _: &str = start::SYSTEMD_UNIT;
    let _: [&str; 7] = start::PATH_VARIABLES;
    let _: fn(&Paths) -> bool = start::is_allowed;
    let _: fn(&Paths) -> io::Result<()> = start::spawn;
    let _ = || {
        let _: Vec<(&'static str, PathBuf)> = start::path_variables().collect();
    };
    let _: fn(&str) -> io::Result<PathBuf> = start::sibling;
    let _: fn() -> String = start::launchd_domain;
}

fn text() {
    let _: fn(&str) -> String = text::printable;
    let _: fn(&str) -> String = text::line;
    let _: fn(&str, usize) -> String = text::fit;
    let _: fn(&str, usize) -> String = text::pad;
    let _: fn(&str) -> String = text::for_tmux;
    let _: fn(&str) -> String = text::for_tmux_message;
    let _: fn(&str) -> String = text::for_markup;
    let _: fn(&str) -> usize = text::width;
    let _ = |number: usize, noun: &str| {
        let _: String = text::count(number, noun);
    };
}

fn time() {
    let _: fn() -> i64 = time::now_ms;
    let _: fn(i64) -> Timestamp = time::timestamp;
    let _: fn(Timestamp) -> i64 = time::ms;
    let _: fn(Timestamp, i64) -> Duration = time::elapsed;
    let _: fn(Timestamp) -> String = time::iso;
    let _: fn(Timestamp) -> String = time::local;
    let _: fn(Duration) -> Option<Span> = time::span;
    let _: fn(Option<Span>) -> Option<Duration> = time::duration;
    let _: fn(prost_types::Duration) -> Span = |span| span;
}

fn words() {
    let _: fn(State) -> String = State::word;
    let _: fn(Group) -> String = Group::word;
    let _: fn(Outcome) -> String = Outcome::word;
    let _: fn(RequestKind) -> String = RequestKind::word;
    let _: fn(AlertKind) -> String = AlertKind::word;
    let _: fn(Severity) -> String = Severity::word;
    let _: fn(Group) -> &'static str = Group::heading;
    let _ = |part: &str, message: &str| {
        let _: Finding = Finding::ok(part, message);
    };
    let _ = |part: &str, message: &str| {
        let _: Finding = Finding::notice(part, message);
    };
    let _ = |part: &str, message: &str, fix: &str| {
        let _: Finding = Finding::fault(part, message, fix);
    };
    let _ = |this: Finding, fix: &str| {
        let _: Finding = Finding::with_fix(this, fix);
    };
    let _: fn(&Host) -> String = Host::link;
    let _: fn(&Mute, &Session) -> bool = Mute::covers;
    let _: fn(&Mute) -> String = Mute::describe;
    let _: fn(&Stats) -> String = Stats::summary;
    let _: fn() -> GetStatsRequest = GetStatsRequest::today;
    let _: fn(&Session) -> Option<String> = Session::route;
    let _: fn(&Session) -> String = Session::agent_label;
    let _: fn(&Session) -> State = Session::shown_state;
    let _: fn(&Session, i64) -> Option<Duration> = Session::turn_duration;
    let _: fn(&Session, i64) -> Duration = Session::clock;
    let _: fn(&Session) -> Option<String> = Session::need;
    let _: fn(Session) -> Session = Session::without_private_text;
}
