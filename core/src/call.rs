//! A call that an agent makes to one of its tools.

/// A tool call. Requests often lack the id, so they are matched by a hash of name and input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    pub id: Option<String>,
    pub fingerprint: Option<u64>,
}

impl Call {
    pub fn with_id(id: &str) -> Call {
        Call { id: Some(id.to_owned()), fingerprint: None }
    }

    pub(crate) fn is(&self, other: &Call) -> bool {
        match (&self.id, &other.id) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.fingerprint.is_some() && self.fingerprint == other.fingerprint,
        }
    }
}
