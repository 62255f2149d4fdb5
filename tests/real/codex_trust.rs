//! Codex's record of the hooks that its user trusts.

use beacon_agents::kit::sha256;
use heck::ToSnakeCase;
use serde_json::{Value, json};

use crate::bed::Bed;

/// Spares other tests Codex's hook review, which would alert if it stood for a moment.
pub fn trust_codex_hooks(bed: &Bed) {
    let mut config = bed.read("home/.codex/config.toml");
    let Ok(file) = serde_json::from_str::<Value>(&bed.read("home/.codex/hooks.json")) else {
        return;
    };
    if config.contains("trusted_hash") {
        return;
    }
    for (event, groups) in file["hooks"].as_object().into_iter().flatten() {
        let event = event.to_snake_case();
        for (index, group) in groups.as_array().unwrap().iter().enumerate() {
            let hook = &group["hooks"][0];
            let timeout = hook["timeout"].as_u64().unwrap_or(600);
            let hook = json!({"async": false, "command": hook["command"], "timeout": timeout, "type": "command"});
            let hash = sha256(&json!({"event_name": event, "hooks": [hook]}).to_string());
            let key = format!("{}:{event}:{index}:0", bed.text("home/.codex/hooks.json"));
            config += &format!("\n[hooks.state.\"{key}\"]\ntrusted_hash = \"sha256:{hash}\"\n");
        }
    }
    bed.write("home/.codex/config.toml", config);
}
