"""Planning for roads that may be blocked."""
