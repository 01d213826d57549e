"""Run this with `python pipeline.py`, or on a cluster:

    spark-submit pipeline.py --input s3a://bucket/in --output s3a://bucket/out
"""

import argparse
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

here = Path(__file__).resolve().parent
parser = argparse.ArgumentParser()
parser.add_argument("--input", default=f"file:{here}", help="where the files are read from")
parser.add_argument("--output", default=f"file:{here}/out", help="where the results go")
folders = parser.parse_args()

spark = SparkSession.builder.getOrCreate()
# The queries rely on errors being errors, times having no zone, and text staying as it is.
spark.conf.set("spark.sql.ansi.enabled", True)
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.variable.substitute", False)


def source(name: str) -> str:
    return f"{folders.input}/{name}"


def target(name: str) -> str:
    return f"{folders.output}/{name}"


def define(name: str, query: str, keep: bool = False) -> None:
    """Names a query's rows. Those that are kept are worked out once, and stay on the executors."""
    rows = spark.sql(query).localCheckpoint() if keep else spark.sql(query)
    rows.createOrReplaceTempView("`" + name.replace("`", "``") + "`")
