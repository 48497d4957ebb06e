# What a highway patrol's localiser makes of one frame. The columns have a row for each of `targets`.
std_msgs/Header header  # The same as that of `targets`.
Targets targets
int64[] first_seen      # Capture time of the first sighting, in nanoseconds.
int64[] nearest_at      # And of the nearest.
float64[] nearest       # x y of the object in the base frame then, in metres.
float32[] heights       # Above the road, in metres.
float32[] scores
int32[] views
bool captured           # Whether this frame was due by distance.
string calibration      # JSON: a camera_calibration file's values for each camera.
uint32[] jpeg_sizes     # The left and the right image, then each object and its surroundings. 0 for none.
uint8[] jpegs
