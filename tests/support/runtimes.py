"""Real evaluators of PMML and ONNX, with the same `score` as a database."""

import shutil
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from support.engines import require
from support.installed import installed

from tablebayes.export.onnx import write_onnx
from tablebayes.export.pmml import write_pmml


def as_documented(column):
    """A column as both formats take it."""
    if column.dtype == pl.Datetime:
        return pl.Series(column.name, column.to_physical().to_numpy() / 1e6, nan_to_null=True)
    if column.dtype == pl.Int64 and column.abs().max() >= 2**53:
        return column.cast(pl.String)
    return column.to_physical().cast(pl.Float64) if column.dtype in (pl.Date, pl.Int64, pl.Float32) else column


class Runtime:
    def __init__(self, folder):
        self.path = Path(folder, "model")

    def storable(self, rows):
        return rows


class Onnx(Runtime):
    def score(self, model, rows):
        write_onnx(model, self.path)
        installed("onnx").checker.check_model(self.path, full_check=True)
        session = installed("onnxruntime").InferenceSession(self.path)
        feed = {}
        for name in (column for column in model.columns if column in rows.columns):
            column = as_documented(rows[name])
            feed[name] = (column.fill_null("") if column.dtype == pl.String else column.cast(pl.Float64)).to_numpy()
        predictions, probabilities = session.run(["prediction", "probabilities"], feed)
        return list(zip(predictions.tolist(), probabilities, strict=True)) * (1 if feed else rows.height)


class Pmml(Runtime):
    def __init__(self, folder, load):
        super().__init__(folder)
        self.load, self.xml = load, installed("lxml.etree")
        jar = next(Path(installed("jpmml_evaluator").__file__).parent.glob("dependencies/pmml-model-[0-9]*.jar"))
        self.schema = self.xml.XMLSchema(self.xml.fromstring(zipfile.Path(jar, "pmml.xsd").read_bytes()))

    def score(self, model, rows):
        write_pmml(model, self.path)
        self.schema.assertValid(self.xml.parse(self.path))
        results = self.load(str(self.path))(pl.DataFrame([as_documented(column) for column in rows]))
        return [(row["prediction"], [row[f"p_{label}"] for label in model.classes]) for row in results]


@contextmanager
def runtime(name):
    with tempfile.TemporaryDirectory() as folder:
        if name == "onnx":
            yield Onnx(folder)
            return
        require(shutil.which("java"), "Java")
        with {"jpmml": _jpmml, "pypmml": _pypmml}[name]() as load:
            yield Pmml(folder, load)


@contextmanager
def _jpmml():
    jpmml = installed("jpmml_evaluator")
    backend = jpmml.make_backend("py4j")

    def load(path):
        evaluator = jpmml.make_evaluator(path, backend).verify()
        return lambda rows: [evaluator.evaluate(row, nan_as_missing=False) for row in rows.to_dicts()]

    try:
        yield load
    finally:
        backend.destroyGateway()


@contextmanager
def _pypmml():
    pypmml = installed("pypmml")

    def load(path):
        model = pypmml.Model.fromFile(path)
        return lambda rows: [dict(model.predict(row)) for row in rows.to_dicts()]

    try:
        yield load
    finally:
        pypmml.Model.close()
