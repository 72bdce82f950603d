"""From rows to scores: the scoring plan, and the code that runs it on batches and on single rows."""
