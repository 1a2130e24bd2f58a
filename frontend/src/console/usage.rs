//! Usage by day, model and caller.

use std::sync::Arc;

use askama::Template;
use axum::{Extension, extract::State};
use strum::VariantArray;

use super::{
    chart::{self, Columns, Measure},
    fields::Fields,
    page::{Outcome, Page},
    show,
};
use crate::{
    dispatch::Context,
    error::ApiError,
    gateway::Gateway,
    store::reports::{self, Totals},
    time::DAY_MS,
};

const SPANS: [i64; 3] = [7, 30, 90];

#[derive(Template)]
#[template(path = "usage.html")]
struct Usage<'a> {
    scope: Option<&'a str>,
    days: i64,
    measure: Measure,
    total: Totals,
    by_day: Columns,
    /// Each with its largest row first.
    tables: [(&'static str, Vec<(String, Totals)>); 2],
    rate_card: &'a str,
}

pub async fn show(
    State(gateway): State<Arc<Gateway>>,
    Extension(Context { caller, .. }): Extension<Context>,
    fields: Fields,
) -> Outcome {
    let days = fields.parsed("days", "7, 30 or 90")?.unwrap_or(30);
    if !SPANS.contains(&days) {
        return Err(ApiError::field("days", "expected 7, 30 or 90").into());
    }
    let measure: Measure = fields.parsed("measure", "calls, tokens or cost")?.unwrap_or_default();
    let (first, asker) = (capitoline_host::now_ms() / DAY_MS - days + 1, caller.clone());
    let found = gateway.usage.read(move |db| reports::breakdown(db, asker.scope(), first)).await?;
    let mut tables = [("model", found.by_model), ("caller", found.by_caller)];
    for (_, rows) in &mut tables {
        rows.sort_by(|(_, a), (_, b)| measure.of(b).total_cmp(&measure.of(a)));
    }
    let (by_day, rate_card) = (chart::columns(&found.by_day, first, days, measure), &gateway.config.prices.date);
    let usage = Usage { scope: caller.scope(), days, measure, total: found.total, by_day, tables, rate_card };
    Ok(Page::new("Usage", &usage))
}

impl Usage<'_> {
    fn share(&self, totals: &Totals) -> String {
        show::percent(self.measure.of(totals), self.measure.of(&self.total))
    }
}
