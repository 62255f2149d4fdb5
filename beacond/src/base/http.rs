//! The HTTP client for the addresses that the person has set up.

use std::time::Duration;

use beacon_system::text;
use reqwest::Client;

const DEADLINE: Duration = Duration::from_secs(10);

/// Each use has its own, so that the certificates take no memory in between.
pub async fn client() -> Result<Client, String> {
    let build = || {
        #[allow(deprecated, reason = "the other provider takes minutes to compile")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would turn the request into one that publishes nothing, and succeeds.
        Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(DEADLINE)
            .build()
            .map_err(cause)
    };
    tokio::task::spawn_blocking(build).await.map_err(|error| error.to_string())?
}

/// Without the address, since whoever knows the topic can read it.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    text::fit(&causes.last().unwrap_or(&error).to_string(), 200)
}
