"""A job of several processes: they agree at each guard, and replay a bad step together."""
