//! A JSON Schema goes through each provider's own mechanism, and the gateway checks the answer.

use serde_json::{Value, json};

use crate::common::*;

on_every_provider!(a_schema_reaches_the_vendor_and_binds_the_answer);

fn schema() -> Value {
    let city = json!({"type": "string", "description": "Not $HOME, nor ${PATH}."});
    json!({"type": "object", "properties": {"city": city}, "required": ["city"], "additionalProperties": false})
}

fn with_schema(request: Value, schema: &Value) -> Value {
    merged(
        request,
        json!({"response_format": {"type": "json_schema", "json_schema": {"name": "place", "schema": schema}}}),
    )
}

fn a_schema_reaches_the_vendor_and_binds_the_answer(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let saying = |answer: &str| with_schema(chat(provider.model, &format!("[[say:{answer}]]")), &schema());
    let text = gateway.owner.stream(&saying(r#"{"city": "Roma"}"#)).finish().text();
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), json!({"city": "Roma"}));
    let request = gateway.vendor.only_request();
    assert_eq!((request.prompt.schema.as_ref(), request.prompt.tools.len()), (Some(&schema()), 0));

    for misfit in [r#"{"city": 753}"#, "It is Rome."] {
        gateway.owner.chat(&saying(misfit)).assert_error(502, "bad_output");
    }
}

#[test]
fn an_unusable_schema_is_refused_before_any_call() {
    let gateway = site().up();
    let remote = json!({"$ref": format!("{}/schema.json", gateway.vendor.url())});
    for schema in [remote, json!({"type": "town"}), json!({"description": "x".repeat(300_000)})] {
        gateway.owner.chat(&with_schema(ask("hi"), &schema)).assert_refuses("response_format");
    }
    assert!(gateway.vendor.requests().is_empty());
}
