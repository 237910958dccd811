"""Parameters shared by all methods. The CLI's options and the window's form derive from these."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from spatialmo.errors import SpatialmoError


@dataclass(frozen=True)
class Option:
    """How a parameter is shown and checked. `kind` is int, float, bool, str or Path."""

    label: str
    help: str
    kind: type
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] | None = None
    flag: str | None = None

    def parse(self, text: str) -> Any:
        answers = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
        try:
            return answers[text.strip().lower()] if self.kind is bool else self.kind(text.strip())
        except (KeyError, ValueError) as error:
            raise SpatialmoError(f"{self.label} cannot be '{text.strip()}'.") from error


def option(default: Any, label: str, help: str, kind: type | None = None, **rules: Any) -> Any:
    described = Option(label, help, kind or type(default), **rules)
    return field(default=default, metadata={"option": described})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A dataclass of `option` fields that refuses values outside their rules."""

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {entry.name: entry.metadata["option"] for entry in fields(cls)}

    @classmethod
    def recall(cls, earlier: Mapping[str, Any], **chosen: Any) -> Self:
        """Those of the `earlier` settings that apply here, overridden by `chosen`."""
        if unknown := chosen.keys() - cls.options().keys():
            raise SpatialmoError(f"There is no option '{min(unknown)}' here.")
        return cls(**{name: earlier[name] for name in cls.options() if name in earlier} | chosen)

    @classmethod
    def take(cls, chosen: dict[str, Any]) -> Self:
        """Remove from `chosen` the options that belong here."""
        return cls(**{name: chosen.pop(name) for name in cls.options() if name in chosen})

    def __post_init__(self) -> None:
        for name, rule in self.options().items():
            value = getattr(self, name)
            if value is None and getattr(type(self), name) is None:
                continue
            if rule.choices and value not in rule.choices:
                allowed = ", ".join(rule.choices)
                raise SpatialmoError(f"{rule.label} must be one of {allowed}, not '{value}'.")
            if rule.limits:
                low, high = rule.limits
                whole = rule.kind is int
                if not (
                    isinstance(value, Integral if whole else Real) and low <= float(value) <= high
                ):
                    raise SpatialmoError(
                        f"{rule.label} must be a {'whole ' * whole}number "
                        f"from {low:,} to {high:,}, not {value}."
                    )


@dataclass(frozen=True, kw_only=True)
class DomainParams(Settings):
    n_domains: int | None = option(
        None, "Number of domains", "How many regions to find; left out, a number is suggested.",
        int, limits=(2, 100), flag="domains",
    )  # fmt: skip
    clustering: str = option(
        "mixture", "Clustering",
        "A tied Gaussian mixture, communities of similar spots, or Louvain on weighted nearest "
        "neighbours (wnn).",
        choices=("mixture", "leiden", "louvain", "wnn"),
    )  # fmt: skip
    refine: bool = option(
        True, "Sharpen borders", "Reassign each spot from its own values and its neighbours."
    )
    random_state: int = option(
        0, "Random seed", "The same seed repeats a result on a CPU.",
        limits=(0, 2**31 - 1), flag="seed",
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class MethodParams(DomainParams):
    PAPER: ClassVar[dict[str, Any]] = {}

    preset: str = option(
        "default", "Preset", "'paper' switches to the published settings.",
        choices=("default", "paper"),
    )  # fmt: skip
    device: str = option(
        "auto", "Device", "'auto' takes CUDA, then Apple's MPS, then the CPU.",
        choices=("auto", "cpu", "cuda", "mps"),
    )  # fmt: skip
    n_seeds: int = option(
        1, "Seeds", "Train this many times; keep the consensus and each spot's stability.",
        limits=(1, 100), flag="seeds",
    )  # fmt: skip
    check_memory: bool = option(
        True, "Check memory first", "Refuse a run that is estimated not to fit into memory."
    )
    min_genes: int = option(
        0, "Fewest genes per spot", "Spots with fewer detected genes get no domain.",
        limits=(0, 100_000),
    )  # fmt: skip
    n_genes: int = option(3000, "Genes used", "How many variable genes.", limits=(2, 100_000))
    n_peaks: int = option(
        50_000, "Peaks used", "How many variable peaks or metabolites.", limits=(2, 2_000_000)
    )
    selection: str = option(
        "spatial", "Choose features by",
        "Spatial autocorrelation, or dispersion as in the papers.",
        choices=("spatial", "dispersion"),
    )  # fmt: skip

    @classmethod
    def create(cls, **chosen: Any) -> Self:
        """The preset's settings, overridden by `chosen`."""
        return cls.recall(cls.PAPER if chosen.get("preset") == "paper" else {}, **chosen)

    def departures(self) -> dict[str, Any]:
        """What `create` needs to give these settings."""
        usual = vars(self.create(preset=self.preset)) | {"preset": type(self).preset}
        return {
            name: value
            for name, value in vars(self).items()
            if (value is not None if usual[name] is None else value != usual[name])
        }

    def modalities_used(self, present: list[str]) -> list[str]:
        return present
