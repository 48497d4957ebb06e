"""An arm with a suction nozzle, on a platform that drives along a row of cotton."""
