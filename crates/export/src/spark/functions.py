def require(query: str) -> None:
    """Runs a query whose rows raise errors."""
    spark.sql(query).write.format("noop").mode("overwrite").save()


def header_of(lines: DataFrame) -> DataFrame:
    """The first line, or NULL."""
    return spark.sql("SELECT CAST(? AS STRING) AS header", args=list(lines.first() or [None]))


def columns_of(rows: DataFrame) -> DataFrame:
    return spark.sql("SELECT ? AS header", args=[",".join(rows.columns)])


def csv_rows(path: str, quote: str, **options: object) -> DataFrame:
    """The cells of a file as text, which are NULL if they are empty."""
    if quote and "multiLine" not in options:
        # Executors can share a file only if none of its cells has a line break.
        lines = spark.read.text(path, lineSep="\n")
        quotes = F.length("value") - F.length(F.translate("value", quote, ""))
        broken = lines.where(quotes % 2 == 1).count()
        if broken % 2:
            raise ValueError(f"this export cannot take a quote that is not closed in {path}")
        if broken:
            options |= {"multiLine": True, "lineSep": "\r\n" if lines.first()[0].endswith("\r") else "\n"}
    strict = {"mode": "FAILFAST", "unescapedQuoteHandling": "RAISE_ERROR"}
    cells = spark.read.csv(path, quote=quote, escape=quote, nullValue="\0", **strict, **options)
    return cells.where(r"""CASE
        WHEN regexp_like(concat_ws('', *), r'[^\s\pZ]') THEN true
        WHEN concat_ws('', *) <> '' THEN raise_error('this export cannot take a row of only spaces')
        -- Blank rows are left out. A row of NULLs is written "",
        ELSE size(array_compact(array(*))) BETWEEN 1 AND size(array(*)) - 1
    END""").replace("", None)


def with_header(header: str, end: str, lines: DataFrame) -> DataFrame:
    """Each partition is written as a file, and so starts with the header."""
    lines = lines.localCheckpoint()
    if lines.isEmpty():
        return spark.sql("SELECT ? AS line", args=[header])
    is_first = F.monotonically_increasing_id() % 2**33 == 0
    return lines.select(F.concat(F.when(is_first, header + end).otherwise(""), "line").alias("line"))
