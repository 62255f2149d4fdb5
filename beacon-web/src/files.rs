//! The page's own files, which are the same for everyone and hold nothing of the inbox.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

pub const INDEX: &str = include_str!("../page/index.html");
const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &[u8]); 11] = [
    ("/", "text/html; charset=utf-8", INDEX.as_bytes()),
    ("/style.css", "text/css; charset=utf-8", include_bytes!("../page/style.css")),
    ("/manifest.json", "application/manifest+json", include_bytes!("../page/manifest.json")),
    ("/icon.png", "image/png", include_bytes!("../page/icon.png")),
    ("/main.js", SCRIPT, include_bytes!("../page/main.js")),
    ("/server.js", SCRIPT, include_bytes!("../page/server.js")),
    ("/dom.js", SCRIPT, include_bytes!("../page/dom.js")),
    ("/inbox.js", SCRIPT, include_bytes!("../page/inbox.js")),
    ("/agent.js", SCRIPT, include_bytes!("../page/agent.js")),
    ("/request.js", SCRIPT, include_bytes!("../page/request.js")),
    ("/work.js", SCRIPT, include_bytes!("../page/work.js")),
];

pub async fn get(uri: Uri) -> Response {
    match FILES.iter().find(|(path, ..)| *path == uri.path()) {
        Some((_, kind, bytes)) => ([(header::CONTENT_TYPE, *kind)], *bytes).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
