//! Wires the parts together, and runs them until SIGTERM.

use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use beacon_system::{Paths, files};
use tokio::signal::unix::{SignalKind, signal};

use crate::answers::Answers;
use crate::config::ConfigFile;
use crate::engine::{self, Engine};
use crate::events::Intake;
use crate::health::Health;
use crate::inbox::Inbox;
use crate::remote::{Mirrors, Remotes};
use crate::startup::{self, Error};
use crate::store::Store;
use crate::tmux::Tmux;
use crate::{alerts, rpc, sources, watch};

/// How long alerts that are on their way get to arrive once the daemon is told to stop.
const FAREWELL: Duration = Duration::from_secs(3);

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
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let health = Health::default();
    let config = Arc::new(ConfigFile::load(paths, health.clone()));
    let (store, mut stored) = Store::open(paths.database(), health.clone()).await?;
    for marker in [paths.stop_marker(), paths.start_failure()] {
        files::remove_optional(&marker)?;
    }

    let (handle, commands) = engine::channel();
    let intake = Arc::new(Intake::new(health.clone()));
    let sources =
        sources::spawn(paths, &config, intake.folders.clone(), handle.clone(), health.clone());
    let mirrors = Mirrors::new(take(&mut stored.mirrored), &config.get().remotes, health.clone());
    let tmux = Arc::new(Tmux::new(
        handle.clone(),
        sources.clone(),
        intake.folders.clone(),
        health.clone(),
        mirrors.clone(),
        config.subscribe(),
    ));
    let remotes = Arc::new(Remotes::new(mirrors.clone(), handle.clone(), config.clone(), paths));
    let inbox =
        Arc::new(Inbox { engine: handle.clone(), tmux: tmux.clone(), remotes: remotes.clone() });
    let delivery = alerts::Parts {
        inbox: inbox.clone(),
        config: config.subscribe(),
        mutes: alerts::Mutes::new(take(&mut stored.mutes)),
        presenter: alerts::Presenter::default(),
        health: health.clone(),
    };
    let (alerts, delivering) = alerts::spawn(delivery.clone());
    tokio::spawn(alerts::follow_ups::run(delivery.clone(), alerts.clone(), take(&mut stored.told)));
    let parts = engine::Parts {
        sources: sources.clone(),
        tmux: tmux.clone(),
        alerts: alerts.clone(),
        mutes: delivery.mutes.clone(),
        mirrors,
        health: health.clone(),
    };
    let mut engine = Engine::new(store, stored, config.subscribe(), parts);

    // Hooks that come while the past is being read wait in the socket's queue, or spool.
    let listener = startup::listen(&paths.socket)?;
    let spool = sources::Spool::new(paths.spool(), intake.clone(), health.clone());
    engine.catch_up(&spool).await;
    let mut engine = tokio::spawn(engine.run(commands));
    tokio::spawn(spool.follow(handle.clone()));
    tokio::spawn(config.clone().follow());
    tokio::spawn(remotes.clone().follow());
    tracing::info!(version = beacon_proto::VERSION, socket = ?paths.socket, "started");

    let service = rpc::Service {
        engine: handle.clone(),
        intake,
        answers: Arc::new(Answers::new(handle.clone(), tmux.clone(), config.subscribe())),
        config,
        tmux: tmux.clone(),
        alerts: alerts.clone(),
        inbox,
        remotes,
        delivery,
        sources,
        health,
        database: paths.database(),
        started: crate::now(),
    };
    let result = tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        () = watch::deleted(&paths.socket) => Err(Error::SocketDeleted(paths.socket.clone())),
        error = rpc::serve(listener, service) => Err(error.into()),
        _ = &mut engine => return Err(std::io::Error::other("the engine stopped").into()),
    };
    files::remove_optional(&paths.socket)?;
    alerts.finish();
    let _ = tokio::time::timeout(FAREWELL, delivering).await;
    handle.stop().await;
    tmux.withdraw_options().await;
    result
}
