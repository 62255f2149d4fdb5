//! Puts the segment and the tabs' marks into the user's own formats, whatever theme has set those.

use beacon_core::Server;

use super::command;
use super::options::{Done, option, set};

/// Holds the user's `status-right-length` for as long as these are wanted.
pub const SAVED: &str = "@beacon_saved_length";
/// A format, less its braces, that is 0 once a theme has replaced the segment or the marks.
pub const IS_SHOWN: &str = "&&:#{m/r:@beacon_(status|counts),#{status-left}#{status-right}#{status-format[0]}},#{m:*@beacon_window_state*,#{window-status-format}}";
/// The columns left beside the tabs choose among all of it, the counts, and the first count.
const SEGMENT: &str = "#{?#{e|>=:#{client_width},#{e|+:140,#{e|*:12,#{session_windows}}}},#{@beacon_status},\
    #{?#{e|>=:#{client_width},#{e|+:70,#{e|*:12,#{session_windows}}}},#{@beacon_counts},#{s/ · .*//:@beacon_counts}}} ";
/// Before the segment, for a theme that draws the whole line itself.
const ALIGN: &str = "#[align=right]";
/// A mark has a background of its own where it has a colour, so that it shows on any theme.
const MARK: &str = "#{?#{==:#{@beacon_window_state},attention},#[fg=colour16]#[bg=colour220]●#[default] ,\
    #{?#{==:#{@beacon_window_state},failed},#[fg=colour231]#[bg=colour160]●#[default] ,\
    #{?#{==:#{@beacon_window_state},ready},● ,}}}";
const TAB_FORMATS: [&str; 2] = ["window-status-format", "window-status-current-format"];
const WHOLE_LINE: &str = "status-format[0]";
const SEGMENT_COLUMNS: u32 = 80;

pub async fn enable(server: &Server) -> Done {
    let right = option(server, "status-right").await?;
    let whole = option(server, WHOLE_LINE).await?;
    let length = option(server, "status-right-length").await?;
    let longer = |length: &str| (length.parse().unwrap_or(0) + SEGMENT_COLUMNS).to_string();
    let saved = option(server, SAVED).await?;
    if saved.is_empty() || longer(&saved) != length {
        set(server, &[(SAVED, &length), ("status-right-length", &longer(&length))]).await?;
    }
    let has_segment = [&right, &whole, &option(server, "status-left").await?]
        .iter()
        .any(|it| it.contains("@beacon_status") || it.contains("@beacon_counts"));
    match (has_segment, whole.contains("status-right")) {
        (true, _) => {}
        (false, true) => set(server, &[("status-right", &format!("{SEGMENT}{right}"))]).await?,
        (false, false) => set(server, &[(WHOLE_LINE, &format!("{whole}{ALIGN}{SEGMENT}"))]).await?,
    }
    for name in TAB_FORMATS {
        let format = option(server, name).await?;
        if !format.contains("@beacon_window_state") {
            set(server, &[(name, &format!("{MARK}{format}"))]).await?;
        }
    }
    Ok(())
}

/// Whatever the user has changed in the meantime stays as they have it.
pub async fn disable(server: &Server) -> Done {
    let saved = option(server, SAVED).await?;
    let Ok(length) = saved.parse::<u32>() else { return Ok(()) };
    let aligned = format!("{ALIGN}{SEGMENT}");
    let added = TAB_FORMATS
        .map(|name| (name, MARK))
        .into_iter()
        .chain([("status-right", SEGMENT), (WHOLE_LINE, &aligned)]);
    for (name, part) in added {
        let format = option(server, name).await?;
        if format.contains(part) {
            command::run(server, &[&["set", "-g", name, &format.replacen(part, "", 1)]]).await?;
        }
    }
    if option(server, "status-right-length").await? == (length + SEGMENT_COLUMNS).to_string() {
        set(server, &[("status-right-length", &saved)]).await?;
    }
    set(server, &[(SAVED, "")]).await
}
