"""The engine applied to stored reports."""
