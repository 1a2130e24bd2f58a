//! A running `capctl up`, and what can be seen of it from outside.

use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::signal::Signal;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};
use serde_json::{Value, json};

use super::{Client, Daemon, Process, Site, paths, wait_for};

pub struct Gateway {
    /// Declared before the site, so that it stops before its directory is deleted.
    pub up: Daemon,
    /// Holds the key that the first start printed, if it printed one.
    pub owner: Client,
    site: Site,
}

impl Deref for Gateway {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Site {
    pub fn up(self) -> Gateway {
        self.up_with(&[])
    }

    pub fn up_with(self, flags: &[&str]) -> Gateway {
        Gateway::start(self.capctl_command().arg("up").args(flags), self)
    }
}

impl Gateway {
    pub fn start(command: &mut Command, site: Site) -> Self {
        let mut up = Daemon::start(command);
        up.wait_until("its curl example", |up| up.stdout().contains("curl http://"));
        let banner = up.stdout();
        let word = |prefix| banner.split([' ', '\n', '"', '\'']).find(|word| word.starts_with(prefix));
        let client = Client::new(word("http://").expect("up printed no address"));
        let owner = word("cap_").map_or(client.clone(), |key| client.with_key(key));
        Self { up, owner, site }
    }

    /// Stops everything with `signal`, and hands back the site for another start.
    pub fn stop(self, signal: Signal) -> Site {
        self.up.process().signal(signal);
        self.up.finish().output();
        self.site
    }

    /// A client with a new key, made by `capctl keys create ARGS`.
    pub fn new_caller(&self, args: &[&str]) -> Client {
        self.owner.with_key(&self.capctl(&[&["keys", "create"], args].concat()).output())
    }

    /// A provider's entry in `/health`.
    pub fn provider(&self, id: &str) -> Value {
        let health = self.owner.get("/health").json();
        let entry = health["providers"].as_array().and_then(|all| all.iter().find(|provider| provider["id"] == id));
        entry.unwrap_or_else(|| panic!("no provider {id} in {health}")).clone()
    }

    /// Waits until a field of that entry has a value, and returns the entry.
    #[track_caller]
    pub fn wait_for_provider(&self, id: &str, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        wait_for(&format!("{id}'s {field} to be {value}"), || Some(self.provider(id)).filter(|it| it[field] == value))
    }

    pub fn daemon(&self, program: &str) -> Process {
        wait_for(program, || self.up.process().children().into_iter().find(|child| child.runs(program)))
    }

    /// Every CLI, with its keeper and its children.
    pub fn cli_processes(&self) -> Vec<Process> {
        self.daemon("capitoline-runner").descendants()
    }

    pub fn call_directories(&self) -> Vec<PathBuf> {
        let is_call = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("call-");
        paths::entries(&self.path("state/runner/sandboxes")).into_iter().filter(is_call).collect()
    }

    /// The usage table, once it has at least `count` rows: they are written after the answer.
    #[track_caller]
    pub fn usage_rows(&self, count: usize) -> Vec<Value> {
        self.wait_for_rows("usage", count)
    }

    /// `from` is a table of the usage database, with any condition.
    #[track_caller]
    pub fn wait_for_rows(&self, from: &str, count: usize) -> Vec<Value> {
        let path = self.path("state/frontend/usage.sqlite");
        let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
        let mut query = database.prepare(&format!("SELECT * FROM {from} ORDER BY rowid")).unwrap();
        wait_for(from, || {
            let rows: Vec<_> = query.query_map([], |row| Ok(row_as_json(row))).unwrap().map(Result::unwrap).collect();
            (rows.len() >= count).then_some(rows)
        })
    }
}

fn row_as_json(row: &Row) -> Value {
    let cell = |name| match row.get_ref_unwrap(name) {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => json!(String::from_utf8_lossy(bytes)),
    };
    row.as_ref().column_names().map(|name| (name, cell(name))).collect()
}
