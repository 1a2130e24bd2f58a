//! What `capctl up` prints once the gateway is running: all that a newcomer needs for a first answer.

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::{Duration, Instant},
};

use capitoline_config::{Config, Layout};

use super::{Client, Outcome, keys, status, terminal::print};
use crate::{
    api::health::Health,
    auth::{NewKey, OWNER},
};

/// After this, a provider that is still starting is shown as such.
const PATIENCE: Duration = Duration::from_secs(20);
/// The cheapest model of the CLI that most people have.
const EXAMPLE_MODEL: &str = "claude-haiku";

pub async fn greet(client: &Client, layout: &Layout, mut address: SocketAddr) -> Outcome {
    let open = status::fetch(client).await?.auth == "open";
    print(&format!(
        "Listening on http://{address}\nThe console is at http://{address}/ui\nState is in {}",
        layout.root().display()
    ))?;
    let key = if open { None } else { Some(first_key(client).await?) };
    let health = started(client).await?;
    print(&format!("\n{}\n", status::show(&health)))?;
    print(&format!("In another terminal, `capctl` is: {}", capctl(layout)?))?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    print(&example(address, key.as_deref(), health.models.as_deref().unwrap_or_default()))
}

/// Mints the owner's key if there has never been one, and gives what stands for a key in the example.
async fn first_key(client: &Client) -> Outcome<String> {
    if !keys::list(client).await?.keys.is_empty() {
        print("\nYour key was shown at the first start; `capctl keys create NAME --owner` makes another.")?;
        return Ok("YOUR_KEY".into());
    }
    let key = keys::create(client, &NewKey { name: OWNER.into(), owner: true, ..NewKey::default() }).await?;
    print(&format!("\nYour key, shown only this once: {key}"))?;
    Ok(key)
}

async fn started(client: &Client) -> Outcome<Health> {
    let since = Instant::now();
    loop {
        let health = status::fetch(client).await?;
        let starting = health.providers.iter().flatten().any(|provider| provider.state == "starting");
        if health.runner && !starting || since.elapsed() > PATIENCE {
            return Ok(health);
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// The command line that reaches this gateway, ready to paste.
fn capctl(layout: &Layout) -> Outcome<String> {
    let quoted = |path: &std::path::Path| shlex::try_quote(&path.to_string_lossy()).map(String::from);
    let is_default = Layout::find(None).is_ok_and(|default| default.root() == layout.root());
    let dir = if is_default { String::new() } else { format!(" --dir {}", quoted(layout.root())?) };
    let mut line = String::new();
    for name in [Config::BASE_VARIABLE, Config::OVERLAY_VARIABLE] {
        if let Some(file) = std::env::var_os(name).and_then(|file| std::path::absolute(file).ok()) {
            line += &format!("{name}={} ", quoted(&file)?);
        }
    }
    Ok(line + &quoted(&std::env::current_exe()?)? + &dir)
}

fn example(address: SocketAddr, key: Option<&str>, models: &[String]) -> String {
    let model = models.iter().find(|model| *model == EXAMPLE_MODEL).or(models.first());
    let invitation = if model.is_some() { "Try it:" } else { "Once a provider is ok, try it:" };
    let model = model.map_or(EXAMPLE_MODEL, String::as_str);
    let authorization = key.map(|key| format!(" -H \"Authorization: Bearer {key}\"")).unwrap_or_default();
    let body = serde_json::json!({ "model": model, "messages": [{ "role": "user", "content": "Hello" }] });
    format!(
        "\n{invitation}\n  curl http://{address}/v1/chat/completions{authorization} \
         -H 'Content-Type: application/json' -d '{body}'\n"
    )
}
