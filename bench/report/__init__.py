"""Tables, charts and exports, all derived from run folders."""
