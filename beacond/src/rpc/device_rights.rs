//! All that a paired device may ask. The page's own server is trusted with no more than this.

use std::any::Any;

use beacon_proto::v1::*;

pub fn allow(request: &dyn Any) -> bool {
    fn is<Request: 'static>(request: &dyn Any, allows: fn(&Request) -> bool) -> bool {
        request.downcast_ref().is_some_and(allows)
    }
    is::<WatchRequest>(request, |it| !it.mirror)
        || is::<ReadAnswerRequest>(request, |_| true)
        || is::<GetDiffRequest>(request, |it| is_no_folder(&it.target))
        || is::<RunCheckRequest>(request, |it| it.last && is_no_folder(&it.target))
        || is::<AnswerRequestRequest>(request, |_| true)
        || is::<SendPromptRequest>(request, |it| !it.command)
        || is::<StopAgentRequest>(request, |it| !it.quit)
        || is::<AcknowledgeRequest>(request, |_| true)
        || is::<SnoozeSessionRequest>(request, |_| true)
}

/// A folder could be that of any repository on the machine.
fn is_no_folder(target: &Option<Target>) -> bool {
    target.as_ref().is_some_and(|target| !target.name.trim().starts_with(['/', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_may_prompt_and_may_not_widen_anything() {
        assert!(allow(&SendPromptRequest::default()));
        let forbidden: [&dyn Any; 15] = [
            &GetDiffRequest { target: Some(Target { name: "/work".into() }), ..Default::default() },
            &SendPromptRequest { command: true, ..Default::default() },
            &StopAgentRequest { quit: true, ..Default::default() },
            &RunCheckRequest::default(),
            &LaunchAgentRequest::default(),
            &ResumeConversationRequest::default(),
            &SendInputRequest::default(),
            &FinishWorktreeRequest::default(),
            &TrustRepositoryRequest::default(),
            &EditSettingsRequest::default(),
            &UpdateSettingsRequest::default(),
            &AddHostRequest::default(),
            &PairDeviceRequest::default(),
            &RevokeDeviceRequest::default(),
            &ReportEventRequest::default(),
        ];
        assert_eq!(forbidden.map(allow), [false; 15]);
    }
}
