//! How a command ends. An error is shown to the person who typed it.

use std::error::Error;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;
