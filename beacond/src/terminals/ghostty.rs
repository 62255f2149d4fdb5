//! Ghostty on macOS. 1.4 gives each terminal's device; 1.3 does not, and is found by a title.

use super::{Attempt, ClientProcess, Surface, Terminal, applescript};

pub const ID: &str = "com.mitchellh.ghostty";
pub const LIST: &str = r#"set frontId to ""
try
  if frontmost then set frontId to id of focused terminal of selected tab of front window
end try
repeat with t in terminals
  set theTty to ""
  try
    set theTty to (tty of t) as text
  end try
  set found to found & my row(id of t, theTty, (id of t) is frontId, name of t)
end repeat"#;
pub const FOCUS: &str = "repeat with t in terminals
  if (id of t) is wanted then
    focus t
    activate
    return
  end if
end repeat";

pub struct Ghostty;

#[tonic::async_trait]
impl Terminal for Ghostty {
    fn name(&self) -> &'static str {
        "Ghostty"
    }

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        applescript::surfaces(client, self.name(), ID, LIST).await
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        applescript::focus(client, ID, FOCUS, id).await
    }
}
