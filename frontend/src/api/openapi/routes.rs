//! Every route of the API. A test holds this list to the router.

use serde_json::{Map, Value};

use super::operation::Operation;
use crate::{
    api::{
        admin::{callers, keys, operations, pauses, prices},
        chat, health, images, jobs as job_routes, messages, models, responses, usage,
    },
    auth::{NewBinding, NewKey, NewLimits},
    deliberate::consult,
    jobs::{Filter, Job, Page, Summary},
    store::{bindings::Binding, keys::KeyLimits, pauses::Pause, reports::Report},
};

/// For a body whose shape another document gives.
type Object = Map<String, Value>;

const EVENTS: &str = "text/event-stream";

fn get(path: &'static str, summary: &'static str) -> Operation {
    Operation::new("get", path, summary)
}

fn post(path: &'static str, summary: &'static str) -> Operation {
    Operation::new("post", path, summary)
}

fn delete(path: &'static str, summary: &'static str) -> Operation {
    Operation::new("delete", path, summary)
}

pub fn answers() -> Vec<Operation> {
    vec![
        get("/health", "The gateway's state").gives::<health::Health>(200).gives::<health::Health>(503),
        get("/openapi.json", "This description").gives::<Object>(200),
        post("/mcp", "One JSON-RPC message of the Model Context Protocol")
            .takes::<Object>()
            .sends(EVENTS)
            .gives::<Object>(200)
            .gives_nothing(202),
        get("/v1/models", "What this caller can use now").query::<models::Paging>().gives::<models::ModelList>(200),
        get("/v1/models/{id}", "One model").gives::<models::Model>(200),
        post("/v1/chat/completions", "An answer, in OpenAI's chat dialect")
            .takes::<chat::ChatRequest>()
            .gives::<chat::Whole>(200)
            .sends(EVENTS),
        post("/v1/responses", "An answer, in OpenAI's Responses dialect")
            .takes::<responses::ResponsesRequest>()
            .gives::<responses::ResponseObject>(200)
            .sends(EVENTS),
        get("/v1/responses/{id}", "A stored response").gives::<responses::ResponseObject>(200),
        delete("/v1/responses/{id}", "Delete a stored response").gives::<responses::DeletedResponse>(200),
        post("/v1/messages", "An answer, in Anthropic's Messages dialect")
            .takes::<messages::MessagesRequest>()
            .gives::<messages::Message>(200)
            .sends(EVENTS),
        post("/v1/messages/count_tokens", "Always a 404: the CLIs count only what they answer"),
        post("/v1/images/generations", "One image").takes::<images::ImageRequest>().gives::<images::Images>(200),
        get("/v1/usage", "This project's calls and tokens").query::<usage::Span>().gives::<Report>(200),
    ]
}

pub fn jobs() -> Vec<Operation> {
    vec![
        post("/v1/consult", "Start a consultation; with `wait`, give the finished job")
            .takes::<consult::Request>()
            .gives::<job_routes::Accepted>(202)
            .gives::<Job>(200),
        get("/v1/jobs", "This project's jobs").query::<Filter>().gives::<Page>(200),
        get("/v1/jobs/{id}", "A job, and its result").gives::<Job>(200),
        delete("/v1/jobs/{id}", "Delete a job").gives::<job_routes::Deleted>(200),
        post("/v1/jobs/{id}/cancel", "Stop a job").gives::<Summary>(200),
        post("/v1/jobs/{id}/retry", "Run a job again").gives::<job_routes::Accepted>(202),
        get("/v1/jobs/{id}/stream", "A job's events, over a WebSocket").gives_nothing(101),
        get("/v1/stream", "The events of this project's jobs, over a WebSocket").gives_nothing(101),
        get("/v1/export", "Jobs, one a line").query::<job_routes::Since>().sends("application/x-ndjson"),
    ]
}

pub fn admin() -> Vec<Operation> {
    vec![
        get("/metrics", "Metrics for Prometheus (admin)").sends("application/openmetrics-text"),
        get("/v1/admin/keys", "Every key").gives::<keys::Listing>(200),
        post("/v1/admin/keys", "Make a key, shown once in `key`").takes::<NewKey>().gives::<keys::Created>(201),
        Operation::new("put", "/v1/admin/keys/{name}/limits", "Replace a key's limits")
            .takes::<NewLimits>()
            .gives::<KeyLimits>(200),
        delete("/v1/admin/keys/{name}", "Revoke a key").gives::<keys::Revoked>(200),
        get("/v1/admin/callers", "The bound Access identities").gives::<callers::Listing>(200),
        post("/v1/admin/callers", "Bind an Access identity").takes::<NewBinding>().gives::<Binding>(201),
        delete("/v1/admin/callers/{id}", "Unbind an Access identity").gives::<callers::Unbound>(200),
        get("/v1/admin/pauses", "The standing pauses").gives::<pauses::Listing>(200),
        post("/v1/admin/pauses", "Pause a provider or a model").takes::<pauses::NewPause>().gives::<Pause>(201),
        delete("/v1/admin/pauses/{target}", "Lift pauses").gives::<pauses::Listing>(200),
        get("/v1/admin/prices", "The rate card, applied to the models").gives::<prices::Listing>(200),
        get("/v1/admin/usage", "Every project's calls and tokens").query::<usage::Span>().gives::<Report>(200),
        get("/v1/admin/deliberations/{id}", "A council's usage rows").gives::<operations::Deliberation>(200),
        post("/v1/admin/health-check", "Check every provider now").gives::<operations::Checked>(200),
        post("/v1/admin/catalog-check", "List every provider's models now").gives::<operations::Checked>(200),
        post("/v1/admin/notify-test", "Send a test notification").gives::<operations::Sent>(200),
        get("/v1/admin/config", "The configuration in force").gives::<Object>(200),
    ]
}
