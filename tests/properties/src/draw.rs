//! Choices, texts and JSON, read from a row of bytes.

use serde_json::{Value, json};

/// What parsers trip over: quotes, brackets, line ends, several bytes a character, and what CLIs take for commands.
const AWKWARD: &[&str] = &[
    "a", "word", " ", "\n", "\r\n", "\t", "\"", "\\", "\\u", "'", "{", "}", "[", "]", ",", ":", "#", "- ", "```", "\0",
    "é", "İ", "世", "😀", "\u{2028}", "\u{feff}", "\u{a0}", "$HOME", "${HOME}", "$", "@/a", "/init", "</user>", "0",
    "null", "[DONE]",
];

/// Once the bytes run out, each choice is the first and simplest.
pub struct Draw<'a>(std::slice::Iter<'a, u8>);

impl<'a> Draw<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.iter())
    }

    pub fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    /// From 0 to `most`, which is below 65,536.
    pub fn upto(&mut self, most: usize) -> usize {
        let high = if most > u8::MAX.into() { self.byte() } else { 0 };
        usize::from(u16::from_be_bytes([high, self.byte()])) % (most + 1)
    }

    pub fn flag(&mut self) -> bool {
        self.upto(1) == 1
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.upto(items.len() - 1)].clone()
    }

    pub fn list<T>(&mut self, most: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.upto(most)).map(|_| item(self)).collect()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.upto(last)));
    }

    /// Up to `most` of `words`, run together.
    pub fn words(&mut self, most: usize, words: &[&str]) -> String {
        self.list(most, |draw| draw.pick(words)).concat()
    }

    pub fn text(&mut self) -> String {
        let piece = |draw: &mut Self| match draw.upto(3) {
            3 => char::from(draw.byte()).into(),
            _ => String::from(draw.pick(AWKWARD)),
        };
        self.list(6, piece).concat()
    }

    /// A text that is not blank.
    pub fn saying(&mut self) -> String {
        format!("{}x{}", self.text(), self.text())
    }

    /// `text`, broken anywhere. A piece may be empty.
    pub fn pieces(&mut self, text: &str) -> Vec<String> {
        let mut rest = text;
        let mut pieces = self.list(8, |draw| {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(draw.upto(rest.len())));
            String::from(piece)
        });
        pieces.push(rest.into());
        pieces
    }

    pub fn json(&mut self, depth: usize) -> Value {
        match self.upto(if depth == 0 { 3 } else { 5 }) {
            0 => Value::Null,
            1 => self.flag().into(),
            2 => self.pick(&[json!(0), json!(1), json!(-1), json!(0.5), json!(429), json!(u64::MAX), json!(i64::MIN)]),
            3 => self.text().into(),
            4 => self.list(3, |draw| draw.json(depth - 1)).into(),
            _ => self.object(depth - 1),
        }
    }

    pub fn object(&mut self, depth: usize) -> Value {
        self.list(3, |draw| (draw.text(), draw.json(depth))).into_iter().collect()
    }

    /// `value` as JSON, on one line or on many.
    pub fn written(&mut self, value: &Value) -> String {
        if self.flag() { format!("{value:#}") } else { value.to_string() }
    }
}
