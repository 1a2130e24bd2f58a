//! Making an image through the real Codex. The stand-in has the picture ready.

use capitoline_proto::{Output, Prompt};
use capitoline_tests::harness::Site;
use capitoline_tests::harness::providers::codex::PROVIDER;
use serde_json::json;

use crate::direct::{Ahead, Direct, Opening};
use crate::program::Program;
use crate::question::picture;
use crate::race::Pace;
use crate::tables::Comparison;
use crate::wire::Wire;

const PROMPT: &str = "a dot";

pub fn run() {
    let gateway = Site::with(&PROVIDER).up();
    let direct = Direct::new(&gateway, &PROVIDER, Prompt { output: Output::Image, ..Prompt::of(PROMPT) });
    let mut floor = Ahead::new(&direct, Opening::Repeated);
    let pace = Pace::within(4, direct.start_up() * 2);
    let table = Comparison::against("Codex started ahead, with no sandbox, to its picture");
    let post = |format: Option<&str>| {
        Wire::post(&gateway.owner, "/v1/images/generations", &json!({"prompt": PROMPT, "output_format": format}))
    };
    for side in [64, 1536] {
        let png = picture(side);
        let size = format!("{side} pixels square, {} kB", png.len() * 3 / 4000);
        gateway.vendor.draw(png);
        let (file, mut save) =
            (gateway.path("dot.png"), Program::capctl(&gateway, &["image", PROMPT, "-o", "dot.png"]));
        let saved = move || {
            let took = save.time();
            std::fs::remove_file(&file).unwrap();
            took
        };
        for (how, mut draw) in [
            ("as drawn", post(None).expecting("image/png").timer()),
            ("as JPEG", post(Some("jpeg")).expecting("image/jpeg").timer()),
            ("MCP", Wire::tool(&gateway.owner, "generate_image", &json!({"prompt": PROMPT})).timer()),
            ("capctl image", Box::new(saved)),
        ] {
            table.row(&format!("{how}: {size}"), pace, &mut draw, &mut || floor.time());
        }
    }
}
