//! The package's daily backup: its timer, its last run and its newest file.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::Finding;
use crate::{
    ctl::{
        Outcome, backup,
        systemd::{BACKUP, BACKUP_TIMER, property},
    },
    time,
};

const SUBJECT: &str = "backups";
/// The timer has then missed a day.
const STALE: SignedDuration = SignedDuration::from_hours(48);

pub fn examine() -> Outcome<Finding> {
    if property(BACKUP_TIMER, "ActiveState")? != "active" {
        return Ok(Finding::warn(SUBJECT, "the timer is off", format!("sudo systemctl enable --now {BACKUP_TIMER}")));
    }
    if property(BACKUP, "Result")? != "success" {
        return Ok(Finding::fail(SUBJECT, "the last one failed", format!("read `sudo journalctl -eu {BACKUP}`")));
    }
    // A drop-in may have moved the folder, or have put a script of the owner's in the command's place.
    let command = property(BACKUP, "ExecStart")?;
    let dir = command.split_once(" backup ").and_then(|(_, rest)| rest.split(' ').find(|word| word.starts_with('/')));
    Ok(dir.map_or_else(|| Finding::ok(SUBJECT, "the timer is on"), |dir| newest(Path::new(dir), time::now())))
}

fn newest(dir: &Path, now: Timestamp) -> Finding {
    let (place, make_one) = (dir.display(), format!("sudo systemctl start {BACKUP}"));
    match backup::oldest_first(dir).map(|mut all| all.pop()) {
        Err(error) => Finding::warn(SUBJECT, format!("cannot read {place}: {error}"), "sudo capctl doctor"),
        Ok(None) => Finding::warn(SUBJECT, format!("there is none in {place} yet"), make_one),
        Ok(Some((made, _))) => {
            let age = now.duration_since(made);
            let detail = format!("the newest in {place} is {} old", time::span(age.as_secs()));
            if age < STALE { Finding::ok(SUBJECT, detail) } else { Finding::warn(SUBJECT, detail, make_one) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_backup_is_dated_by_its_name_and_is_stale_after_two_days() {
        let dir = tempfile::tempdir().unwrap();
        let on =
            |day| newest(dir.path(), time::parse(day).unwrap()).show().replace(dir.path().to_str().unwrap(), "DIR");
        assert!(on("2027-03-03").starts_with("warn  backups: there is none in DIR yet"));
        for name in ["20270302T030000.000Z", "20270301T030000.000Z", "notes"] {
            std::fs::write(dir.path().join(format!("capitoline-{name}.tar")), "").unwrap();
        }
        assert_eq!(on("2027-03-03"), "ok    backups: the newest in DIR is 21 h 0 min old");
        assert!(on("2027-03-05").starts_with("warn  backups: the newest in DIR is 2 d 21 h old"));
    }
}
