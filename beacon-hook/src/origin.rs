//! The process and the pane that a hook is run from.

use beacon_agents::{HOOKS, MATCHERS};
use beacon_proto::sender;
use beacon_proto::v1::{Hosting, Origin, Route};
use beacon_system::ancestry::Search;
use beacon_system::places::{self, own_environment};
use beacon_system::{process, quiet};

/// Where this process runs. `pane` names its pane outright.
pub fn capture(agent: &str, pane: Option<u32>) -> Origin {
    trace(agent, pane).0
}

/// The same, and whether another agent than the one named has run it.
pub(crate) fn trace(agent: &str, pane: Option<u32>) -> (Origin, bool) {
    let hooks = beacon_agents::find(HOOKS, agent);
    let search = Search {
        matchers: MATCHERS,
        agent,
        nearest: std::os::unix::process::parent_id(),
        stated_pid: hooks.and_then(|hooks| hooks.stated_pid(&own_environment)),
    };
    let (mut origin, is_foreign) =
        sender::traced_origin(&search, places::server_named_by(&own_environment));
    if hooks.is_some_and(|hooks| hooks.is_service(&own_environment)) {
        origin.set_hosting(Hosting::Service);
    }
    // A server has the environment of whichever agent happened to start it.
    if origin.hosting() == Hosting::Own {
        origin.quiet = quiet::is_set(&own_environment);
        origin.headless = hooks.zip(origin.process).is_some_and(|(hooks, agent)| {
            hooks.is_headless(&own_environment, &process::arguments(agent.pid))
        });
    }
    if pane.is_some() {
        let on_default_server = || Route {
            socket: places::default_socket().to_string_lossy().into_owned(),
            ..Route::default()
        };
        origin.route.get_or_insert_with(on_default_server).pane = pane;
    }
    (origin, is_foreign)
}
