pub const PROVIDER: super::Provider = super::Provider { name: "gemini", ..super::claude::PROVIDER };
