"""The rules of docs/judge.md, the search for changes that meet them, and the reasons."""
