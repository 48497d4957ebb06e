# The sorter's PLC, at every poll. docs/deploying.md has the register map.
std_msgs/Header header
bool is_simulated
bool is_running
bool has_our_table     # Its gate table is the configuration's.
bool is_acknowledging
uint16 epoch           # Changes whenever it stops.
uint16 cause           # Why it last stopped.
uint16 late            # Pulses dropped as too late, and cut at the duty limit. Both wrap.
uint16 over_duty
