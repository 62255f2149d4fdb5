//! An error as the API gives it: a reason for programs, and a message and a hint for people.

use beacon_proto::Reason;

pub type Result<T = (), E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub reason: Reason,
    pub message: String,
    pub hint: String,
}

impl ApiError {
    pub fn new(reason: Reason, message: impl ToString, hint: &str) -> ApiError {
        ApiError { reason, message: message.to_string(), hint: hint.to_owned() }
    }

    pub fn after(self, opening: &str) -> ApiError {
        ApiError { message: format!("{opening}{}", self.message), ..self }
    }
}

impl From<tokio::task::JoinError> for ApiError {
    fn from(error: tokio::task::JoinError) -> ApiError {
        ApiError::new(Reason::Internal, error, "run `beacon doctor`")
    }
}

pub fn invalid(message: impl ToString) -> ApiError {
    ApiError::new(
        Reason::InvalidRequest,
        message,
        "the comments in beacon.proto say what each field takes",
    )
}
