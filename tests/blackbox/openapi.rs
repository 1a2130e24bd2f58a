//! `/openapi.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use reqwest::Method;
use serde_json::{Value, json};

use crate::common::*;
use crate::dialects::{API, post};

/// A router cannot list its routes, so they are read from its source.
fn routed_paths() -> BTreeSet<String> {
    let api = Path::new(env!("CARGO_MANIFEST_DIR")).join("../frontend/src/api");
    let sources = paths::files_holding(&api, ".route(").into_iter().map(|file| std::fs::read_to_string(file).unwrap());
    let source: String = sources.collect();
    source.split(".route(").skip(1).map(|call| call.split('"').nth(1).unwrap().replace('*', "")).collect()
}

#[test]
fn every_route_is_described_with_the_methods_that_it_takes() {
    let gateway = Site::with(&API).up();
    let methods = |client: &Client, path: &str| -> BTreeSet<String> {
        let reply = Reply::from(client.request(Method::PATCH, path).send().unwrap());
        reply.header("allow").split(',').filter(|method| *method != "HEAD").map(str::to_lowercase).collect()
    };
    let admin = gateway.new_caller(&["admin", "--admin"]);
    let served: BTreeMap<_, _> =
        routed_paths().into_iter().map(|path| (path.clone(), methods(&admin, &path))).collect();
    let document = gateway.owner.get("/openapi.json").ok();
    let names = |object: &Value| object.as_object().unwrap().keys().cloned().collect();
    let described = document["paths"].as_object().unwrap().iter().map(|(path, item)| (path.clone(), names(item)));
    assert_eq!(described.collect::<BTreeMap<_, _>>(), served);
}

#[test]
fn real_requests_and_replies_fit_their_schemas() {
    let gateway = Site::with(&API).up();
    let document = gateway.owner.get("/openapi.json").ok();
    let fits = |holder: &Value, instance: &Value| {
        let schema = holder["content"]["application/json"]["schema"].clone();
        assert!(schema.is_object(), "{holder}");
        let schema = merged(schema, json!({"components": document["components"]}));
        jsonschema::validator_for(&schema).unwrap().validate(instance).map_err(|error| error.to_string())
    };
    let responses = json!({"model": API.model, "input": "hi"});
    let asks = [("/v1/chat/completions", chat(API.model, "hi")), ("/v1/messages", chat(API.model, "hi"))];
    for (path, ask) in asks.into_iter().chain([("/v1/responses", responses)]) {
        let operation = &document["paths"][path]["post"];
        assert_eq!(fits(&operation["requestBody"], &ask), Ok(()));
        assert!(fits(&operation["requestBody"], &json!({"model": 1})).is_err());
        let answer = post(&gateway.owner, path, &ask).ok();
        assert_eq!(fits(&operation["responses"]["200"], &answer), Ok(()));
        assert!(fits(&operation["responses"]["200"], &merged(answer, json!({"usage": 1}))).is_err());
        let refusal = post(&gateway.owner, path, &json!({})).json();
        assert_eq!(fits(&document["components"]["responses"]["Error"], &refusal), Ok(()));
    }
    let admin = gateway.new_caller(&["admin", "--admin"]);
    for path in ["/health", "/v1/models", "/v1/usage", "/v1/jobs", "/v1/admin/keys"] {
        assert_eq!(fits(&document["paths"][path]["get"]["responses"]["200"], &admin.get(path).ok()), Ok(()));
    }
}
