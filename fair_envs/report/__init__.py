"""What an experiment shows: its scorecard, figures, exports and report page."""
