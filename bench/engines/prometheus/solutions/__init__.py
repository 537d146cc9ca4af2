"""Reference solutions in PromQL. Each is given what its question says, and Prometheus does the aggregating."""
