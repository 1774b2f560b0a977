"""The proxies as real processes: the time that they add, many clients at once, and being killed."""
