"""Text to expression to numbers: parser, dialects, evaluation and SymPy export."""
