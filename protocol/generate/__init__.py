"""Writes C tables, TypeScript types and reference pages from the specs of methods and commands."""
