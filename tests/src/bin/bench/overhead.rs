//! What the two daemons add to the smallest call, over enough rounds to show the tail.

use std::time::Duration;

use capitoline_tests::harness::Site;
use capitoline_tests::harness::providers::api::PROVIDER;

use crate::question::{Interface, Question};
use crate::race::Pace;
use crate::tables::Comparison;

const PACE: Pace = Pace { rounds: 5000, budget: Duration::from_secs(15), ..Pace::BRISK };

pub fn run() {
    let gateway = Site::with(&PROVIDER).up();
    let table = Comparison::against("the stand-in, directly");
    for (label, stream) in [("\"hi\", plain", false), ("\"hi\", streamed", true)] {
        let question = Question { stream, ..Question::of("hi") };
        let mut through = question.through(Interface::Chat, &gateway.owner, PROVIDER.model);
        let mut direct = question.directly(&gateway.vendor);
        table.row(label, PACE, &mut || through.time(), &mut || direct.time());
    }
}
