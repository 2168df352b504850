"""What the words of a formula mean, for given variables and a dialect."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import dropwhile
from typing import Callable, NamedTuple

from ..errors import FormulaError, did_you_mean
from . import functions, vocabulary
from .dialects import Dialect, SetupError
from .functions import FunctionBody
from .operators import ARITY, Node
from .tokens import Tokens, is_number, shorten, spelling, tokenizer

_INDEXED = re.compile(r"([xX]_?|ARG|[xX]\[[\s:.,]*)([0-9]{1,9})(?:\s*\])?")
_WITH_GUARD = ("guarded_div", "guarded_log")
_CODE = frozenset(["def", "import", "from", "lambda", "return", "for", "while", "class"])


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


_DEFAULTS = _index([*vocabulary.DEFINITIONS.items(), *vocabulary.CONSTANTS.items()])


def _without_module(word: str) -> str:
    *path, name = word.split(".")
    return ".".join([*dropwhile(vocabulary.MODULES.__contains__, path), name])


@lru_cache(maxsize=1024)
def _function_key(word: str) -> str:
    if word in ("np.sinc", "numpy.sinc", "jnp.sinc", "torch.sinc"):
        return "np.sinc"  # Unlike SymPy's, it is sin(pi*x)/(pi*x).
    return _without_module(word).lower()


class Scope:
    """`read_body` reads a definition from its parameters and its text, in a scope of its own."""

    def __init__(
        self,
        n_features: int | None,
        names: tuple[str, ...],
        dialect: Dialect,
        read_body: Callable[[tuple[str, ...], str], FunctionBody],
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
        self._n_features = n_features
        self._definitions = self._with_own_definitions()
        self.leaves: dict[str, tuple[Node, ...]] = {
            name: (Node("var", column),) for name, column in self.columns.items()
        }
        """The variables and constants that are known so far."""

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
        key = _function_key(word)
        return (
            key in vocabulary.PRIMITIVES
            or key == "piecewise"
            or any(self._definitions.get(key, ()))
        )

    def call(self, word: str, tape: list[Node], starts: list[int]) -> None:
        """Apply a function to the arguments that begin at `starts` on the tape."""
        key, count = _function_key(word), len(starts)
        op = vocabulary.PRIMITIVES.get(key)
        overloads = self._definitions.get(key, {})
        if key == "piecewise":
            functions.piecewise(tape, starts)
        elif min(starts) < 0:
            raise FormulaError(f"the arguments of {word} are not pairs")
        elif count in overloads:
            self._read_body(*overloads[count]).expand(tape, starts)
        elif op in vocabulary.VARIADIC and count >= 2:
            functions.chain(op, tape, starts)
        elif op is None or count != _arguments_of(op):
            counts = " or ".join(map(str, self.arities(word)))
            more = " or more" if op in vocabulary.VARIADIC else ""
            raise FormulaError(f"{word} takes {counts}{more} argument(s), not {count}")
        elif op in _WITH_GUARD:
            functions.guarded(op, tape, starts)
        else:
            tape.append(Node(op))

    def arities(self, word: str) -> list[int]:
        """The numbers of arguments that a function takes, in order; none for any other word."""
        key = _function_key(word)
        counts = set(self._definitions.get(key, ())) - {0}
        if key in vocabulary.PRIMITIVES:
            counts.add(_arguments_of(vocabulary.PRIMITIVES[key]))
        return sorted(counts)

    def leaf(self, token: str, called: bool) -> tuple[Node, ...] | None:
        """The nodes of a variable or a constant; None if the token is not even a word."""
        if token in self.leaves:
            return self.leaves[token]
        if not self.is_word(token):
            return None
        nodes = self._constant(_without_module(token)) or self._numbered(token)
        if nodes is None:
            raise FormulaError(self._explain(token, called))
        self.leaves[token] = nodes
        return nodes

    def _constant(self, word: str) -> tuple[Node, ...] | None:
        if 0 in self._definitions.get(word, ()):
            return self._read_body(*self._definitions[word][0]).nodes
        if word in vocabulary.PRIMITIVE_CONSTANTS:
            return (Node(vocabulary.PRIMITIVE_CONSTANTS[word]),)
        return None

    def _numbered(self, word: str) -> tuple[Node, ...] | None:
        match = _INDEXED.fullmatch(word)
        if not match or self._is_shadowed(match[1]):
            return None
        if match[1] == "ARG" and self.dialect.prefix != "ARG":
            return None
        first = self.dialect.index_base
        column = int(match[2]) - first
        if column < 0 or (self._n_features is not None and column >= self._n_features):
            known = f"the first is number {first}"
            if self._n_features is not None:
                known = f"there are {self._n_features} column(s), and {known}"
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

    def _explain(self, word: str, called: bool) -> str:
        bare, quoted = _without_module(word), repr(shorten(word))
        if bare in vocabulary.NOT_REAL and not called:
            return f"{quoted} {vocabulary.NOT_REAL[bare]}; a formula must be real and finite"
        if word in _CODE:
            return f"{quoted} begins code, which is never run; give one formula alone"
        if self.is_function(word):
            return f"the function {quoted} needs its argument in round brackets"
        if called:
            known = [*vocabulary.PRIMITIVES, *filter(self.arities, self._definitions)]
            return (
                f"unknown function {quoted}.{did_you_mean(shorten(bare), known)}"
                " A method can define its own operators in its `dialect`."
            )
        first, prefix = self.dialect.index_base, self.dialect.prefix or "x"
        variables = list(self.columns) or [
            f"{prefix}{first + column}" for column in range(min(self._n_features or 2, 30))
        ]
        listed = ", ".join(variables) + (", ..." if self._n_features is None else "")
        return (
            f"unknown name {quoted}.{did_you_mean(shorten(word), variables)}"
            f" The variables are: {shorten(listed, 200)}"
        )


def _arguments_of(op: str) -> int:
    """A guarded operator also takes its threshold and its fallback."""
    return ARITY[op] + 2 if op in _WITH_GUARD else ARITY[op]
