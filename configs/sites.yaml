# A Stan program. The table gives its vectors, and `set` their sizes.
model: models/sites.stan
data: data/hierarchical.csv
set: {N: 38, J: 12}
