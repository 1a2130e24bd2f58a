//! `consult` and `get_consultation`, for clients whose timeout cannot be raised.

use std::time::Duration;

use capitoline_config::Config;
use futures_util::StreamExt;
use rmcp::model::{self, CallToolResult, ContentBlock, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Outcome, Tool, listing};
use crate::{
    deliberate::consult::Request,
    jobs::{Job, State},
};

/// Within the minute that most clients allow.
const WAIT: Duration = Duration::from_secs(45);

impl Tool for Request {
    const NAME: &'static str = "consult";

    fn describe(config: &Config) -> model::Tool {
        let vendors: Vec<_> = config.consult.ordered().into_iter().map(|(name, _)| name.as_str()).collect();
        let description = format!(
            "Asks several vendors' models as a stored job, where being wrong is expensive. Costs with N vendors (two \
             by default): fanout, their answers side by side, N calls; synthesis, which merges them, N + 1; \
             debate, in which each examines the others, 2N; verify, in which each tries to refute a list of claims, N; \
             council, 9 or 5. It gives the finished job or, after 45 s, a job_id for get_consultation. Read the key \
             that result.primary names, and tell the user where the vendors disagree. Vendors: {}.",
            vendors.join(", ")
        );
        listing::<Self>("Consult several vendors", description)
    }

    async fn run(self, call: &Call) -> Outcome {
        let patience = if self.wait == Some(false) { Duration::ZERO } else { WAIT };
        let job = call.gateway.jobs.submit(&call.context, self, None).await?;
        follow(call, &job.id, patience).await
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetConsultation {
    /// As consult gave it.
    job_id: String,
}

impl Tool for GetConsultation {
    const NAME: &'static str = "get_consultation";

    fn describe(_: &Config) -> model::Tool {
        let description = "Gives a job that consult started, and waits up to 45 s for it to finish. If it has not, \
            call this again. Costs no model call.";
        listing::<Self>("Get a consultation", description).with_annotations(ToolAnnotations::new().read_only(true))
    }

    async fn run(self, call: &Call) -> Outcome {
        follow(call, &self.job_id, WAIT).await
    }
}

async fn follow(call: &Call, id: &str, patience: Duration) -> Outcome {
    let (jobs, caller) = (&call.gateway.jobs, &call.context.caller);
    let mut feed = jobs.subscribe(caller, id).await?;
    let relay = async {
        while let Some(event) = feed.next().await {
            if let Some(progress) = event.progress {
                call.report_progress(&progress).await;
            }
        }
    };
    _ = tokio::time::timeout(patience, relay).await;
    Ok(answer(&jobs.get(caller, id).await?))
}

fn answer(job: &Job) -> CallToolResult {
    let (id, state) = (job.summary.id.clone(), job.summary.state);
    let failure = job.summary.error.as_ref().map(|error| format!("{state}: {error}"));
    let mut structure = match state {
        State::Queued | State::Running => {
            json!({ "state": state, "next": "It goes on. Call get_consultation with this job_id, not consult again." })
        }
        _ => json!(job),
    };
    structure["job_id"] = Value::from(id);
    let texts = failure.iter().cloned().chain([structure.to_string()]).map(ContentBlock::text).collect();
    let mut result = if failure.is_some() { CallToolResult::error(texts) } else { CallToolResult::success(texts) };
    result.structured_content = Some(structure);
    result
}
