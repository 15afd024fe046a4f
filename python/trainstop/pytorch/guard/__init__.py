"""Holds a bad step before `optimizer.step()` changes anything."""
