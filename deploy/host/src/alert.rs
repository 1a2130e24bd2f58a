//! The journal's `MESSAGE_ID` for each event worth an alert. Operators filter on these, so none may ever change.

pub const PROVIDER_SIGNED_OUT: &str = "976115e1286f4fbea3671298a4b32b39";
pub const PROVIDER_UNSAFE: &str = "c065c1ba1708450a9494b0282a19ce7b";
pub const PROVIDER_FAILING: &str = "ac2a43d49e8b49cea0764c52b3711439";
pub const QUOTA_SPENT: &str = "ca1c822a9baa49069b9b5a578dac2d79";
pub const OUT_OF_MEMORY: &str = "6f929f0b91a14937863531c0002e9107";
pub const RUNNER_UNREACHABLE: &str = "abd9625a971a49c3847403ab18f09ae9";
pub const STRANGER_REFUSED: &str = "5a60e40eeda24a58898da1d220b7d6eb";
pub const DATABASE_FAILED: &str = "d152c155a8fb4bafbed7083ab94bf810";
pub const UNCONFINED: &str = "d698b32124c14cca9013c9a8bb3e86b2";
pub const ADDRESS_IGNORED: &str = "2b6e4d2c05e941aba75df0345cc05187";
pub const NOTIFICATION_FAILED: &str = "2c395da97a254100ae55bab18b175c53";
