# Named digital inputs or outputs, sent periodically.
# Whoever drives the outputs must turn them off when no message has come for 0.2 s.
std_msgs/Header header
string[] names
bool[] values
