//! `demo [PORT]` runs the gateway with the real CLIs against the stand-in, until it is interrupted.

use std::error::Error;

use capitoline_tests::harness::Site;
use capitoline_tests::standin::{Prompt, Rule};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

const ANSWER: &str = "[[gap:40]][[say:This answer is scripted. It came through the gateway and a real CLI, \
                      from a stand-in for the vendor, and no model read your question.]]";

/// So that a council has something to rank and to dissent from: scripted ballots object to the word `wrong`.
const DISSENTER: &str = "[[say:This scripted answer is wrong on purpose, and no model read your question.]]";
const SYNTHESIS: &str = "[[say:This synthesis is scripted, as were the members' answers and ballots. \
                         No model read your question.]]";

const NOTICE: &str = "\
THE ANSWERS ARE SCRIPTED. The gateway and the CLIs are real; the logins are made up, and the vendor is a stand-in
on this machine. Steer it from a prompt: [[say:any text]], [[think:any text]], [[wait:2000]], [[fail:overloaded]].
Ask the model `capitoline` to convene a council.
Ctrl-C stops the demo and deletes its state.";

fn main() -> Result<(), Box<dyn Error>> {
    let port: u16 = std::env::args().nth(1).map_or(Ok(8080), |port| port.parse()).map_err(|_| "usage: demo [PORT]")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut terminate) = {
        let _context = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };

    let site = Site::with_every_provider();
    site.vendor.script(Rule::new(ANSWER));
    site.vendor.script(Rule::new(DISSENTER).for_model("gpt-oss"));
    site.vendor.script(Rule::new(SYNTHESIS).for_text(Prompt::SYNTHESIS));
    let gateway = site.configure(json!({"server": {"port": port}})).up_with(&["--open"]);
    println!("{}\n{NOTICE}", gateway.up.stdout());

    runtime.block_on(async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    });
    Ok(())
}
