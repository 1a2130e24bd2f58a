//! Cloudflare Access's settings.

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::Word;

/// Off while both are empty.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Access {
    pub team_domain: TeamDomain,
    /// The application's AUD tag.
    pub audience: Word,
}

/// Held as the origin that the team's tokens name as their issuer.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TeamDomain(String);

impl TeamDomain {
    pub fn origin(&self) -> Option<&str> {
        Some(&*self.0).filter(|origin| !origin.is_empty())
    }
}

impl TryFrom<String> for TeamDomain {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.is_empty() {
            return Ok(Self(text));
        }
        let url = Url::parse(&if text.contains("://") { text } else { format!("https://{text}") }).ok();
        let origin = url.filter(is_trustworthy).map(|url| (url.origin().ascii_serialization(), url));
        let bare = origin.filter(|(origin, url)| url.as_str() == format!("{origin}/"));
        bare.map(|(origin, _)| Self(origin)).ok_or("expected a domain such as example.cloudflareaccess.com")
    }
}

/// Whoever could alter the key set on its way could sign in as anyone.
fn is_trustworthy(url: &Url) -> bool {
    match (url.scheme(), url.host()) {
        ("https", Some(Host::Domain(name))) => name.contains('.'),
        ("http", Some(Host::Ipv4(address))) => address.is_loopback(),
        ("http", Some(Host::Ipv6(address))) => address.is_loopback(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_domain_is_a_bare_origin_and_plain_http_is_for_loopback() {
        let origin = |text: &str| TeamDomain::try_from(text.to_owned()).ok().map(|domain| domain.0);
        for text in ["team.example", "https://Team.example/"] {
            assert_eq!(origin(text).unwrap(), "https://team.example");
        }
        assert_eq!(origin("http://127.0.0.1:9").unwrap(), "http://127.0.0.1:9");
        for text in ["team", "http://team.example", "team.example/certs", "me@team.example", "team.example?x"] {
            assert_eq!(origin(text), None, "{text}");
        }
    }
}
