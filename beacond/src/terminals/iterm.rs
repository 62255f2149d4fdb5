//! iTerm2.

use super::{Attempt, ClientProcess, Surface, Terminal, applescript};

pub const ID: &str = "com.googlecode.iterm2";
const LIST: &str = r#"set frontTty to ""
try
  if frontmost then set frontTty to tty of current session of current window
end try
repeat with w in windows
  repeat with t in tabs of w
    repeat with s in sessions of t
      set found to found & my row(tty of s, tty of s, (tty of s) is frontTty, name of s)
    end repeat
  end repeat
end repeat"#;
const FOCUS: &str = "repeat with w in windows
  repeat with t in tabs of w
    repeat with s in sessions of t
      if (tty of s) is wanted then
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
