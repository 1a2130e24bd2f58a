//! The gateway's usage rows against what reached the vendor.

use std::collections::BTreeSet;

use super::*;

pub struct Record {
    pub number: usize,
    pub sight: Sight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sight {
    /// The caller saw its end, and no kill was near.
    Whole,
    HungUp,
    /// A kill was near, so it may lack a row.
    Disturbed,
    /// A kill ended it.
    Killed,
}

impl Soak {
    pub fn audit(&self, records: &[Record]) {
        for provider in &self.providers {
            self.gateway.wait_for_provider(provider.name, "active", 0);
        }
        let requests = self.requests_of_each_call();
        self.gateway.owner.get("/v1/usage").ok();
        let mut rows = vec![Vec::new(); self.calls.len()];
        for row in self.gateway.wait_for_rows("usage WHERE caller != 'owner'", 1) {
            let number = call::number(row["caller"].as_str().unwrap());
            assert_eq!(row["project"], self.calls[number].project);
            rows[number].push(row);
        }
        for &Record { number, sight } in
            records.iter().filter(|record| matches!(record.sight, Sight::Whole | Sight::HungUp))
        {
            let (call, rows, requests) = (&self.calls[number], &rows[number], requests[number]);
            assert!(requests > 0 || sight == Sight::HungUp, "{call:?} never reached the vendor");
            // A call to the runner that is cancelled may not have got as far as the vendor.
            let cancelled = rows.iter().filter(|row| row["outcome"] == "cancelled").count();
            let may_cancel = sight == Sight::HungUp || (call.width() > 1 && call.expected().is_err());
            assert!(
                cancelled <= if may_cancel { call.width() } else { 0 }
                    && (rows.len() - cancelled..=rows.len() * call.requests_a_row()).contains(&requests),
                "{call:?} made {requests} requests, and has {rows:#?}"
            );
        }
    }

    fn requests_of_each_call(&self) -> Vec<usize> {
        let mut counts = vec![0; self.calls.len()];
        for request in self.gateway.vendor.requests() {
            let marks: BTreeSet<_> = request.prompt.texts().flat_map(call::marks).collect();
            assert!(marks.len() <= 1, "one prompt holds several callers' texts: {request:#?}");
            marks.into_iter().for_each(|number| counts[number] += 1);
        }
        counts
    }
}
