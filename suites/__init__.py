"""The shipped suites. Each constant is the target of an `erbench.suites` entry point."""

from pathlib import Path

_HERE = Path(__file__).parent

SMOKE = _HERE / "smoke.toml"
FEYNMAN = _HERE / "feynman.toml"
NGUYEN = _HERE / "nguyen.toml"
KEIJZER = _HERE / "keijzer.toml"
KORNS = _HERE / "korns.toml"
KOZA = _HERE / "koza.toml"
VLADISLAVLEVA = _HERE / "vladislavleva.toml"
PAGIE = _HERE / "pagie.toml"
LIVERMORE = _HERE / "livermore.toml"
JIN = _HERE / "jin.toml"
STROGATZ = _HERE / "strogatz.toml"
CLASSIC = (NGUYEN, KEIJZER, KORNS, KOZA, VLADISLAVLEVA, PAGIE, LIVERMORE, JIN, STROGATZ)
ODEBENCH = _HERE / "odebench.toml"
SYNTHETIC = _HERE / "synthetic.toml"
GENERATED = _HERE / "generated.toml"
SEQUENCES = _HERE / "sequences.toml"
DENSITIES = _HERE / "densities.toml"
LAWS = _HERE / "laws.toml"
FEYNMAN_PHYSICAL = _HERE / "feynman-physical.toml"
CORE15 = _HERE / "core15.toml"
FEYNMAN30 = _HERE / "feynman30.toml"
DEFI = _HERE / "defi.toml"
DEFI_INTRACTABLE = _HERE / "defi-intractable.toml"
