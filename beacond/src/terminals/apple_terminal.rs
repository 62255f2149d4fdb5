//! Terminal.app. A tab that has finished still gives its tty, which a newer tab may have.

use super::{Attempt, ClientProcess, Surface, Terminal, applescript};

pub const ID: &str = "com.apple.Terminal";
pub const LIST: &str = r#"set frontTty to ""
try
  set frontTab to selected tab of front window
  if frontmost and (count of (get processes of frontTab)) > 0 then set frontTty to tty of frontTab
end try
repeat with w in windows
  -- The settings window has no tabs.
  try
    repeat with t in tabs of w
      if (count of (get processes of t)) > 0 then
        set found to found & my row(tty of t, tty of t, (tty of t) is frontTty, custom title of t)
      end if
    end repeat
  end try
end repeat"#;
pub const FOCUS: &str = "repeat with w in windows
  try
    repeat with t in tabs of w
      if (tty of t) is wanted and (count of (get processes of t)) > 0 then
        -- A change of order changes what `w` stands for, so the id is taken first.
        set theId to id of w
        set selected of t to true
        set miniaturized of window id theId to false
        set index of window id theId to 1
        set frontmost of window id theId to true
        activate
        return
      end if
    end repeat
  end try
end repeat";

pub struct AppleTerminal;

#[tonic::async_trait]
impl Terminal for AppleTerminal {
    fn name(&self) -> &'static str {
        "Terminal.app"
    }

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        applescript::surfaces(client, self.name(), ID, LIST).await
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        applescript::focus(client, ID, FOCUS, id).await
    }
}
