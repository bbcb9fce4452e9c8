"""Releases on the forge: where their approvals are found, and how their tags and refusals get there."""
