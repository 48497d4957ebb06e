"""The line clearer adds no nodes. Its controller also takes the operator's answers, and its simulator hears them."""

IN_SIMULATION: tuple[str, ...] = ()
ON_A_MACHINE: tuple[str, ...] = ()
