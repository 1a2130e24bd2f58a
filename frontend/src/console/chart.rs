//! The geometry of the usage charts. Lengths are percentages, so a chart fits any width while its text keeps its size.

use super::show::{self, percent};
use crate::{
    store::reports::Totals,
    time::{self, DAY_MS},
};

/// What the bars measure.
#[derive(Clone, Copy, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Measure {
    #[default]
    Calls,
    Tokens,
    Cost,
}

impl Measure {
    pub fn of(self, totals: &Totals) -> f64 {
        match self {
            Self::Calls => totals.calls as f64,
            Self::Tokens => totals.total as f64,
            Self::Cost => totals.usd.unwrap_or(0.0),
        }
    }

    fn label(self, value: f64) -> String {
        if self == Self::Cost { show::usd(Some(value)) } else { show::count(value as i64) }
    }
}

pub struct Columns {
    pub width: String,
    pub columns: Vec<Column>,
    /// From the top down: a position and its value.
    pub grid: [(String, String); 3],
    /// The first, the middle and the last.
    pub dates: [String; 3],
}

pub struct Column {
    pub x: String,
    pub y: String,
    pub height: String,
    pub caption: String,
}

/// A column for each of `days` days from `first` on. Days count from 1970.
pub fn columns(by_day: &[(i64, Totals)], first: i64, days: i64, measure: Measure) -> Columns {
    const FILL: f64 = 0.74;
    let most = by_day.iter().map(|(_, totals)| measure.of(totals)).fold(0.0, f64::max);
    let top = round_up(most.max(if measure == Measure::Cost { 0.002 } else { 2.0 }));
    let column = |(day, totals): &(i64, Totals)| Column {
        x: percent((day - first) as f64 + (1.0 - FILL) / 2.0, days as f64),
        y: percent(top - measure.of(totals), top),
        height: percent(measure.of(totals), top),
        caption: format!(
            "{}: {}, {}, {}",
            date(*day),
            show::plural(totals.calls, "call"),
            show::plural(totals.total, "token"),
            show::usd(totals.usd)
        ),
    };
    Columns {
        width: percent(FILL, days as f64),
        columns: by_day.iter().map(column).collect(),
        grid: [top, top / 2.0, 0.0].map(|value| (percent(top - value, top), measure.label(value))),
        dates: [first, first + days / 2, first + days - 1].map(date),
    }
}

fn date(day: i64) -> String {
    time::from_ms(day * DAY_MS).strftime("%-d %b").to_string()
}

/// To a round number whose half is round too.
fn round_up(value: f64) -> f64 {
    let unit = 10_f64.powf(value.log10().floor());
    (value / unit / 2.0).ceil() * 2.0 * unit
}
