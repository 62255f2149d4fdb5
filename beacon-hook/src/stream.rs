//! Runs beside an agent whose plugin writes it a line for each event, until the agent has gone.

use std::io::{self, BufRead, Read, Write};

use beacon_agents::seam::{Hooks, Stream};
use beacon_proto::time;
use beacon_proto::v1::Event;
use beacon_system::Paths;
use beacon_system::places::own_environment;

use crate::event::complete;
use crate::stdin::{Fault, MAX_PAYLOAD_BYTES};
use crate::{deliver, origin};

pub fn follow(agent: &'static dyn Hooks, mut stream: Box<dyn Stream>, pane: Option<u32>) {
    let name = agent.profile().name;
    // Taken first, since the last lines may be read after the agent has exited.
    let mut origin = origin::capture(name, pane);
    let Some((paths, runtime)) = Paths::from_env().ok().zip(deliver::runtime()) else { return };
    while let Some(line) = next_line() {
        let events = stream.decode(&line).unwrap_or_else(|error| {
            vec![Event { fault: Some(Fault::from(error).to_string()), ..Event::default() }]
        });
        origin.headless |= stream.is_headless();
        for mut event in events {
            complete(&mut event, name, time::now_ms());
            event.origin = Some(origin.clone());
            let can_hold = agent.can_hold(&own_environment, &event);
            if runtime.block_on(deliver::send(&paths, event.clone(), can_hold)) {
                let paths = paths.clone();
                let _ = std::thread::Builder::new().spawn(move || pass_on(agent, &paths, &event));
            }
        }
    }
}

fn next_line() -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let length = io::stdin().lock().take(MAX_PAYLOAD_BYTES).read_until(b'\n', &mut line).ok()?;
    (length > 0).then_some(line)
}

/// Gives the plugin the person's decision, if one comes before the request has gone.
fn pass_on(agent: &dyn Hooks, paths: &Paths, event: &Event) -> Option<()> {
    let answer = deliver::runtime()?.block_on(deliver::await_answer(paths, event.id.clone()))?;
    writeln!(io::stdout(), "{}", agent.decision(event, &answer)?).ok()
}
