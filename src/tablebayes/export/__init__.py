"""The two tables in forms that score without Python: SQL, PMML and ONNX."""
