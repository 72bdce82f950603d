"""From rows to a model: choose groups on a sample, count every row, weigh."""
