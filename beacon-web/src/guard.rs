//! What every request must pass. Coming from loopback proves nothing, since a tunnel does too.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use url::{Position, Url};

use crate::Site;

/// Longer than a stop may take.
const DEADLINE: Duration = Duration::from_secs(60);
const REQUEST_GAP: Duration = Duration::from_millis(50);
const BURST: u32 = 100;
const UNKNOWN_ADDRESS: &str = "this address is not the one that `beacon web on --url` was given";
const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
        manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
        require-trusted-types-for 'script'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// The id of the device that asks.
#[derive(Clone)]
pub struct Asker(pub String);

#[derive(Clone)]
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn new(status: StatusCode, why: &str) -> Refusal {
        Refusal(status, why.to_owned())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({"error": self.1}))).into_response()
    }
}

impl From<tonic::Status> for Refusal {
    fn from(status: tonic::Status) -> Refusal {
        Refusal(StatusCode::CONFLICT, beacon_system::text::line(status.message()))
    }
}

/// For each device, and for all strangers together, until when it has used up its share.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<Option<String>, Instant>>);

impl Rates {
    pub fn admit(&self, device: Option<&str>) -> Result<(), Refusal> {
        let now = Instant::now();
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let used_until = all.entry(device.map(str::to_owned)).or_insert(now);
        if *used_until > now + REQUEST_GAP * BURST {
            return Err(Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too many requests; wait a moment",
            ));
        }
        *used_until = now.max(*used_until) + REQUEST_GAP;
        Ok(())
    }
}

/// Another name that leads here may be a stranger's site, as may another origin.
pub async fn check_address(
    State(site): State<Arc<Site>>,
    request: Request,
    next: Next,
) -> Response {
    let is_one_of = |value: &HeaderValue, part: fn(&Url) -> &str| {
        let mut own = site.page.addresses.iter().map(part);
        own.any(|own| own.as_bytes().eq_ignore_ascii_case(value.as_bytes()))
    };
    let (host, origin) =
        (request.headers().get(header::HOST), request.headers().get(header::ORIGIN));
    let is_ours = host
        .is_some_and(|it| is_one_of(it, |url| &url[Position::BeforeHost..Position::AfterPort]))
        && origin.is_none_or(|it| is_one_of(it, |url| &url[..Position::AfterPort]));
    let mut response = match is_ours {
        true => tokio::time::timeout(DEADLINE, next.run(request))
            .await
            .unwrap_or_else(|_| StatusCode::GATEWAY_TIMEOUT.into_response()),
        false => Refusal::new(StatusCode::FORBIDDEN, UNKNOWN_ADDRESS).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The token is in a header and not in a cookie, which a browser would also send to other ports.
pub async fn require_device(
    State(site): State<Arc<Site>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let token = given.and_then(|value| value.strip_prefix("Bearer "));
    let device = token.and_then(|token| site.page.devices.holder_of(token));
    site.rates.admit(device.as_deref())?;
    let device = device.ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, "not paired"))?;
    request.extensions_mut().insert(Asker(device));
    Ok(next.run(request).await)
}
