"""Safety at junctions over V2V: risk from intention, when to intervene, and whether to commit or wait."""
