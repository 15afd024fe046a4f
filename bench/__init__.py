"""Measurements of speed. bench/run starts them."""
