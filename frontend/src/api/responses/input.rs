//! The items of a Responses request's input. A stored turn keeps them in this form too.

use capitoline_proto::{Part, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    api::{
        reader::{self, Reader, required},
        wire::TextOr,
    },
    error::{ApiError, excerpt},
};

/// An item, and the field to blame if it is refused.
pub type Placed = (InputItem, String);

/// An item of any type. Each type has only some of the fields.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct InputItem {
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    role: Option<Speaker>,
    content: Option<TextOr<InputPart>>,
    call_id: Option<String>,
    name: Option<String>,
    arguments: Option<String>,
    output: Option<TextOr<InputPart>>,
}

impl From<String> for InputItem {
    fn from(text: String) -> Self {
        Self { role: Some(Speaker::User), content: Some(TextOr::Text(text)), ..Self::default() }
    }
}

impl InputItem {
    /// A message and a reference may each leave their type out.
    fn kind(&self) -> &str {
        let bare = if self.role.is_none() && self.id.is_some() { "item_reference" } else { "message" };
        self.kind.as_deref().unwrap_or(bare)
    }

    /// The id of the stored item that this one stands for.
    pub fn reference(&self) -> Option<&str> {
        (self.kind() == "item_reference").then(|| self.id.as_deref().unwrap_or_default())
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    System,
    Developer,
    User,
    Assistant,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct InputPart {
    #[serde(rename = "type")]
    kind: String,
    #[serde(alias = "refusal")]
    text: Option<String>,
    image_url: Option<String>,
    detail: Option<String>,
    /// Refused.
    file_id: Option<String>,
}

impl From<String> for InputPart {
    fn from(text: String) -> Self {
        Self { kind: "input_text".into(), text: Some(text), ..Self::default() }
    }
}

pub async fn read(reader: &mut Reader<'_>, item: InputItem, param: &str) -> Result<(), ApiError> {
    match item.kind() {
        "message" => {
            let role = required(item.role, param, "role")?;
            let parts = parts(reader, item.content, role, &format!("{param}.content")).await?;
            match role {
                Speaker::System | Speaker::Developer => reader.conversation.instruct(reader::joined(parts)),
                Speaker::User => reader.conversation.say(Role::User, parts),
                Speaker::Assistant => reader.conversation.say(Role::Assistant, parts),
            }
        }
        "function_call" => {
            let (id, name) = (required(item.call_id, param, "call_id")?, required(item.name, param, "name")?);
            let call = reader::past_call(id, name, item.arguments, || format!("{param}.arguments"))?;
            reader.conversation.say(Role::Assistant, vec![call]);
        }
        "function_call_output" => {
            let id = required(item.call_id, param, "call_id")?;
            let content = parts(reader, item.output, Speaker::User, &format!("{param}.output")).await?;
            reader.conversation.say(Role::User, reader::tool_result(id, content));
        }
        "reasoning" => reader.ignore("input.reasoning"),
        kind => {
            let taken = "send message, function_call, function_call_output or item_reference";
            let problem = format!("{} is not supported; {taken}", excerpt(kind, 40));
            return Err(ApiError::field(format!("{param}.type"), problem));
        }
    }
    Ok(())
}

async fn parts(
    reader: &mut Reader<'_>,
    content: Option<TextOr<InputPart>>,
    role: Speaker,
    param: &str,
) -> Result<Vec<Part>, ApiError> {
    let mut parts = Vec::new();
    for (place, part) in content.map(TextOr::into_list).into_iter().flatten().enumerate() {
        let param = format!("{param}[{place}]");
        parts.push(match part.kind.as_str() {
            "input_text" | "output_text" | "text" | "refusal" => Part::Text(required(part.text, &param, "text")?),
            "input_image" if part.file_id.as_ref().is_some_and(|id| !id.is_empty()) => {
                return Err(ApiError::field(param + ".file_id", "files are not kept; send a data URL in image_url"));
            }
            "input_image" if role == Speaker::User => {
                reader.ignore_unless("input_image.detail", part.detail.as_deref(), &["auto"]);
                let url = required(part.image_url, &param, "image_url")?;
                reader.image_from_url(&url, &(param + ".image_url")).await?
            }
            kind => {
                let problem =
                    format!("{} is not supported here; send text, or a user's input_image", excerpt(kind, 40));
                return Err(ApiError::field(param + ".type", problem));
            }
        });
    }
    Ok(parts)
}
