"""Altair charts. Building one is slow, so each is built once over named data sets, and pages bring only the data."""
