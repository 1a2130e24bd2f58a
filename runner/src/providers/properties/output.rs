//! What is made of the lines that come back.
//!
//! The recordings are abridged from the pinned CLIs, answering the stand-in. Those of `antigravity` are from its scripted
//! copy, and those of `api` are made up.

use capitoline_config::Kind;
use capitoline_properties::{Draw, check};
use capitoline_proto::{Delta, Failure, Finish, Prompt, Reply, Tool};
use serde_json::{Value, json};

use super::{KINDS, begin, call, input::strings};
use crate::providers::Action;

macro_rules! recordings {
    ($provider:literal: $($name:literal),+) => {
        &[$(($name, include_str!(concat!("recordings/", $provider, "-", $name, ".jsonl")))),+]
    };
}

/// The first is a whole answer.
fn recordings(kind: Kind) -> &'static [(&'static str, &'static str)] {
    match kind {
        Kind::Claude => recordings!("claude": "answer", "call", "cut", "quota"),
        Kind::Codex => recordings!("codex": "answer", "call", "cut", "quota"),
        Kind::Gemini => recordings!("gemini": "answer", "cut", "quota"),
        Kind::Antigravity => recordings!("antigravity": "answer", "cut", "quota"),
        Kind::Api => recordings!("api": "answer", "call", "cut", "quota"),
    }
}

fn parsed(recording: &str) -> Vec<Value> {
    recording.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Plays the lines and then the process's exit, up to the call's ending. Gives the deltas that each step brought.
fn play(kind: Kind, name: &str, lines: &[Vec<u8>]) -> (Vec<Vec<Delta>>, Result<Finish, Failure>) {
    let tool = Tool { name: "lookup".into(), description: String::new(), parameters: "{}".into(), strict: false };
    let call = call(Prompt { tools: Vec::from_iter((name == "call").then_some(tool)), ..Prompt::of("hi") });
    let ((mut session, mut actions), mut steps) = (begin(kind, &call), Vec::new());
    for line in lines.iter().map(Some).chain([None]) {
        match line {
            Some(line) => session.stdout(line, &mut actions),
            None => session.exited(&mut actions),
        }
        let (mut deltas, mut ending) = (Vec::new(), None);
        for action in &mut actions {
            let Action::Reply(reply) = action else { continue };
            assert_eq!(ending, None, "{kind:?} gives {reply:?} after its ending");
            match reply {
                Reply::Delta(delta) => deltas.push(delta),
                Reply::End(result) => ending = Some(result),
                Reply::Model(_) | Reply::Usage { .. } => {}
            }
        }
        steps.push(deltas);
        if let Some(ending) = ending {
            return (steps, ending);
        }
    }
    (steps, Err(Failure::Crashed))
}

fn text(deltas: &[Delta]) -> String {
    deltas.iter().filter_map(|delta| if let Delta::Text(text) = delta { Some(&**text) } else { None }).collect()
}

/// The recorded answer, with `pieces` in place of its one word, and among lines that mean nothing.
fn answering(draw: &mut Draw<'_>, kind: Kind, pieces: &[String]) -> Vec<Vec<u8>> {
    let (mut lines, mut unsaid) = (Vec::new(), Some(pieces));
    for line in recordings(kind)[0].1.lines() {
        // The first line with the word streams it, and any later one repeats the whole.
        let (whole, streamed) = ([pieces.concat()], unsaid.take_if(|_| line.contains("WORD")));
        for piece in streamed.unwrap_or(&whole) {
            let quoted = json!(piece).to_string();
            lines.push(line.replace("WORD", &quoted[1..quoted.len() - 1]).into());
            let noise =
                [json!({ "type": "new", "method": "new", "event": "new", "text": "no" }).to_string(), "".into()];
            lines.extend(draw.list(1, |draw| draw.pick(&noise).into()));
        }
    }
    lines
}

#[test]
fn an_answer_is_passed_on_exactly_and_part_of_one_never_passes_for_the_whole() {
    check(300, |draw| {
        let (kind, answer) = (draw.pick(&KINDS), draw.saying());
        let pieces = draw.pieces(&answer);
        let lines = answering(draw, kind, &pieces);
        let (steps, ending) = play(kind, "answer", &lines);
        assert_eq!((text(&steps.concat()), ending), (answer.clone(), Ok(Finish::Stop)), "{kind:?}");

        let mut lines = lines[..=draw.upto(lines.len() - 1)].to_vec();
        lines.last_mut().into_iter().for_each(|line| line.truncate(draw.upto(line.len())));
        let (steps, ending) = play(kind, "answer", &lines);
        let passed = text(&steps.concat());
        assert!(if ending.is_ok() { passed == answer } else { answer.starts_with(&passed) }, "{kind:?} {passed:?}");
    });
}

#[test]
fn damaged_lines_end_the_call_once_and_add_no_text_or_tool_of_their_own() {
    let donors = KINDS.map(|kind| (kind, recordings(kind).iter().flat_map(|(_, it)| parsed(it)).collect::<Value>()));
    check(1000, |draw| {
        let (kind, donor) = &donors[draw.upto(donors.len() - 1)];
        let (name, recording) = draw.pick(recordings(*kind));
        let recording = recording.replace("lookup", draw.pick(&["lookup", "lookup", "Bash"]));
        let lines = damaged(draw, parsed(&recording), donor);
        let mut calls = 0;
        for (deltas, line) in play(*kind, name, &lines).0.iter().zip(lines.iter().chain([&Vec::new()])) {
            let line: Value = serde_json::from_str(&String::from_utf8_lossy(line)).unwrap_or_default();
            // Antigravity's answer may be JSON, and Codex's messages are set apart by a blank line.
            let held = [strings(&line).concat(), line.to_string()];
            for delta in deltas {
                let sound = match delta {
                    Delta::Text(text) => held.iter().any(|held| held.contains(text.trim_start_matches("\n\n"))),
                    // The frontend checks the names that a server calls.
                    Delta::ToolCall { name, .. } => *kind == Kind::Api || name == "lookup",
                    Delta::ToolArguments { index, .. } => *index < calls,
                    _ => true,
                };
                assert!(sound, "{kind:?} makes {delta:?} of {line}");
                calls += u32::from(matches!(delta, Delta::ToolCall { .. }));
            }
        }
    });
}

fn damaged(draw: &mut Draw<'_>, mut lines: Vec<Value>, donor: &Value) -> Vec<Vec<u8>> {
    for _ in 0..draw.upto(5) {
        let at = draw.upto(lines.len());
        match (draw.upto(3), lines.get_mut(at)) {
            (0, _) => draw.disorder(&mut lines),
            (1, _) | (_, None) => lines.insert(at, draw.pick(donor.as_array().unwrap())),
            (_, Some(line)) => draw.damage_json(line, donor),
        }
    }
    let mut lines: Vec<Vec<u8>> = lines.iter().map(|line| line.to_string().into()).collect();
    let at = draw.upto(2 * lines.len());
    lines.get_mut(at).into_iter().for_each(|line| draw.damage_bytes(line));
    lines
}
