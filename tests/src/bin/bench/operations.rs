//! What works on the stores: the API's reports, lists and writes, the console's pages and `capctl`'s commands.

use capitoline_tests::harness::Client;
use capitoline_tests::harness::console::Visitor;
use serde_json::json;

use crate::program::Program;
use crate::question::DONE;
use crate::race::{Contender, Pace, Timer, is_wanted, race, timed};
use crate::store::Store;
use crate::tables::{Comparison, growth_heading, growth_row};
use crate::wire::Wire;
use Operation::{Capctl, Get, MemberPage, Page, Send, Tool};

/// An admin does each, but for `MemberPage`. `{job}` stands for a council's job, and `{response}` for a response.
#[derive(Clone, Copy)]
enum Operation {
    /// With what the reply must hold.
    Get(&'static str, &'static str),
    /// Its method and path, its body, and what the reply must hold.
    Send(&'static str, &'static str, &'static str),
    Tool(&'static str),
    Page(&'static str),
    MemberPage(&'static str),
    Capctl(&'static str),
}

const API: &[Operation] = &[
    Get("/health", "providers"),
    Get("/v1/models", "local-llama"),
    Tool("list_models"),
    Get("/openapi.json", "paths"),
    Get("/metrics", "capitoline"),
    Get("/v1/usage", "model-"),
    Get("/v1/usage?days=90", "model-"),
    Get("/v1/admin/usage", "model-"),
    Get("/v1/admin/keys", "key-1"),
    Get("/v1/jobs/{job}", "result"),
    Get("/v1/jobs", "job_"),
    Get("/v1/jobs?tag=bench", "job_"),
    Get("/v1/jobs?state=done&mode=debate", "[]"),
    Get("/v1/jobs?tag=bench&mode=debate", "[]"),
    Get("/v1/responses/{response}", "completed"),
];
const CHAT: &str = r#"{"model": "local-llama", "messages": [{"role": "user", "content": "[[say:ok]]"}]}"#;
/// They come last, since they add to the stores.
const WRITES: &[Operation] = &[
    Send("PUT /v1/admin/keys/key-1/limits", r#"{"daily_limit": 5}"#, "daily_limit"),
    Send("POST /v1/chat/completions", CHAT, "stop"),
    Send("POST /v1/responses", r#"{"model": "local-llama", "input": "[[say:ok]]"}"#, r#""store":true"#),
    Send("POST /v1/consult", r#"{"prompt": "[[say:ok]]", "wait": true}"#, DONE),
];
const PAGES: &[Operation] = &[
    Page("/ui"),
    Page("/ui/ask"),
    Page("/ui/jobs"),
    Page("/ui/jobs?tag=bench&state=done"),
    Page("/ui/jobs/{job}"),
    Page("/ui/usage"),
    Page("/ui/usage?days=90"),
    Page("/ui/keys"),
    MemberPage("/ui"),
    MemberPage("/ui/jobs"),
    MemberPage("/ui/usage?days=90"),
];
const COMMANDS: &[Operation] = &[
    Capctl("status"),
    Capctl("models"),
    Capctl("usage"),
    Capctl("keys list"),
    Capctl("jobs"),
    Capctl("jobs show {job}"),
    Capctl("config check"),
    Capctl("backup backups --keep 1"),
];

impl Operation {
    fn label(self) -> String {
        match self {
            Get(path, _) | Send(path, ..) | Page(path) => path.into(),
            Tool(name) => format!("MCP {name}"),
            MemberPage(path) => format!("{path}, as a member"),
            Capctl(words) => format!("capctl {words}"),
        }
    }

    fn on(self, store: &Store) -> Timer {
        let filled = |text: &str| text.replace("{job}", &store.council).replace("{response}", &store.response);
        let page = |client: &Client, path| {
            let visitor = client.keyless().with_header("cookie", &Visitor::signed_in(client).cookie);
            Wire::get(&visitor, &filled(path)).expecting("<main")
        };
        let wire = match self {
            Get(path, expected) => Wire::get(&store.admin, &filled(path)).expecting(expected),
            Send(line, body, expected) => Wire::new(&store.admin, line, body).expecting(expected),
            Tool(name) => Wire::tool(&store.admin, name, &json!({})),
            Page(path) => page(&store.admin, path),
            MemberPage(path) => page(&store.member, path),
            Capctl(words) => {
                return Program::capctl(&store.site, &filled(words).split(' ').collect::<Vec<_>>()).timer();
            }
        };
        wire.timer()
    }

    fn baseline(self, store: &Store) -> Timer {
        match self {
            Capctl(_) => Program::idle(&store.site).timer(),
            _ => Wire::get(&Client::new(&store.site.vendor.url()), "/compatible/v1/models").timer(),
        }
    }
}

pub fn run() {
    compare(&[API, COMMANDS].concat());
}

pub fn console() {
    compare(PAGES);
}

fn compare(operations: &[Operation]) {
    let store = Store::with(50);
    let baseline = "the stand-in's list of models, or a program that does nothing";
    let table = Comparison::against(&format!("{baseline}, with {}", store.describe()));
    for operation in operations {
        table.row(&operation.label(), Pace::BRISK, &mut operation.on(&store), &mut operation.baseline(&store));
    }
}

pub fn growth() {
    let stores = [Store::most() / 10, Store::most()].map(Store::with);
    println!("The usual is {}\n{}", stores[0].describe(), growth_heading(""));
    let row = |label: &str, contenders: [Contender; 2]| {
        if is_wanted(label) {
            let [usual, tenfold] = race(Pace::BRISK, contenders);
            println!("{}", growth_row(label, &usual, &tenfold));
        }
    };
    for operation in [API, PAGES, COMMANDS].concat() {
        row(&operation.label(), [&mut operation.on(&stores[0]), &mut operation.on(&stores[1])]);
    }
    row("/v1/export", [&mut || timed(|| stores[0].export()).1, &mut || timed(|| stores[1].export()).1]);
    for operation in WRITES {
        row(&operation.label(), [&mut operation.on(&stores[0]), &mut operation.on(&stores[1])]);
    }
    let peaks = stores.each_ref().map(Store::peak_megabytes);
    let [mut usual, mut tenfold] = stores.map(Store::into_starts);
    row("start, to the first job read", [&mut usual, &mut tenfold]);
    println!("  the frontend's peak memory: {:.1} MB, and {:.1} MB with ten times as much", peaks[0], peaks[1]);
}
