"""What the words of a formula mean, for given variables and a dialect."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence, Sized
from decimal import Decimal
from functools import lru_cache
from itertools import dropwhile
from typing import Callable, NamedTuple

from ...errors import FormulaError, did_you_mean, shorten
from .. import dialects
from ..dialects import Dialect, SetupError
from ..operators import ARITY, Guard, Node
from .tokens import Tokens, is_number, spelling, tokenizer

MAX_NODES = 20_000
MAX_SERIES = 100  # Of `binomial` and `harmonic`, which loop over their terms for every row.
TOO_LARGE = f"the formula is too large: it has more than {MAX_NODES:,} nodes"

_TRUE = [Node("int", 1)]
_INDEXED = re.compile(r"([xX]_?|ARG|[xX]\[[\s:.,]*)([0-9]{1,9})(?:\s*\])?")
_WITH_GUARD = ("guarded_div", "guarded_log")
_CODE = frozenset(["def", "import", "from", "lambda", "return", "for", "while", "class"])


def check_size(tape: Sized) -> None:
    if len(tape) > MAX_NODES:
        raise FormulaError(TOO_LARGE)


def check_cost(tape: Sequence[Node]) -> None:
    check_size(tape)
    if sum(op in ("binomial", "harmonic") for op, _ in tape) > MAX_SERIES:
        raise FormulaError(
            f"the formula is too large: it has more than {MAX_SERIES} of binomial and harmonic"
        )


class _Definition(NamedTuple):
    parameters: tuple[str, ...]
    body: str


def _index(operators: Iterable[tuple[str, str]]) -> dict[str, dict[int, _Definition]]:
    """Definitions by name and number of arguments. A constant has none, and keeps its case."""
    table: dict[str, dict[int, _Definition]] = {}
    for signature, body in operators:
        names, _, rest = signature.replace(" ", "").partition("(")
        parameters = tuple(rest[:-1].split(",")) if rest else ()
        for name in (names.lower() if parameters else names).split("|"):
            table.setdefault(name, {})[len(parameters)] = _Definition(parameters, body)
    return table


_DEFAULTS = _index([*dialects.DEFINITIONS.items(), *dialects.CONSTANTS.items()])


def without_module(word: str) -> str:
    *path, name = word.split(".")
    return ".".join([*dropwhile(dialects.MODULES.__contains__, path), name])


@lru_cache(maxsize=1024)
def function_key(word: str) -> str:
    """The name in lower case. It keeps its library only where libraries disagree on it."""
    name = without_module(word).lower()
    of_library = f"{dialects.MODULES.get(word.partition('.')[0])}.{name}"
    return of_library if of_library in _DEFAULTS else name


class Scope:
    """`read_body` reads a definition from its parameters and its text, in a scope of its own."""

    def __init__(
        self,
        n_features: int | None,
        names: tuple[str, ...],
        dialect: Dialect,
        read_body: Callable[[tuple[str, ...], str], tuple[Node, ...]],
    ) -> None:
        self.dialect = dialect
        self._read_body = read_body
        self.columns = {spelling(name): index for index, name in enumerate(names)}
        if len(self.columns) < len(names):
            raise SetupError(f"the names of the variables repeat: {shorten(', '.join(names))}")
        for name in self.columns:
            if not re.search(r"[^\W\d]", name) or is_number(name):
                raise SetupError(f"{name!r} cannot name a variable: it needs a letter")
        self._split = tokenizer(list(self.columns)).findall
        self.n_features = n_features
        self._definitions = self._with_own_definitions()

    def _with_own_definitions(self) -> dict[str, dict[int, _Definition]]:
        definitions = dict(_DEFAULTS)
        for name, overloads in _index(self.dialect.operators).items():
            for definition in overloads.values():
                try:
                    self._read_body(*definition)
                except FormulaError as error:
                    problem = f"in the definition of the operator {name!r}: {error}"
                    raise SetupError(problem) from None
            definitions[name] = {**_DEFAULTS.get(name, {}), **overloads}
        return definitions

    def tokenize(self, text: str) -> Tokens:
        return Tokens(self._split(text), text)

    def is_variable(self, word: str) -> bool:
        return word in self.columns or _INDEXED.fullmatch(word) is not None

    def is_word(self, token: str) -> bool:
        return token in self.columns or token[0].isalpha() or token[0] == "_"

    def is_function(self, word: str) -> bool:
        key = function_key(word)
        return (
            key in dialects.PRIMITIVES or key == "piecewise" or any(self._definitions.get(key, ()))
        )

    def call(self, word: str, tape: list[Node], starts: list[int]) -> None:
        """Apply a function to the arguments that begin at `starts` on the tape."""
        key, count = function_key(word), len(starts)
        op = dialects.PRIMITIVES.get(key)
        overloads = self._definitions.get(key, {})
        if key == "piecewise":
            _piecewise(tape, starts)
        elif min(starts) < 0:
            raise FormulaError(f"the arguments of {word} are not pairs")
        elif count in overloads:
            _expand(self._read_body(*overloads[count]), tape, starts)
        elif op in dialects.VARIADIC and count >= 2:
            tape += [Node(op)] * (count - 1)
        elif op is None or count != _arguments_of(op):
            counts = " or ".join(map(str, self.arities(word)))
            more = " or more" if op in dialects.VARIADIC else ""
            raise FormulaError(f"{word} takes {counts}{more} argument(s), not {count}")
        elif op in _WITH_GUARD:
            _guarded(op, tape, starts)
        else:
            tape.append(Node(op))

    def arities(self, word: str) -> list[int]:
        """The numbers of arguments that a function takes, in order; none for any other word."""
        key = function_key(word)
        counts = set(self._definitions.get(key, ())) - {0}
        if key in dialects.PRIMITIVES:
            counts.add(_arguments_of(dialects.PRIMITIVES[key]))
        return sorted(counts)

    def leaf(self, token: str, called: bool) -> tuple[Node, ...] | None:
        """The nodes of a variable or a constant; None if the token is not even a word."""
        if token in self.columns:
            return (Node("var", self.columns[token]),)
        if not self.is_word(token):
            return None
        nodes = self._constant(without_module(token)) or self._numbered(token)
        if nodes is None:
            raise FormulaError(self.explain(token, called))
        return nodes

    def _constant(self, word: str) -> tuple[Node, ...] | None:
        if 0 in self._definitions.get(word, ()):
            return self._read_body(*self._definitions[word][0])
        if word in dialects.PRIMITIVE_CONSTANTS:
            return (Node(dialects.PRIMITIVE_CONSTANTS[word]),)
        return None

    def _numbered(self, word: str) -> tuple[Node, ...] | None:
        match = _INDEXED.fullmatch(word)
        if not match or self._is_shadowed(match[1]):
            return None
        if match[1] == "ARG" and self.dialect.prefix != "ARG":
            return None
        first = self.dialect.index_base
        column = int(match[2]) - first
        if column < 0 or (self.n_features is not None and column >= self.n_features):
            known = f"the first is number {first}"
            if self.n_features is not None:
                known = f"there are {self.n_features} column(s), and {known}"
            raise FormulaError(f"there is no variable {word!r}: {known}")
        return (Node("var", column),)

    def _is_shadowed(self, prefix: str) -> bool:
        """Whether given names such as x1, x2 make it unclear how x0 or x_1 would count."""
        shifted = {
            match[1]
            for name, column in self.columns.items()
            if (match := _INDEXED.fullmatch(name))
            and int(match[2]) != column + self.dialect.index_base
        }
        if "[" in prefix or prefix == self.dialect.prefix:
            return prefix in shifted
        return bool(shifted)

    def explain(self, word: str, called: bool) -> str:
        bare, quoted = without_module(word), repr(shorten(word))
        if bare in dialects.NOT_REAL and not called:
            return f"{quoted} {dialects.NOT_REAL[bare]}; a formula must be real and finite"
        if word in _CODE:
            return f"{quoted} begins code; give one formula alone, or a whole Python function"
        if self.is_function(word):
            return f"the function {quoted} needs its argument in round brackets"
        if called:
            # A function with a similar name is another function, so none is suggested.
            return f"unknown function {quoted}. A method can define its own in its `dialect`."
        first, prefix = self.dialect.index_base, self.dialect.prefix or "x"
        variables = list(self.columns) or [
            f"{prefix}{first + column}" for column in range(min(self.n_features or 2, 30))
        ]
        listed = ", ".join(variables) + (", ..." if self.n_features is None else "")
        return (
            f"unknown name {quoted}.{did_you_mean(shorten(word), variables)}"
            f" The variables are: {shorten(listed, 200)}"
        )


def _arguments_of(op: str) -> int:
    """A guarded operator also takes its threshold and its fallback."""
    return ARITY[op] + 2 if op in _WITH_GUARD else ARITY[op]


def _expand(body: Sequence[Node], tape: list[Node], starts: list[int]) -> None:
    """Apply a definition, in whose body the variables stand for the arguments."""
    arguments = _take(tape, starts)
    for node in body:
        tape += arguments[node.value] if node.op == "var" else (node,)
        check_size(tape)


def _take(tape: list[Node], starts: list[int]) -> list[list[Node]]:
    """Remove the arguments from the tape."""
    arguments = [tape[start:end] for start, end in zip(starts, [*starts[1:], len(tape)])]
    del tape[starts[0] :]
    return arguments


def _piecewise(tape: list[Node], starts: list[int]) -> None:
    """Apply SymPy's Piecewise. The reader marks a condition by negating its start."""
    if [start < 0 for start in starts] != [False, True] * (len(starts) // 2):
        raise FormulaError("each piece of a Piecewise is a pair (value, condition)")
    arguments = _take(tape, [abs(start) for start in starts])
    pieces = list(zip(arguments[::2], arguments[1::2]))
    otherwise = pieces.pop()[0] if pieces[-1][1] == _TRUE else [Node("nan")]
    for value, condition in pieces:
        tape += condition + value
    tape += otherwise + [Node("where")] * len(pieces)


def _guarded(op: str, tape: list[Node], starts: list[int]) -> None:
    """Apply a guarded operator, whose last two arguments are its threshold and its fallback."""
    threshold, fallback = (_number(op, nodes) for nodes in _take(tape, starts[ARITY[op] :]))
    tape.append(Node(op, Guard(threshold, fallback)))


def _number(op: str, nodes: list[Node]) -> Decimal:
    if [node.op for node in nodes] not in (["int"], ["dec"], ["int", "neg"], ["dec", "neg"]):
        raise FormulaError(f"the threshold and the fallback of {op} must be plain numbers")
    number = Decimal(nodes[0].value)
    return number.copy_negate() if len(nodes) == 2 else number
