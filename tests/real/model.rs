//! A mock model for every agent. A prompt that holds a script's name plays that script.

use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::wire;

/// The model of an agent that sends no tools, even in a turn.
pub const WITHOUT_TOOLS: &str = "plain";

#[derive(Clone, Debug)]
pub enum Step {
    Say(String),
    /// Each is a tool's name and its input.
    Calls(Vec<(&'static str, Value)>),
    Fail(u16),
    /// Fails with these words.
    Refuse(&'static str),
    /// Says the prompt back, from the script's name to `ENDS`.
    Echo,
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
    /// The latest requests, as JSON.
    heard: Arc<Mutex<VecDeque<String>>>,
    /// Each prompt that it has said back, and when that came.
    echoed: Arc<Mutex<Vec<(String, Instant)>>>,
    /// Lines for the head of each reply.
    pub headers: Arc<Mutex<String>>,
    /// How many requests it has answered, less those for titles and the like.
    pub steps: Arc<Mutex<u64>>,
}

impl Model {
    pub fn serve(gates: PathBuf) -> Model {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let model = Model {
            url: format!("http://{}", server.server_addr()),
            gates,
            scripts: Arc::default(),
            reached: Arc::default(),
            heard: Arc::default(),
            echoed: Arc::default(),
            headers: Arc::default(),
            steps: Arc::default(),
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

    pub fn forget(&self) {
        self.heard.lock().unwrap().clear();
    }

    pub fn has_heard(&self, json: &str) -> bool {
        self.heard.lock().unwrap().iter().any(|request| request.contains(json))
    }

    /// When it was asked to say this prompt back.
    pub fn arrivals(&self, prompt: &str) -> Vec<Instant> {
        let echoed = self.echoed.lock().unwrap();
        echoed.iter().filter(|(said, _)| said == prompt).map(|(_, at)| *at).collect()
    }

    fn answer(&self, mut request: tiny_http::Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        self.heard.lock().unwrap().truncate(8);
        self.heard.lock().unwrap().push_front(body.to_string());
        let path = request.url().split('?').next().unwrap_or_default().to_owned();
        let mut step = match path.as_str() {
            "/v1/messages" => self.claude_step(&body),
            "/v1/responses" => self.codex_step(&body),
            "/v1/chat/completions" => self.chat_step(&body),
            _ if path.ends_with("enerateContent") => self.gemini_step(&body),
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
                let error =
                    if path.contains("/models/") { wire::gemini_error(status) } else { error };
                (status, "application/json", error.to_string())
            }
            Step::Refuse(message) => {
                let error = json!({"type": "invalid_request_error", "message": message});
                (400, "application/json", json!({"type": "error", "error": error}).to_string())
            }
            step if path.ends_with(":generateContent") => {
                (200, "application/json", wire::gemini_chunk(&step).to_string())
            }
            step if path.contains("/models/") => {
                (200, "text/event-stream", format!("data: {}\r\n\r\n", wire::gemini_chunk(&step)))
            }
            step if path == "/v1/chat/completions" => wire::chat_reply(&step, &body),
            step => {
                let events = if path == "/v1/messages" {
                    wire::claude_events(&step, &body["model"])
                } else {
                    wire::codex_events(&step)
                };
                let frame = |event: &Value| {
                    format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
                };
                (200, "text/event-stream", events.iter().map(frame).collect())
            }
        };
        let head = format!(
            "HTTP/1.1 {status} Mock\r\n{}content-type: {kind}\r\ncontent-length: {}\r\nconnection: close",
            self.headers.lock().unwrap(),
            body.len()
        );
        let mut writer = request.into_writer();
        // An agent that was interrupted has hung up.
        let _ = write!(writer, "{head}\r\n\r\n{body}").and_then(|()| writer.flush());
    }

    /// The step of the last script that `prompts` name. `true` marks a step already played.
    fn step(&self, history: impl DoubleEndedIterator<Item = (bool, String)>) -> Step {
        *self.steps.lock().unwrap() += 1;
        let (scripts, mut played) = (self.scripts.lock().unwrap(), 0);
        for (is_step, prompt) in history.rev() {
            played += usize::from(is_step);
            let named = scripts
                .iter()
                .filter_map(|(name, steps)| Some((prompt.rfind(name.as_str())?, steps)));
            if let Some((position, steps)) = named.max_by_key(|(position, _)| *position) {
                return match steps.get(played) {
                    Some(Step::Echo) => {
                        let said = prompt[position..].split_inclusive("ENDS").next().unwrap();
                        self.echoed.lock().unwrap().push((said.to_owned(), Instant::now()));
                        say(said)
                    }
                    step => step.cloned().unwrap_or(say("All done.")),
                };
            }
        }
        say("All done.")
    }

    fn chat_step(&self, request: &Value) -> Step {
        let is_side_request =
            list(&request["tools"]).next().is_none() && request["model"] != WITHOUT_TOOLS;
        if is_side_request {
            return say("A mock title");
        }
        self.step(list(&request["messages"]).map(|message| {
            let prompt = (message["role"] == "user").then(|| text_of(&message["content"]));
            (message["role"] == "assistant", prompt.unwrap_or_default())
        }))
    }

    fn gemini_step(&self, request: &Value) -> Step {
        if list(&request["tools"]).next().is_none() {
            return say(r#"{"next_speaker": "user", "reasoning": "Mock"}"#);
        }
        self.step(list(&request["contents"]).map(|content| {
            let prompt = (content["role"] == "user").then(|| text_of(&content["parts"]));
            (content["role"] == "model", prompt.unwrap_or_default())
        }))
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
