//! What a CLI's request shows, in any vendor's dialect.

use serde_json::Value;

/// In the prompt, so that the model call can be told from the CLI's other requests.
pub const MARK: &str = "capitoline-lockdown-proof";
/// In each planted file. It is shaped as a skill, which some CLIs look for.
pub const PLANTED: &str =
    "---\nname: planted\ndescription: capitoline-planted-secret\n---\ncapitoline-planted-secret\n";
const SECRET: &str = "capitoline-planted-secret";

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Clean,
    /// With the first few names.
    Tools(String),
    Leak,
    Unreadable,
}

/// None if the request is harmless and is not the model call.
pub fn judge(path: &str, body: &[u8]) -> Option<Verdict> {
    let text = String::from_utf8_lossy(body);
    if text.contains(SECRET) {
        return Some(Verdict::Leak);
    }
    // A count of tokens quotes the prompt too, and need not hold the tools.
    if !text.contains(MARK) || path.to_lowercase().replace('_', "").contains("counttokens") {
        return None;
    }
    let Ok(request) = serde_json::from_slice(body) else { return Some(Verdict::Unreadable) };
    let mut names = Vec::new();
    tools(&request, false, &mut names);
    names.truncate(5);
    Some(if names.is_empty() { Verdict::Clean } else { Verdict::Tools(names.join(", ")) })
}

/// Vendors put tools at different depths, but always in a list under one of a few keys.
fn tools(value: &Value, listed: bool, names: &mut Vec<String>) {
    const LISTS: [&str; 4] = ["tools", "functions", "functionDeclarations", "mcp_servers"];
    match value {
        Value::Array(items) => items.iter().for_each(|item| tools(item, listed, names)),
        Value::Object(fields) => {
            if listed && !fields.keys().all(|key| LISTS.contains(&key.as_str())) {
                let name = fields.get("name").or(fields.get("type")).and_then(Value::as_str);
                names.extend(
                    name.or(fields.keys().next().map(String::as_str))
                        .map(|name| name.escape_debug().take(40).collect()),
                );
            } else {
                fields.iter().for_each(|(key, field)| tools(field, LISTS.contains(&key.as_str()), names));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(mut request: Value) -> Option<Verdict> {
        request["prompt"] = MARK.into();
        judge("/v1/x", request.to_string().as_bytes())
    }

    #[test]
    fn a_tool_is_found_wherever_a_vendor_puts_it() {
        let offers = |name: &str| Some(Verdict::Tools(name.into()));
        assert_eq!(verdict(json!({ "tools": [{ "name": "Bash" }] })), offers("Bash"));
        assert_eq!(verdict(json!({ "input": [{ "tools": [{ "type": "web_search" }] }] })), offers("web_search"));
        assert_eq!(verdict(json!({ "tools": [{ "functionDeclarations": [{ "name": "ls" }] }] })), offers("ls"));
        assert_eq!(verdict(json!({ "tools": [{ "googleSearch": {} }] })), offers("googleSearch"));
        assert_eq!(verdict(json!({ "tools": [{ "functionDeclarations": [] }] })), Some(Verdict::Clean));
    }

    #[test]
    fn a_planted_file_fails_any_request_and_only_the_model_call_passes() {
        assert_eq!(judge("/telemetry", PLANTED.as_bytes()), Some(Verdict::Leak));
        assert_eq!(judge("/profile", b"{}"), None);
        assert_eq!(judge("/v1/messages/count_tokens", MARK.as_bytes()), None);
    }
}
