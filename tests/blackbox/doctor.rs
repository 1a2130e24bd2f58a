//! `capctl doctor` under `capctl up`. The package's tests have it under systemd.

use crate::common::*;

#[test]
fn a_sound_gateway_passes_at_no_cost_in_quota() {
    let gateway = site().up();
    let report = gateway.capctl(&["doctor"]).output();
    let version = gateway.provider(PROVIDER_ID)["version"].as_str().unwrap().to_owned();
    assert!(report.contains(&format!("ok    claude: version {version}")), "{report}");
    assert!(report.contains("cure: codex was not found: run `npm install"), "{report}");
    assert!(gateway.vendor.requests().is_empty());
}

#[test]
fn each_fault_fails_with_its_cure() {
    let fails = |site: &Site, cure: &str| {
        let run = site.capctl(&["doctor"]);
        run.assert_complains(&["checks failed"]);
        assert!(run.stdout.contains(cure), "{}", run.stdout);
    };
    let site = Site::bare();
    fails(&site, "start one with `capctl up`");
    let gateway = site.up();
    fails(&gateway, "providers: none can answer");
    gateway.write("overlay.yaml", "sever: {}");
    fails(&gateway, "overlay.yaml, line 1");
}
