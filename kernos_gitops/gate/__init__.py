"""The GitHub and Gitea client, and what the Action does on each event."""
