"""Feeds a plan of any length to an arm in pieces, each of which is safe if it is the last."""

from fod_ros.core.trajectory import Trajectory
from fod_ros.core.types import Array
from fod_ros.motion.arm import HORIZON, LEAD, Arm
from fod_ros.motion.planning import braked

_FOLLOWED = 16
_RESEND_EVERY = 4


class Streamer:
    def __init__(self, arm: Arm, knot: int, positions: Array) -> None:
        self._arm = arm
        self._sent = self._plan = Trajectory.at_rest(knot, positions)
        self._due: int | None = None

    def committed(self, knot: int) -> Trajectory:
        """What the arm will do before a new plan could reach it. Every plan must begin with this."""
        return self._sent.between(knot, knot + LEAD)

    def on_plan(self, knot: int) -> bool:
        """False once the arm has begun to brake because the next piece was late or unsafe."""
        return self._sent.agrees_with(self._plan, knot, knot + LEAD)

    def at_rest(self, knot: int) -> bool:
        return knot >= self._sent.last

    def follow(self, plan: Trajectory) -> None:
        self._plan, self._due = plan, plan.first

    def next_piece(self, knot: int) -> Trajectory | None:
        if not self.on_plan(knot):
            self._plan, self._due = self._sent, None
        if self._due is None or knot < self._due:
            return None
        whole = self._plan.last - knot <= HORIZON
        piece = self._plan.between(knot, max(self._plan.last, knot + LEAD) if whole else knot + _FOLLOWED)
        piece = braked(piece, self._arm.usable_limits)
        if piece.last - knot > HORIZON or self._arm.breach(piece):
            return None
        self._sent, self._due = piece, None if whole else knot + _RESEND_EVERY
        return piece
