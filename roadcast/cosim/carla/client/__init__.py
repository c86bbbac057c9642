"""The worker process. CARLA's client can abort the interpreter and holds the GIL, so it never runs in ours."""
