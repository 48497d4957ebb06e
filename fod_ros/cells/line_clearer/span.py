"""The span file: one conductor between two towers, and its fittings. Places are metres along the conductor."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from fod_ros.core.settings import Settings

FORMAT_VERSION = 1
KEEP_OUT = 0.3
_STEEPEST = 0.7


class Fitting(Settings):
    kind: Annotated[Literal["clamp", "damper", "spacer"], BeforeValidator(lambda text: str(text).strip().lower())] = (
        Field(description="clamp, damper or spacer.")
    )
    at: float = Field(ge=0, description="Its middle, along the conductor from the near end, m.")
    length: float = Field(0.1, ge=0.04, le=3, description="Of the part that grips the conductor, m.")
    keep_out: float = Field(KEEP_OUT, ge=0, le=20, description="The tool stays this far from either of its ends, m.")
    passable: bool | None = Field(None, description="Whether the wheels can roll over it. Unset: all but clamps.")

    @property
    def can_be_passed(self) -> bool:
        return self.kind != "clamp" if self.passable is None else self.passable

    @property
    def ends(self) -> tuple[float, float]:
        return self.at - self.length / 2, self.at + self.length / 2

    @property
    def zone(self) -> tuple[float, float]:
        """Its keep-out."""
        return self.ends[0] - self.keep_out, self.ends[1] + self.keep_out


class Span(Settings):
    format_version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION, description="Of the span file.")
    name: Annotated[str, BeforeValidator(lambda name: str(name) if isinstance(name, int | float) else name)] = Field(
        min_length=1, max_length=200, description="What the report calls it."
    )
    length: float = Field(ge=4, le=3000, description="Along the conductor, m.")
    sag: float = Field(gt=0, description="How far its middle hangs below the line between its ends, m.")
    rise: float = Field(0.0, description="How much higher the far end is, m.")
    diameter: float = Field(0.028, ge=0.008, le=0.08, description="Of the conductor, m.")
    start: float = Field(1.0, gt=0, description="Where the robot's middle is put on, and returns to, m.")
    fittings: tuple[Fitting, ...] = Field(max_length=500, description="Every clamp, damper and spacer, in any order.")

    @model_validator(mode="after")
    def _can_be_ridden(self) -> "Span":
        if self.steepest > _STEEPEST:
            raise ValueError(f"sag and rise give a slope of {self.steepest:.0%}. Give both in metres.")
        if (farthest := max((self.start, *(each.at for each in self.fittings)))) > self.length:
            raise ValueError(f"{farthest:g} is beyond the span's length of {self.length:g} m. Give places in metres.")
        for one, other in pairwise(sorted(self.fittings, key=lambda each: each.at)):
            if one.ends[1] > other.ends[0]:
                raise ValueError(f"the {one.kind} at {one.at:g} m overlaps the {other.kind} at {other.at:g} m.")
        return self

    @property
    def catenary(self) -> tuple[float, float]:
        """Its radius at the lowest point, and that point's place."""
        radius = self.length**2 / (8 * self.sag)
        return radius, self.length / 2 - self.rise * radius / self.length

    @property
    def steepest(self) -> float:
        return max(abs(self.slope(0)), abs(self.slope(self.length)))

    @property
    def track(self) -> tuple[float, float]:
        """The stretch around the start that holds nothing which the wheels cannot pass."""
        barriers = [each for each in self.fittings if not each.can_be_passed]
        return (
            max((0.0, *(each.ends[1] for each in barriers if each.at <= self.start))),
            min((self.length, *(each.ends[0] for each in barriers if each.at > self.start))),
        )

    def slope(self, place: float) -> float:
        """Rise over run, which on a catenary grows evenly along the conductor."""
        radius, lowest = self.catenary
        return (place - lowest) / radius
