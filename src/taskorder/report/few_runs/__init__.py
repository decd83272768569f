"""Where there are few runs on one split, the report shows each of them."""
