"""Cells as people spell them, into numbers, dates, outcomes and text."""
