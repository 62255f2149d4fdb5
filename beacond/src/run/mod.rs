//! Wires the parts together, and runs them until SIGTERM.

mod effects;
pub mod startup;

use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use beacon_system::{Paths, files};
use tokio::signal::unix::{SignalKind, signal};

use crate::actions::Actions;
use crate::base::health::Health;
use crate::base::supervisor::{self, keep_running};
use crate::base::{file_changes, now};
use crate::config::ConfigFile;
use crate::engine::{self, Engine, Lists, MuteList};
use crate::git::Folders;
use crate::observe::sources::{self, Sources};
use crate::observe::{
    Checkouts, Dialogs, FocusJudge, GuestFolders, Guests, Intake, Meters, Outputs, Panes,
    Processes, Screens, Sightings, Spool,
};
use crate::places::Places;
use crate::remote::{Mirrors, Remotes};
use crate::run::startup::Error;
use crate::store::Store;
use crate::store::follow_up::{FollowUp, Stage};
use crate::web::Web;
use crate::worktrees::Worktrees;
use crate::{alerts, rpc};

/// How long alerts that are on their way get to arrive once the daemon is told to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);

pub fn run(paths: &Paths) -> Result<(), Error> {
    let result = startup::claim(paths).and_then(|_locks| {
        startup::start_log(paths);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(serve(paths));
        // A thread that is stuck on a dead disk or bus must not keep the locks.
        runtime.shutdown_background();
        result
    });
    match &result {
        Ok(()) => tracing::info!("stopped"),
        Err(Error::AlreadyRunning | Error::SocketDeleted(_)) => {}
        Err(error) => {
            tracing::error!(%error, "cannot run");
            let _ = files::replace(&paths.start_failure(), error.to_string().as_bytes());
        }
    }
    result
}

async fn serve(paths: &Paths) -> Result<(), Error> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let health = Health::default();
    supervisor::report_panics(health.clone());
    tokio::spawn(supervisor::report_stuck_folders(health.clone()));
    startup::report_shared_home(paths, &health);
    let config = Arc::new(ConfigFile::load(paths, health.clone()).await);
    let (store, mut stored) = Store::open(paths.database(), health.clone()).await?;
    for marker in [paths.stop_marker(), paths.start_failure()] {
        files::remove_optional(&marker)?;
    }

    let (handle, commands) = engine::channel();
    let folders = Folders::default();
    folders.remember_worktrees(take(&mut stored.worktrees));
    folders.take_names(&config.get()).await;
    let guests = Arc::new(Guests::default());
    let sources =
        sources::spawn(paths, &config, folders.clone(), handle.clone(), health.clone(), &guests);
    let outputs = Arc::new(Outputs::new());
    let mirrors = Mirrors::new(take(&mut stored.mirrored), &config.get().remotes, health.clone());
    stored.mirrored = mirrors.sessions();
    let places = Arc::new(Places::new(paths.named_sockets()));
    let focus = Arc::new(FocusJudge::new(handle.clone(), places.clone()));
    let panes = Arc::new(Panes {
        places: places.clone(),
        engine: handle.clone(),
        sources: sources.clone(),
        folders: folders.clone(),
        focus: focus.clone(),
        outputs: outputs.clone(),
        guests,
        health: health.clone(),
        mirrors: mirrors.clone(),
        config: config.subscribe(),
        memory: Default::default(),
    });
    let screens = Arc::new(Screens::new(handle.clone(), places.clone(), config.subscribe()));
    let sightings = Arc::new(Sightings::new(handle.clone(), places.clone(), outputs.clone()));
    let dialogs = Arc::new(Dialogs::new(handle.clone(), places.clone()));
    let processes = Arc::new(Processes::new(handle.clone()));
    let intake = Arc::new(Intake::new(folders.clone(), panes.clone(), health.clone()));
    let remotes = Arc::new(Remotes::new(mirrors.clone(), handle.clone(), config.clone(), paths));
    let ledger = tokio::sync::watch::Sender::new(take(&mut stored.ledger));
    let worktrees = Arc::new(Worktrees {
        engine: handle.clone(),
        config: config.clone(),
        places: places.clone(),
        folders: folders.clone(),
        ledger: ledger.subscribe(),
        data: paths.data.clone(),
        memory: Default::default(),
    });
    worktrees.clear_temporary_files().await;
    let checkouts = Arc::new(Checkouts::new(handle.clone(), worktrees.clone()));
    let mutes = MuteList::new(take(&mut stored.mutes));
    let actions = Arc::new(Actions {
        engine: handle.clone(),
        config: config.clone(),
        places: places.clone(),
        panes: panes.clone(),
        focus: focus.clone(),
        screens: screens.clone(),
        sightings: sightings.clone(),
        dialogs: dialogs.clone(),
        checkouts: checkouts.clone(),
        sources: sources.clone(),
        folders: folders.clone(),
        remotes: remotes.clone(),
        mutes: mutes.view(),
        worktrees: worktrees.clone(),
        database: paths.database(),
        memory: Default::default(),
    });
    let delivery = alerts::Parts {
        actions: actions.clone(),
        engine: handle.clone(),
        places: places.clone(),
        focus: focus.clone(),
        mirrors: mirrors.clone(),
        config: config.subscribe(),
        mutes: mutes.view(),
        presenter: alerts::Presenter::default(),
        phone: Arc::new(alerts::phone::Phone::load(paths)),
        health: health.clone(),
    };
    let (alerts, delivering) = alerts::spawn(delivery.clone(), paths);
    let is_push = |(follow_up, _): &(FollowUp, _)| follow_up.stage == Stage::Phone;
    let (pushed, sent): (Vec<_>, Vec<_>) =
        take(&mut stored.sent_follow_ups).into_iter().partition(is_push);
    delivery.phone.remember(pushed);
    keep_running("pushes to the phone", &health, delivery.clone(), alerts::phone::run);
    let following_up = (delivery.clone(), alerts.clone(), sent);
    keep_running("sends reminders", &health, following_up, |(delivery, alerts, sent)| {
        alerts::follow_ups::run(delivery, alerts, sent)
    });
    let meters = Arc::new(Meters::new(handle.clone(), sources.clone(), paths.database()));
    let effects = effects::Parts {
        meters: meters.clone(),
        checkouts: checkouts.clone(),
        sources: sources.clone(),
        panes: panes.clone(),
        processes: processes.clone(),
        dialogs: dialogs.clone(),
        screens: screens.clone(),
        sightings: sightings.clone(),
        focus: focus.clone(),
        alerts: alerts.clone(),
        actions: actions.clone(),
        mirrors,
    };
    let mut engine = Engine::new(
        store,
        stored,
        config.subscribe(),
        Lists { mutes, ledger },
        health.clone(),
        folders.clone(),
        Box::new(effects),
    );

    // Hooks that come while the past is being read wait in the socket's queue, or spool.
    let listener = startup::listen(&paths.socket)?;
    let spool = Spool::new(paths, intake.clone(), health.clone());
    let (spooled, taken) = spool.take().await;
    let past = sources.catch_up(&engine.live_sessions()).await;
    if engine.catch_up(past, spooled).await.is_ok() {
        spool.discard(taken).await;
    }
    sources.sessions_changed(engine.live_sessions().into_iter());
    let mut engine = tokio::spawn(engine.run(commands));
    keep_running("lists panes", &health, panes.clone(), Panes::follow);
    keep_running("reads the spool", &health, (spool, handle.clone()), |(spool, engine)| {
        spool.follow(engine)
    });
    keep_running("follows the settings", &health, config.clone(), ConfigFile::follow);
    keep_running("links to other hosts", &health, remotes.clone(), Remotes::follow);
    keep_running("watches over the readers", &health, sources.clone(), Sources::supervise);
    keep_running("reads dialogs", &health, dialogs, Dialogs::follow);
    keep_running("reads declared agents' screens", &health, screens, Screens::follow);
    keep_running("reads screens", &health, sightings, Sightings::follow);
    keep_running("notices output", &health, outputs, Outputs::follow);
    keep_running("notices new agents", &health, panes.clone(), Panes::follow_arrivals);
    let guest_folders = GuestFolders { intake: intake.clone(), engine: handle.clone() };
    keep_running("hears guests", &health, guest_folders, GuestFolders::follow);
    keep_running("lists panes for the readers", &health, panes, Panes::list_for_readers);
    keep_running("notices Ctrl+Z", &health, sources.clone(), Sources::follow_suspensions);
    keep_running("corrects projects", &health, sources.clone(), Sources::correct_projects);
    keep_running("reads branches", &health, checkouts.clone(), Checkouts::follow_branches);
    keep_running("looks up terminals", &health, processes, Processes::follow);
    keep_running(
        "continues after limits",
        &health,
        actions.clone(),
        Actions::continue_after_limits,
    );
    keep_running("counts tokens", &health, meters, Meters::follow);
    keep_running(
        "names projects",
        &health,
        (folders, config.subscribe()),
        |(folders, settings)| folders.follow_names(settings),
    );
    keep_running("marks turns", &health, checkouts, Checkouts::follow_turns);
    tokio::spawn(actions.clone().check_stored_answers());
    keep_running("reads worktrees", &health, worktrees, Worktrees::follow);
    keep_running("notices what is watched", &health, focus, FocusJudge::follow_visits);
    sources.restore_titles().await;
    tracing::info!(version = beacon_proto::VERSION, socket = %paths.socket.display(), "started");

    let (door, devices) = tokio::sync::mpsc::unbounded_channel();
    let web = Arc::new(Web {
        devices: Arc::new(beacon_web::Devices::load(paths.data.join("devices.json"))),
        config: config.subscribe(),
        alerts: alerts.clone(),
        health: health.clone(),
        door,
        applied: Default::default(),
    });
    keep_running("serves the page", &health, web.clone(), Web::follow);
    let service = rpc::Service {
        web,
        actions,
        engine: handle.clone(),
        intake,
        config,
        remotes,
        alerts: alerts.clone(),
        delivery,
        health,
        started: now(),
    };
    let result = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        () = file_changes::deleted(&paths.socket) => Err(Error::SocketDeleted(paths.socket.clone())),
        error = rpc::serve(listener, devices, service) => Err(error.into()),
        _ = &mut engine => return Err(std::io::Error::other("the engine stopped").into()),
    };
    files::remove_optional(&paths.socket)?;
    alerts.finish();
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, delivering).await;
    handle.stop().await;
    places.withdraw_status().await;
    result
}
