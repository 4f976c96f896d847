# How many sinusoids are in this noise? The data have two clear ones and one that is in doubt.
model: models/sinusoids.c
data: data/sinusoids.csv
chains: 16
draws: 4000
