"""What published tables call our equations and their variables."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import UsageError, did_you_mean
from ..grouping import grouped
from ..problems.equation import Equation, Suite
from ..suites.catalog import load_suites

_USUAL_SUITES = "feynman,strogatz,nguyen,keijzer,korns,koza,vladislavleva,pagie,livermore,jin"
# SRSD and FastSRB use the Feynman ids for laws with real constants and other columns.
_PHYSICAL = "feynman-physical"
_SRSD_ID = re.compile(r"feynman-(?:i+|bonus)\.", re.IGNORECASE)
_FASTSRB_VARIABLE = re.compile(r"\bv[0-9]\b")

# Most are numbers whose last zero AI Feynman's table dropped. Its paper, SRSD and PMLB keep some.
_OTHER_IDS = {
    "i.18.16": "i.18.14",
    "i.6.20": "i.6.2",
    "i.6.20a": "i.6.2a",
    "i.6.20b": "i.6.2b",
    "i.15.10": "i.15.1",
    "i.34.10": "i.34.1",
    "i.39.10": "i.39.1",
    "i.48.20": "i.48.2",
}

# The columns in AI Feynman's tables (Udrescu and Tegmark 2020), where they are not named as ours.
_FEYNMAN_VARIABLES = {
    "I.6.2b": "sigma theta theta1",
    "I.8.14": "x1 x2 y1 y2",
    "I.9.18": "m1 m2 G x1 x2 y1 y2 z1 z2",
    "I.10.7": "m_0 v c",
    "I.11.19": "x1 x2 x3 y1 y2 y3",
    "I.12.1": "mu Nn",
    "I.12.4": "q1 epsilon r",
    "I.12.5": "q2 Ef",
    "I.12.11": "q Ef B v theta",
    "I.13.4": "m v u w",
    "I.14.4": "k_spring x",
    "I.15.1": "m_0 v c",
    "I.24.6": "m omega omega_0 x",
    "I.26.2": "n theta2",
    "I.29.16": "x1 x2 theta1 theta2",
    "I.30.3": "Int_0 theta n",
    "I.30.5": "lambd d n",
    "I.32.17": "epsilon c Ef r omega omega_0",
    "I.34.1": "c v omega_0",
    "I.34.14": "c v omega_0",
    "I.39.1": "pr V",
    "I.39.11": "gamma pr V",
    "I.39.22": "n T V kb",
    "I.40.1": "n_0 m x T g kb",
    "I.41.16": "omega T h kb c",
    "I.43.16": "mu_drift q Volt d",
    "I.43.31": "mob T kb",
    "I.43.43": "gamma kb A v",
    "I.44.4": "n kb T V1 V2",
    "I.47.23": "gamma pr rho",
    "I.50.26": "x1 omega t alpha",
    "II.3.24": "Pwr r",
    "II.6.11": "epsilon p_d theta r",
    "II.6.15a": "epsilon p_d r x y z",
    "II.6.15b": "epsilon p_d theta r",
    "II.8.7": "q epsilon d",
    "II.8.31": "epsilon Ef",
    "II.10.9": "sigma_den epsilon chi",
    "II.11.3": "q Ef m omega_0 omega",
    "II.11.17": "n_0 kb T theta p_d Ef",
    "II.11.20": "n_rho p_d Ef kb T",
    "II.11.27": "n alpha epsilon Ef",
    "II.13.17": "epsilon c I r",
    "II.13.23": "rho_c_0 v c",
    "II.13.34": "rho_c_0 v c",
    "II.15.4": "mom B theta",
    "II.15.5": "p_d Ef theta",
    "II.24.17": "omega c d",
    "II.27.16": "epsilon c Ef",
    "II.27.18": "epsilon Ef",
    "II.34.11": "g_ q B m",
    "II.34.29b": "g_ h Jz mom B",
    "II.35.18": "n_0 kb T mom B",
    "II.35.21": "n_rho mom B kb T",
    "II.36.38": "mom H kb T alpha epsilon c M",
    "II.37.1": "mom B chi",
    "II.38.3": "Y A d x",
    "III.4.32": "h omega kb T",
    "III.4.33": "h omega kb T",
    "III.7.38": "mom B h",
    "III.8.54": "E_n t h",
    "III.9.52": "p_d Ef t h omega omega_0",
    "III.10.19": "mom Bx By Bz",
    "III.13.18": "E_n d k h",
    "III.14.14": "I_0 q Volt kb T",
    "III.15.12": "U k d",
    "III.15.14": "h E_n d",
    "III.15.27": "alpha n d",
    "III.21.20": "rho_c_0 q A_vec m",
    "B1": "Z_1 Z_2 alpha hbar c E_n theta",
    "B2": "m k_G L E_n theta1 theta2",
    "B3": "d alpha theta1 theta2",
    "B4": "m E_n U L r",
    "B5": "d G m1 m2",
    "B6": "epsilon L m Z_1 Z_2 q E_n",
    "B7": "G rho alpha c d",
    "B8": "E_n m c theta",
    "B10": "c v theta2",
    "B11": "I_0 alpha delta n",
    "B12": "q y Volt d epsilon",
    "B14": "Ef theta r d alpha",
    "B16": "m c p q A_vec Volt",
    "B17": "m omega p y x alpha",
    "B18": "G k_f r H_G c",
    "B19": "G k_f r H_G alpha c",
    "B20": "omega omega_0 alpha h m c beta",
}


class EquationIndex:
    """Finds an equation by its id, or by a spelling such as `feynman_I_6_2a` or `Nguyen-1`."""

    def __init__(self, specs: Sequence[str], formulas: Sequence[str]) -> None:
        """Without `specs`, the ids and the formulas choose between the two Feynman suites."""
        self.suites = load_suites(specs or [_USUAL_SUITES, _PHYSICAL])
        self._chooses_suite = not specs
        in_fastsrbs_names = sum(bool(_FASTSRB_VARIABLE.search(formula)) for formula in formulas)
        self._is_fastsrb = 2 * in_fastsrbs_names > sum(map(bool, formulas))
        equations = ((suite, equation) for suite in self.suites for equation in suite.equations)
        self._by_key = grouped(equations, lambda each: _key(each[1].id))

    def find(self, name: str) -> tuple[Suite, Equation] | None:
        similar = self._by_key.get(_key(name), [])
        if self._chooses_suite:
            other = "feynman" if self._is_fastsrb or _SRSD_ID.match(name) else _PHYSICAL
            similar = [each for each in similar if each[0].name != other]
        found = [each for each in similar if each[1].id == name] or similar
        if len(found) > 1:
            listed = " or ".join(f"{equation.id} of {suite.name}" for suite, equation in found)
            raise UsageError(f"{name!r} may be {listed}. Give one --suite, and the exact id.")
        return found[0] if found else None

    def hint(self, name: str) -> str:
        """A sentence with the nearest id, after a space; empty if none is near."""
        return did_you_mean(_key(name), (same[0][1].id for same in self._by_key.values()))


def _key(name: str) -> str:
    key = re.sub(r"[\W_]+", ".", name.lower()).strip(".").removeprefix("feynman.")
    key = re.sub(r"^(?:test|bonus)\.?(?=\d+$)", "b", key)
    return _OTHER_IDS.get(key, key)


def variable_namings(suite: str, equation: Equation) -> list[list[str]]:
    """What tables call the equation's columns: as PMLB and SRBench or as FastSRB, and as we do."""
    if suite == "feynman" and equation.id in _FEYNMAN_VARIABLES:
        return [_FEYNMAN_VARIABLES[equation.id].split(), equation.names]
    if suite == _PHYSICAL:
        return [equation.names, [f"v{column + 1}" for column in range(len(equation.names))]]
    return [["x", "y"], equation.names] if equation.id.startswith("strogatz-") else [equation.names]
