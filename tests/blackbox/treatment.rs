//! Holds the manual's table of what each provider honours, ignores and refuses to what the providers do.
