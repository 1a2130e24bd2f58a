//! One call of the mix: its way in, its model, what the vendor does, and how its caller behaves.

use std::time::Duration;

use fastrand::Rng;
use reqwest::blocking::RequestBuilder;

use super::*;
use crate::dialects::{MESSAGES, RESPONSES};

/// Its seats are the first three providers'. Those of `capitoline` are all on the API server.
pub const CLI_COUNCIL: &str = "clis";
const MARK: &str = "call-";
const PROJECTS: u32 = 7;
/// As a stream, more than the sockets between the vendor and the caller hold.
const MANY_WORDS: usize = 15_000;

/// What the vendor is told to do, and the error that it must end in, if any.
const SCRIPTS: [(&str, Option<&str>); 14] = [
    ("", None),
    ("", None),
    ("", None),
    ("[[wait:20]]", None),
    ("[[gap:2]]", None),
    ("[[think:well now]]", None),
    ("[[fail:overloaded]][[times:1]]", None),
    ("[[fail:server]][[times:2]]", None),
    ("[[fail:server]]", Some("vendor_error")),
    ("[[fail:midstream]]", Some("vendor_error")),
    ("[[fail:throttled]]", Some("rate_limited")),
    ("[[fail:context]]", Some("context_length_exceeded")),
    ("[[fail:invalid]]", Some("vendor_rejected")),
    ("[[fail:cut]]", Some("bad_output")),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Chat,
    Responses,
    Messages,
    Mcp,
    /// In this mode.
    Consult(&'static str),
}

#[derive(Debug)]
pub struct Call {
    /// It is in the prompt and in the answer, and is the name of the key.
    pub mark: String,
    pub project: String,
    pub way: Way,
    pub streamed: bool,
    pub reads_slowly: bool,
    pub hangs_up_after: Option<Duration>,
    /// For a council, the answer goes to the store as well.
    stored: bool,
    model: &'static str,
    words: usize,
    script: (&'static str, Option<&'static str>),
}

pub fn number(mark: &str) -> usize {
    marks(mark).next().unwrap_or_else(|| panic!("no mark in {mark}"))
}

/// The numbers of the calls that a text has come from.
pub fn marks(text: &str) -> impl Iterator<Item = usize> {
    text.split(MARK).skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

impl Call {
    /// Most go to the API server, since a CLI costs a hundred times as much.
    pub fn draw(number: u32, providers: &[&Provider], random: &mut Rng) -> Self {
        let (model, lasts_ms) = match random.u8(..200) {
            0..8 => (providers[1].model, 400),
            8..16 => (providers[2].model, 400),
            16..19 => (random.choice(&providers[3..]).unwrap().model, 400),
            19..21 => (CLI_COUNCIL, 400),
            21..40 => ("capitoline", 100),
            _ => (api::PROVIDER.model, 30),
        };
        let mode = random.choice(["fanout", "synthesis", "debate"]).unwrap();
        let ways = [Way::Chat, Way::Chat, Way::Responses, Way::Messages, Way::Mcp, Way::Consult(mode)];
        let (way, reads_slowly) = (random.choice(ways).unwrap(), random.u8(..10) == 0);
        let long = reads_slowly && model == api::PROVIDER.model && random.u8(..8) == 0;
        Self {
            mark: format!("{MARK}{number}"),
            project: format!("project-{}", random.u32(..PROJECTS)),
            way,
            streamed: long || random.bool(),
            reads_slowly,
            hangs_up_after: (random.u8(..10) == 0).then(|| Duration::from_millis(random.u64(1..lasts_ms))),
            stored: random.bool(),
            model,
            words: if long && !matches!(way, Way::Consult(_)) { MANY_WORDS } else { random.usize(..40) },
            script: if long { SCRIPTS[0] } else { random.choice(SCRIPTS).unwrap() },
        }
    }

    fn answer(&self) -> String {
        format!("{} {}end", self.mark, "a ".repeat(self.words))
    }

    /// The answer, or the error's code.
    pub fn expected(&self) -> Result<String, String> {
        self.script.1.map_or_else(|| Ok(self.answer()), |code| Err(code.into()))
    }

    fn is_for_a_council(&self) -> bool {
        [CLI_COUNCIL, "capitoline"].contains(&self.model)
    }

    pub fn is_a_consultation(&self) -> bool {
        matches!(self.way, Way::Consult(_))
    }

    /// The most requests that one call to the runner makes. Claude Code tries a request that is declined four times.
    pub fn requests_a_row(&self) -> usize {
        let on_claude = [claude::PROVIDER.model, CLI_COUNCIL].contains(&self.model);
        if on_claude && self.script.1 == Some("vendor_rejected") { 4 } else { 1 }
    }

    /// The most models that it asks side by side.
    pub fn width(&self) -> usize {
        if self.is_for_a_council() { 4 } else { 1 }
    }

    #[track_caller]
    pub fn assert_owns(&self, text: &str) {
        assert!(marks(text).all(|other| other == number(&self.mark)), "{} got another's: {text}", self.mark);
    }

    /// Every later prompt of a deliberation quotes this one, so all its models follow the same script.
    pub fn request(&self, client: &Client) -> RequestBuilder {
        let (prompt, model) = (format!("[[say:{}]]{}", self.answer(), self.script.0), self.model);
        let settings = json!({"model": model, "stream": self.streamed, "store": self.stored});
        let (path, body) = match self.way {
            Way::Chat => ("/v1/chat/completions", merged(chat(model, &prompt), settings)),
            Way::Responses => (RESPONSES, merged(json!({"input": prompt}), settings)),
            Way::Messages => (MESSAGES, merged(chat(model, &prompt), settings)),
            Way::Mcp if self.is_for_a_council() => tool("ask_council", &json!({"council": model, "question": prompt})),
            Way::Mcp => tool("ask_model", &json!({"model": model, "prompt": prompt})),
            Way::Consult(mode) => {
                let whom = if self.is_for_a_council() {
                    json!({"mode": "council", "council": model})
                } else {
                    json!({"mode": mode, "models": {"openai": model}})
                };
                ("/v1/consult", merged(json!({"prompt": prompt, "wait": !self.streamed}), whom))
            }
        };
        client.request(reqwest::Method::POST, path).header("accept", "application/json, text/event-stream").json(&body)
    }
}

fn tool(name: &str, arguments: &Value) -> (&'static str, Value) {
    let params = json!({"name": name, "arguments": arguments});
    ("/mcp", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}))
}
