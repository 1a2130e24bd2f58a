//! The rules that span several settings.

use capitoline_proto::MAX_FRAME;
use strum::VariantNames;

use crate::{Config, Council, Kind, Provider, Seat, is_model_of, yaml::Problem};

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
    let (has_team, has_audience) =
        (server.access.team_domain.origin().is_some(), !server.access.audience.trim().is_empty());
    require(has_team == has_audience, &["server", "access"], "set both team_domain and audience, or neither")?;
    let largest = MAX_FRAME / 2;
    require(limits.body_bytes <= largest, &["limits", "body_bytes"], format!("the most is {largest}"))?;
    require(
        limits.bodies_held_bytes >= limits.body_bytes,
        &["limits", "bodies_held_bytes"],
        "it must be at least limits.body_bytes",
    )?;
    let retention = (1e-6..=1e6).contains(&config.jobs.retention_days);
    require(retention, &["jobs", "retention_days"], "expected a number of days, above 0 and up to a million")?;
    for (vendor, chain) in &config.consult.vendors {
        let key = ["consult", "vendors", vendor];
        plain_name(&key, "vendor")?;
        require(!chain.iter().any(|model| config.council.contains_key(model)), &key, "a council is not a model")?;
    }
    for (id, settings) in &config.providers {
        provider(id, settings)?;
    }
    for (name, settings) in config.enabled_councils() {
        council(name, settings, &config)?;
    }
    Ok(config)
}

/// The last of `keys` is the name. It goes into URLs, logs and the names of files.
fn plain_name(keys: &[&str], whose: &str) -> Result<(), Problem> {
    let name = keys[keys.len() - 1];
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let rule = format!("a {whose}'s name holds only letters, digits, dots, dashes and underscores");
    require(plain && name.starts_with(char::is_alphanumeric), keys, rule)
}

fn council(name: &str, council: &Council, config: &Config) -> Result<(), Problem> {
    let key = |key| ["council", name, key];
    plain_name(&["council", name], "council")?;
    let taken = config.providers.keys().any(|id| is_model_of(name, id));
    require(!taken, &["council", name], "a name that starts with a provider's is a model's; try `capitoline-`")?;
    let (seats, most) = (&council.seats, Council::MOST_SEATS);
    require((2..=most).contains(&seats.len()), &key("seats"), format!("a council has from 2 to {most} seats"))?;
    for (at, Seat { family, chain, .. }) in seats.iter().enumerate() {
        let twice = seats[..at].iter().any(|other| other.family == *family);
        require(!twice, &key("seats"), format!("two seats are called `{family}`; give each its own family"))?;
        require(!chain.is_empty(), &key("seats"), format!("the seat `{family}` has an empty chain"))?;
    }
    require(!council.judge.chain.is_empty(), &key("judge"), "it needs a chain, such as { chain: [claude-opus] }")?;
    let quorate = (2..=seats.len()).contains(&council.min_members);
    require(quorate, &key("min_members"), "expected from 2 to the number of seats")?;
    let blank = council.chores.starts_with.iter().any(String::is_empty);
    require(!blank, &key("chores"), "an empty text would make every message a chore; for none, write starts_with: []")?;
    council.names().try_for_each(|model| {
        require(!config.council.contains_key(model), &["council", name], format!("`{model}` is a council, not a model"))
    })
}

fn provider(id: &str, provider: &Provider) -> Result<(), Problem> {
    let cli = Kind::of_cli(id);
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
    plain_name(&["providers", id], "provider")?;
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
            is_model_of(name, id),
            &["providers", id, "models", name],
            format!("a model's name starts with its provider's: `{id}-`"),
        )?;
    }
    Ok(())
}
