//! A file of claims or questions, as a person saved it.

use std::path::Path;

use capitoline_config::text;
use capitoline_host::Context;

use super::Outcome;

pub fn read(path: &Path) -> Outcome<String> {
    let name = path.display();
    let text = text::read_file(path).cannot(format!("read {name} as UTF-8 text"))?;
    if text.trim_start().starts_with("```") {
        return Err(format!("{name}: it starts with a Markdown fence; remove the lines with ```").into());
    }
    Ok(text)
}
