//! The origin of a web page.

use serde::{Deserialize, Serialize};
use url::Url;

/// As a browser writes it. There is no wildcard: an allowed page can use open mode and its visitor's Access session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl Origin {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bare = |url: &Url| url.has_host() && matches!(url.path(), "" | "/") && !text.contains(['*', '?', '#', '@']);
        let url = Url::parse(&text).ok().filter(bare);
        let url = url.ok_or("expected an origin such as https://chat.example.com, with no path and no wildcard")?;
        Ok(Self(url.as_str().trim_end_matches('/').into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_written_as_a_browser_would_and_names_one_site() {
        let read = |text: &str| Origin::try_from(text.to_owned()).ok().map(|origin| origin.0);
        assert_eq!(read("HTTPS://Chat.example.com:443/").as_deref(), Some("https://chat.example.com"));
        assert_eq!(read("app://notes").as_deref(), Some("app://notes"));
        for wrong in ["*", "null", "https://*.example.com", "localhost:3000", "https://example.com/chat"] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }
}
