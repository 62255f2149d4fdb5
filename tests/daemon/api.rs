//! The gRPC API, as a script would use it.

use beacon_client::Inbox;
use beacon_proto::v1::*;
use beacon_proto::{Reason, client, v1};
use serde_json::json;
use tonic::Code;
use tonic_reflection::pb::v1 as reflection;

use crate::bed::{Bed, block_on, payload};

#[test]
fn a_snapshot_and_its_changes_equal_a_fresh_snapshot() {
    let bed = Bed::started();
    bed.turn("early", "a");
    bed.rpc(async |mut daemon| {
        let mut stream = daemon.watch(WatchRequest::default()).await.unwrap().into_inner();
        bed.turn("late", "a");
        bed.hook(&["claude"], payload("SessionEnd", "early", json!({})).to_string());
        for command in
            [&["demo"][..], &["ack", "early"], &["clear-demo"], &["notifications", "start", "on"]]
        {
            bed.ok(command);
        }
        let fresh = daemon
            .watch(WatchRequest::default())
            .await
            .unwrap()
            .into_inner()
            .message()
            .await
            .unwrap()
            .unwrap();
        let (mut followed, mut revision) = (Inbox::default(), None);
        while revision != Some(fresh.revision) {
            let change = stream.message().await.unwrap().unwrap();
            assert!(
                revision.is_none_or(|last| change.revision == last + 1)
                    && change.instance == fresh.instance
            );
            revision = Some(change.revision);
            followed.apply(change);
        }
        let mut expected = Inbox::default();
        expected.apply(fresh);
        assert_eq!((followed.sessions().len(), &followed), (1, &expected));
    });
}

#[test]
fn turns_are_paged_newest_first() {
    let bed = Bed::started();
    (0..5).for_each(|number| bed.turn("s", &number.to_string()));
    bed.rpc(async |mut daemon| {
        let (mut request, mut pages) =
            (ListTurnsRequest { page_size: 2, ..Default::default() }, Vec::new());
        while pages.is_empty() || !request.page_token.is_empty() {
            let page = daemon.list_turns(request.clone()).await.unwrap().into_inner();
            request.page_token = page.next_page_token;
            pages.push(page.turns);
        }
        assert_eq!(pages.iter().map(Vec::len).collect::<Vec<_>>(), [2, 2, 1]);
        let starts = pages
            .concat()
            .into_iter()
            .map(|record| beacon_proto::time::ms(record.turn.unwrap().start_time.unwrap()));
        assert!(starts.rev().is_sorted_by(|a, b| a < b));
    });
}

#[test]
fn errors_have_a_code_and_a_reason_and_watchers_have_a_limit() {
    let bed = Bed::started();
    bed.rpc(async |mut daemon| {
        let request =
            GetSessionRequest { target: Some(Target { name: "nobody".into() }), caller: None };
        let error = daemon.get_session(request).await.unwrap_err();
        assert_eq!(
            (error.code(), client::reason(&error).map(Reason::word)),
            (Code::NotFound, Some("TARGET_NOT_FOUND"))
        );

        let mut streams = Vec::new();
        for _ in 0..4 {
            let mut daemon = client::connect(&bed.paths()).await.unwrap();
            for _ in 0..64 {
                streams.push(daemon.watch(WatchRequest::default()).await.unwrap());
            }
        }
        let error = daemon.watch(WatchRequest::default()).await.unwrap_err();
        assert!(
            error.code() == Code::ResourceExhausted && error.message().contains("256"),
            "{error}"
        );
    });
}

#[test]
fn reflection_lists_the_service() {
    let bed = Bed::started();
    let listed = block_on(async {
        let endpoint = tonic::transport::Endpoint::from_shared(format!(
            "unix://{}",
            bed.paths().socket.display()
        ));
        let mut client = reflection::server_reflection_client::ServerReflectionClient::new(
            endpoint.unwrap().connect().await.unwrap(),
        );
        let ask =
            reflection::server_reflection_request::MessageRequest::ListServices(String::new());
        let request =
            reflection::ServerReflectionRequest { host: String::new(), message_request: Some(ask) };
        client
            .server_reflection_info(tonic::codegen::tokio_stream::once(request))
            .await
            .unwrap()
            .into_inner()
            .message()
            .await
    });
    assert!(format!("{listed:?}").contains("beacon.v1.BeaconService"));
}

#[test]
fn a_restricted_caller_may_prompt_and_may_not_send_a_command_or_a_flag() {
    let bed = Bed::started();
    bed.turn("s", "a");
    let caller = Some(v1::Caller { restricted: true, ..Default::default() });
    let target = Some(v1::Target { name: "s".to_owned() });
    let prompt = v1::SendPromptRequest {
        target,
        caller: caller.clone(),
        text: "/login".to_owned(),
        command: true,
        ..Default::default()
    };
    let plain =
        v1::SendPromptRequest { text: "Go on".to_owned(), command: false, ..prompt.clone() };
    let launch = v1::LaunchAgentRequest {
        agent: "claude".to_owned(),
        arguments: vec!["--yolo".to_owned()],
        caller,
        ..Default::default()
    };
    let errors = bed.rpc(async |mut daemon| {
        [
            daemon.send_prompt(prompt).await.err(),
            daemon.launch_agent(launch).await.err(),
            daemon.send_prompt(plain).await.err(),
        ]
    });
    let reasons = errors.map(|error| client::reason(&error.unwrap()).unwrap());
    // The plain prompt is let through, as far as a session that nothing can type in.
    assert_eq!(reasons, [Reason::NotPermitted, Reason::NotPermitted, Reason::UnsafeInput]);
}
