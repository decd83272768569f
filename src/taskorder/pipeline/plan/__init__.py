"""From a config to the files that are to be made. Planning compiles nothing and reads no data."""
