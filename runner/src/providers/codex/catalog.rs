//! What the installed binary says of its features and models. Both bring tools, and both change with each release.

use capitoline_proto::ModelInfo;
use serde_json::{Value, json};

/// The features that are on, from rows of a name, a stage of one or more words, and `true` or `false`.
pub fn features(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().filter_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [name, stage, .., "true"] if stage != "removed" => Some(name),
        _ => None,
    })
}

pub struct Catalog(Vec<Value>);

impl Catalog {
    pub fn read(json: &str) -> Option<Self> {
        let models: Vec<Value> =
            serde_json::from_value(serde_json::from_str::<Value>(json).ok()?.get_mut("models")?.take()).ok()?;
        models.iter().all(Value::is_object).then_some(Self(models))
    }

    /// Those that Codex itself shows for this kind of login.
    pub fn models(&self, plan: bool) -> Vec<ModelInfo> {
        let shown = |model: &&Value| model["visibility"] == "list" && (plan || model["supported_in_api"] == true);
        self.0.iter().filter(shown).filter_map(model).collect()
    }

    /// The same models with no tools, no agent's prompt, and no context window for Codex to compact a history into.
    pub fn disarmed(mut self) -> String {
        for model in &mut self.0 {
            model["tool_mode"] = "direct".into();
            model["experimental_supported_tools"] = json!([]);
            model["base_instructions"] = "".into();
            for field in ["apply_patch_tool_type", "model_messages", "context_window", "max_context_window"] {
                model[field] = Value::Null;
            }
        }
        json!({ "models": self.0 }).to_string()
    }
}

/// `persistent`, which brings a tool, is no [`capitoline_proto::Effort`] and so can never be asked for.
fn model(entry: &Value) -> Option<ModelInfo> {
    let levels = entry["supported_reasoning_levels"].as_array().into_iter().flatten();
    let efforts = levels.filter_map(|level| level["effort"].as_str()?.parse().ok()).collect();
    Some(ModelInfo { id: entry["slug"].as_str()?.into(), resolved: None, efforts })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_features_that_are_on_and_still_exist_are_turned_off() {
        let listing = "apps  stable  true\nnew  under development  true\nold  removed  true\noff  stable  false\n";
        assert_eq!(super::features(listing).collect::<Vec<_>>(), ["apps", "new"]);
    }
}
