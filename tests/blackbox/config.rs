//! `capctl config check`, and the overlay.

use crate::common::*;

fn check(overlay: &str) -> Finished {
    let site = Site::bare();
    site.write("overlay.yaml", overlay);
    site.capctl(&["config", "check"])
}

#[test]
fn an_empty_overlay_is_valid() {
    check("").output();
    check("# nothing yet\n").output();
}

#[test]
fn a_file_with_a_bom_and_crlf_line_ends_loads_like_a_clean_one() {
    let site = Site::bare();
    site.write("overlay.yaml", "\u{feff}server:\r\n  port: 0\r\n  open: true\r\nlimits:\r\n  messages: 5\r\n");
    site.capctl(&["config", "check"]).output();
    assert_eq!(site.up().owner.get("/health").ok()["auth"], "open");
}

#[test]
fn an_unknown_key_is_an_error_with_its_line_and_the_nearest_name() {
    check("limits:\n  messages: 5\nserver:\n  prot: 1\n").assert_complains(&["overlay.yaml, line 4", "prot", "`port`"]);
    check("providers:\n  claude:\n    sparse: 1\n").assert_complains(&["overlay.yaml, line 3", "`spares`"]);
}

#[test]
fn a_duplicate_key_is_an_error_with_its_line() {
    check("server:\n  port: 1\n  port: 2\n").assert_complains(&["overlay.yaml, line 3", "port"]);
    check("providers:\n  claude:\n    env:\n      TWICE: a\n      TWICE: b\n")
        .assert_complains(&["overlay.yaml, line 5", "TWICE"]);
}

#[test]
fn a_wrong_value_is_an_error_with_its_line() {
    check("server:\n  port: many\n").assert_complains(&["overlay.yaml, line 2", "port"]);
    check("providers:\n  claude:\n    concurrency: 0\n").assert_complains(&["overlay.yaml, line 3", "concurrency"]);
}

#[test]
fn a_council_whose_every_judge_has_a_seat_is_valid_with_a_warning() {
    let warning = |rest: &str| {
        let seats = "[{family: a, chain: [claude-opus, claude-haiku]}, {family: b, chain: [codex-x]}]";
        let run = check(&format!("council:\n  mine: {{seats: {seats}, {rest}}}\n"));
        assert!(run.status.success(), "{run:#?}");
        run.stderr
    };
    let barred = "judge: {chain: [codex-x, antigravity-claude-opus]}";
    assert!(warning(barred).contains("add another model to council.mine.judge.chain"));
    assert_eq!(warning(&format!("{barred}, judge_allow_member: true")), "");
    assert_eq!(warning("judge: {chain: [codex-x, claude-haiku]}"), "");
}

#[test]
fn up_refuses_a_broken_or_missing_overlay() {
    let site = Site::bare();
    site.write("overlay.yaml", "sever: {}\n");
    site.capctl(&["up"]).assert_complains(&["overlay.yaml, line 1", "`server`"]);
    site.env("CAPITOLINE_OVERLAY", "absent.yaml").capctl(&["up"]).assert_complains(&["absent.yaml"]);
}
