//! Keys, for admins: create, limit, revoke.

use std::sync::Arc;

use askama::Template;
use axum::{Extension, extract::State, response::Redirect};

use super::{
    fields::Fields,
    page::{Outcome, Page},
    show,
};
use crate::{
    api::admin::log,
    auth::{NewKey, NewLimits},
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    store::keys::Key,
};

const PATH: &str = "/ui/keys";

#[derive(Template)]
#[template(path = "keys.html")]
struct Keys<'a> {
    live: Vec<Key>,
    revoked: Vec<Key>,
    /// With its secret.
    created: Option<&'a (Key, String)>,
    error: Option<&'a ApiError>,
    /// What the form for a new key holds.
    typed: &'a Fields,
}

async fn page(gateway: &Gateway, news: Option<Result<&(Key, String), &ApiError>>, typed: &Fields) -> Outcome {
    let (live, revoked) = gateway.auth.keys.list().await?.into_iter().rev().partition(|key| key.revoked_at.is_none());
    let (created, error) = (news.and_then(Result::ok), news.and_then(Result::err));
    Ok(Page::new("Keys", &Keys { live, revoked, created, error, typed }).showing(error))
}

pub async fn list(State(gateway): State<Arc<Gateway>>) -> Outcome {
    page(&gateway, None, &Fields::default()).await
}

pub async fn create(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    fields: Fields,
) -> Outcome {
    let created = async {
        let NewLimits { expires_at, models, daily_limit } = limits(&fields)?;
        let (name, project) = (fields.text("name").trim().into(), fields.get("project").map(String::from));
        let (admin, owner) = (fields.has("rights", "admin"), fields.has("rights", "owner"));
        gateway.auth.keys.create(NewKey { name, project, admin, owner, expires_at, models, daily_limit }).await
    };
    match created.await {
        Ok(created) => {
            log(&context, "created a key", &created.0.name);
            page(&gateway, Some(Ok(&created)), &Fields::default()).await
        }
        Err(error) => page(&gateway, Some(Err(&error)), &fields).await,
    }
}

pub async fn limit(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    fields: Fields,
) -> Outcome<Redirect> {
    if let Err(error) = async { gateway.auth.keys.limit(fields.text("name"), limits(&fields)?).await }.await {
        return Err(page(&gateway, Some(Err(&error)), &Fields::default()).await?);
    }
    log(&context, "changed a key's limits", fields.text("name"));
    Ok(Redirect::to(PATH))
}

pub async fn revoke(
    State(gateway): State<Arc<Gateway>>,
    Extension(context): Extension<Context>,
    fields: Fields,
) -> Outcome<Redirect> {
    gateway.auth.keys.revoke(fields.text("name")).await?;
    log(&context, "revoked a key", fields.text("name"));
    Ok(Redirect::to(PATH))
}

fn limits(fields: &Fields) -> Result<NewLimits, ApiError> {
    Ok(NewLimits {
        expires_at: fields.get("expires_at").map(String::from),
        models: fields.list("models").map(Iterator::collect),
        daily_limit: fields.parsed("daily_limit", "a whole number")?,
    })
}

impl Keys<'_> {
    /// A key's limits as they would be typed: models, daily limit, expiry.
    fn as_typed(key: &Key) -> [String; 3] {
        let limits = &key.limits;
        let (models, expiry) = (limits.models.as_ref().map(|all| all.join(", ")), limits.expires_at);
        [models, limits.daily_limit.map(|calls| calls.to_string()), expiry.map(|at| at.to_string())]
            .map(Option::unwrap_or_default)
    }
}
