"""Changes that are spread over frames, so that nothing pops."""


def toward(now: float, goal: float, most: float) -> float:
    """Move to the goal, but by no more than `most`."""
    return min(max(goal, now - most), now + most)
