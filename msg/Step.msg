# One step of the controller: all that its guard was told since the last, in order, and what it commanded.
# A bag that holds these can be replayed to the same commands.
std_msgs/Header header
uint64 sequence
string[] calls         # A reading (such as tracks or odometry), or arm, disarm, reset, step or overran.
int64[] stamps         # The reading's stamp, or the time of the call, in nanoseconds.
int64[] steady         # The steady clock then.
int64 first_knot
float64[] control      # The trajectory's B-spline control points, row by row; then the cell's own orders.
float64 speed          # NaN if none was sent.
string[] outputs_on
