"""Where frames come from: sensors, recordings, data sets and the demo."""
