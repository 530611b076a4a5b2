"""The Markdown and HTML report on several studies."""
