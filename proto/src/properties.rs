//! What holds for any frames and any fenced text.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use capitoline_properties::{Draw, check};
use futures_util::FutureExt;

use crate::*;

thread_local! {
    static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(0) };
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

#[expect(unsafe_code, reason = "only an allocator can see what a lying length costs")]
// SAFETY: each call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.set(LARGEST_ALLOCATION.get().max(layout.size()));
        // SAFETY: the caller keeps to the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `alloc` gives zeroes, and leaves large ones untouched.
        unsafe { self.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the system's allocator gave it.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn reply(draw: &mut Draw<'_>) -> Reply {
    let text = draw.text().repeat(draw.pick(&[1, 1, 40]));
    match draw.upto(3) {
        0 => Reply::Delta(Delta::Text(text)),
        1 => Reply::Delta(Delta::ToolArguments { index: draw.pick(&[0, 251, u32::MAX]), json: text }),
        2 => Reply::Usage { tokens: Tokens { input: draw.pick(&[0, u64::MAX]), ..Tokens::default() }, raw: text },
        _ => Reply::End(Err(Failure::Rejected(text))),
    }
}

fn request(draw: &mut Draw<'_>) -> (Request, Vec<u8>) {
    let part = |draw: &mut Draw<'_>| match draw.upto(2) {
        0 => Part::Text(draw.text()),
        1 => Part::Image(Image { mime: ImageType::Png, base64: draw.text() }),
        _ => Part::ToolResult { call_id: draw.text(), text: draw.text() },
    };
    let turns =
        draw.list(3, |draw| Turn { role: draw.pick(&[Role::User, Role::Assistant]), parts: draw.list(3, part) });
    let request = Request::Call(Box::new(Call {
        request_id: draw.text(),
        for_owner: draw.flag(),
        provider: draw.text(),
        model: draw.text(),
        effort: draw.pick(&[None, Some(Effort::Ultra)]),
        timeout_ms: draw.pick(&[0, u64::MAX]),
        prompt: Prompt { system: draw.text(), turns, ..Prompt::default() }.into(),
    }));
    let mut wire = Vec::new();
    Writer::request(&mut wire, &request).now_or_never().unwrap().unwrap();
    (request, wire)
}

/// With the size of the largest allocation that it took.
fn read(wire: &[u8]) -> (Result<Request, FrameError>, usize) {
    LARGEST_ALLOCATION.set(0);
    (Reader::request(wire).now_or_never().unwrap(), LARGEST_ALLOCATION.get())
}

#[test]
fn frames_arrive_whole_however_the_bytes_are_split_and_the_waits_cancelled() {
    check(300, |draw| {
        let (near, far) = tokio::io::duplex(1 + draw.upto(40));
        let (mut writer, mut reader) = (Writer::new(near), Reader::new(far));
        let (sent, mut received) = (draw.list(6, reply), Vec::<Reply>::new());
        for reply in &sent {
            writer.push(reply).unwrap();
            for _ in 0..draw.upto(3) {
                _ = writer.flush().now_or_never();
                received.extend(draw.flag().then(|| reader.next().now_or_never()).flatten().map(Result::unwrap));
            }
        }
        while writer.flush().now_or_never().is_none() {
            received.extend(reader.next().now_or_never().map(Result::unwrap));
        }
        drop(writer);
        received.extend(std::iter::from_fn(|| reader.next().now_or_never()?.ok()));
        assert_eq!(received, sent);
    });
}

#[test]
fn a_request_is_read_whole_or_not_at_all() {
    check(300, |draw| {
        let (request, mut wire) = request(draw);
        assert_eq!(read(&wire).0.unwrap(), request);
        assert!(read(&wire[..draw.upto(wire.len() - 1)]).0.is_err());

        let length = wire.len() - 8;
        let lie = draw.pick(&[0, length - 1, length + 1, MAX_FRAME, MAX_FRAME + 1, u32::MAX as usize]);
        wire[4..8].copy_from_slice(&(lie as u32).to_be_bytes());
        wire.push(draw.byte());
        let (result, allocated) = read(&wire);
        assert!(result.is_err(), "{length} bytes passed for {lie}");
        assert!(lie == MAX_FRAME || allocated < 2 << 20, "{allocated} bytes for a length of {lie}");
    });
}

#[test]
fn a_damaged_request_never_takes_more_memory_than_a_frame() {
    check(1000, |draw| {
        let mut payload = request(draw).1.split_off(8);
        // A length of two, four or eight bytes follows each of these marks.
        let claim = [vec![draw.pick(&[251, 252, 253])], draw.list(8, |draw| draw.pick(&[0, 7, 255]))].concat();
        let at = draw.upto(payload.len());
        payload.splice(at..at, claim);
        draw.list(2, |draw| draw.damage_bytes(&mut payload));
        let wire = [&VERSION.to_be_bytes(), &(payload.len() as u32).to_be_bytes(), &payload[..]].concat();
        let (result, allocated) = read(&wire);
        assert!(matches!(result, Ok(_) | Err(FrameError::Malformed)), "{result:?}");
        assert!(allocated <= MAX_FRAME, "{allocated} bytes for {wire:?}");
    });
}

#[test]
fn fenced_texts_are_read_back_as_they_were() {
    check(300, |draw| {
        let mut texts = Vec::<String>::new();
        for _ in 0..=draw.upto(3) {
            // Each may quote the fence of the one before.
            let forged = texts.last().filter(|_| draw.flag()).map(|text| fence("user", text));
            texts.push([draw.text(), forged.unwrap_or_default(), draw.text()].concat());
        }
        let all: String = texts.iter().map(|text| fence("user", text) + "\n").collect();
        let (mut rest, mut found) = (&*all, Vec::new());
        while let Some((opening, inside)) = rest.split_once('\n') {
            let text;
            (text, rest) = inside.split_once(&format!("\n</{}\n", &opening[1..])).unwrap();
            found.push(text);
        }
        assert_eq!(found, texts);
    });
}
