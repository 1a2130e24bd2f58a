//! What calls no model: the API's reports and lists, the console's pages and `capctl`'s commands.

use std::time::Duration;

use capitoline_tests::harness::Client;
use capitoline_tests::harness::console::Visitor;
use serde_json::json;

use crate::idle_memory::megabytes;
use crate::program::Program;
use crate::race::{Pace, is_wanted, race};
use crate::store::Store;
use crate::tables::{Comparison, growth_heading, growth_row};
use crate::wire::Wire;
use Operation::{Capctl, Get, MemberPage, Page, Tool};

/// An admin does each, but for `MemberPage`. `{job}` stands for a council's job.
#[derive(Clone, Copy)]
enum Operation {
    /// With what the reply must hold.
    Get(&'static str, &'static str),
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

type Timer = Box<dyn FnMut() -> Duration>;

impl Operation {
    fn label(self) -> String {
        match self {
            Get(path, _) | Page(path) => path.into(),
            Tool(name) => format!("MCP {name}"),
            MemberPage(path) => format!("{path}, as a member"),
            Capctl(words) => format!("capctl {words}"),
        }
    }

    fn on(self, store: &Store) -> Timer {
        let filled = |text: &str| text.replace("{job}", &store.council);
        let page = |client: &Client, path| {
            let visitor = client.keyless().with_header("cookie", &Visitor::signed_in(client).cookie);
            Wire::get(&visitor, &filled(path)).expecting("<main")
        };
        let mut wire = match self {
            Get(path, expected) => Wire::get(&store.admin, &filled(path)).expecting(expected),
            Tool(name) => Wire::tool(&store.admin, name, &json!({})),
            Page(path) => page(&store.admin, path),
            MemberPage(path) => page(&store.member, path),
            Capctl(words) => {
                let mut program = Program::capctl(&store.site, &filled(words).split(' ').collect::<Vec<_>>());
                return Box::new(move || program.time());
            }
        };
        Box::new(move || wire.time())
    }

    fn baseline(self, store: &Store) -> Timer {
        if let Capctl(_) = self {
            let mut program = Program::idle(&store.site);
            return Box::new(move || program.time());
        }
        let mut wire = Wire::get(&Client::new(&store.site.vendor.url()), "/compatible/v1/models");
        Box::new(move || wire.time())
    }
}

pub fn run() {
    compare(&[API, COMMANDS].concat());
}

pub fn console() {
    compare(PAGES);
}

fn compare(operations: &[Operation]) {
    for store in [50, Store::most() / 10].map(Store::with) {
        let baseline = "the stand-in's list of models, or a program that does nothing";
        let table = Comparison::against(&format!("{baseline}, with {}", store.describe()));
        for operation in operations {
            table.row(&operation.label(), Pace::BRISK, &mut operation.on(&store), &mut operation.baseline(&store));
        }
    }
}

pub fn growth() {
    let [usual, tenfold] = [Store::most() / 10, Store::most()].map(Store::with);
    println!("The usual is {}\n{}", usual.describe(), growth_heading(""));
    for operation in [API, PAGES, COMMANDS].concat().into_iter().filter(|it| is_wanted(&it.label())) {
        let [usual, tenfold] = race(Pace::BRISK, [&mut operation.on(&usual), &mut operation.on(&tenfold)]);
        println!("{}", growth_row(&operation.label(), &usual, &tenfold));
    }
    let [usual, tenfold] = [usual, tenfold].map(|store| megabytes(&[store.frontend.process()], "VmHWM"));
    println!("  the frontend's peak memory: {usual:.1} MB, and {tenfold:.1} MB with ten times as much");
}
