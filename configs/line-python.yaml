# A model in Python. The arguments x and y of its log_prob are columns of the data.
model: models/line.py
data: data/regression.csv
