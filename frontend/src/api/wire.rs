//! Reading JSON as clients write it, for every dialect.

use std::{fmt, marker::PhantomData};

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned, SeqAccess, Visitor, value::SeqAccessDeserializer},
};
use serde_json::{error::Category, value::RawValue};

use super::unknown::{Unknown, is_empty};
use crate::error::{ApiError, Code, excerpt};

/// For a body whose unknown fields are errors, or do not matter.
pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    let body = object(body)?;
    serde_json::from_slice(body).map_err(|error| explain::<T>(body, &error))
}

/// Also gives the names of the fields that `T` does not know, less those that ask for nothing.
pub fn parse_leniently<T: DeserializeOwned>(body: &[u8]) -> Result<(T, Vec<String>), ApiError> {
    let (body, mut unknown) = (object(body)?, Unknown::default());
    let mut json = serde_json::Deserializer::from_slice(body);
    let parsed = serde_ignored::deserialize(&mut json, |path| unknown.note(&path));
    let parsed = parsed.and_then(|parsed| json.end().map(|()| parsed)).map_err(|error| explain::<T>(body, &error))?;
    Ok((parsed, unknown.names(body)?))
}

/// Whether a field is there, and asks for something.
pub fn given(field: Option<&RawValue>) -> bool {
    field.is_some_and(|value| !is_empty(value))
}

/// Serde would also take a list for a struct, field by field.
fn object(body: &[u8]) -> Result<&[u8], ApiError> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let opens = body.trim_ascii_start().starts_with(b"{");
    opens.then_some(body).ok_or_else(|| Code::BadRequest.because("the body must be a JSON object"))
}

/// Tracking the path slows parsing, so only a body that has failed is read that way.
fn explain<T: DeserializeOwned>(body: &[u8], error: &serde_json::Error) -> ApiError {
    let broken = serde_json::from_slice::<de::IgnoredAny>(body).err();
    let error = broken.as_ref().unwrap_or(error);
    let message = error.to_string();
    if error.classify() != Category::Data {
        let half =
            message.contains("hex escape").then_some("; a string holds half of a character, such as a cut emoji");
        return Code::BadRequest.because(format!("the body is not valid JSON: {message}{}", half.unwrap_or_default()));
    }
    let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(body));
    let path = tracked.err().map(|error| error.path().to_string()).unwrap_or_default();
    let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
    let named = ["missing field `", "duplicate field `"].iter().find_map(|start| problem.strip_prefix(start));
    let param = [path.trim_matches('.'), named.unwrap_or_default().trim_end_matches('`')].join(".");
    ApiError::field(excerpt(param.trim_matches('.'), 200), excerpt(&capitoline_config::in_plain_words(problem), 300))
}

/// A field that is either a string or a list.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum TextOr<T> {
    Text(String),
    List(Vec<T>),
}

impl<T: From<String>> TextOr<T> {
    pub fn into_list(self) -> Vec<T> {
        match self {
            Self::Text(text) => vec![text.into()],
            Self::List(items) => items,
        }
    }
}

// By hand, because an untagged enum copies its input and loses the cause of an error.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOr<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(TextOr::Text(text.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(TextOr::List)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}

/// The refusal of a request for several answers.
pub fn one_choice(n: Option<u32>) -> (&'static str, bool, &'static str) {
    ("n", n.is_some_and(|n| n != 1), "a call gives one choice; send a request for each")
}

/// The first of some `(field, whether it applies, why)` that applies, as an error.
pub fn refuse<const N: usize>(refusals: [(&str, bool, &str); N]) -> Result<(), ApiError> {
    let refused = refusals.into_iter().find(|(_, applies, _)| *applies);
    refused.map_or(Ok(()), |(param, _, why)| Err(ApiError::field(param, why)))
}
