//! What one check found.

use std::fmt::Display;

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Ok,
    Warn,
    Fail,
}

#[derive(Serialize)]
pub struct Finding {
    pub level: Level,
    subject: String,
    detail: String,
    cure: Option<String>,
}

impl Finding {
    pub fn ok(subject: &str, detail: impl Display) -> Self {
        Self { level: Level::Ok, subject: subject.into(), detail: detail.to_string(), cure: None }
    }

    pub fn warn(subject: &str, detail: impl Display, cure: impl Display) -> Self {
        Self { level: Level::Warn, cure: Some(cure.to_string()), ..Self::ok(subject, detail) }
    }

    pub fn fail(subject: &str, detail: impl Display, cure: impl Display) -> Self {
        Self { level: Level::Fail, ..Self::warn(subject, detail, cure) }
    }

    /// For a cure in the runner's words, since it does not know that its CLIs and logins are root's to change.
    pub fn with_sudo(self) -> Self {
        let sudo = |cure: String| cure.replace("`capctl ", "`sudo capctl ").replace("`npm ", "`sudo npm ");
        Self { cure: self.cure.map(sudo), ..self }
    }

    pub fn show(&self) -> String {
        let cure = self.cure.as_ref().map(|cure| format!("\n      cure: {cure}")).unwrap_or_default();
        format!("{:4}  {}: {}{cure}", self.level, self.subject, self.detail)
    }
}
