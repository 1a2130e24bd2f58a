//! One method of one route, as OpenAPI describes it.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::api::door::PUBLIC;

type Shape = fn(&mut SchemaGenerator) -> Schema;

pub struct Operation {
    pub method: &'static str,
    pub path: &'static str,
    summary: &'static str,
    query: Option<Shape>,
    body: Option<Shape>,
    /// The status and the media type of each way to succeed, and the shape of those that are JSON.
    replies: Vec<(u16, Option<&'static str>, Option<Shape>)>,
}

impl Operation {
    pub fn new(method: &'static str, path: &'static str, summary: &'static str) -> Self {
        Self { method, path, summary, query: None, body: None, replies: Vec::new() }
    }

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    pub fn gives<T: JsonSchema>(mut self, status: u16) -> Self {
        self.replies.push((status, Some("application/json"), Some(SchemaGenerator::subschema_for::<T>)));
        self
    }

    pub fn sends(mut self, media_type: &'static str) -> Self {
        self.replies.push((200, Some(media_type), None));
        self
    }

    pub fn gives_nothing(mut self, status: u16) -> Self {
        self.replies.push((status, None, None));
        self
    }

    pub fn describe(&self, generator: &mut SchemaGenerator) -> Value {
        let mut responses = json!({ "default": { "$ref": "#/components/responses/Error" } });
        for &(status, media_type, shape) in &self.replies {
            let response = &mut responses[status.to_string()];
            response["description"] = "Success".into();
            if let Some(media_type) = media_type {
                response["content"][media_type]["schema"] =
                    shape.map_or(json!({ "type": "string" }), |shape| shape(generator).into());
            }
        }
        let parameters = self.parameters(generator);
        let mut described = json!({ "operationId": self.id(), "summary": self.summary, "parameters": parameters, "responses": responses });
        if let Some(shape) = self.body {
            let content = json!({ "application/json": { "schema": shape(generator) } });
            described["requestBody"] = json!({ "required": true, "content": content });
        }
        if PUBLIC.contains(&self.path) {
            described["security"] = json!([]);
        }
        described
    }

    /// What a generated client calls it, such as `get_jobs_id`.
    fn id(&self) -> String {
        let words = self.path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !["", "v1"].contains(word));
        [self.method].into_iter().chain(words).collect::<Vec<_>>().join("_")
    }

    fn parameters(&self, generator: &mut SchemaGenerator) -> Vec<Value> {
        let holes = self.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let in_path =
            holes.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }));
        let query = self.query.map(|shape| shape(generator));
        let fields = query.as_ref().and_then(|query| query.get("properties")?.as_object()).into_iter().flatten();
        in_path.chain(fields.map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema }))).collect()
    }
}
