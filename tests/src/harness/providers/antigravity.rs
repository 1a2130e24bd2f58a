pub const PROVIDER: super::Provider = super::Provider { name: "antigravity", ..super::claude::PROVIDER };
