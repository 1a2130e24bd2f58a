//! What agy says of the account: its models and its quota.

use std::collections::BTreeMap;

use capitoline_proto::{Effort, ModelInfo, Window};
use jiff::Timestamp;
use serde_json::Value;

/// agy lists a model once for each effort, which is the end of its id. These are the full ids, by model and effort.
#[derive(Default)]
pub struct Listing(BTreeMap<String, BTreeMap<Option<Effort>, String>>);

impl Listing {
    /// From the `ID<TAB>Display name` lines of `agy models`.
    pub fn read(stdout: &str) -> Self {
        let is_id = |id: &&str| id.starts_with(char::is_alphanumeric) && !id.contains(char::is_whitespace);
        let mut listing = Self::default();
        for id in stdout.lines().filter_map(|line| Some(line.split_once('\t')?.0)).filter(is_id) {
            let leveled = id.rsplit_once('-').and_then(|(base, level)| Some((base, Some(level.parse().ok()?))));
            let (base, effort) = leveled.unwrap_or((id, None));
            listing.0.entry(base.trim_end_matches("-thinking").into()).or_default().insert(effort, id.into());
        }
        listing
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn models(&self) -> Vec<ModelInfo> {
        let models = self.0.iter().map(|(id, ids)| (id.clone(), ids.keys().flatten().copied().collect()));
        models.map(|(id, efforts)| ModelInfo { id, resolved: None, efforts }).collect()
    }

    /// A model that is configured and not listed is named as the others are.
    pub fn full_id(&self, model: &str, effort: Option<Effort>) -> String {
        let listed = self.0.get(model).and_then(|ids| {
            let levels: Vec<Effort> = ids.keys().flatten().copied().collect();
            ids.get(&effort.unwrap_or_default().nearest(&levels)).cloned()
        });
        listed.unwrap_or_else(|| effort.map_or_else(|| model.into(), |effort| format!("{model}-{effort}")))
    }
}

/// From the JSON of `/usage`. None if that failed: calls can do without.
pub fn windows(stdout: &str) -> Vec<Window> {
    let report =
        stdout.find('{').and_then(|start| serde_json::Deserializer::from_str(&stdout[start..]).into_iter().next());
    let report: Value = report.and_then(Result::ok).unwrap_or_default();
    let groups = report["command"]["data"]["groups"].as_array().into_iter().flatten();
    groups.filter_map(|group| group["buckets"].as_array()).flatten().filter_map(window).collect()
}

fn window(bucket: &Value) -> Option<Window> {
    let reset = bucket["reset_time"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
    Some(Window {
        name: bucket["id"].as_str()?.into(),
        used: (1.0 - bucket["remaining_fraction"].as_f64()?).clamp(0.0, 1.0),
        resets_at: reset.map(Timestamp::as_second),
    })
}
