//! The mock model's replies, in each provider's format.

use serde_json::{Value, json};

use super::model::Step;

fn id(prefix: &str) -> String {
    format!("{prefix}_{:016x}", fastrand::u64(..))
}

pub fn claude_events(step: &Step, model: &Value) -> Vec<Value> {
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

pub fn codex_events(step: &Step) -> Vec<Value> {
    let tool = |(name, input): &(&str, Value)| match *name {
        "exec_command" => json!({
            "type": "custom_tool_call", "id": id("ctc"), "call_id": id("call"), "name": "exec",
            "input": format!("text(await tools.exec_command({input}))"),
        }),
        name if name.starts_with("mcp__") => json!({
            "type": "custom_tool_call", "id": id("ctc"), "call_id": id("call"), "name": "exec",
            "input": format!("// @exec: {{\"yield_time_ms\": 120000}}\ntext((await tools.{name}({input})).content[0].text)"),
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

/// The status, the type and the body.
pub fn chat_reply(step: &Step, request: &Value) -> (u16, &'static str, String) {
    let tool = |(index, (name, input)): (usize, &(&str, Value))| {
        let function = json!({"name": name, "arguments": input.to_string()});
        json!({"index": index, "id": id("call"), "type": "function", "function": function})
    };
    let (message, reason) = match step {
        Step::Calls(calls) => {
            let calls = Vec::from_iter(calls.iter().enumerate().map(tool));
            (json!({"role": "assistant", "tool_calls": calls}), "tool_calls")
        }
        Step::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        other => unreachable!("{other:?} is no reply"),
    };
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
    let reply = id("chat");
    let chunk = |choice| json!({"id": reply, "model": request["model"], "created": 1, "choices": [choice], "usage": usage});
    if request["stream"] != true {
        let whole = chunk(json!({"index": 0, "message": message, "finish_reason": reason}));
        return (200, "application/json", whole.to_string());
    }
    let first = chunk(json!({"index": 0, "delta": message, "finish_reason": null}));
    let last = chunk(json!({"index": 0, "delta": {}, "finish_reason": reason}));
    (200, "text/event-stream", format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n"))
}

pub fn gemini_chunk(step: &Step) -> Value {
    let tool = |(name, input): &(&str, Value)| json!({"functionCall": {"name": name, "args": input}, "thoughtSignature": "bW9jaw=="});
    let parts = match step {
        Step::Calls(calls) => calls.iter().map(tool).collect(),
        Step::Say(text) => vec![json!({"text": text})],
        other => unreachable!("{other:?} is no reply"),
    };
    json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    })
}

/// A 429 is that of a daily quota.
pub fn gemini_error(status: u16) -> Value {
    let quota = json!({"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]});
    let details = Vec::from_iter((status == 429).then_some(quota));
    json!({"error": {"code": status, "message": "the mock refuses", "status": "MOCK", "details": details}})
}
