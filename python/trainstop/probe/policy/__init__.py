"""What a job does by itself when a rule fires. docs/policies.md describes it."""
