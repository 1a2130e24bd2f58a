pub const CLI: Option<&dyn super::Cli> = None;
