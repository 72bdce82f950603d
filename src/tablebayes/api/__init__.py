"""The public Python interface: the functions, the Model and the scikit-learn estimator."""
