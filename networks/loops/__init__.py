"""The inner loops: plain Python that `learnrules.networks.jit` compiles when a job is worth it.

A loop allocates nothing and checks no bounds, so its caller passes every buffer, correctly shaped.
"""
