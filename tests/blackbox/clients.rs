//! Client libraries, unchanged and through their own helpers. Each is one process, because they are slow to load.
