"""This package talks to GitHub and Gitea, and hides what they do differently behind ``protocol.Forge``."""
