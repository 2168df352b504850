"""Terminal, Markdown, HTML and tables."""
