//! Whether the disk has kept what earlier starts wrote.

use capitoline_host::now_ms;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    store::{Db, jobs as table},
    time,
};

/// A disk that can be written may still be a new one, with the earlier jobs gone.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Volume {
    /// This start has read the mark of an earlier one.
    pub persisted: bool,
    pub boots: u32,
    #[schemars(with = "Option<String>")]
    pub first_seen: Option<Timestamp>,
}

impl Volume {
    /// A full disk does not stop the start.
    pub(super) async fn mark(db: &Db) -> Self {
        let Ok((boots, first_ms)) = db.write(|db| table::count_boot(db, now_ms())).await else {
            return Self::default();
        };
        Self { persisted: boots > 1, boots, first_seen: Some(time::from_ms(first_ms)) }
    }
}
