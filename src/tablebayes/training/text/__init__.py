"""Learning the features whose groups are the terms of a text."""
