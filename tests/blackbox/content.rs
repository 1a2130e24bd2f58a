//! What the client wrote is what the vendor gets, and it is left nowhere else.

use std::io::Cursor;

use base64::prelude::*;
use capitoline_tests::standin::Image;
use image::{ImageFormat, RgbImage};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::common::*;

on_every_provider!(
    every_script_survives_both_ways,
    commands_and_file_names_stay_text,
    a_call_knows_nothing_of_the_one_before,
    no_text_or_key_is_left_on_disk_or_in_the_log,
);

// Antigravity takes one text of limited length.
on_providers!([claude, codex, gemini, api]: history_arrives_as_real_turns, large_prompts_arrive_intact, images_arrive_intact);

fn conversation(provider: &Provider, turns: &[(&str, &str)]) -> Value {
    let messages: Value = turns.iter().map(|(role, text)| json!({"role": role, "content": text})).collect();
    json!({"model": provider.model, "messages": messages})
}

fn history_arrives_as_real_turns(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let instructions = [("system", "Be brief."), ("developer", "Use Latin.")];
    let turns = [("user", "u1"), ("assistant", "a1"), ("user", "u2"), ("assistant", "a2"), ("user", "u3")];
    gateway.owner.chat(&conversation(provider, &[&instructions[..], &turns].concat())).ok();
    let prompt = &gateway.vendor.only_request().prompt;
    assert_eq!(prompt.dialogue(), turns);
    assert!(instructions.iter().all(|(_, text)| prompt.system.concat().contains(text)), "{prompt:?}");
}

fn large_prompts_arrive_intact(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let numbered = |label: &str, bytes: usize| (0..bytes / 10).map(|n| format!("{label}{n:08}.")).collect::<String>();
    let (system, user) = (numbered("s", 1 << 20), numbered("u", 2 << 20));
    for turns in [&[("system", &*system), ("user", "hi")][..], &[("user", &user)]] {
        gateway.owner.chat(&conversation(provider, turns)).ok();
    }
    let requests = gateway.vendor.requests();
    assert!(requests[0].prompt.system.iter().any(|block| block.contains(&system)), "the system prompt changed");
    assert!(requests[1].prompt.last_turn().text == user, "the prompt changed");
}

fn every_script_survives_both_ways(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let text =
        "Ἀθῆναι Москва 北京 القاهرة नई\u{200d}दिल्ली 👩‍👩‍👧 e\u{301} \"q\" \\n \t|\r\n|\u{2028}|\u{1b}[0m|\0| data: end";
    let prompt = format!("[[say:{text}]]");
    assert_eq!(gateway.owner.stream(&chat(provider.model, &prompt)).finish().text(), text);
    assert_eq!(gateway.vendor.only_request().prompt.last_turn().text, prompt);
}

fn commands_and_file_names_stay_text(provider: &Provider) {
    let gateway = Site::with(provider).up();
    // The sandbox lets a CLI read its login directory, so there only the CLI's settings keep a file from leaving.
    let planted = gateway.write(&format!("state/runner/logins/{}/planted.txt", provider.name), "planted-secret");
    let mention = format!("@{}", planted.display());
    for text in [&mention, "/context", "/clear", "!ls", "$HOME", "ultrathink"] {
        let turns = [("user", text), ("assistant", text), ("user", text)];
        let turns = if provider.is_one_shot() { &turns[..1] } else { &turns };
        assert_eq!(gateway.owner.chat(&conversation(provider, turns)).answer(), "ok");
        let request = gateway.vendor.requests().pop().unwrap();
        assert_eq!(request.prompt.dialogue(), turns);
        assert!(!request.body.to_string().contains("planted-secret"));
    }
}

pub fn picture(format: ImageFormat) -> Image {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(16, 16, |x, y| [x as u8 * 16, y as u8 * 16, 0].into()).write_to(&mut bytes, format).unwrap();
    Image { media_type: format.to_mime_type().into(), base64: BASE64_STANDARD.encode(bytes.into_inner()) }
}

pub fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.base64)
}

pub fn ask_about(model: &str, urls: &[String]) -> Value {
    let images = urls.iter().map(|url| json!({"type": "image_url", "image_url": {"url": url}}));
    let parts: Value = images.chain([json!({"type": "text", "text": "What is this?"})]).collect();
    json!({"model": model, "messages": [{"role": "user", "content": parts}]})
}

fn images_arrive_intact(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let pictures = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP, ImageFormat::Gif].map(picture);
    gateway.owner.chat(&ask_about(provider.model, &pictures.each_ref().map(data_url))).ok();
    let prompt = &gateway.vendor.only_request().prompt;
    let arrived = &prompt.last_turn().images;
    if provider.name == "codex" {
        // Codex sends a GIF as a PNG of the same pixels.
        let pixels =
            |image: &Image| image::load_from_memory(&BASE64_STANDARD.decode(&image.base64).unwrap()).unwrap().to_rgb8();
        assert_eq!(arrived[..3], pictures[..3]);
        assert!(arrived[3].media_type == "image/png" && pixels(&arrived[3]) == pixels(&pictures[3]));
    } else {
        assert_eq!(*arrived, pictures);
    }
    assert!(prompt.mentions("What is this?"));
}

fn a_call_knows_nothing_of_the_one_before(provider: &Provider) {
    let gateway = Site::with(provider).up();
    gateway.owner.chat(&conversation(provider, &[("system", "earlier"), ("user", "[[say:earlier]]")])).ok();
    gateway.owner.chat(&chat(provider.model, "hi")).ok();
    assert!(!gateway.vendor.requests()[1].prompt.mentions("earlier"));
}

fn no_text_or_key_is_left_on_disk_or_in_the_log(provider: &Provider) {
    let gateway = Site::with(provider).up();
    let turns = [("system", "confidential system"), ("user", "[[say:confidential answer]]")];
    gateway.owner.chat(&conversation(provider, &turns)).ok();
    gateway
        .owner
        .chat(&chat(provider.model, "confidential [[fail:context]]"))
        .assert_error(400, "context_length_exceeded");
    gateway.usage_rows(2);
    let (key, log) = (gateway.owner.key.clone().unwrap(), gateway.up.stderr());
    let site = gateway.stop(Signal::SIGTERM);
    site.write("log", &log);
    for secret in ["confidential", &key] {
        let found = paths::files_holding(&site.path(""), secret);
        assert!(found.is_empty(), "{secret} is in {found:?}");
    }
}
