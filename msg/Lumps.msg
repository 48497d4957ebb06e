# Every confirmed lump between the camera and the gates, after one image. It begins as Targets does.
std_msgs/Header header  # The image's stamp, and the belt's frame.
int64[] ids
int32[] class_ids       # The class with the most votes.
float64[] xyz           # x y z of each lump's middle, in metres.
float32[] sigma
float32[] size
int64[] last_seen
float64[] extent        # Along the belt and across it, for each lump, in metres.
float64[] agreement     # The share of the votes that its class has.
int32[] views
bool[] is_final         # It has left the camera's view, so nothing about it will change.
