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
    let cli = id.parse().ok().filter(|&kind| kind != Kind::Api);
    let nearest = crate::nearest(id, Kind::VARIANTS.iter().copied().filter(|&name| name != "api")).unwrap_or_default();
    require(
        cli.is_some() || provider.kind.is_some(),
        &["providers", id],
        format!("unknown provider; the nearest known name is `{nearest}`, and a server of your own needs `kind: api`"),
    )?;
    require(
        provider.kind(id) == cli.unwrap_or(Kind::Api),
        &["providers", id, "kind"],
        "a CLI's provider bears the CLI's name, and any other is `kind: api`",
    )?;
    require(
        id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) && id.starts_with(char::is_alphanumeric),
        &["providers", id],
        "a provider's name holds only letters, digits, dots, dashes and underscores",
    )?;
    if cli.is_some() {
        let cure = "a CLI takes its key from a NAME=value line in `env_file`";
        require(provider.api_key_file.is_none(), &["providers", id, "api_key_file"], cure)?;
    } else {
        let example = "it needs a base_url, such as http://127.0.0.1:11434/v1";
        require(provider.base_url.is_some(), &["providers", id], example)?;
        require(provider.env_file.is_none(), &["providers", id, "env_file"], "a server's key goes in `api_key_file`")?;
    }
    for name in provider.models.keys() {
        require(
            name.starts_with(&format!("{id}-")),
            &["providers", id, "models", name],
            format!("a model's name starts with its provider's: `{id}-`"),
        )?;
    }
    Ok(())
}
