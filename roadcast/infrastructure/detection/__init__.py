"""Regional anomaly detection, as functions of arrays. It imports without Mesa or SUMO."""
