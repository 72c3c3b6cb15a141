{"version":1}
