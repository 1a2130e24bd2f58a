//! Prometheus metrics. The labels hold providers' and models' names only, so their number is bounded.

use std::sync::atomic::AtomicU64;

use capitoline_proto::{ProviderStatus, State, Window};
use prometheus_client::{
    encoding::{EncodeLabelValue, LabelValueEncoder, text::encode},
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::Load;
use crate::store::usage::Row;

type Labels = Vec<(&'static str, Label)>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Label(String);

// The library writes a value as it is, and a model's name is a vendor's text.
impl EncodeLabelValue for Label {
    fn encode(&self, encoder: &mut LabelValueEncoder) -> std::fmt::Result {
        EncodeLabelValue::encode(&self.0.replace(['\\', '"', '\n'], "_"), encoder)
    }
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, Label(value.into()))).into()
}

pub struct Metrics {
    calls: Family<Labels, Counter>,
    tokens: Family<Labels, Counter>,
    seconds: Family<Labels, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let seconds =
            Family::new_with_constructor((|| Histogram::new(exponential_buckets(0.125, 2.0, 14))) as fn() -> _);
        Self { calls: Family::default(), tokens: Family::default(), seconds }
    }
}

impl Metrics {
    pub fn observe(&self, row: &Row) {
        let (provider, model, tokens) = (("provider", &*row.provider), ("model", &*row.model), row.tokens);
        self.calls.get_or_create(&labels([provider, model, ("outcome", row.outcome)])).inc();
        self.seconds.get_or_create(&labels([provider])).observe(row.duration_ms as f64 / 1000.0);
        let kinds = [
            ("input", tokens.input),
            ("cached", tokens.cached),
            ("output", tokens.output),
            ("reasoning", tokens.reasoning),
        ];
        for (kind, count) in kinds.into_iter().filter(|(_, count)| *count > 0) {
            self.tokens.get_or_create(&labels([provider, model, ("kind", kind)])).inc_by(count);
        }
    }

    pub fn render<'a>(&self, providers: impl Iterator<Item = (&'a ProviderStatus, Load, Vec<Window>)>) -> String {
        let mut registry = Registry::with_prefix("capitoline");
        registry.register("calls", "Attempts at a model call", self.calls.clone());
        registry.register("tokens", "Tokens; input includes cached", self.tokens.clone());
        registry.register("call_duration_seconds", "The length of an attempt", self.seconds.clone());
        let mut gauge = |name, help| {
            let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
            registry.register(name, help, family.clone());
            move |labels: Labels, value: f64| _ = family.get_or_create(&labels).set(value)
        };
        let up = gauge("provider_up", "1 if the provider's state is ok");
        let (active, waiting) =
            (gauge("calls_active", "Calls that hold a slot"), gauge("calls_waiting", "Calls that wait for a slot"));
        let used = gauge("quota_used_ratio", "The share of a quota window that is used");
        for (status, load, windows) in providers {
            let provider = ("provider", &*status.id);
            up(labels([provider]), f64::from(status.state == State::Ok));
            active(labels([provider]), load.active as f64);
            waiting(labels([provider]), load.waiting as f64);
            windows.iter().for_each(|window| used(labels([provider, ("window", &window.name)]), window.used));
        }
        let mut text = String::new();
        // Writing to a string cannot fail.
        _ = encode(&mut text, &registry);
        text
    }
}
