"""A language model's reply without its thoughts, its bold marks and its LaTeX."""

from __future__ import annotations

import re

_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning)"
_OPENING = rf"<{_TAG}>|\[THINK\]|◁think▷|<\|channel\|>analysis"
_CLOSING = rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>"
_THOUGHT = re.compile(rf"(?:{_OPENING}).*?(?:{_CLOSING}|\Z)", re.DOTALL | re.IGNORECASE)
# Some servers put the opening tag in the prompt, so that the reply has only the closing one.
_UNOPENED_THOUGHT = re.compile(rf"\A.*(?:{_CLOSING})", re.DOTALL | re.IGNORECASE)
_END_MARK = re.compile(r"</?answer>|<\|\w+\|>")
_BOLD = re.compile(r"(?<![\w)])(?<![\w)] )\*\*(?=\w)(.+)\*\*(?![ ]?[-\w(])")

_GROUP = r"\{([^{}]*)\}"  # an innermost pair of braces
_FUNCTION = r"\\((?:arc)?(?:sin|cos|tan)h?|exp|ln|log|min|max)(?![a-zA-Z])"
_SIGNS = [
    (r"\\\\(?:\s*&)?|\\(?:begin|end)\{\w+\*?\}", "\n"),
    (r"\\[\[\]()]", "$"),
    (r"\\(?:left|right|[bB]igg?[lr]?|displaystyle|q?quad)(?![a-zA-Z])|\\[,;:! ]|&(?= ?=)", " "),
    (r"\\(?:cdot|times)(?![a-zA-Z])", "*"),
    (r"\\approx(?![a-zA-Z])", "="),
    (r"\\pi(?![a-zA-Z])", " pi"),
    (r"\\_", "_"),
    (r"(?<=_\d)(?=x_)", " "),
    (_FUNCTION, r" \1"),
]
_GROUPS = [
    (rf"\\(?:boxed|text|mathrm|mathit|operatorname)\s*{_GROUP}", r" \1"),
    (rf"\\[dt]?frac\s*{_GROUP}\s*{_GROUP}", r"((\1)/(\2))"),
    (rf"\\sqrt\s*\[(\d+)\]\s*{_GROUP}", r"((\2)^(1/\1))"),
    (rf"\\sqrt\s*{_GROUP}", r" sqrt(\1)"),
    (rf"\^\s*{_GROUP}", r"^(\1)"),
    (r"_\{\s*(\w+)\}", r"_\1 "),
    (rf"\b(sin|cos|tan|tanh|exp|ln|log)\s*{_GROUP}", r"\1(\2)"),
]
_DEEPEST = 20  # levels of braces


def without_thoughts(reply: str) -> str:
    return _END_MARK.sub("\n", _UNOPENED_THOUGHT.sub("", _THOUGHT.sub("\n", reply)))


def plain_text(text: str) -> str:
    """Rewrite common LaTeX. Any other command stays, and the parser then refuses its formula."""
    text = _BOLD.sub(r"\1", text)
    for pattern, replacement in _SIGNS:
        text = re.sub(pattern, replacement, text)
    for _ in range(_DEEPEST):
        before = text
        for pattern, replacement in _GROUPS:
            text = re.sub(pattern, replacement, text)
        if text == before:
            break
    return text
