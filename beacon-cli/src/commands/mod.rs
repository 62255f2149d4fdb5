//! One file for each command.

mod ack;
mod answer;
mod check;
mod clockify;
mod config;
mod conversations;
pub mod daemon;
mod demo;
mod diff;
mod doctor;
mod explain;
mod export;
mod finish;
mod focus;
mod gui;
mod health;
mod install;
mod jump;
mod launch;
mod mark_logged;
mod mcp;
mod mute;
mod notifications;
mod phone;
mod read;
mod remarks;
mod remote;
mod report;
mod restore;
mod run;
mod selftest;
mod send;
mod socket;
mod stats;
mod status;
mod stop;
mod test;
mod tmux;
mod trust;
mod uninstall;
mod wait;
mod watch;
mod web;
mod worktrees;

use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::{Shortcut, Target};
use beacon_system::Paths;
use clap::CommandFactory;

use crate::args::{Cli, ClockifyCommand, Command};
use crate::context::Context;
use crate::error::Result;

pub async fn run(cli: Cli) -> Result {
    let context = &Context { paths: Paths::from_env()?, json: cli.json };
    match cli.command.unwrap_or(Command::Status { all: false, filter: Default::default() }) {
        Command::Status { all, filter } => status::run(context, all, &filter).await,
        Command::Jump { target, client } => {
            jump::run(context, Destination::Target(Target { name: target }), client).await
        }
        Command::JumpLast(client) => {
            jump::run(context, Destination::Shortcut(Shortcut::NewestUnread.into()), client).await
        }
        Command::Next(client) => {
            jump::run(context, Destination::Shortcut(Shortcut::Next.into()), client).await
        }
        Command::Back(client) => {
            jump::run(context, Destination::Shortcut(Shortcut::Back.into()), client).await
        }
        Command::Tui(client) => tmux::tui(context, client).await,
        Command::Sidebar { state } => tmux::sidebar(context, state).await,
        Command::Web(command) => web::run(context, command).await,
        Command::Gui { url } => gui::run(context, url).await,
        Command::Tmux(command) => tmux::run(context, command).await,
        Command::Approve { request } => answer::decide(context, request, true, None).await,
        Command::Deny { request, reason } => answer::decide(context, request, false, reason).await,
        Command::Sessions(args) => conversations::list(context, args).await,
        Command::Restore { dry_run } => restore::run(context, dry_run).await,
        Command::Clockify(ClockifyCommand::Push { dry_run, filter }) => {
            clockify::push(context, dry_run, filter.to_filter()?).await
        }
        Command::Resume { target } => conversations::resume(context, target.join(" ")).await,
        Command::Launch(args) => launch::run(context, args).await,
        Command::Worktrees => worktrees::run(context).await,
        Command::Diff(args) => diff::run(context, args).await,
        Command::Check(args) => check::run(context, args).await,
        Command::Finish(args) => finish::run(context, &args).await,
        Command::Trust(args) => trust::run(context, args).await,
        Command::Read { target } => read::run(context, &target).await,
        Command::Stop(args) => stop::run(context, args).await,
        Command::Send(args) => send::run(context, args).await,
        Command::Answer(args) => answer::choose(context, args).await,
        Command::Name { target, name } => remarks::name(context, target, name).await,
        Command::Unread { target } => remarks::unread(context, target).await,
        Command::Snooze { target, duration } => remarks::snooze(context, target, duration.0).await,
        Command::Mcp => mcp::run(context).await,
        Command::Ack { target, .. } => ack::run(context, target).await,
        Command::Explain { target } => explain::run(context, target).await,
        Command::Notifications { kind, switch } => notifications::run(context, kind, switch).await,
        Command::Mute { list: true, .. } => mute::list(context).await,
        Command::Mute { target, length, .. } => mute::on(context, target, length).await,
        Command::Unmute { target } => mute::off(context, target).await,
        Command::Phone(command) => phone::run(context, command).await,
        Command::Away { switch } => phone::away(context, switch).await,
        Command::Config(command) => config::run(context, command).await,
        Command::FocusStatus { target } => focus::run(context, target).await,
        Command::Wait(args) => wait::run(context, &args).await,
        Command::Watch(filter) => watch::run(context, &filter).await,
        Command::Report(args) => report::run(context, args).await,
        Command::Run(args) => run::run(context, args).await,
        Command::Socket => socket::address(context),
        Command::Bridge => socket::bridge(context).await,
        Command::Attach { target } => tmux::attach(context, target).await,
        Command::Export { format, output, filter } => {
            export::run(context, format, output, &filter).await
        }
        Command::MarkLogged(args) => mark_logged::run(context, args).await,
        Command::Stats { by, filter } => stats::run(context, by, filter.to_filter()?).await,
        Command::Remote(command) => remote::run(context, command).await,
        Command::Manual { folder } => {
            crate::folder::write(&folder, |folder| clap_mangen::generate_to(Cli::command(), folder))
        }
        Command::Test { kind, source } => test::run(context, kind, source).await,
        Command::Demo => demo::create(context).await,
        Command::ClearDemo => demo::clear(context).await,
        Command::Install(args) => install::run(context, &args).await,
        Command::Uninstall(args) => uninstall::run(context, &args).await,
        Command::Selftest { unattended } => selftest::run(context, unattended).await,
        Command::StandIn { folder } => selftest::stand_in::run(&folder),
        Command::Doctor => doctor::run(context).await,
        Command::Daemon(command) => daemon::run(context, command).await,
        Command::Ping => health::ping(context).await,
        Command::Health => health::run(context).await,
        Command::Version => health::version(context).await,
    }
}
