//! Clients that trickle, that never read, or that only hold connections open.

use std::ffi::OsStr;
use std::net::TcpStream;
use std::time::Duration;

use super::*;

/// Sends `start`, and then a byte now and again until the gateway has something to say.
fn trickle(client: &Client, start: &str) -> String {
    let mut connection = client.connect();
    connection.write_all(start.as_bytes()).unwrap();
    connection.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    wait_until("the gateway to give up", || connection.write_all(b"x").is_err() || connection.peek(&mut [0]).is_ok());
    connection.set_read_timeout(Some(PATIENCE)).unwrap();
    last_words(connection)
}

#[test]
fn a_client_that_is_silent_or_trickles_its_headers_is_dropped() {
    let gateway = limited(json!({"header_timeout_s": 1}));
    let (silent, mut kept_alive) = (gateway.owner.connect(), gateway.owner.connect());
    kept_alive.write_all(b"GET /health HTTP/1.1\r\n\r\n").unwrap();
    assert_eq!(trickle(&gateway.owner, "GET /health HTTP/1.1\r\nname: "), "");
    assert_eq!(last_words(silent), "");
    assert_names(&last_words(kept_alive), "websocket");
}

#[test]
fn endless_headers_are_a_431() {
    let gateway = limited(json!({}));
    let mut connection = gateway.owner.connect();
    _ = connection.write_all(format!("GET /health HTTP/1.1\r\nname: {}", "x".repeat(1 << 20)).as_bytes());
    assert_names(&last_words(connection), "HTTP/1.1 431");
}

#[test]
fn a_client_that_trickles_its_body_is_refused_with_or_without_a_key() {
    let gateway = limited(json!({"header_timeout_s": 1, "body_timeout_s": 1}));
    let owner = gateway.owner.with_header("origin", &gateway.owner.url);
    std::thread::scope(|scope| {
        for (client, route, words) in [
            (owner.clone(), CHAT, "limits.body_timeout_s"),
            (owner.clone(), "/mcp", "limits.body_timeout_s"),
            (owner.clone(), "/ui/ask", "limits.body_timeout_s"),
            (owner.keyless(), "/ui/sign-in", "too slow"),
            (owner.keyless(), CHAT, "unauthorized"),
        ] {
            scope.spawn(move || assert_names(&trickle(&client, &client.chat_head(8000).replace(CHAT, route)), words));
        }
    });
}

#[test]
fn a_client_that_never_reads_its_answer_loses_its_slot() {
    let site = consult::site().configure(json!({"limits": {"send_timeout_s": 1}}));
    let gateway = site.configure_provider("local", json!({"concurrency": 1})).up();
    let words = 1000;
    let endless = format!("[[say:{}]][[hold:{words}]]", format!("{} ", "x".repeat(1000)).repeat(words));
    let _unread = gateway.owner.dial(&merged(chat(MODEL, &endless), json!({"stream": true})));
    wait_until("the call to begin", || gateway.vendor.requests().len() == 1);
    assert_eq!(gateway.owner.chat(&chat(MODEL, "hi")).answer(), "ok");
    assert_eq!(gateway.usage_rows(2)[0]["outcome"], "cancelled");
}

/// More than the gateway has room for. Each has sent `start`, and waits.
fn crowd(client: &Client, start: &str) -> Vec<TcpStream> {
    let join = |_| {
        let mut connection = client.connect();
        _ = connection.write_all(start.as_bytes());
        connection
    };
    (0..250).map(join).collect()
}

#[test]
fn idle_strangers_beyond_the_descriptors_keep_no_caller_out_and_end_no_call() {
    let site = consult::site().configure(json!({"limits": {"header_timeout_s": 3600}}));
    let few = ["/usr/bin/prlimit", "--nofile=200"].map(OsStr::new);
    let gateway = Gateway::start(site.product_command(&few, "capctl").arg("up"), site);
    let under_way = crate::common::held_stream(&gateway.owner, MODEL);
    for start in ["", "GET /health HTTP/1.1\r\n\r\n"] {
        let mut strangers = crowd(&gateway.owner, start);
        assert_eq!(gateway.owner.chat(&chat(MODEL, "hi")).answer(), "ok");
        last_words(strangers.remove(0));
    }
    gateway.vendor.release();
    assert_eq!(under_way.finish().text(), "one two");
    assert!(!gateway.up.stderr().contains("cannot accept"));
}

#[test]
fn strangers_unfinished_headers_take_bounded_memory() {
    let gateway = limited(json!({"header_timeout_s": 3600, "anonymous_connections": 50}));
    within_memory(&gateway, 20, || {
        let _strangers = crowd(&gateway.owner, &format!("GET /health HTTP/1.1\r\nname: {}", "x".repeat(120 << 10)));
        gateway.owner.keyless().get("/health").ok();
    });
}

#[test]
fn callers_with_a_credential_do_not_count_as_strangers() {
    let gateway = limited(json!({"header_timeout_s": 3600, "anonymous_connections": 1}));
    let streams = [(); 3].map(|()| crate::common::held_stream(&gateway.owner, MODEL));
    let (cookie, mut console) = (Visitor::signed_in(&gateway.owner).cookie, gateway.owner.connect());
    write!(console, "GET /ui HTTP/1.1\r\ncookie: {cookie}\r\n\r\n").unwrap();
    let [first, _second] = [(); 2].map(|()| gateway.owner.connect());
    assert_eq!(last_words(first), "");
    write!(console, "GET /ui HTTP/1.1\r\ncookie: {cookie}\r\nconnection: close\r\n\r\n").unwrap();
    assert_eq!(last_words(console).matches("HTTP/1.1 200").count(), 2);
    gateway.vendor.release();
    assert_eq!(streams.map(|stream| stream.finish().text()), ["one two"; 3]);
}
