//! What a process may be seen to do. agy cannot be rehearsed against a listener, so every call is watched instead.

use capitoline_proto::Failure;
use serde_json::Value;

pub const AGENT: &str = "capitoline";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Job {
    Write,
    FillSchema,
    Draw,
}

pub fn used_a_tool() -> Failure {
    Failure::BadOutput("the model reached for a tool, so the call was stopped".into())
}

impl Job {
    /// Whether the `init` event shows the lockdown in force. Not every version names its agent.
    pub fn is_locked_down(self, init: &Value) -> bool {
        let agent = self == Self::Draw || init["agent"].as_str().is_none_or(|agent| agent == AGENT);
        agent && init["permission_mode"] == "strict"
    }

    /// A step may change its type between two lines, so each line is judged by all that it holds.
    pub fn allows(self, step: &Value) -> bool {
        let (tool, subagents) = (&step["tool_info"], &step["subagent_info"]["subagents"]);
        let name = step["tool_name"].as_str().or(tool["name"].as_str());
        let acts = matches!(step["step_type"].as_str(), Some("tool" | "subagent"));
        match (self, name) {
            (_, None) => !acts && tool.is_null() && subagents.is_null(),
            (Self::FillSchema, Some("finish")) | (Self::Draw, Some("generate_image" | "schedule")) => true,
            (Self::Draw, Some("manage_subagents")) => tool["parameters"]["Action"] == "list",
            (Self::Draw, Some("invoke_subagent")) => match subagents.as_array() {
                Some(subagents) => subagents.iter().all(|subagent| subagent["type_name"] == "image-generator"),
                None => step["step_type"] == "tool" && step["state"] == "ACTIVE",
            },
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Job::*, *};

    fn allowed_in(step: &Value) -> Vec<Job> {
        [Write, FillSchema, Draw].into_iter().filter(|job| job.allows(step)).collect()
    }

    #[test]
    fn each_job_has_only_the_tools_that_it_needs() {
        let tool = |name, action| json!({"step_type": "tool", "tool_name": name, "tool_info": {"parameters": {"Action": action}}});
        assert_eq!(allowed_in(&tool("finish", "")), [FillSchema]);
        assert_eq!(allowed_in(&tool("manage_subagents", "list")), [Draw]);
        for step in [tool("manage_subagents", "kill"), tool("search_web", ""), json!({"step_type": "tool"})] {
            assert_eq!(allowed_in(&step), [], "{step}");
        }
        assert_eq!(allowed_in(&json!({"step_type": "new_kind", "tool_name": "new_tool"})), []);
        assert_eq!(allowed_in(&json!({"step_type": "new_kind"})), [Write, FillSchema, Draw]);
    }

    #[test]
    fn only_the_image_generator_may_be_called_in() {
        let calling = |kinds: &[&str]| {
            let subagents: Value = kinds.iter().map(|kind| json!({"type_name": kind})).collect();
            json!({"step_type": "subagent", "tool_name": "invoke_subagent", "subagent_info": {"subagents": subagents}})
        };
        assert_eq!(allowed_in(&calling(&["image-generator"])), [Draw]);
        assert_eq!(allowed_in(&calling(&["image-generator", "browser"])), []);
    }
}
