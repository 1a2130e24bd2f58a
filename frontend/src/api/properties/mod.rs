//! What holds for any request, in each dialect.

mod dialects;

use std::{collections::BTreeSet, sync::LazyLock};

use capitoline_config::{Config, Limits};
use capitoline_properties::{Draw, check};
use capitoline_proto::{Part, Prompt, Role, Tool, ToolCall, Turn};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use super::{
    chat::ChatRequest,
    density::{check_density, count_values},
    messages::MessagesRequest,
    responses::ResponsesRequest,
    tools::Dialect,
    wire::parse_leniently,
};
use crate::{ask::Ask, error::ApiError};

const DIALECTS: [Dialect; 3] = [Dialect::Chat, Dialect::Responses, Dialect::Messages];

static LIMITS: LazyLock<Limits> = LazyLock::new(|| Config::layered(None, None).unwrap().limits);
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().build().unwrap());

fn read(dialect: Dialect, body: &[u8]) -> Result<Ask, ApiError> {
    RUNTIME.block_on(async {
        match dialect {
            Dialect::Chat => {
                let (request, unknown) = parse_leniently::<ChatRequest>(body)?;
                request.into_ask(unknown, &LIMITS).await
            }
            Dialect::Messages => {
                let (request, unknown) = parse_leniently::<MessagesRequest>(body)?;
                request.into_ask(unknown, &LIMITS).await
            }
            Dialect::Responses => {
                let (mut request, unknown) = parse_leniently::<ResponsesRequest>(body)?;
                request.refuse_unsupported()?;
                let items = request.take_input().into_iter().map(|item| (item, "input".into())).collect();
                request.into_ask(items, unknown, &LIMITS).await
            }
        }
    })
}

fn prompt(draw: &mut Draw<'_>) -> Prompt {
    let texts = |draw: &mut Draw<'_>| (0..=draw.upto(1)).map(|_| Part::Text(draw.saying())).collect::<Vec<_>>();
    let mut turns = vec![Turn { role: Role::User, parts: texts(draw) }];
    for _ in 0..draw.upto(2) {
        let (mut said, mut told) = (texts(draw), Vec::new());
        for id in (0..draw.upto(2)).map(|place| format!("call_{place}")) {
            told.push(Part::ToolResult { call_id: id.clone(), text: draw.text() });
            said.push(Part::ToolCall(ToolCall { id, name: "f".into(), arguments: draw.object(1).to_string() }));
        }
        told.extend(texts(draw));
        turns.extend([Turn { role: Role::Assistant, parts: said }, Turn { role: Role::User, parts: told }]);
    }
    let tool = |draw: &mut Draw<'_>| Tool {
        name: "f".into(),
        description: draw.text(),
        parameters: draw.object(2).to_string(),
        strict: false,
    };
    Prompt { system: draw.text(), turns, tools: draw.list(1, tool), ..Prompt::default() }
}

#[test]
fn every_dialect_gives_the_conversation_that_was_written() {
    check(300, |draw| {
        let (prompt, dialect) = (prompt(draw), draw.pick(&DIALECTS));
        let body = dialects::write(draw, dialect, &prompt);
        let ask = read(dialect, format!("{}{body}", draw.pick(&["", "\u{feff}", "\r\n "])).as_bytes()).unwrap();
        assert_eq!((ask.prompt, ask.ignored), (prompt, Vec::new()), "{body}");
    });
}

#[test]
fn an_unknown_field_is_reported_unless_it_is_empty_everywhere() {
    check(300, |draw| {
        let (prompt, dialect) = (prompt(draw), draw.pick(&DIALECTS));
        let (mut body, mut expected) = (dialects::write(draw, dialect, &prompt), BTreeSet::new());
        let list = if dialect == Dialect::Responses { "input" } else { "messages" };
        let mut plant = |draw: &mut Draw<'_>, object: &mut Value, parents: &str| {
            for name in draw.list(2, |draw| draw.pick(&["x", "é\"", "model2"])).into_iter().collect::<BTreeSet<_>>() {
                object[name] = draw.json(1);
                if ![json!(null), json!(false), json!(""), json!([]), json!({})].contains(&object[name]) {
                    expected.insert(format!("{parents}{name}"));
                }
            }
        };
        plant(draw, &mut body, "");
        for message in body[list].as_array_mut().unwrap() {
            plant(draw, message, &format!("{list}."));
            let parts = message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
            parts.for_each(|part| plant(draw, part, &format!("{list}.content.")));
        }
        let mut ignored = read(dialect, draw.written(&body).as_bytes()).unwrap().ignored;
        ignored.sort();
        assert_eq!(ignored, Vec::from_iter(expected), "{body}");
    });
}

#[test]
fn a_damaged_request_is_the_clients_error_or_a_prompt_that_the_runner_takes() {
    let donor = dialects::other_fields();
    check(1000, |draw| {
        let (prompt, dialect) = (prompt(draw), draw.pick(&DIALECTS));
        let mut body = dialects::write(draw, dialect, &prompt);
        let own = body.clone();
        for _ in 0..=draw.upto(3) {
            let donor = draw.pick(&[&donor, &own]);
            draw.damage_json(&mut body, donor);
        }
        let mut bytes = draw.written(&body).into_bytes();
        if draw.upto(3) == 3 {
            draw.damage_bytes(&mut bytes);
        }
        match read(dialect, &bytes) {
            Ok(ask) => assert_sound(&ask.prompt),
            Err(error) => assert!(error.code.status() == 400 && error.message.chars().count() < 600, "{error}"),
        }
    });
}

fn assert_sound(prompt: &Prompt) {
    let (turns, mut awaited) = (&prompt.turns, BTreeSet::new());
    assert_eq!(turns.last().unwrap().role, Role::User, "{prompt:?}");
    assert!(turns.windows(2).all(|pair| pair[0].role != pair[1].role), "{prompt:?}");
    for turn in turns {
        let sound = turn.parts.iter().all(|part| match (part, turn.role) {
            (Part::Text(text), _) => !text.trim().is_empty(),
            (Part::Image(_), Role::User) => true,
            (Part::ToolCall(call), Role::Assistant) => {
                call.arguments.trim().starts_with('{') && awaited.insert(&call.id)
            }
            (Part::ToolResult { call_id, .. }, Role::User) => awaited.remove(call_id),
            _ => false,
        });
        assert!(sound && !turn.parts.is_empty() && (turn.role != Role::User || awaited.is_empty()), "{prompt:?}");
    }
}

#[test]
fn density_counts_the_values_of_the_tree_and_nothing_in_its_strings() {
    /// What it holds, at any depth. An empty list or object counts as holding one.
    fn held(value: &Value) -> usize {
        match value {
            Value::Array(items) => items.len().max(1) + items.iter().map(held).sum::<usize>(),
            Value::Object(fields) => fields.len().max(1) + fields.values().map(held).sum::<usize>(),
            _ => 0,
        }
    }
    check(100, |draw| {
        let value = draw.object(3);
        let (written, room) = (draw.written(&value), 20_000 - 1 - held(&value));
        let fits = |more| check_density(count_values(format!("[{written}{}]", ",0".repeat(more)).as_bytes())).is_ok();
        assert!(fits(room) && !fits(room + 1), "{written}");
    });
}
