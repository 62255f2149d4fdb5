//! iTerm2.

use super::{Attempt, ClientProcess, Surface, Terminal, applescript};

pub const ID: &str = "com.googlecode.iterm2";
/// A pane that iTerm2 draws itself has no tty, so its id stands there. A mark sets only the window's title.
pub const LIST: &str = r#"set frontId to ""
try
  if frontmost then set frontId to id of current session of current window
end try
repeat with w in windows
  repeat with t in tabs of w
    repeat with s in sessions of t
      set theTty to tty of s
      set theTitle to name of s
      try
        tell s to set windowTitle to (variable named "terminalWindowName")
        if windowTitle is not missing value and windowTitle is not "" then set theTitle to windowTitle
      end try
      try
        tell s to set thePane to (variable named "tmuxWindowPane")
        if thePane is not missing value and thePane is not "" then set theTty to "%" & thePane
      end try
      set found to found & my row(id of s, theTty, (id of s) is frontId, theTitle)
    end repeat
  end repeat
end repeat"#;
pub const FOCUS: &str = "repeat with w in windows
  repeat with t in tabs of w
    repeat with s in sessions of t
      if (id of s) is wanted then
        -- Selecting a window renumbers the windows, so it comes last.
        select s
        select t
        select w
        activate
        return
      end if
    end repeat
  end repeat
end repeat";

pub struct Iterm;

#[tonic::async_trait]
impl Terminal for Iterm {
    fn name(&self) -> &'static str {
        "iTerm2"
    }

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        applescript::surfaces(client, self.name(), ID, LIST).await
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        applescript::focus(client, ID, FOCUS, id).await
    }
}
