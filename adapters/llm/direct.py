"""A language model behind any OpenAI-style endpoint. Its replies are parsed, never run."""

from __future__ import annotations

import json
from typing import Any, Mapping, Sequence

from pytest_erbench.adapting import Expression, InvalidAnswer, UsageError

from ..arguments import number, switch, table, whole_number
from ..deadline import Deadline
from .chat import KEY_VARIABLE, Chat, Reply, ReplyCache
from .prompt import read_formulas, without_thoughts, write_prompt
from .refit import load_optimizers, refit, training_r2

_RECORDED_LENGTH = 2000  # of a reply


class Llm:
    """Asks for `proposals` formulas, and keeps the one that fits the training data best."""

    def __init__(
        self,
        base_url: str | None = None,
        model: str | None = None,
        api_key_env: str = KEY_VARIABLE,
        proposals: int = 3,
        refit: bool = False,
        temperature: float | None = 0.0,
        max_tokens: int | None = None,
        request: Mapping[str, Any] | None = None,
        retries: int = 4,
        request_timeout: float = 600.0,
        cache: Any = False,
        random_state: int | None = None,
        time_limit: float | None = None,
    ) -> None:
        if not base_url or not model:
            raise UsageError(
                "a language model needs base_url and model; there is no default host. Add "
                "--regressor-param=base_url=http://HOST:PORT/v1 --regressor-param=model=NAME."
            )
        extra = table("request", request)
        if temperature is not None:
            temperature = number("temperature", temperature, 0, 2)
        if max_tokens is not None:
            max_tokens = whole_number("max_tokens", max_tokens)
        if extra.get("max_completion_tokens") is not None:  # servers refuse both together
            max_tokens = None
        own = {"temperature": temperature, "max_tokens": max_tokens, "seed": random_state}
        self._options = _checked_options({"model": str(model), **own, **extra})
        # What the user chose is never dropped silently, and so neither is a temperature above 0.
        optional = [name for name in own if name in self._options and name not in extra]
        if temperature and "temperature" in optional:
            optional.remove("temperature")
        self._chat = Chat(
            base_url,
            api_key_env,
            whole_number("retries", retries, 0),
            number("request_timeout", request_timeout, 0.001, 86_400),
            optional,
        )
        self._count = whole_number("proposals", proposals)
        self._refit = switch("refit", refit)
        self._cache = None if cache in (False, None) else ReplyCache(cache)
        self.random_state, self.time_limit = random_state, time_limit
        self.version = str(model)

    def warm_up(self) -> None:
        if self._refit:
            load_optimizers()

    def fit(
        self,
        X: Any,
        y: Any,
        variable_names: Sequence[str] | None = None,
        description: str | None = None,
    ) -> Llm:
        deadline = Deadline(self.time_limit)
        self._names, self._chat.requests = variable_names, 0
        self._reply = self._ask(
            write_prompt(X, y, self._count, variable_names, description), deadline
        )
        whole_text = "" if self._reply.cut_off else self._reply.text
        found = read_formulas(whole_text, X.shape[1], variable_names)
        if self._refit:
            found = [
                refit(formula, X, y, self.random_state, deadline.share(1 / waiting))
                for formula, waiting in zip(found, range(len(found), 0, -1))
            ]
        self.formulas_ = sorted(found, key=lambda formula: -training_r2(formula, X, y))
        return self

    def _ask(self, prompt: str, deadline: Deadline) -> Reply:
        body = {**self._options, "messages": [{"role": "user", "content": prompt}]}
        question = [self._chat.url, body]
        known = self._cache.get(question) if self._cache else None
        if known is not None:
            return Reply(known)
        reply = self._chat.complete(body, deadline)
        if self._cache and reply.text.strip() and not reply.cut_off:
            self._cache.put(question, reply.text)
        return reply

    def expression(self) -> str:
        return self._best().text(self._names)

    def candidates(self) -> list[str]:
        return [formula.text(self._names) for formula in self.formulas_]

    def predict(self, X: Any) -> Any:
        return self._best().evaluate(X)

    def details(self) -> dict[str, Any]:
        return {
            "reply": self._reply.text[-_RECORDED_LENGTH:],
            "cut_off": self._reply.cut_off,
            "requests": self._chat.requests,
            **({"refused": list(self._chat.refused)} if self._chat.refused else {}),
        }

    def _best(self) -> Expression:
        if self.formulas_:
            return self.formulas_[0]
        text, cut_off = self._reply
        if cut_off:
            advice = " Give a higher max_tokens; thinking counts." if cut_off == "length" else ""
            raise InvalidAnswer(f"the model's reply was cut off ({cut_off}).{advice}")
        if not without_thoughts(text).strip():
            raise InvalidAnswer("the model's reply was empty, apart from any thinking")
        raise InvalidAnswer(f"the model's reply holds no readable formula; it ends {text[-200:]!r}")


def _checked_options(options: dict[str, Any]) -> dict[str, Any]:
    """Check that the fields are JSON, and leave out those that are None."""
    try:
        json.dumps(options, sort_keys=True)
    except TypeError as error:
        raise UsageError(f"request must hold plain JSON data: {error}.") from None
    return {name: value for name, value in options.items() if value is not None}
