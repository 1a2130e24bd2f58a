//! What a model was asked, in no vendor's dialect, so that one assertion holds for every provider.

#[derive(Debug, Default)]
pub struct Prompt {
    pub model: String,
    pub effort: Option<String>,
    /// The system blocks, the CLI's own included.
    pub system: Vec<String>,
    pub turns: Vec<Turn>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The JSON Schema that the answer is to fit.
    pub schema: Option<serde_json::Value>,
}

#[derive(Debug, Default)]
pub struct Turn {
    /// `user` or `assistant`.
    pub role: String,
    pub text: String,
    pub images: Vec<Image>,
    pub tool_results: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

impl Image {
    pub fn from_data_url(url: &str) -> Self {
        let (media_type, base64) = url.trim_start_matches("data:").split_once(";base64,").unwrap_or_default();
        Self { media_type: media_type.into(), base64: base64.into() }
    }
}

impl Prompt {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.system.iter().chain(self.turns.iter().map(|turn| &turn.text)).map(String::as_str)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.texts().any(|candidate| candidate.contains(text))
    }

    /// Each turn's role and text.
    pub fn dialogue(&self) -> Vec<(&str, &str)> {
        self.turns.iter().map(|turn| (turn.role.as_str(), turn.text.as_str())).collect()
    }

    pub fn last_turn(&self) -> &Turn {
        self.turns.last().expect("the prompt has no turns")
    }
}
