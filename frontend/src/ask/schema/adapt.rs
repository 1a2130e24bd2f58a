//! A client's schema in the form that a provider takes, and the way back from an answer in that form.

use capitoline_proto::{Output, Prompt, SchemaForm};
use serde_json::{Value, json};

use super::{
    Schema, VALIDATORS,
    strict::{self, DEFINITIONS},
    unfenced,
};

/// The one field of the object that stands in for another kind of root.
const WRAPPER: &str = "value";
/// Where a wrapped schema keeps its root, if that refers to itself.
const OLD_ROOT: &str = "_root";

const IN_WORDS: &str = "Answer with one JSON value and nothing else. It must fit this JSON Schema:";

/// A schema as one provider was given it.
#[derive(Debug, Clone)]
pub struct Adapted {
    own: Schema,
    wrapped: bool,
    /// What was made strict. The answer has a null for each optional field that it leaves out.
    loosely: Option<Value>,
}

impl Schema {
    /// Puts the schema into `prompt`. One that the provider's form cannot express is asked for in words.
    pub fn adapt(self, form: SchemaForm, prompt: &mut Prompt) -> Adapted {
        let wrapped = form != SchemaForm::Any && !is_plain_object(self.json());
        let schema = if wrapped { wrap(self.json().clone()) } else { self.json().clone() };
        if form != SchemaForm::Strict {
            prompt.output = Output::Json(schema.to_string());
            return Adapted { own: self, wrapped, loosely: None };
        }
        if let Some(strict) = strict::tighten(&schema, 0) {
            prompt.output = Output::Json(strict.to_string());
            return Adapted { own: self, wrapped, loosely: Some(schema) };
        }
        prompt.output = Output::Text;
        prompt.system = format!("{}\n\n{IN_WORDS}\n{}", prompt.system, self.json()).trim_start().into();
        Adapted { own: self, wrapped: false, loosely: None }
    }
}

impl Adapted {
    /// The bare JSON that the client asked for, or why the answer does not fit the client's schema.
    pub async fn check(&self, answer: &str) -> Result<String, String> {
        let (adapted, answer) = (self.clone(), answer.to_owned());
        VALIDATORS.run(move || adapted.restore(&answer)).await
    }

    pub(super) fn restore(&self, answer: &str) -> Result<String, String> {
        // A model may also answer in the client's own form, as when it copies another's answer.
        let as_given = || self.own.check(answer);
        self.undo(answer).map_or_else(as_given, |json| self.own.check(&json).or_else(|why| as_given().or(Err(why))))
    }

    /// None if that changes nothing, so that the model's own text is kept.
    fn undo(&self, answer: &str) -> Option<String> {
        let given: Value = serde_json::from_str(unfenced(answer)).ok()?;
        let mut value = given.clone();
        if let Some(schema) = &self.loosely {
            strict::loosen(&mut value, vec![schema], schema);
        }
        if self.wrapped {
            value = value.as_object_mut().filter(|fields| fields.len() == 1)?.remove(WRAPPER)?;
        }
        (value != given).then(|| value.to_string())
    }
}

/// What every vendor takes as a root. Anthropic limits the names of its fields, though not of those below it.
fn is_plain_object(schema: &Value) -> bool {
    let combined = ["anyOf", "oneOf", "allOf", "enum", "not", "$ref"].iter().any(|key| schema.get(key).is_some());
    let mut names = schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys());
    schema["type"] == "object" && !combined && names.all(|name| capitoline_proto::is_plain_name(name, "_.-"))
}

fn wrap(mut schema: Value) -> Value {
    let mut wrapper =
        json!({ "type": "object", "properties": {}, "required": [WRAPPER], "additionalProperties": false });
    let recursive = repoint(&mut schema);
    for key in ["$schema", "$id"].into_iter().chain(DEFINITIONS) {
        if let Some(value) = schema.as_object_mut().and_then(|fields| fields.shift_remove(key)) {
            wrapper[key] = value;
        }
    }
    if recursive && (wrapper["$defs"].is_object() || wrapper["$defs"].is_null()) {
        wrapper["$defs"][OLD_ROOT] = std::mem::replace(&mut schema, json!({ "$ref": format!("#/$defs/{OLD_ROOT}") }));
    }
    wrapper["properties"][WRAPPER] = schema;
    wrapper
}

/// Makes the references into the root follow it to its new place, and says whether there are any.
fn repoint(node: &mut Value) -> bool {
    let mut found = false;
    if let Some(Value::String(target)) = node.get_mut("$ref")
        && (target == "#" || target.starts_with("#/"))
        && !DEFINITIONS.contains(&target.split('/').nth(1).unwrap_or_default())
    {
        target.insert_str(1, &format!("/$defs/{OLD_ROOT}"));
        found = true;
    }
    match node {
        Value::Object(fields) => fields.values_mut().for_each(|child| found |= repoint(child)),
        Value::Array(items) => items.iter_mut().for_each(|child| found |= repoint(child)),
        _ => {}
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{super::tests::schema, *};

    /// Checks that `given` fits what a strict provider is sent, and returns what the client gets for it.
    fn through_strict(own: &Value, given: &Value) -> Value {
        let mut prompt = Prompt::default();
        let adapted = schema(&own.to_string()).unwrap().adapt(SchemaForm::Strict, &mut prompt);
        let Output::Json(sent) = prompt.output else { panic!("{own} was asked for in words") };
        schema(&sent).unwrap().check(&given.to_string()).unwrap();
        serde_json::from_str(&adapted.restore(&given.to_string()).unwrap()).unwrap()
    }

    #[test]
    fn a_root_that_refers_to_itself_survives_wrapping() {
        let nested = json!({ "type": "array", "items": { "anyOf": [{ "type": "integer" }, { "$ref": "#" }] } });
        assert_eq!(through_strict(&nested, &json!({ "value": [1, [2]] })), json!([1, [2]]));
    }

    #[test]
    fn a_null_is_kept_only_where_the_chosen_branch_allows_one() {
        let branch = |kind: &str, note: Value| json!({ "type": "object", "properties": { "kind": { "const": kind }, "note": note }, "required": ["kind"] });
        let kinds = [branch("a", json!({ "type": "string" })), branch("b", json!({ "type": ["string", "null"] }))];
        let own = json!({ "type": "array", "items": { "oneOf": kinds } });
        let given = json!({ "value": [{ "kind": "a", "note": null }, { "kind": "b", "note": null }] });
        assert_eq!(through_strict(&own, &given), json!([{ "kind": "a" }, { "kind": "b", "note": null }]));
    }
}
