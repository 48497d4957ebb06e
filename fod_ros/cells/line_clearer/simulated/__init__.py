"""The simulated span, robot and operator, and the scorer. Only this package sees the truth."""
