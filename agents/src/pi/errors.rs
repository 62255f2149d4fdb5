//! The errors that end an attempt at an answer.

use beacon_proto::v1::Failure;

use crate::kit::events;

/// Its message is the provider's answer, after the status if there was one.
pub fn failure(message: &str) -> Failure {
    let answer = message.find('{').and_then(|start| serde_json::from_str(&message[start..]).ok());
    let answer: serde_json::Value = answer.unwrap_or_default();
    let inner = answer["message"].as_str().or(answer["error"]["message"].as_str());
    events::failure(status(message), Some(inner.unwrap_or(message)))
}

pub(crate) fn may_be_retried(message: &str) -> bool {
    status(message).is_none_or(|status| status == 429 || status >= 500)
}

fn status(message: &str) -> Option<u64> {
    message.split([':', ' ']).next()?.parse().ok()
}
