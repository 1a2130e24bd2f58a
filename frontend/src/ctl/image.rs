//! `capctl image`.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use capitoline_host::Context;
use reqwest::Method;
use serde_json::{Value, json};

use super::{Client, Outcome, prompt, terminal};
use crate::drawing::Format;

#[derive(clap::Args)]
pub struct Arguments {
    /// Text piped to stdin is added after it, or stands in for it
    prompt: Vec<String>,
    /// [default: the first available of codex-image and antigravity-image]
    #[arg(long, short)]
    model: Option<String>,
    /// A new file, ending in .png or .jpg [default: image-TIME.png]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn run(client: &Client, arguments: Arguments) -> Outcome {
    let path = arguments.output.unwrap_or_else(|| format!("image-{}.png", capitoline_host::now()).into());
    let body = json!({ "prompt": prompt::read(&arguments.prompt)?, "model": arguments.model, "output_format": format(&path)? });
    // Before the call, so that no quota is spent on an image that cannot be saved.
    let mut file = File::create_new(&path).cannot(format_args!("create {}", path.display()))?;
    let reply = client.json::<Value>(client.request(Method::POST, &["v1", "images", "generations"]).json(&body)).await;
    let reply = reply.inspect_err(|_| _ = std::fs::remove_file(&path))?;
    let bytes = STANDARD.decode(reply["data"][0]["b64_json"].as_str().unwrap_or_default())?;
    file.write_all(&bytes).cannot(format_args!("write {}", path.display()))?;
    let about = &reply["capitoline"];
    let model = about["model"].as_str().unwrap_or_default();
    terminal::print(&format!(
        "{}: {}x{}, {} bytes, by {model}",
        path.display(),
        about["width"],
        about["height"],
        bytes.len()
    ))
}

fn format(path: &Path) -> Result<Format, &'static str> {
    match path.extension().and_then(|extension| extension.to_str()).map(str::to_lowercase).as_deref() {
        Some("png") => Ok(Format::Png),
        Some("jpg" | "jpeg") => Ok(Format::Jpeg),
        _ => Err("the file's name must end in .png or .jpg"),
    }
}
