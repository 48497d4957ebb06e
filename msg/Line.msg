# What the line clearer's camera knows after one image. Places along the line are odometer readings, in metres.
std_msgs/Header header
Targets targets       # xyz is each object's middle: along the line, then left of and above the conductor's axis.
float64[] distances   # From the conductor's axis to each object's nearest edge.
uint8[] ever_nest     # 1 for a track that was ever classed as a nest.
float64[] boxes       # x1 y1 x2 y2 of each object's latest sighting, in pixels.
float64[] gaps        # From and to, for each stretch ahead where the conductor has not been seen. The last has no end.
float64[] conductor   # Its turn to the left and upwards from where the wheels put it, and that turn's error, in radians.
uint8[] photo         # The image as a JPEG file, while an object is near.
