# The boxes in one image, best first. Sent for every image, also when there are none.
std_msgs/Header header  # The image's own: its capture time and optical frame.
uint32 image_width
uint32 image_height
string[] class_names    # All the model's classes; class_ids index this.
float32[] boxes         # x1 y1 x2 y2 for each object, in pixels.
float32[] scores
int32[] class_ids
