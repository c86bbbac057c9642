"""Road-side units, the monitoring server and anomaly detection."""
