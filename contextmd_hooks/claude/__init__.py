"""All that is known of Claude Code: its events, answers, transcript, settings, command line and terminal."""
