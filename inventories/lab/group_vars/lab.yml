---
# Nothing is at risk here, so compare also measures the slow sources.
clocksource_compare: all
