"""Small dynamical systems."""

from pytest_erbench import load_datasets

SPRING = """
[[system]]
id = "spring"
rates = { q = "1.3*p", p = "-2.1*q - 0.25*p" }
starts = [[1, 0], [-0.5, 2]]
time = [0, 10]
"""


def system(rates, starts="[[1], [2]]", time="[0, 3]", id_="own"):
    return f'[[system]]\nid = "{id_}"\nrates = {{ {rates} }}\nstarts = {starts}\ntime = {time}\n'


def datasets(folder, text, **keywords):
    (folder / "systems.toml").write_text(text, encoding="utf-8")
    return list(load_datasets(folder / "systems.toml", **keywords))
