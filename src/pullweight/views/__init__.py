"""Tables and charts for terminals, files, pages and pictures."""
