"""A sorter's PLC: the register map, the host's side of it, a software PLC, and Modbus TCP between them."""
