"""The highway patrol: a vehicle with a stereo camera and GPS that logs debris for the road crew."""
