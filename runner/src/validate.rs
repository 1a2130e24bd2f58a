//! The runner's own look at a call. The frontend has checked all this, but the frontend may have been taken over.

use capitoline_config::{Limits, Provider};
use capitoline_proto::{Call, Failure, Output, Part, Prompt, ProviderStatus, Role, Sampling, is_json_object};

fn require(holds: bool, otherwise: &str) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::Invalid(otherwise.into())) }
}

pub fn validate(call: &Call, settings: &Provider, status: &ProviderStatus, limits: &Limits) -> Result<(), Failure> {
    // The frontend's view of the login may be a moment old.
    if status.owner_only && !call.for_owner {
        return Err(Failure::OwnerOnly);
    }
    let configured = settings.models.values().any(|model| *model.cli_model == call.model && !call.model.contains('*'));
    if !configured && !status.models.iter().any(|model| model.id == call.model) {
        return Err(Failure::UnknownModel);
    }
    let (prompt, can) = (&*call.prompt, status.capabilities);
    require(can.vision || prompt.images().next().is_none(), "this provider takes no images")?;
    require(can.tools || prompt.tools.is_empty(), "this provider takes no tools")?;
    require(can.sampling || prompt.sampling == Sampling::default(), "this provider takes no sampling settings")?;
    match &prompt.output {
        Output::Text => {}
        Output::Json(schema) => require(can.schema && is_json_object(schema), "this provider cannot take that schema")?,
        Output::Image => require(can.draws, "this provider makes no images with this login")?,
    }
    require(prompt.images().count() <= limits.images, "there are too many images")?;
    // The frontend may add a turn, so that the last is the user's.
    require(prompt.turns.len() <= limits.messages + 1, "there are too many messages")?;
    shape(prompt)
}

fn shape(prompt: &Prompt) -> Result<(), Failure> {
    let turns = &prompt.turns;
    require(turns.last().is_some_and(|turn| turn.role == Role::User), "the last turn must be the user's")?;
    require(turns.windows(2).all(|pair| pair[0].role != pair[1].role), "the roles must alternate")?;
    require(turns.iter().all(|turn| !turn.parts.is_empty()), "a turn is empty")?;
    require(prompt.tools.iter().all(|tool| is_json_object(&tool.parameters)), "a tool's schema is not a JSON object")?;
    let whole = |part: &Part| if let Part::ToolCall(call) = part { is_json_object(&call.arguments) } else { true };
    require(prompt.parts().all(whole), "a tool call's arguments are not a JSON object")
}
