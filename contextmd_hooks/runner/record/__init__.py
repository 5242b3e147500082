"""A run's record of events. Its log, its live view and its reports are all drawn from that."""
