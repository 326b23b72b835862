"""Learning from corrections: a snapshot of them, a challenger, a contest with the champion, and promotion."""
