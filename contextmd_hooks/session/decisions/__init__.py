"""What to do at a Stop and at a tool batch. These are pure functions of the facts that events/ gathers."""
