//! `capctl ask`.

use std::io::{self, IsTerminal, Write};

use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::Value;
use sse_stream::SseStream;

use super::{Client, Outcome, chat::Chat, client::complaint, council, prompt, terminal};
use crate::ask::council::Record;

#[derive(clap::Args)]
pub struct Arguments {
    model: String,
    /// Text piped to stdin is added after it, or stands in for it
    prompt: Vec<String>,
    /// Instructions for the model
    #[arg(long, short)]
    system: Option<String>,
    /// low, medium, high, xhigh, max or ultra
    #[arg(long, short)]
    effort: Option<String>,
}

pub async fn run(client: &Client, arguments: Arguments) -> Outcome {
    let prompt = &prompt::read(&arguments.prompt)?;
    let (model, system, effort) = (&arguments.model, arguments.system.as_deref(), arguments.effort.as_deref());
    let response = client.send(Chat { model, system, prompt, effort, stream: true }.request(client)).await?;
    let mut screen = Screen::default();
    let shown = screen.follow(response).await;
    screen.end_line()?;
    if let Some(record) = &screen.council {
        writeln!(io::stderr(), "\n{}", council::report(record))?;
    }
    shown
}

/// The answer goes to stdout, and what is said of a council to stderr.
#[derive(Default)]
struct Screen {
    mid_line: bool,
    council: Option<Record>,
}

impl Screen {
    async fn follow(&mut self, response: reqwest::Response) -> Outcome {
        let mut events = SseStream::from_bytes_stream(response.bytes_stream());
        while let Some(Ok(event)) = events.next().await {
            let Some(data) = event.data else { continue };
            let chunk: Value = serde_json::from_str(&data)?;
            if chunk["error"].is_object() {
                return Err(complaint(&chunk).into());
            }
            let choice = &chunk["choices"][0];
            self.council = Option::deserialize(&chunk["capitoline"]["council"])?;
            if chunk["capitoline"]["stage"].is_string() {
                let line = choice["delta"]["reasoning_content"].as_str().unwrap_or_default();
                writeln!(io::stderr(), "· {}", terminal::inert(line.trim_end()))?;
            }
            for field in ["content", "refusal"] {
                self.write(choice["delta"][field].as_str().unwrap_or_default())?;
            }
            match choice["finish_reason"].as_str() {
                None => {}
                Some("content_filter") => return Err("the model refused".into()),
                Some("length") => return Err("the answer was cut at the model's output limit".into()),
                Some(_) => return Ok(()),
            }
        }
        Err("the gateway went away before the answer was whole".into())
    }

    /// A pipe gets the answer as it is.
    fn write(&mut self, text: &str) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        self.mid_line = text.chars().last().map_or(self.mid_line, |last| last != '\n');
        if stdout.is_terminal() { write!(stdout, "{}", terminal::inert(text)) } else { write!(stdout, "{text}") }?;
        stdout.flush()
    }

    fn end_line(&mut self) -> io::Result<()> {
        if self.mid_line { self.write("\n") } else { Ok(()) }
    }
}
