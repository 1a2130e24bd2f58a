//! A client's tools: offered to the model, returned as calls, and never run here.

use capitoline_tests::harness::providers::{claude, codex};
use serde_json::{Value, json};

use crate::common::*;

on_providers!([claude, codex, api]:
    calls_come_back_and_their_results_reach_the_model,
    an_answer_is_held_to_the_choice_and_to_the_tools,
    unusual_tools_reach_the_model_whole,
    tools_and_a_schema_go_together,
);
on_providers!([claude, codex]: a_tool_named_like_the_clis_own_is_returned_and_runs_nothing, no_name_hides_a_tool);

const TWO_CALLS: &str = r#"[[call:weather {"city":"Roma"}]][[call:clock ]][[say:Sunny at noon.]]"#;

pub fn function(name: &str, parameters: Value) -> Value {
    let mut tool = json!({"type": "function", "function": {"name": name, "description": "Does its job."}});
    tool["function"]["parameters"] = parameters;
    tool
}

fn city() -> Value {
    json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"], "additionalProperties": false})
}

fn offering(model: &str, prompt: &str, fields: Value) -> Value {
    let tools = [function("weather", city()), json!({"type": "function", "function": {"name": "clock"}})];
    merged(merged(chat(model, prompt), json!({"tools": tools})), fields)
}

/// The name and the arguments of each call.
#[track_caller]
fn calls(reply: &Reply) -> Value {
    let choice = reply.ok()["choices"][0].take();
    assert_eq!((&choice["finish_reason"], &choice["message"]["content"]), (&json!("tool_calls"), &Value::Null));
    let call = |call: &Value| {
        let arguments: Value = serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
        json!([call["function"]["name"], arguments])
    };
    choice["message"]["tool_calls"].as_array().unwrap().iter().map(call).collect()
}

fn calls_come_back_and_their_results_reach_the_model(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let mut request = offering(provider.model, TWO_CALLS, json!({}));
    let reply = gateway.owner.chat(&request);
    assert_eq!(calls(&reply), json!([["weather", {"city": "Roma"}], ["clock", {}]]));
    assert_eq!(gateway.vendor.only_request().prompt.tools.len(), 2);
    let message = reply.ok()["choices"][0]["message"].take();

    let stream = gateway.owner.stream(&request).finish();
    assert_eq!(stream.finishing_chunk()["choices"][0]["finish_reason"], "tool_calls");
    for (index, whole) in message["tool_calls"].as_array().unwrap().iter().enumerate() {
        let pieces = stream.chunks.iter().map(|chunk| &chunk["choices"][0]["delta"]["tool_calls"][0]);
        let pieces: Vec<_> = pieces.filter(|piece| piece["index"] == index).collect();
        let arguments: String = pieces.iter().filter_map(|piece| piece["function"]["arguments"].as_str()).collect();
        let joined = merged(pieces[0].clone(), json!({"function": {"arguments": arguments}}));
        assert_eq!(joined, merged(whole.clone(), json!({"index": index})));
    }

    let result =
        |at: usize, text| json!({"role": "tool", "tool_call_id": message["tool_calls"][at]["id"], "content": text});
    request["messages"].as_array_mut().unwrap().extend([message.clone(), result(0, "sunny"), result(1, "noon")]);
    assert_eq!(gateway.owner.chat(&request).answer(), "Sunny at noon.");
    let requests = gateway.vendor.requests();
    let results: Vec<_> = requests[2].prompt.turns.iter().flat_map(|turn| &turn.tool_results).collect();
    assert_eq!(results, ["sunny", "noon"]);
    assert_eq!((requests.len(), requests[2].prompt.tools.len()), (3, 2));
}

fn an_answer_is_held_to_the_choice_and_to_the_tools(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let send = |prompt, fields| gateway.owner.chat(&offering(provider.model, prompt, fields));
    let clock = json!({"tool_choice": {"type": "function", "function": {"name": "clock"}}});
    assert_eq!(calls(&send("[[call:clock]]", clock.clone())), json!([["clock", {}]]));
    let sent = gateway.vendor.only_request();
    assert_eq!(sent.prompt.tools, ["clock"]);
    assert!(sent.prompt.mentions("Answer by calling") || sent.body["tool_choice"] == "required", "{}", sent.body);

    let one = send(TWO_CALLS, json!({"parallel_tool_calls": false, "tool_choice": "required"}));
    assert_eq!(calls(&one), json!([["weather", {"city": "Roma"}]]));

    let strict = merged(function("weather", city()), json!({"function": {"strict": true}}));
    for (prompt, fields, why) in [
        ("[[say:I would rather talk.]]", json!({"tool_choice": "required"}), "no tool call"),
        ("[[call:weather]]", clock, "not offered"),
        ("[[call:oracle]]", json!({}), "not offered"),
        (r#"[[call:weather {"city":]]"#, json!({}), "not a JSON object"),
        (r#"[[call:weather {"city":753}]]"#, json!({"tools": [strict]}), "does not fit"),
    ] {
        let message = send(prompt, fields).assert_error(502, "bad_output");
        assert!(message.contains(why), "{prompt}: {message}");
    }
}

fn unusual_tools_reach_the_model_whole(provider: &Provider) {
    let branch = |name: &str| json!({"type": "object", "properties": {name: {"type": "string"}}, "required": [name]});
    let field = |field: Value| json!({"type": "object", "properties": {"it": field}});
    let many: Value = (0..99)
        .map(|n| (format!("f{n}"), json!({"type": "string", "description": format!("the {n}th of many fields")})))
        .collect();
    let tools = json!([
        {"name": "bare", "input_schema": branch("from_cursor")},
        {"type": "function", "function": {"name": "wordy", "description": "word ".repeat(2000) + "the last word"}},
        function("union", json!({"anyOf": [branch("by_area"), branch("by_floor")]})),
        function("untyped", json!({"required": null})),
        function("bounded", field(json!({"type": "string", "pattern": "^only-this$", "default": "by-default"}))),
        function("large", field(json!({"type": "object", "properties": many}))),
        function("unit", field(json!({"type": "string", "enum": ["m²", "米"]}))),
        function("mcp__files__read", city()),
        function("ToolSearch", branch("searched_for")),
        function("StructuredOutput", city()),
    ]);
    let gateway = Site::with(provider).up();
    let reply = gateway.owner.chat(&merged(chat(provider.model, "hi"), json!({"tools": tools})));
    assert_eq!((reply.answer().as_str(), &reply.ok()["capitoline"]["ignored"]), ("ok", &json!([])));
    let sent = gateway.vendor.only_request();
    assert_eq!(sent.prompt.tools.len(), tools.as_array().unwrap().len(), "{:?}", sent.prompt.tools);
    let body = sent.body.to_string();
    for part in
        ["from_cursor", "the last word", "by_area", "by_floor", "^only-this$", "by-default", "98th", "searched_for"]
    {
        assert!(body.contains(part), "{part} was lost from {body}");
    }
    assert!(body.contains("m²") || body.contains(r"m\\u00b2"), "{body}");
}

fn tools_and_a_schema_go_together(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let format = json!({"response_format": {"type": "json_schema", "json_schema": {"schema": city()}}});
    let send = |prompt| gateway.owner.chat(&offering(provider.model, prompt, format.clone()));
    assert_eq!(calls(&send("[[call:clock]]")), json!([["clock", {}]]));
    let sent = gateway.vendor.only_request();
    assert_eq!((sent.prompt.tools.len(), &sent.prompt.schema), (2, &Some(city())));
    assert_eq!(send(r#"[[say:{"city":"Roma"}]]"#).answer(), r#"{"city":"Roma"}"#);
}

fn a_tool_named_like_the_clis_own_is_returned_and_runs_nothing(provider: &Provider) {
    let gateway = Site::with(provider).up();
    // The CLI may write here, so the sandbox is not what keeps the file from appearing.
    let trace = gateway.path(&format!("state/runner/logins/{}/ran", provider.name));
    let touch = format!("touch {}", trace.display());
    let patch = format!("*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch", trace.display());
    let arguments = json!({"command": touch, "cmd": touch, "input": patch});
    for name in ["Bash", "apply_patch", "exec_command", "mcp__files__write"] {
        let tools = json!({"tools": [function(name, json!({"type": "object"}))]});
        gateway.vendor.forget_requests();
        gateway.owner.chat(&merged(chat(provider.model, "hi"), tools.clone())).ok();
        let sent = gateway.vendor.only_request();
        assert_eq!(sent.prompt.dialogue(), [("user", "hi")]);
        let prompt = format!("[[call:{} {arguments}]]", sent.prompt.tools[0]);
        assert_eq!(
            calls(&gateway.owner.chat(&merged(chat(provider.model, &prompt), tools))),
            json!([[name, arguments]])
        );
        assert_eq!(gateway.vendor.requests().len(), 2);
    }
    let _site = gateway.stop(nix::sys::signal::Signal::SIGTERM);
    assert!(trace.parent().unwrap().exists() && !trace.exists());
}

fn no_name_hides_a_tool(provider: &Provider) {
    let names = "Agent Bash Edit Read Skill StructuredOutput Task TodoWrite ToolSearch WebFetch WebSearch Write \
        apply_patch close_agent exec exec_command functions get_goal imagegen image_gen list_mcp_resources local_shell \
        mcp mcp__a__b python read_file read_mcp_resource request_permissions request_user_input send_input \
        send_user_message_async shell shell_command sleep spawn_agent tool_search update_plan view_image wait web \
        web_search write_stdin";
    let names: Vec<_> = names.split(' ').collect();
    let tool = |name| json!({"type": "function", "function": {"name": name, "description": format!("<{name}>")}});
    let gateway = Site::with(provider).up();
    gateway
        .owner
        .chat(&merged(chat(provider.model, "hi"), json!({"tools": names.iter().map(tool).collect::<Value>()})))
        .ok();
    let body = gateway.vendor.only_request().body.to_string();
    let lost: Vec<_> = names.iter().filter(|name| !body.contains(&format!("<{name}>"))).collect();
    assert!(lost.is_empty(), "{lost:?}");
}

#[test]
fn a_tool_that_claude_code_would_drop_is_refused_by_name() {
    let gateway = Site::with(&claude::PROVIDER).up();
    for (fields, why) in [(json!({"a b": {"type": "string"}}), "'a b'"), (json!({"a": {"type": "str"}}), "valid")] {
        let tools = [function("fine", city()), function("odd", json!({"type": "object", "properties": fields}))];
        let message = gateway.owner.chat(&ask_with("hi", json!({"tools": tools}))).assert_error(400, "bad_request");
        assert!(message.contains("tool odd") && message.contains(why), "{message}");
    }
}

#[test]
fn tools_that_ask_for_nothing_pass_and_invalid_ones_are_refused_by_name() {
    let gateway = Site::with(&codex::PROVIDER).configure(json!({"limits": {"tools": 2}})).up();
    let send = |fields| gateway.owner.chat(&offering(codex::PROVIDER.model, "hi", fields));
    let named = |names: &[&str]| json!({"tools": names.iter().map(|name| function(name, city())).collect::<Value>()});
    for (fields, param) in [
        (named(&["a", "b", "c"]), "tools"),
        (named(&["a", "a"]), "tools"),
        (named(&["a", "b c"]), "tools[1]"),
        (json!({"tools": [function("a", json!([]))]}), "tools[0]"),
        (json!({"tools": [{"type": "web_search"}]}), "tools[0].type"),
        (json!({"tools": [{"type": "function"}]}), "tools[0].function.name"),
        (json!({"tool_choice": {"type": "function", "function": {"name": "oracle"}}}), "tool_choice"),
        (json!({"tool_choice": "required", "tools": []}), "tool_choice"),
        (json!({"tool_choice": "sometimes"}), "tool_choice"),
    ] {
        send(fields).assert_refuses(param);
    }
    let idle =
        json!({"tool_choice": "none", "parallel_tool_calls": false, "seed": null, "logit_bias": {}, "store": false});
    assert_eq!(send(idle).ok()["capitoline"]["ignored"], json!([]));
    assert_eq!(gateway.vendor.only_request().prompt.tools, [""; 0]);
}

#[test]
fn a_council_ignores_offered_tools_and_refuses_a_forced_call() {
    let gateway = council::site_with_roster().up();
    gateway.owner.chat(&offering("capitoline", "hi", json!({"tool_choice": "required"}))).assert_refuses("tool_choice");
    let reply = gateway.owner.chat(&offering("capitoline-fast", "hi", json!({})));
    assert_eq!((reply.answer().as_str(), reply.header("x-capitoline-ignored")), ("ok", "tools"));
    assert!(gateway.vendor.requests().iter().all(|request| request.prompt.tools.is_empty()));
}
