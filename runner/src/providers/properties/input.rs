//! What a CLI or a server is sent.

use capitoline_config::Kind;
use capitoline_properties::{Draw, check};
use capitoline_proto::{Part, Prompt, Role, Tool, Turn};
use serde_json::{Value, json};

use super::{KINDS, begin, call};
use crate::providers::{
    Action,
    tools::{Declared, put_in_words},
};

/// Every string in `value`, in the order written.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}

/// The texts that the other side reads.
fn sent(kind: Kind, prompt: Prompt) -> Vec<String> {
    let ((mut session, mut actions), mut texts) = (begin(kind, &call(prompt)), Vec::new());
    while let Some(action) = actions.next() {
        match action {
            Action::Send(line) => {
                assert_eq!(line.iter().position(|byte| b"\r\n".contains(byte)), Some(line.len() - 1));
                let line: Value = serde_json::from_slice(&line).unwrap();
                texts.extend(strings(&line).into_iter().map(String::from));
                if line["shouldQuery"] == false {
                    session.stdout(br#"{"type":"result","num_turns":0}"#, &mut actions);
                }
            }
            // Gemini CLI reads any other `$` in its settings as the start of a variable.
            Action::Write(_, settings) => {
                for text in strings(&serde_json::from_slice(&settings).unwrap()) {
                    assert!(text.split("${DOLLAR}").all(|between| !between.contains('$')), "{text}");
                    texts.push(text.replace("${DOLLAR}", "$"));
                }
            }
            _ => {}
        }
    }
    texts
}

#[test]
fn each_text_of_a_conversation_is_sent_once_unaltered_and_in_order() {
    check(300, |draw| {
        let (kind, turns) = (draw.pick(&KINDS), 1 + 2 * draw.upto(2));
        let mut texts: Vec<_> =
            (0..=turns).map(|at| format!("{}text {at} of the call{}", draw.text(), draw.text())).collect();
        let system = texts.remove(0);
        let roles = [Role::User, Role::Assistant].into_iter().cycle();
        let turns = roles.zip(&texts).map(|(role, text)| Turn { role, parts: vec![Part::Text(text.clone())] });
        let sent = sent(kind, Prompt { system: system.clone(), turns: turns.collect(), ..Prompt::default() });
        // Antigravity takes one text, in which each stands on lines of its own.
        let (sent, apart) = if kind == Kind::Antigravity {
            (sent.concat(), "\n")
        } else {
            (sent.join("\u{e000}") + "\u{e000}", "\u{e000}")
        };
        let place =
            |text: &String| sent.find(&[apart, text, apart].concat()).unwrap_or_else(|| panic!("{text:?} in {sent:?}"));
        assert!(texts.iter().map(place).is_sorted() && place(&system) > 0, "{sent:?}");
        assert_eq!(sent.matches(" of the call").count(), texts.len() + 1, "{sent:?}");
    });
}

fn tool_schema(draw: &mut Draw<'_>) -> Value {
    let field = json!({ "type": "array", "items": { "type": "string", "pattern": "^a" }, "description": "d" });
    let mut schema = json!({
        "properties": { "a": field, "b": { "prefixItems": [field], "items": false } },
        "oneOf": [{ "$ref": "#/$defs/c" }, { "properties": { "a": { "const": 1 } } }],
        "$defs": { "c": { "properties": { "c": { "anyOf": [field, { "minimum": 1 }] } } } },
    });
    let donor = json!([schema, { "$ref": "#", "not": {}, "enum": [1], "allOf": [field], "type": "null" }]);
    draw.list(4, |draw| draw.damage_json(&mut schema, &donor));
    schema
}

#[test]
fn any_tool_is_declared_as_a_plain_object_with_all_its_fields() {
    check(500, |draw| {
        let own = tool_schema(draw);
        let tool = Tool { name: "f".into(), description: String::new(), parameters: own.to_string(), strict: false };
        let Declared { description, mut schema } = Declared::new(&tool);
        put_in_words(&mut schema, &|keyword, _| ["type", "properties", "items", "description"].contains(&keyword));
        assert_eq!(schema["type"], "object", "{own}");
        let mut names = own["properties"].as_object().into_iter().flat_map(|fields| fields.keys());
        assert!(names.all(|name| schema["properties"].get(name).is_some()), "{own} became {schema}");
        for rule in ["anyOf", "oneOf", "allOf", "enum", "not"] {
            let in_words = own[rule].is_null() || description.contains(&own[rule].to_string());
            assert!(in_words && schema.get(rule).is_none(), "{own} became {schema} and {description}");
        }
    });
}
