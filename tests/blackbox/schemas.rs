//! A JSON Schema goes through each provider's own mechanism, and the gateway checks the answer.

use capitoline_tests::standin::Rule;
use serde_json::{Value, json};

use crate::common::*;

on_every_provider!(a_schema_reaches_the_vendor_and_binds_the_answer, ordinary_schemas_work_whatever_the_vendor_takes);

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

/// As Pydantic writes one: optional fields, defaults, `$defs`, an enum and a tagged union.
fn ordinary() -> Value {
    let tagged = |kind| json!({"type": "object", "properties": {"by": {"const": kind}}, "required": ["by"]});
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Trip", "type": "object",
        "$defs": {"Season": {"enum": ["spring", "autumn"], "type": "string"}, "Sea": tagged("sea"), "Road": tagged("road")},
        "properties": {
            "season": {"$ref": "#/$defs/Season", "description": "When."},
            "way": {"oneOf": [{"$ref": "#/$defs/Sea"}, {"$ref": "#/$defs/Road"}], "discriminator": {"propertyName": "by"}},
            "days": {"type": "integer", "default": 3},
            "note": {"anyOf": [{"type": "string", "maxLength": 9}, {"type": "null"}], "default": null},
        },
        "required": ["season", "way"],
    })
}

fn trip() -> Value {
    json!({"season": "spring", "way": {"by": "sea"}, "note": null})
}

/// A strict model writes every field.
fn trip_by(model: &str) -> Value {
    if model.contains("gpt-6") { merged(trip(), json!({"days": null})) } else { trip() }
}

fn ordinary_schemas_work_whatever_the_vendor_takes(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let saying = |answer: &Value| chat(provider.model, &format!("[[say:{answer}]]"));
    let answer = |request: &Value| serde_json::from_str::<Value>(&gateway.owner.chat(request).answer()).unwrap();
    assert_eq!(answer(&with_schema(saying(&trip_by(provider.model)), &ordinary())), trip());
    assert!(gateway.vendor.only_request().prompt.schema.as_ref().unwrap().to_string().contains("autumn"));
    let wordy = merged(trip_by(provider.model), json!({"note": "over nine letters"}));
    gateway.owner.chat(&with_schema(saying(&wordy), &ordinary())).assert_error(502, "bad_output");

    let list = json!({"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}});
    let written = if provider.name == "gemini" { json!([1, 2]) } else { json!({"value": [1, 2]}) };
    assert_eq!(answer(&with_schema(saying(&written), &list)), json!([1, 2]));

    let pair = json!({"type": "array", "prefixItems": [{"type": "string"}, {"description": "anything at all"}]});
    let free = json!({"type": "object", "properties": {"pair": pair}, "additionalProperties": {"type": "integer"}});
    let written = json!({"pair": ["a", null], "more": 1});
    assert_eq!(answer(&with_schema(saying(&written), &free)), written);
    assert!(gateway.vendor.requests().pop().unwrap().body.to_string().contains("anything at all"));
    assert_eq!(answer(&merged(saying(&written), json!({"response_format": {"type": "json_object"}}))), written);
}

#[test]
fn a_council_takes_an_ordinary_schema_in_each_members_form() {
    let gateway = council::site_with_roster().up();
    for model in ["", "gpt-6"] {
        gateway.vendor.script(Rule::new(&format!("[[say:{}]]", json!({"value": [trip_by(model)]}))).for_model(model));
    }
    let mut item = ordinary();
    let definitions = item.as_object_mut().unwrap().remove("$defs");
    let list = json!({"type": "array", "$defs": definitions, "items": item});
    let reply = gateway.owner.chat(&with_schema(chat("capitoline-fast", "Where to?"), &list));
    let (record, expected) = (council::record(&reply), json!([trip()]).to_string());
    assert_eq!(council::column(&record["members"], "answer"), [expected.as_str(); 4], "{record:#}");
    assert!(reply.answer() == expected && record["judge"]["model"].is_string(), "{record:#}");
}
