"""CARLA in lockstep with SUMO. Only the worker process, in `client`, imports CARLA's own package."""
