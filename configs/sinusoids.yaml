# How many sinusoids are in this noise? The data have two strong ones and a weak one.
model: models/sinusoids.c
data: data/sinusoids.csv
chains: 16
warmup: 1000
draws: 10000
thin: 10   # the count changes only once in about 30 transitions
