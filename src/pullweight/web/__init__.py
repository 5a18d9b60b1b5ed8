"""The pages, served or exported, and the HTTP API. Needs the `web` extra."""
