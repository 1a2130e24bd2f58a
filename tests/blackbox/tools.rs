//! A client's tools: offered to the model, returned as calls, and never run here.
