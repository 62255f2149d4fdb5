//! A mock model for both agents. A prompt that holds a script's name plays that script.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub enum Step {
    Say(String),
    /// Each is a tool's name and its input.
    Calls(Vec<(&'static str, Value)>),
    Fail(u16),
    /// The reply waits until the test has opened the gate of this name.
    After(&'static str, Box<Step>),
}

pub fn say(text: &str) -> Step {
    Step::Say(text.to_owned())
}

pub fn call(tool: &'static str, input: Value) -> Step {
    Step::Calls(vec![(tool, input)])
}

pub fn after(gate: &'static str, step: Step) -> Step {
    Step::After(gate, Box::new(step))
}

#[derive(Clone)]
pub struct Model {
    pub url: String,
    gates: PathBuf,
    scripts: Arc<Mutex<BTreeMap<String, Vec<Step>>>>,
    reached: Arc<Mutex<Vec<&'static str>>>,
}

impl Model {
    pub fn serve(gates: PathBuf) -> Model {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let model = Model {
            url: format!("http://{}", server.server_addr()),
            gates,
            scripts: Arc::default(),
            reached: Arc::default(),
        };
        let serving = model.clone();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let model = serving.clone();
                std::thread::spawn(move || model.answer(request));
            }
        });
        model
    }

    pub fn script(&self, name: &str, steps: impl Into<Vec<Step>>) {
        self.scripts.lock().unwrap().insert(name.to_owned(), steps.into());
    }

    /// Whether an agent is waiting, or has waited, at this gate.
    pub fn has_reached(&self, gate: &str) -> bool {
        self.reached.lock().unwrap().contains(&gate)
    }

    fn answer(&self, mut request: tiny_http::Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let path = request.url().split('?').next().unwrap_or_default().to_owned();
        let mut step = match path.as_str() {
            "/v1/messages" => self.claude_step(&body),
            "/v1/responses" => self.codex_step(&body),
            _ => Step::Fail(404),
        };
        while let Step::After(gate, next) = step {
            self.reached.lock().unwrap().push(gate);
            while !self.gates.join(gate).exists() {
                std::thread::sleep(Duration::from_millis(20));
            }
            step = *next;
        }
        let (status, kind, body) = match step {
            Step::Fail(status) => {
                let error = json!({"type": "error", "error": {"type": "invalid_request_error", "message": "the mock refuses"}});
                (status, "application/json", error.to_string())
            }
            step => {
                let events = if path == "/v1/messages" {
                    claude_events(&step, &body["model"])
                } else {
                    codex_events(&step)
                };
                let frame = |event: &Value| {
                    format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
                };
                (200, "text/event-stream", events.iter().map(frame).collect())
            }
        };
        let head = format!(
            "HTTP/1.1 {status} Mock\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close",
            body.len()
        );
        let mut writer = request.into_writer();
        // An agent that was interrupted has hung up.
        let _ = write!(writer, "{head}\r\n\r\n{body}").and_then(|()| writer.flush());
    }

    /// The step of the last script that `prompts` name. `true` marks a step already played.
    fn step(&self, history: impl DoubleEndedIterator<Item = (bool, String)>) -> Step {
        let (scripts, mut played) = (self.scripts.lock().unwrap(), 0);
        for (is_step, prompt) in history.rev() {
            played += usize::from(is_step);
            let named = scripts
                .iter()
                .filter_map(|(name, steps)| Some((prompt.rfind(name.as_str())?, steps)));
            if let Some((_, steps)) = named.max_by_key(|(position, _)| *position) {
                return steps.get(played).cloned().unwrap_or(say("All done."));
            }
        }
        say("All done.")
    }

    fn claude_step(&self, request: &Value) -> Step {
        if request["tools"].as_array().is_none_or(Vec::is_empty) {
            return say(r#"{"title": "A mock title"}"#);
        }
        self.step(list(&request["messages"]).map(|message| match message["role"] == "assistant" {
            true => (true, String::new()),
            false => (false, text_of(&message["content"])),
        }))
    }

    fn codex_step(&self, request: &Value) -> Step {
        let Some(fields) = request["text"]["format"]["schema"]["properties"].as_object() else {
            return self.step(list(&request["input"]).map(|item| {
                let is_prompt = item["role"] == "user" || item["type"] == "agent_message";
                let is_output =
                    item["type"].as_str().is_some_and(|kind| kind.ends_with("call_output"));
                (is_output, if is_prompt { text_of(&item["content"]) } else { String::new() })
            }));
        };
        if fields.contains_key("outcome") {
            let verdict = json!({"outcome": "allow", "risk_level": "low", "user_authorization": "high", "rationale": "Harmless."});
            return after("review", say(&verdict.to_string()));
        }
        let prompt = list(&request["input"])
            .next_back()
            .map(|item| text_of(&item["content"]))
            .unwrap_or_default();
        let title = format!("About {}", prompt.lines().last().unwrap_or_default().to_lowercase());
        say(&Value::from_iter(fields.keys().map(|field| (field.clone(), title.clone())))
            .to_string())
    }
}

fn list(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text_of(content: &Value) -> String {
    let parts = list(content).flat_map(|part| [&part["text"], &part["encrypted_content"]]);
    parts.chain([content]).filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

fn id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", fastrand::u64(..))
}

fn claude_events(step: &Step, model: &Value) -> Vec<Value> {
    let tool = |(name, input): &(&str, Value)| {
        let block = json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": {}});
        (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}))
    };
    let (blocks, reason) = match step {
        Step::Calls(calls) => (calls.iter().map(tool).collect(), "tool_use"),
        Step::Say(text) => (
            vec![(
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": text}),
            )],
            "end_turn",
        ),
        other => unreachable!("{other:?} is no reply"),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let message = json!({"id": id("msg"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn codex_events(step: &Step) -> Vec<Value> {
    let tool = |(name, input): &(&str, Value)| match *name {
        "exec_command" => json!({
            "type": "custom_tool_call", "id": id("ctc"), "call_id": id("call"), "name": "exec",
            "input": format!("text(await tools.exec_command({input}))"),
        }),
        name => json!({
            "type": "function_call", "id": id("fc"), "call_id": id("call"), "name": name, "arguments": input.to_string(),
            "namespace": name.ends_with("_agent").then_some("collaboration"),
        }),
    };
    let response = json!({"id": id("resp"), "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}});
    let mut events = vec![json!({"type": "response.created", "response": {"id": response["id"]}})];
    let items = match step {
        Step::Calls(calls) => calls.iter().map(tool).collect(),
        Step::Say(text) => {
            let mut item = json!({"type": "message", "role": "assistant", "id": id("msg"), "phase": "final_answer", "content": []});
            events.push(json!({"type": "response.output_item.added", "item": item}));
            events.push(json!({"type": "response.output_text.delta", "delta": text}));
            item["content"] = json!([{"type": "output_text", "text": text}]);
            vec![item]
        }
        other => unreachable!("{other:?} is no reply"),
    };
    events.extend(
        items.into_iter().map(|item| json!({"type": "response.output_item.done", "item": item})),
    );
    events.push(json!({"type": "response.completed", "response": response}));
    events
}
