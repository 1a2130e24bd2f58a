//! Runs the real binaries in a temporary directory, with made-up logins and the stand-in as their only vendor.

pub mod console;
pub mod consult;
pub mod container;
pub mod council;
mod gateway;
mod http;
pub mod paths;
pub mod probe;
mod process;
pub mod providers;
mod site;
mod stream;
mod wait;

pub use container::Container;
pub use gateway::Gateway;
pub use http::{Client, Reply, chat, merged};
pub use process::{Daemon, Finished, Process, run};
pub use providers::Provider;
pub use site::Site;
pub use stream::{Events, Transcript};
pub use wait::{PATIENCE, wait_for, wait_until};

pub const DAEMONS: [&str; 2] = ["capitoline-frontend", "capitoline-runner"];
