"""The playground: a local server, and a page that draws what the library learns.

A request names a whole experiment and a step. Runs are deterministic, so its answer depends on nothing else,
and what the server keeps between requests only saves time.
"""
