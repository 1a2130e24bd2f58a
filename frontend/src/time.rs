//! Instants are stored as Unix time and shown in RFC 3339.

use jiff::{Span, SpanRelativeTo, Timestamp};

/// To the millisecond, as it would be stored.
pub fn now() -> Timestamp {
    from_ms(capitoline_host::now_ms())
}

pub fn from_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX)
}

pub fn from_ms(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or(Timestamp::MAX)
}

/// A length of time as people say it, to two units at most.
pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        s @ ..60 => format!("{s} s"),
        s @ ..3600 => format!("{} min", s / 60),
        s @ ..86_400 => format!("{} h {} min", s / 3600, s % 3600 / 60),
        s => format!("{} d {} h", s / 86_400, s % 86_400 / 3600),
    }
}

pub const DAY_MS: i64 = 86_400_000;

/// An instant in RFC 3339, or a date, which stands for its first moment in UTC.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    // A date's parser would also take a time with no zone, and drop it.
    let midnight = || format!("{text}T00:00:00Z").parse();
    text.parse()
        .or_else(|_| midnight())
        .map_err(|_| "expected a date such as 2027-03-01, or an instant such as 2027-03-01T12:00:00Z")
}

/// A length of time such as `90s`, `2h` or `30d`, in seconds.
pub fn parse_span(text: &str) -> Result<u32, &'static str> {
    let duration = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    duration
        .ok()
        .and_then(|duration| duration.as_secs().try_into().ok())
        .ok_or("expected a length of time such as 90s, 2h or 30d")
}
