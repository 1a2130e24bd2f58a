//! `capctl backup` and `capctl restore`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::signal::Signal;
use nix::unistd::{User, geteuid};
use serde_json::json;

use crate::common::*;

const USAGE: &str = "state/frontend/usage.sqlite";
const RECORDS: &str = "state/frontend/records.sqlite";

fn back_up(site: &Site) -> String {
    site.capctl(&["backup", "backups"]).output()
}

fn sql(database: &Path, statement: &str) {
    rusqlite::Connection::open(database).unwrap().execute_batch(statement).unwrap();
}

/// Runs a script in a new folder that holds the files of a backup.
fn with_unpacked(site: &Site, backup: &str, script: &str) -> String {
    let script = format!("mkdir -p unpacked && cd unpacked && tar xf {backup} && {script}");
    run(Command::new("sh").args(["-c", &script]).current_dir(site.path("")), "").output()
}

fn sorted_entries(dir: &Path) -> Vec<PathBuf> {
    let mut entries = paths::entries(dir);
    entries.sort();
    entries
}

#[test]
fn a_backup_of_a_busy_gateway_restores_onto_an_empty_host() {
    let gateway = site().up();
    let app = gateway.new_caller(&["app"]);
    assert_serves(&app);
    gateway.usage_rows(1);
    let _under_way = held_stream(&app, MODEL);
    sql(&gateway.path(RECORDS), "CREATE TABLE planted (text TEXT)");
    let backup = back_up(&gateway);
    let modes = [Path::new(&backup), &gateway.path("backups")].map(|path| path.metadata().unwrap().mode() & 0o777);
    assert_eq!(modes, [0o600, 0o700]);
    assert_eq!(paths::entries(&gateway.path("backups")), [Path::new(&backup)]);
    let listing = with_unpacked(&gateway, &backup, "sha256sum --quiet -c SHA256SUMS && echo *.sqlite && ls | wc -l");
    assert_eq!(listing, "records.sqlite usage.sqlite\n3");

    let empty = Site::bare();
    empty.capctl(&["restore", &backup]).output();
    let restored = empty.up();
    let usage = restored.owner.with_key(app.key.as_ref().unwrap()).get("/v1/usage").ok();
    assert_eq!(usage["usage"]["app"]["calls"], 1);
    sql(&restored.path(RECORDS), "SELECT text FROM planted");
}

#[test]
fn restore_refuses_a_running_gateway_and_keeps_what_it_replaces() {
    let gateway = Site::bare().up();
    let backup = back_up(&gateway);
    let later = gateway.new_caller(&["later"]);
    gateway.capctl(&["restore", &backup]).assert_complains(&["running"]);
    later.get("/v1/models").ok();

    let site = gateway.stop(Signal::SIGTERM);
    let report = site.capctl(&["restore", &backup]).output();
    let aside = report.split_whitespace().find(|word| word.contains("/replaced-")).unwrap();
    let old = rusqlite::Connection::open(Path::new(aside).join("usage.sqlite")).unwrap();
    assert_eq!(old.query_row("SELECT count(*) FROM keys WHERE name = 'later'", [], |row| row.get(0)), Ok(1));
    site.up().owner.with_key(&later.key.unwrap()).get("/v1/models").assert_error(401, "unauthorized");
}

#[test]
fn a_ruined_database_is_not_backed_up_and_can_be_replaced() {
    let gateway = Site::bare().up();
    let key = gateway.owner.key.clone().unwrap();
    let site = gateway.stop(Signal::SIGTERM);
    let backup = back_up(&site);
    fs::remove_file(site.path(&format!("{USAGE}-wal"))).unwrap();
    site.write(USAGE, &"ruined ".repeat(1000));
    site.capctl(&["backup", "backups", "--keep", "1"]).assert_complains(&["usage.sqlite"]);
    site.capctl(&["restore", &backup]).output();
    site.up().owner.with_key(&key).get("/v1/models").ok();
}

#[test]
fn a_damaged_or_newer_backup_is_refused_and_changes_nothing() {
    let site = Site::bare().up().stop(Signal::SIGTERM);
    let backup = back_up(&site);
    let good = fs::read(&backup).unwrap();
    let mut flipped = good.clone();
    flipped[5000] ^= 1;
    with_unpacked(&site, &backup, "true");
    sql(&site.path("unpacked/usage.sqlite"), "PRAGMA user_version = 999");
    let repack =
        "cd unpacked && sha256sum $(cut -c67- SHA256SUMS) >../sums && mv ../sums SHA256SUMS && tar cf ../new *";
    run(Command::new("sh").args(["-c", repack]).current_dir(site.path("")), "").output();
    let newer = fs::read(site.path("new")).unwrap();

    let state = || (sorted_entries(&site.path("state/frontend")), fs::read(site.path(USAGE)).unwrap());
    let before = state();
    let cases: [(&[u8], _); 5] = [
        (&flipped, "damaged"),
        (&good[..good.len() / 2], "damaged"),
        (b"", "damaged"),
        (b"some other file", "damaged"),
        (&newer, "later release"),
    ];
    for (bytes, complaint) in cases {
        fs::write(site.path("bad.tar"), bytes).unwrap();
        site.capctl(&["restore", "bad.tar"]).assert_complains(&["bad.tar", complaint]);
        assert!(state() == before);
    }
}

#[test]
fn keep_deletes_only_older_backups() {
    let gateway = Site::bare().up();
    let stranger = gateway.write("backups/capitoline-notes.tar", "mine");
    let [_, second] = [back_up(&gateway), back_up(&gateway)];
    let third = gateway.capctl(&["backup", "backups", "--keep", "2"]).output();
    assert_eq!(sorted_entries(&gateway.path("backups")), [second.into(), third.into(), stranger]);
    gateway.capctl(&["backup", "backups", "--keep", "0"]).assert_complains(&["--keep"]);
    Site::bare().capctl(&["backup", "backups"]).assert_complains(&["usage.sqlite", "--dir"]);
}

#[test]
fn a_backup_removes_the_drafts_of_a_killed_one_and_not_those_of_a_running_one() {
    let gateway = Site::bare().up();
    let draft = |dir, name| gateway.write(&format!("{dir}/.capitoline-draft-{name}"), "erased since");
    let abandoned =
        [draft("backups", "killed"), draft("state/frontend", "killed"), draft("state/frontend", "killed-journal")];
    let in_use = [draft("state/frontend", "active"), draft("state/frontend", "active-journal")];
    let held = fs::File::open(&in_use[0]).unwrap();
    held.lock().unwrap();
    back_up(&gateway);
    assert_eq!((abandoned.map(|path| path.exists()), in_use.map(|path| path.exists())), ([false; 3], [true; 2]));
}

#[test]
fn root_works_among_the_databases_as_the_frontends_user() {
    if !geteuid().is_root() {
        return eprintln!("skipped: only root can make files for another user");
    }
    let backup_site = Site::bare().up();
    let site = Site::bare().configure(json!({"runner": {"frontend_user": "nobody"}}));
    fs::set_permissions(site.path(""), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    site.capctl(&["restore", &back_up(&backup_site)]).output();
    // Reading a database in this mode makes two more files beside it.
    sql(&site.path(USAGE), "PRAGMA journal_mode = WAL");
    let backup = back_up(&site);
    let mut made = paths::entries(&site.path("state/frontend"));
    made.push(site.path("state/frontend"));
    let nobody = User::from_name("nobody").unwrap().unwrap().uid.as_raw();
    for path in made {
        assert_eq!(path.metadata().unwrap().uid(), nobody, "{}", path.display());
    }
    assert_eq!(fs::metadata(&backup).unwrap().uid(), 0);

    let roots_own = site.write("etc/roots-own", "untouched");
    fs::remove_file(site.path(USAGE)).unwrap();
    std::os::unix::fs::symlink(&roots_own, site.path(USAGE)).unwrap();
    site.capctl(&["restore", &backup]).assert_complains(&["denied"]);
    assert_eq!(fs::read_to_string(roots_own).unwrap(), "untouched");
}
