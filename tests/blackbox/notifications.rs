//! Delivery to a server that behaves as ntfy does. What is worth a notification is tested with each cause.

use capitoline_tests::harness::providers::api::PROVIDER;

use crate::common::*;

pub fn send_a_test(admin: &Client) -> Reply {
    admin.begin("/v1/admin/notify-test", &"").into()
}

fn notifying_at(url: impl Fn(&Site) -> String) -> (Gateway, Reply) {
    let site = Site::bare().notifying();
    site.write("notify.url", &url(&site));
    let gateway = site.up();
    let reply = send_a_test(&gateway.new_caller(&["admin", "--admin"]));
    (gateway, reply)
}

#[test]
fn a_notification_too_long_for_ntfy_is_cut_and_holds_up_no_later_one() {
    let site = Site::with(&PROVIDER).notifying();
    site.vendor.list_models(&["first"]);
    let gateway = site.up();
    gateway.wait_for_rows("notices WHERE subject = 'catalog local'", 1);
    let many: Vec<String> = (0..200).map(|number| format!("a-maker/a-model-with-a-long-name-{number}")).collect();
    gateway.vendor.list_models(&many.iter().map(String::as_str).chain(["first"]).collect::<Vec<_>>());
    Reply::from(gateway.new_caller(&["admin", "--admin"]).begin("/v1/admin/catalog-check", &"")).ok();
    gateway.owner.chat(&chat("local-first", "[[fail:quota]]")).assert_error(429, "rate_limited");

    let told = wait_for("both notifications", || Some(gateway.vendor.notifications()).filter(|told| told.len() == 2));
    assert!(told[0].starts_with("The models of local have changed") && told[0].ends_with('…'), "{told:?}");
    assert!(told[1].contains("paused"), "{told:?}");
}

#[test]
fn a_redirect_is_followed_only_if_it_keeps_the_message() {
    for (status, delivered) in [(301, false), (302, false), (307, true), (308, true)] {
        let (gateway, reply) = notifying_at(|site| format!("{}/moved/{status}", site.vendor.url()));
        assert_eq!(
            (reply.status == 200, gateway.vendor.notifications().len() == 1),
            (delivered, delivered),
            "{status}"
        );
        assert!(delivered || reply.body.contains(&status.to_string()), "{}", reply.body);
    }
}

#[test]
fn a_failure_names_its_cause_and_not_the_topic() {
    let (_gateway, reply) = notifying_at(|site| format!("https://127.0.0.1:{}/secret-topic", site.vendor.port()));
    let message = reply.assert_error(502, "vendor_error");
    assert!(message.contains("corrupt message") && !message.contains("secret-topic"), "{message}");
}
