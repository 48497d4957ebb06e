# An operator's answer to one request, with what the request showed. The guard checks all of it.
std_msgs/Header header  # When the answer was given.
uint32 code             # The request's.
bool approved
string operator_name
int64 asked             # When the request was made, in nanoseconds.
int64 track
float64[] xyz           # The object's place then, as in Line.
float64 odometer        # The robot's.
