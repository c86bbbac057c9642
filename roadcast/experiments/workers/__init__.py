"""What a batch of runs needs on the workers' side: each run's input files, and its own process."""
