//! What holds for any schema, in the form that each provider takes.

use capitoline_properties::{Draw, check};
use capitoline_proto::{Output, Prompt, SchemaForm};
use serde_json::{Map, Value, json};

use super::{Adapted, Schema};

const FORMS: [SchemaForm; 3] = [SchemaForm::Strict, SchemaForm::Object, SchemaForm::Any];

struct Sample {
    schema: Value,
    value: Value,
    /// The value as a strict provider writes it, with a null for each field that is left out.
    padded: Value,
}

fn sample(draw: &mut Draw<'_>, depth: usize, definitions: &mut Map<String, Value>) -> Sample {
    let plain = |schema, value: Value| Sample { schema, padded: value.clone(), value };
    match draw.upto(if depth == 0 { 2 } else { 7 }) {
        0 => plain(json!({ "type": "string", "minLength": 0 }), draw.text().into()),
        1 => plain(json!({ "enum": [1, 2] }), draw.pick(&[1, 2]).into()),
        2 => plain(json!({ "type": ["boolean", "null"] }), draw.pick(&[None, Some(true)]).into()),
        3 => {
            let (Sample { schema, value, padded }, count) = (sample(draw, depth - 1, definitions), draw.upto(2));
            let schema = json!({ "type": "array", "items": schema });
            Sample { schema, value: vec![value; count].into(), padded: vec![padded; count].into() }
        }
        4 => {
            let (inner, name) = (sample(draw, depth - 1, definitions), format!("d{}", definitions.len()));
            let schema = json!({ "$ref": format!("#/$defs/{name}") });
            definitions.insert(name, inner.schema);
            Sample { schema, ..inner }
        }
        5 => {
            let [chosen, other] = ["a", "b"].map(|kind| object(draw, depth - 1, definitions, kind));
            let mut branches = [chosen.schema, other.schema];
            draw.shuffle(&mut branches);
            Sample { schema: json!({ draw.pick(&["anyOf", "oneOf"]): branches }), ..chosen }
        }
        _ => object(draw, depth - 1, definitions, "a"),
    }
}

/// Its field `kind` tells it from the other members of a union.
fn object(draw: &mut Draw<'_>, depth: usize, definitions: &mut Map<String, Value>, kind: &str) -> Sample {
    let (mut fields, mut required) = (json!({ "kind": { "const": kind } }), vec!["kind"]);
    let (mut value, mut padded) = (json!({ "kind": kind }), json!({ "kind": kind }));
    for name in ["value", "type", "a b"].into_iter().take(draw.upto(3)) {
        let (field, optional) = (sample(draw, depth, definitions), draw.flag());
        required.extend((!optional).then_some(name));
        // Where a field may be null, a null cannot say that it was left out.
        let nullable = field.schema["type"].is_array() || field.schema.get("$ref").is_some();
        (fields[name], padded[name]) = (field.schema, Value::Null);
        if !optional || nullable || draw.flag() {
            (value[name], padded[name]) = (field.value, field.padded);
        }
    }
    Sample { schema: json!({ "type": "object", "properties": fields, "required": required }), value, padded }
}

fn root(draw: &mut Draw<'_>) -> Sample {
    let mut definitions = Map::new();
    let mut root = sample(draw, 3, &mut definitions);
    root.schema["$defs"] = definitions.into();
    root
}

/// With the schema that the provider is sent, unless it is asked for in words.
fn adapt(own: Schema, form: SchemaForm) -> (Adapted, Option<Schema>) {
    let mut prompt = Prompt::default();
    let adapted = own.adapt(form, &mut prompt);
    let Output::Json(sent) = prompt.output else { return (adapted, None) };
    (adapted, Some(Schema::compile(&sent, "").unwrap_or_else(|why| panic!("{why}: {sent}"))))
}

#[test]
fn an_answer_in_the_providers_form_comes_back_in_the_clients() {
    check(150, |draw| {
        let (Sample { schema, value, padded }, form) = (root(draw), draw.pick(&FORMS));
        let (adapted, sent) = adapt(Schema::compile(&schema.to_string(), "").unwrap(), form);
        let sent = sent.unwrap();
        let mut given = if form == SchemaForm::Strict { padded } else { value.clone() };
        if sent.json()["required"] == json!(["value"]) {
            given = json!({ "value": given });
        }
        assert_eq!(sent.check(&given.to_string()).err(), None, "{given} for {}", sent.json());
        let (open, close) = draw.pick(&[("", ""), ("```json\n", "\n```\n")]);
        let answer = adapted.restore(&format!("{open}{}{close}", draw.written(&given)));
        assert_eq!(answer.map(|json| serde_json::from_str(&json).unwrap()), Ok(value), "{given} for {schema}");
    });
}

#[test]
fn any_schema_that_is_taken_stays_a_schema_and_lets_no_misfit_through() {
    let donor = json!([
        { "$ref": "#" }, { "$ref": "#/properties/kind" }, { "allOf": [{ "$ref": "#/$defs/d0" }] }, { "not": {} },
        { "additionalProperties": false, "title": "t" }, { "prefixItems": [true], "format": "uri", "pattern": "^a" },
        { "definitions": { "d0": { "items": { "$ref": "#" } } }, "const": { "$ref": "#" }, "type": "null" },
        { "$schema": "http://json-schema.org/draft-07/schema#", "$id": "urn:a", "default": null },
    ]);
    check(300, |draw| {
        let (Sample { mut schema, mut padded, .. }, form) = (root(draw), draw.pick(&FORMS));
        if draw.flag() {
            let (definitions, nested) = (schema["$defs"].take(), json!({ "type": "array", "items": { "$ref": "#" } }));
            schema["$defs"] = json!({});
            schema = json!({ "anyOf": [schema, nested], "$defs": definitions });
        }
        draw.list(3, |draw| draw.damage_json(&mut schema, &donor));
        draw.list(1, |draw| draw.damage_json(&mut padded, &json!({ "value": null, "kind": "b" })));
        let Ok(own) = Schema::compile(&schema.to_string(), "") else { return };
        let (adapted, sent) = adapt(own.clone(), form);
        assert!(form == SchemaForm::Any || sent.is_none_or(|sent| sent.json()["type"] == "object"), "{schema}");
        for given in [json!({ "value": padded }), padded] {
            let answer = adapted.restore(&given.to_string());
            assert!(answer.is_ok() || own.check(&given.to_string()).is_err(), "{given} fits {schema}");
            assert!(answer.iter().all(|json| own.check(json).is_ok()), "{answer:?} does not fit {schema}");
        }
    });
}
