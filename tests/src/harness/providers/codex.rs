pub const PROVIDER: super::Provider = super::Provider { name: "codex", ..super::claude::PROVIDER };
