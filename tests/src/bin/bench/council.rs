//! What a nine-call council takes beyond its scripted critical path: the slowest answer, the slowest ballot, the judge.

use std::time::{Duration, Instant};

use capitoline_tests::harness::council::{ROSTER, record, site_with_roster};
use capitoline_tests::harness::{Gateway, chat};
use capitoline_tests::standin::Rule;
use serde_json::json;

use crate::race::{Pace, race};
use crate::tables::print_table;

/// Each member takes this long in each stage, so that they all end at once: the hardest case for the CPU.
const CALL: Duration = Duration::from_secs(1);
const STAGES: u32 = 3;

pub fn run() {
    let shipped = capitoline_config::Config::layered(None, None).unwrap().providers;
    let (with_spares, without) = (start(|provider| shipped[provider].spares), start(|_| 0));
    let [with_spares, without] =
        race(Pace::within(30, CALL * 3 / 2), [&mut || excess(&with_spares), &mut || excess(&without)]);
    println!("The time beyond {:?} of scripted waiting", CALL * STAGES);
    print_table(&[("the default spares", &with_spares), ("spares: 0", &without)]);
    println!("  two seats are the scripted agy, which starts faster than the real one");
}

fn start(spares: impl Fn(&str) -> u16) -> Gateway {
    let site = ROSTER.iter().fold(site_with_roster(), |site, provider| {
        site.configure_provider(provider.name, json!({"spares": spares(provider.name)}))
    });
    site.vendor.script(Rule::new(&format!("[[wait:{}]]", CALL.as_millis())));
    site.up()
}

fn excess(gateway: &Gateway) -> Duration {
    let start = Instant::now();
    let reply = gateway.owner.chat(&chat("capitoline", "hi"));
    let (took, record) = (start.elapsed(), record(&reply));
    assert!(record["calls"] == 9 && record["abstained"] == json!([]) && record["note"].is_null(), "{record:#}");
    took - CALL * STAGES
}
