"""Questions that people wrote, answered by Lessy and by three simpler set-ups. See docs/benchmarks/answers.md."""
