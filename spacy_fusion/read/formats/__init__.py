"""One module for each file format. A module imports its library, so each is imported only for such a file."""
