//! `clients/console.cjs` in headless Chromium. `CONSOLE_SCREENSHOTS=DIR` keeps a picture of each page.

use std::env;

use capitoline_tests::standin::{Prompt, Rule};
use serde_json::json;

use crate::common::providers::claude;
use crate::common::*;

const SCENARIO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/clients/console.cjs");

/// By a part of the vendor's id. Scripted ballots rank them in this order, and object to the word `wrong`.
const ANSWERS: [(&str, &str); 4] = [
    (
        "sol",
        "**No.** WAL mode needs shared memory, which only processes on one host have.\n\n- Keep the file on a local disk.\n- Let other hosts reach it through a service.",
    ),
    (
        "opus",
        "Avoid it. Readers find pages through the `-shm` index, which is mapped into memory and is not coherent between hosts.\n\nIf you must share the file, go back to a rollback journal:\n\n```sql\nPRAGMA journal_mode=DELETE;\n```",
    ),
    (
        "pro",
        "It depends on who opens the file.\n\n| Clients | Safe |\n|---|--:|\n| One process | Mostly |\n| Several hosts | No |",
    ),
    ("luna", "Yes. Nothing can go wrong, since WAL mode takes no file locks at all."),
];
const SYNTHESIS: &str = "**No, not from more than one host.** In WAL mode every connection shares an index through memory, and a network file system cannot share memory.\n\n- Keep the database on a local disk, and put a small service in front of it.\n- A single process may use it over NFS, with `locking_mode=EXCLUSIVE`.\n- A rollback journal works between hosts only if the server's locks are reliable.";
const DEBATE: &str = "# Self-correction\nI left out the case of a single process.\n# Cross-examination\nThe other answer does not say *why* it fails.\n# Disagreements\nWhether a rollback journal is safe. **Ruling:** only with reliable locks.\n# Recommendation\nUse a local disk.";

fn script(site: &Site) {
    let say = |text: &str| Rule::new(&format!("[[say:{text}]]"));
    for (model, answer) in ANSWERS {
        site.vendor.script(say(answer).for_model(model));
    }
    site.vendor.script(Rule::new("[[gap:15]]"));
    site.vendor.script(Rule::new("[[hold:0]]").for_model("luna"));
    site.vendor.script(say(SYNTHESIS).for_text(Prompt::SYNTHESIS));
    site.vendor.script(say(DEBATE).for_text("five sections"));
    for (model, second) in [("sol", "upheld"), ("pro", "refuted")] {
        let vote = |id, verdict| json!({"id": id, "verdict": verdict, "confidence": "high", "reason": "Scripted."});
        let verdicts = json!({"verdicts": [vote("c1", "upheld"), vote("c2", second)]});
        site.vendor.script(say(&verdicts.to_string()).for_model(model).for_text("# Your verdicts"));
    }
}

#[test]
fn a_person_signs_in_convenes_a_council_reads_it_and_is_signed_out() {
    let path = env::var_os("PATH").unwrap();
    let chromium = env::split_paths(&path).map(|dir| dir.join("chromium")).find(|program| program.exists());
    let Some(chromium) = chromium else { return eprintln!("skipped: there is no chromium on the PATH") };
    // One real CLI, for its quota windows and its spares.
    let site = (claude::PROVIDER.install)(consult::site());
    script(&site);
    let gateway = site.up();
    assert_serves(&gateway.owner);

    let mut node = gateway.command(paths::tool("browser/node_modules/.bin/node"));
    node.arg(SCENARIO).env("NODE_PATH", paths::tool("browser/node_modules")).env("PATH", "/usr/bin:/bin");
    node.env("CHROMIUM", chromium).env("URL", &gateway.owner.url).env("KEY", super::admin(&gateway).key.unwrap());
    node.envs(env::var_os("CONSOLE_SCREENSHOTS").map(|dir| ("SCREENSHOTS", dir)));
    let mut scenario = Daemon::start(&mut node);
    // Each step has the patience of a whole test.
    for step in ["signed in", "made a key", "saw the seats", "read the council", "read the modes", "read hostile text"]
    {
        scenario.wait_until(step, |scenario| scenario.stdout().contains(step));
        if step == "saw the seats" {
            gateway.vendor.release();
        }
    }
    assert!(scenario.finish().output().ends_with("signed out"));
}
