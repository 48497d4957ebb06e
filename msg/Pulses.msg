# From the sorter's controller to its PLC's driver, at every step. Each message is also a heartbeat.
std_msgs/Header header
bool run         # False turns all outputs off and empties the queue.
uint16 epoch     # The PLC's, when the cell was armed. The PLC ignores any other.
uint16[] gates
int64[] starts   # The unwrapped encoder counts between which each gate must act.
int64[] ends
