//! `GET /openapi.json`. The schemas are generated from the types that the routes read and write.

mod operation;
mod routes;

use axum::Json;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::errors::ErrorBody;

pub async fn describe() -> Json<Value> {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let (mut generator, mut paths) = (settings.into_generator(), json!({}));
    for operation in [routes::answers(), routes::jobs(), routes::admin()].into_iter().flatten() {
        paths[operation.path][operation.method] = operation.describe(&mut generator);
    }
    let error = json!({
        "description": "An error. `/v1/messages` adds `type` and `request_id`, as Anthropic does. \
                        `/mcp` refuses a message that it cannot read in JSON-RPC's form.",
        "content": { "application/json": { "schema": generator.subschema_for::<ErrorBody>() } },
    });
    Json(json!({
        "openapi": "3.1.0",
        "info": { "title": "Capitoline", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "bearer": [] }, { "apiKey": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "bearer": { "type": "http", "scheme": "bearer" },
                "apiKey": { "type": "apiKey", "in": "header", "name": "x-api-key" },
            },
            "responses": { "Error": error },
            "schemas": generator.take_definitions(true),
        },
    }))
}
