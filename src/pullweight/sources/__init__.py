"""Files and provider formats, read into the canonical table."""
