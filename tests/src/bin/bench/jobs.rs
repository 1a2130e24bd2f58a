//! Jobs beside the disk that holds them: an export beside a read of the file, and a durable 202 beside a sync.

use std::fs::File;
use std::io::{self, Read, Write};
use std::time::Duration;

use serde_json::json;

use crate::race::{Pace, timed};
use crate::store::Store;
use crate::tables::Comparison;
use crate::wire::Wire;

pub fn run() {
    let store = Store::with(Store::most() / 10);
    let table = Comparison::against(&format!("the disk's own read or sync, with {}", store.describe()));
    let bytes = store.export();
    let mut read = || {
        let mut file = File::open(store.site.path("state/frontend/records.sqlite")).unwrap().take(bytes);
        timed(|| io::copy(&mut file, &mut io::sink()).unwrap()).1
    };
    let label = format!("an export of {:.0} MB", bytes as f64 / 1e6);
    table.row(&label, Pace::BRISK, &mut || timed(|| store.export()).1, &mut read);

    // The jobs are held at the vendor, so that their own writes do not share the disk.
    let mut consult = Wire::post(&store.member, "/v1/consult", &json!({"prompt": "[[hold:0]]"})).expecting("queued");
    let mut file = File::create(store.site.path("state/frontend/sync")).unwrap();
    let mut sync = || timed(|| file.write_all(&[1; 4096]).and_then(|()| file.sync_all()).unwrap()).1;
    let pace = Pace { rounds: 200, ..Pace::within(5, Duration::from_millis(2)) };
    table.row("a durable 202", pace, &mut || consult.time(), &mut sync);
}
