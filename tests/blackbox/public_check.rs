//! `.githooks/public-check`, as git runs it.

use crate::common::*;

const HOOKS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.githooks");

fn shell(site: &Site, script: &str, argument: &str) -> Finished {
    run(site.command("/bin/sh").env("PATH", "/usr/bin:/bin").args(["-ec", script, "sh", argument]), "")
}

fn repository() -> Site {
    let site = Site::bare();
    let settings =
        "git config user.name test; git config user.email test@example.com; git config core.hooksPath \"$1\"";
    shell(&site, &format!("git init -q repo; cd repo; {settings}"), HOOKS).output();
    site
}

fn commit(site: &Site, content: &str, message: &str) -> Finished {
    site.write("repo/my notes", content);
    shell(site, "cd repo; git add -A; git commit -q --allow-empty -m \"$1\"", message)
}

#[test]
fn a_key_in_a_file_or_a_message_is_refused_and_not_shown() {
    let (site, ours) = (repository(), Site::bare().up().owner.key.unwrap());
    let shaped = |prefix: &str, length| format!("{prefix}{}", "aB3".repeat(length));
    let pem = format!("-----BEGIN RSA {}-----", "PRIVATE KEY");
    for key in [ours, shaped("sk-ant-oat01-", 32), shaped("sk-proj-", 40), shaped("AIza", 12), pem] {
        let refused = commit(&site, &format!("\0binary too\nkey = {key}\n"), "Add notes");
        refused.assert_complains(&["my notes holds a key"]);
        assert!(!refused.stderr.contains(&key));
        commit(&site, "harmless", &format!("Use {key}")).assert_complains(&["the commit message holds a key"]);
    }
    commit(&site, "Authorization: Bearer cap_…", "Add notes").output();
}

#[test]
fn a_private_pattern_is_refused_and_a_broken_list_refuses_everything() {
    let site = repository();
    site.write("repo/.git/info/private-patterns", "# hosts\r\n\r\nmy-host\\.example\r\n");
    commit(&site, "ssh MY-HOST.example", "Add notes").assert_complains(&["my notes matches a private pattern"]);
    commit(&site, "# hosts\n\nssh somewhere", "Add notes").output();
    site.write("repo/my-host.example.conf", "");
    commit(&site, "harmless", "Add a file").assert_complains(&["a file's name matches"]);
    site.write("repo/.git/info/private-patterns", "(unclosed\n");
    commit(&site, "harmless", "Add a file").assert_complains(&["private-patterns"]);
}

#[test]
fn the_projects_own_sources_and_made_up_tokens_pass() {
    let site = repository();
    let copy = "cd \"$1/..\"; cp -r .githooks config deploy docs frontend proto runner tests \"$OLDPWD/repo\"";
    shell(&site, copy, HOOKS).output();
    commit(&site, "", "Add the project").output();
}
