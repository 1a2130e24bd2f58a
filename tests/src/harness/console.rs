//! A visitor to the console with no browser: a cookie, forms, and no following of redirects.

use reqwest::blocking::RequestBuilder;
use reqwest::redirect::Policy;

use super::{Client, PATIENCE, Reply};

#[derive(Clone)]
pub struct Visitor {
    pub url: String,
    /// As a browser sends it back.
    pub cookie: String,
    pub origin: Option<String>,
    http: reqwest::blocking::Client,
}

impl Visitor {
    pub fn stranger(url: &str) -> Self {
        let builder = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
        let http = builder.timeout(PATIENCE).build().unwrap();
        Self { url: url.into(), cookie: String::new(), origin: Some(url.into()), http }
    }

    #[track_caller]
    pub fn signed_in(client: &Client) -> Self {
        let stranger = Self::stranger(&client.url);
        let reply = stranger.post("/ui/sign-in", &[("key", client.key.as_ref().unwrap())]);
        Self { cookie: reply.header("set-cookie").split(';').next().unwrap().into(), ..stranger }
    }

    pub fn with_origin(&self, origin: Option<&str>) -> Self {
        Self { origin: origin.map(String::from), ..self.clone() }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(self.http.get(format!("{}{path}", self.url)))
    }

    /// The HTML of a page that must be a 200.
    #[track_caller]
    pub fn page(&self, path: &str) -> String {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "{reply:#?}");
        reply.body
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let encoded = reqwest::Url::parse_with_params(&self.url, fields).unwrap();
        let request = self.http.post(format!("{}{path}", self.url)).body(encoded.query().unwrap().to_owned());
        self.send(self.origin.iter().fold(request, |request, origin| request.header("origin", origin)))
    }

    fn send(&self, request: RequestBuilder) -> Reply {
        request.header("cookie", &self.cookie).send().unwrap().into()
    }
}
