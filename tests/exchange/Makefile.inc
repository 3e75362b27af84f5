# Contexts, settings, exchanges, channels, statistics and traces.
