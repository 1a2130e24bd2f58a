//! What holds for any overlay.

use capitoline_properties::{Draw, check};
use serde_json::{Value, json};

use crate::{Config, Source};

fn load(overlay: &str) -> Result<Value, String> {
    let config = Config::layered(None, Some(Source::new("o.yaml", overlay)));
    config.map(|config| json!(config)).map_err(|error| error.to_string())
}

/// Some valid settings, by their JSON pointers.
fn settings(draw: &mut Draw<'_>) -> Vec<(&'static str, Value)> {
    // YAML takes some characters only as escapes, which JSON does not write.
    let text = |draw: &mut Draw<'_>| draw.text().replace(|c| matches!(c, '\x7f'..='\u{9f}' | '\u{2028}'), "");
    let mut all = vec![
        ("/server/port", json!(draw.upto(65_535))),
        ("/server/keepalive_s", json!(draw.pick(&[0.001, 2.5, 86_400.0]))),
        ("/limits/images", json!(draw.upto(99))),
        ("/providers/claude/args", json!(draw.list(3, text))),
        ("/providers/claude/env/DISABLE_COMPACT", json!(draw.flag().then(|| text(draw)))),
        ("/providers/codex/enabled", json!(draw.flag())),
        ("/providers/codex/cli_settings/agents/enabled", json!(text(draw))),
        ("/council/capitoline/ranking", json!(draw.flag())),
        ("/consult/vendors/openai", json!(["codex-gpt-*-sol"])),
    ];
    all.retain(|_| draw.flag());
    all
}

/// As a person writes them: indented, with remarks, and each setting on its own line.
fn lines(draw: &mut Draw<'_>, settings: &[(&str, Value)]) -> Vec<String> {
    let (indent, mut lines, mut open) = (draw.pick(&["  ", "    "]), Vec::new(), Vec::new());
    for (pointer, value) in settings {
        let keys: Vec<_> = pointer.split('/').skip(1).collect();
        lines.extend(draw.list(1, |draw| draw.pick(&["", "# port: 1", "  # a remark"]).into()));
        for (depth, key) in keys.iter().enumerate().skip_while(|&(depth, key)| open.get(depth) == Some(key)) {
            let value = if depth + 1 == keys.len() { format!(" {value}") } else { String::new() };
            lines.push(format!("{}{key}:{value}", indent.repeat(depth)));
        }
        open = keys;
    }
    lines
}

fn file(draw: &mut Draw<'_>, lines: &[String]) -> String {
    lines.join(draw.pick(&["\n", "\r\n"]))
}

#[test]
fn an_overlay_changes_what_it_names_and_nothing_else() {
    let default = load("").unwrap();
    check(40, |draw| {
        let (settings, mut expected) = (settings(draw), default.clone());
        settings.iter().for_each(|(pointer, value)| *expected.pointer_mut(pointer).unwrap() = value.clone());
        let lines = lines(draw, &settings);
        assert_eq!(load(&file(draw, &lines)), Ok(expected), "{lines:#?}");
    });
}

#[test]
fn a_misspelt_or_repeated_key_is_blamed_on_its_own_line() {
    check(40, |draw| {
        let mut settings = settings(draw);
        settings.retain(|(pointer, _)| !pointer.starts_with("/limits"));
        let (wrong, cause) = draw.pick(&[("/limits/imagse", "`images`"), ("/limits/tools", "set twice")]);
        let at = draw.pick(&[0, settings.len()]);
        settings.splice(at..at, [("/limits/tools", json!(1)), ("/limits/claims", json!(1)), (wrong, json!(4242))]);
        let lines = lines(draw, &settings);
        let key = wrong.rsplit('/').next().unwrap();
        let line = 1 + lines.iter().position(|line| line.trim() == format!("{key}: 4242")).unwrap();
        let error = load(&file(draw, &lines)).unwrap_err();
        assert!(error.starts_with(&format!("o.yaml, line {line}: ")) && error.contains(cause), "{error} {lines:#?}");
    });
}

#[test]
fn a_damaged_overlay_is_refused_by_name_or_gives_settings_that_load_again() {
    check(80, |draw| {
        let settings = settings(draw);
        let mut lines = lines(draw, &settings);
        draw.list(2, |draw| draw.disorder(&mut lines));
        let mut text = file(draw, &lines);
        draw.list(2, |draw| draw.damage_text(&mut text));
        match load(&text) {
            Ok(config) => assert_eq!(json!(serde_json::from_value::<Config>(config.clone()).unwrap()), config),
            Err(error) => assert!(error.starts_with("o.yaml"), "{error}"),
        }
    });
}
