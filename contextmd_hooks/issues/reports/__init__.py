"""What the store says about the work: stuck issues, metrics, lessons and the dashboard."""
