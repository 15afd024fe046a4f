"""The bundles that a job writes by itself. docs/bundles.md describes them."""
