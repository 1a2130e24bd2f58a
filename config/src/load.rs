//! Finding the files, layering them, and blaming the right line.

use std::{fmt, path::Path};

use crate::{
    Config, check, text,
    yaml::{self, Document, Problem},
};

const DEFAULT: &str = include_str!("../capitoline.yaml");

/// The sections that a file in `CAPITOLINE_CONFIG` replaces whole. The others keep their defaults, so that such a
/// file still loads when a release adds a setting.
const TABLES: [&str; 3] = ["providers", "council", "consult"];

/// A configuration file's name and text.
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    pub(crate) fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let name = path.display().to_string();
        match text::read_file(path) {
            Ok(text) => Ok(Self::new(&name, &text)),
            Err(error) => Err(ConfigError { file: name, line: None, message: format!("cannot read it: {error}") }),
        }
    }

    /// The file that an environment variable names; an empty variable is unset.
    pub fn from_env(variable: &str) -> Result<Option<Self>, ConfigError> {
        std::env::var_os(variable).filter(|path| !path.is_empty()).map(|path| Self::read(path.as_ref())).transpose()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn parse(&self) -> Result<Document, ConfigError> {
        Document::parse(&self.text).map_err(|(line, message)| ConfigError { file: self.name.clone(), line, message })
    }
}

#[derive(Debug, thiserror::Error)]
pub struct ConfigError {
    file: String,
    line: Option<usize>,
    message: String,
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl Config {
    pub const BASE_VARIABLE: &str = "CAPITOLINE_CONFIG";
    pub const OVERLAY_VARIABLE: &str = "CAPITOLINE_OVERLAY";

    pub fn layered(base: Option<Source>, overlay: Option<Source>) -> Result<Self, ConfigError> {
        let default = Source::new("the default configuration", DEFAULT);
        let mut document = default.parse()?;
        if base.is_some() {
            TABLES.iter().for_each(|table| document.remove(table));
        }
        let sources: Vec<Source> = base.into_iter().chain(overlay).collect();
        for source in &sources {
            document.merge(source.parse()?);
        }
        let config = document.read().and_then(check::across_fields);
        config.map_err(|problem| blame(&problem, &sources, &default))?.overridden()
    }

    /// By the variables that stand for settings. An empty one is unset.
    fn overridden(mut self) -> Result<Self, ConfigError> {
        for (name, setting) in self.jobs.variables() {
            let Some(value) = std::env::var(name).ok().filter(|value| !value.trim().is_empty()) else { continue };
            let message = "expected a whole number, 1 or more".into();
            *setting = value.trim().parse().map_err(|_| ConfigError { file: name.into(), line: None, message })?;
        }
        Ok(self)
    }
}

/// Points at the last file that sets the key, or else the closest key above it.
fn blame(problem: &Problem, sources: &[Source], default: &Source) -> ConfigError {
    let found = (1..=problem.keys.len()).rev().find_map(|depth| {
        sources.iter().rev().find_map(|source| Some((source, yaml::line_of(&source.text, &problem.keys[..depth], 1)?)))
    });
    ConfigError {
        file: found.map(|(source, _)| source).or(sources.last()).unwrap_or(default).name.clone(),
        line: found.map(|(_, line)| line),
        message: format!("{}: {}", problem.keys.join("."), problem.message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(overlay: &str) -> Result<Config, String> {
        let overlay = text::read(overlay.as_bytes()).unwrap();
        Config::layered(None, Some(Source::new("o.yaml", &overlay))).map_err(|error| error.to_string())
    }

    #[test]
    fn maps_merge_and_lists_replace() {
        let config = load("providers: { claude: { args: [--max-turns, 1], env: { A: true } } }").unwrap();
        let claude = &config.providers["claude"];
        assert_eq!(claude.args.iter().map(|arg| &**arg).collect::<Vec<_>>(), ["--max-turns", "1"]);
        assert!(claude.env.contains_key("A") && claude.env.contains_key("DISABLE_COMPACT"));
    }

    #[test]
    fn a_bom_crlf_and_empty_headings_change_nothing() {
        let config = load("\u{feff}server:\r\n  port: 9\r\nproviders:\r\n#  claude: {}\r\n").unwrap();
        assert_eq!(config.server.port, 9);
        assert!(config.providers.contains_key("claude"));
        assert_eq!(load("").unwrap().server.port, 8080);
    }

    #[test]
    fn an_unknown_key_names_its_line_and_the_nearest() {
        let error = load("server:\n  open: true\n  prot: 1\n").unwrap_err();
        assert_eq!(error, "o.yaml, line 3: server.prot: unknown key; the nearest known name is `port`");
        let error = load("\nproviders:\n  cluade: { spares: 1 }\n").unwrap_err();
        assert!(error.starts_with("o.yaml, line 3: providers.cluade") && error.contains("`claude`"), "{error}");
    }

    #[test]
    fn a_duplicate_key_names_its_second_line() {
        let error = load("providers:\n  claude:\n    env:\n      A: 1\n      B: 2\n      A: 3\n").unwrap_err();
        assert_eq!(error, "o.yaml, line 6: providers.claude.env.A is set twice; keep one");
        assert!(load("server: {}\nusage: {}\nserver: {}\n").unwrap_err().starts_with("o.yaml, line 3"));
    }

    #[test]
    fn a_wrong_value_names_its_line() {
        let error = load("limits: {}\nserver:\n  keepalive_s: 0\n").unwrap_err();
        assert!(error.starts_with("o.yaml, line 3: server.keepalive_s: expected a number of seconds"), "{error}");
    }

    #[test]
    fn what_a_paste_leaves_behind_is_named() {
        for (overlay, cause) in [
            ("server:\n\tport: 9\n", "line 2: it is indented with a tab"),
            ("server:\n  port:\u{a0}9\n  open: true\n", "line 2: it holds a no-break space"),
            ("```yaml\nserver: {}\n```\n", "line 1: it is a Markdown fence"),
            ("server: { port: '9' }", "remove the quotes"),
        ] {
            assert!(load(overlay).unwrap_err().contains(cause), "{overlay}");
        }
    }

    #[test]
    fn a_council_that_could_never_sit_is_refused() {
        let seat = "{ family: a, chain: [claude-opus] }";
        for (council, cause) in [
            (format!("capitoline: {{ seats: [{seat}] }}"), "capitoline.seats: a council has from 2"),
            (format!("capitoline: {{ seats: [{seat}, {seat}] }}"), "two seats are called `a`"),
            (format!("capitoline: {{ seats: [{seat}, {{ family: b, chain: [] }}] }}"), "`b` has an empty chain"),
            (format!("mine: {{ seats: [{seat}, {{ family: b, chain: [x] }}] }}"), "mine.judge: it needs a chain"),
            ("capitoline: { min_members: 5 }".into(), "min_members: expected from 2"),
            ("capitoline: { judge: { chain: [capitoline-fast] } }".into(), "`capitoline-fast` is a council"),
            ("capitoline: { chores: { starts_with: [''] } }".into(), "every message"),
            ("claude-panel: {}".into(), "a provider's"),
        ] {
            let error = load(&format!("council:\n  {council}")).unwrap_err();
            assert!(error.starts_with("o.yaml, line 2") && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn open_mode_needs_a_loopback_address() {
        assert!(load("server: { open: true, host: 0.0.0.0 }").unwrap_err().contains("loopback"));
    }

    #[test]
    fn a_base_file_replaces_the_tables_and_keeps_other_defaults() {
        let config = Config::layered(Some(Source::new("b.yaml", "server: { port: 9 }")), None).unwrap();
        assert_eq!((config.server.port, config.limits.messages, config.providers.len()), (9, 10_000, 0));
    }
}
