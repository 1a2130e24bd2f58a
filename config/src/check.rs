//! The rules that span several settings.

use capitoline_proto::MAX_FRAME;
use strum::VariantNames;

use crate::{Config, Kind, Provider, yaml::Problem};

fn require(holds: bool, keys: &[&str], message: impl Into<String>) -> Result<(), Problem> {
    if holds {
        return Ok(());
    }
    Err(Problem { keys: keys.iter().map(|&key| key.to_owned()).collect(), message: message.into() })
}

pub fn across_fields(config: Config) -> Result<Config, Problem> {
    let (server, limits) = (&config.server, &config.limits);
    require(
        !server.open || server.host.is_loopback(),
        &["server", "open"],
        "serving callers with no key needs a loopback address in server.host",
    )?;
    let largest = MAX_FRAME / 2;
    require(limits.body_bytes <= largest, &["limits", "body_bytes"], format!("the most is {largest}"))?;
    require(
        limits.bodies_held_bytes >= limits.body_bytes,
        &["limits", "bodies_held_bytes"],
        "it must be at least limits.body_bytes",
    )?;
    for (id, settings) in &config.providers {
        provider(id, settings)?;
    }
    Ok(config)
}

fn provider(id: &str, provider: &Provider) -> Result<(), Problem> {
    let nearest = crate::nearest(id, Kind::VARIANTS.iter().copied()).unwrap_or_default();
    require(
        id.parse::<Kind>().is_ok(),
        &["providers", id],
        format!("unknown provider; the nearest known name is `{nearest}`"),
    )?;
    for name in provider.models.keys() {
        require(
            name.starts_with(&format!("{id}-")),
            &["providers", id, "models", name],
            format!("a model's name starts with its provider's: `{id}-`"),
        )?;
    }
    Ok(())
}
