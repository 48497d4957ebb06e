# Every confirmed track, after one image. Sent for every image, also when there are none.
std_msgs/Header header  # The image's capture time, and the frame in which objects stand still.
int64[] ids
int32[] class_ids
float64[] xyz           # x y z of each object's near surface, in metres.
float32[] sigma         # Root of the expected squared 3D error, in metres.
float32[] size          # Width, in metres.
int64[] last_seen       # Capture time of the latest sighting, in nanoseconds.
