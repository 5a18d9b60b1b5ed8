"""All compiled code. Nothing else imports Numba, and this package does so only to compile.

A kernel is a plain Python function marked `@kernel`. Numba compiles it once on each machine (`compiler`), and later
runs load the machine code from a cache (`cache`, `machine_code`), which takes a fraction of Numba's time to start.
"""
