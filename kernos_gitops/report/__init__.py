"""This package renders one report as text, Markdown, HTML and JSON."""
