"""The part of a probe that knows no framework."""
