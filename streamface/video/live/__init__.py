"""Sources and outputs that keep pace with the clock, and outlive their faults."""
