"""The conversation with the server: its messages (`pb`), the link, and finding a server."""
