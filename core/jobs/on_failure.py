"""What follows when a step fails and leaves the arm free to go on. Any other failure ends the run."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field


class OnFailure(BaseModel):
    """In this order. The default ends the run at once."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    retries: int = Field(default=0, ge=0, le=10, title="Retries", description="How many more times the step is tried")
    skip: bool = Field(
        default=False, title="Skip it", description="Go on with the next step, instead of ending the cycle"
    )
    bad_cycles: int = Field(
        default=1,
        ge=1,
        le=100,
        title="Bad cycles in a row",
        description="The run ends at this many. Until then, the arm goes home and waits for the next cycle.",
    )

    def describe(self) -> str:
        """For the job's list."""
        words = [
            f"retry {'once' if self.retries == 1 else f'{self.retries} times'}" * bool(self.retries),
            "skip it" * self.skip,
            f"stop after {self.bad_cycles} bad cycles in a row" * (self.bad_cycles > 1),
        ]
        return ", ".join(filter(None, words)) or "stop"
