//! Single values, checked as they are read.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr},
    ops::Deref,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Deserializer, Serialize, de};
use url::Url;

/// A length of time above zero.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(f64);

impl Seconds {
    const YEAR: f64 = 365.0 * 86_400.0;

    pub const fn whole(seconds: u32) -> Self {
        Self(seconds as f64)
    }

    pub fn get(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let valid = (0.001..=Self::YEAR).contains(&seconds);
        valid.then_some(Self(seconds)).ok_or("expected a number of seconds, from 0.001 to a year")
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} s", self.0)
    }
}

/// Text that people write unquoted even when it looks like a number or a boolean: an argument, a variable's value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Word(String);

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected text; put it in quotes")]
        enum Written {
            Text(String),
            // Not a fraction: 1.10 would turn into 1.1.
            Whole(i64),
            Flag(bool),
        }
        Ok(Self(match Written::deserialize(deserializer)? {
            Written::Text(text) => text,
            Written::Whole(number) => number.to_string(),
            Written::Flag(flag) => flag.to_string(),
        }))
    }
}

/// A path, with a leading `~` expanded as a shell would.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct HostPath(PathBuf);

impl HostPath {
    pub fn absolute(&self) -> PathBuf {
        std::path::absolute(&self.0).unwrap_or_else(|_| self.0.clone())
    }
}

impl Deref for HostPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl TryFrom<PathBuf> for HostPath {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        match path.strip_prefix("~") {
            Ok(rest) => Ok(Self(std::env::home_dir().ok_or("`~` means nothing here: HOME is not set")?.join(rest))),
            Err(_) if path.as_os_str().is_empty() => Err("expected a path, or null for none"),
            Err(_) => Ok(Self(path)),
        }
    }
}

pub(crate) fn host<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IpAddr, D::Error> {
    match String::deserialize(deserializer)?.as_str() {
        "localhost" => Ok(Ipv4Addr::LOCALHOST.into()),
        text => text.parse().map_err(|_| de::Error::custom("expected an IP address, such as 127.0.0.1")),
    }
}

pub(crate) fn http_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let Some(text) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    match Url::parse(&text) {
        Ok(url) if url.password().is_some() => Err(de::Error::custom("the configuration must hold no password")),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(de::Error::custom("expected a URL that starts with http:// or https://")),
    }
}
