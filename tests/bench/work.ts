// The work that is timed, as Rowplay and DuckDB each say it. Arquero's is in page/arquero.ts.

import scenario1 from "../../static/scenarios/join-without-a-joiner.toml";
import scenario2 from "../../static/scenarios/insert-or-update.toml";
import { SHAPES, type ShapeName } from "./shapes.ts";
import star from "./star.toml";

export interface Work {
  title: string;
  /** The most that Rowplay's time should be, over DuckDB's. */
  goal?: number;
  /** CSV files, without their ending. */
  files: string[];
  /** Whether it needs the full worker. By default it does if it has a database. */
  needsFull?: boolean;
  /** Whether the files are read before the clock starts. */
  isLoaded: boolean;
  /** How each engine loads them, if into declared tables. */
  loading?: { pipeline: string; sql: string };
  /** Whether the engines must agree on the order of the rows too. */
  isOrdered?: boolean;
  /** A pipeline, without its `format`. */
  pipeline: string;
  /** Where the pipeline leaves its result, if not in a step named Result. */
  result?: { Output: string } | { Table: { database: string; table: string } };
  /** Statements that leave a table named `result`, or that change a loaded one. */
  sql: string;
  /** The loaded table that they change. */
  changed?: string;
}

/** A step for each file, named after it. */
export function inputs(files: string[]): string {
  const input = (name: string): string =>
    `[[steps]]\nname = "${name}"\nkind = "file_input"\nfile = "${name}.csv"\n`;
  return files.map(input).join("");
}

function step(
  name: string,
  kind: string,
  from: string[],
  rest: string,
): string {
  const sources = JSON.stringify(from);
  return `[[steps]]\nname = "${name}"\nkind = "${kind}"\nfrom = ${sources}\n${rest}\n`;
}

/** A scenario as the site ships it, from `start` up to its checks. */
function part(scenario: string, start: string): string {
  const text = scenario.slice(scenario.indexOf(start));
  return text.slice(0, text.indexOf("[[checks]]"));
}

export function readCsv(name: string, table: string = name): string {
  return `CREATE TABLE ${table} AS FROM read_csv('${name}.csv');`;
}

const WELL_PAID = step(
  "Well paid",
  "filter",
  ["emp"],
  `condition = "SAL > 2000"`,
);
const TOTALS = `group_by = ["DEPTNO", "JOB"]
  ports = [
    { name = "STAFF", value = "COUNT(*)" },
    { name = "TOTAL", value = "SUM(SAL)" },
    { name = "MOST", value = "MAX(SAL)" },
  ]`;
const TOTALS_SQL = "DEPTNO, JOB, count(*) STAFF, sum(SAL) TOTAL, max(SAL) MOST";

const PIPELINES = {
  read: {
    title: "Read emp.csv into typed columns",
    goal: 0.5,
    files: ["emp"],
    isLoaded: false,
    isOrdered: true,
    pipeline: inputs(["emp"]),
    result: { Output: "emp" },
    sql: readCsv("emp", "result"),
  },
  sort: {
    title: "Sort by ENAME, EMPNO",
    goal: 0.5,
    files: ["emp"],
    isLoaded: true,
    isOrdered: true,
    pipeline:
      inputs(["emp"]) +
      step(
        "Result",
        "sort",
        ["emp"],
        `keys = [{ column = "ENAME" }, { column = "EMPNO" }]`,
      ),
    sql: "CREATE TABLE result AS FROM emp ORDER BY ENAME, EMPNO",
  },
  join: {
    title: "Left join to dept",
    goal: 0.5,
    files: ["emp", "dept"],
    isLoaded: true,
    pipeline:
      inputs(["emp", "dept"]) +
      step(
        "Result",
        "join",
        ["emp", "dept"],
        `type = "left"\non = [{ left = "DEPTNO", right = "DEPTNO" }]`,
      ),
    sql: "CREATE TABLE result AS FROM emp LEFT JOIN dept ON emp.DEPTNO = dept.DEPTNO",
  },
  group: {
    title: "Count, sum and max by DEPTNO, JOB",
    goal: 0.5,
    files: ["emp"],
    isLoaded: true,
    pipeline: inputs(["emp"]) + step("Result", "aggregate", ["emp"], TOTALS),
    sql: `CREATE TABLE result AS SELECT ${TOTALS_SQL} FROM emp GROUP BY ALL`,
  },
  derive: {
    title: "Filter, then a text and an arithmetic column",
    goal: 0.5,
    files: ["emp"],
    isLoaded: true,
    isOrdered: true,
    pipeline:
      inputs(["emp"]) +
      WELL_PAID +
      step(
        "Result",
        "expression",
        ["Well paid"],
        `ports = [
          { name = "LABEL", value = "LOWER(ENAME) || '-' || JOB" },
          { name = "YEARLY", value = "SAL * 12 + 100" },
        ]`,
      ),
    sql: `CREATE TABLE result AS
      SELECT *, lower(ENAME) || '-' || JOB AS LABEL, SAL * 12 + 100 AS YEARLY
      FROM emp WHERE SAL > 2000`,
  },
  "scenario-1": {
    title: "Scenario 1, from loaded tables",
    goal: 0.5,
    files: ["emp", "dept"],
    isLoaded: true,
    pipeline: part(scenario1, "[[steps]]"),
    result: { Output: "Target" },
    sql: `CREATE TABLE result AS
      SELECT * EXCLUDE (DNAME, LOC), first(DNAME) OVER w AS DNAME, first(LOC) OVER w AS LOC
      FROM (FROM emp UNION ALL BY NAME FROM dept)
      WINDOW w AS (PARTITION BY DEPTNO ORDER BY EMPNO NULLS FIRST)
      QUALIFY EMPNO IS NOT NULL`,
  },
  "scenario-2": {
    title: "Scenario 2, from the files",
    goal: 0.5,
    files: ["source", "destination"],
    isLoaded: false,
    pipeline: `dialect = "ssis"\n${part(scenario2, "[databases.")}`,
    result: { Table: { database: "Reporting", table: "Destination" } },
    sql: `${readCsv("source")} ${readCsv("destination", "result")}
      UPDATE result SET Name = s.Name, City = s.City, ModifiedDate = s.ModifiedDate
      FROM source s WHERE s.ID = result.ID AND s.ModifiedDate <> result.ModifiedDate;
      INSERT INTO result FROM source ANTI JOIN result USING (ID)`,
  },
  "scenario-3": {
    title: "Scenario 3, 2,000 statements",
    goal: 0.25,
    files: ["asked", "dept"],
    isLoaded: true,
    isOrdered: true,
    pipeline:
      `[databases.main]\nload = { DEPT = "dept.csv" }\n` +
      inputs(["asked"]) +
      step(
        "Build SQL",
        "expression",
        ["asked"],
        `ports = [{ name = "SQL", value = "'SELECT DNAME, LOC FROM DEPT WHERE DEPTNO = ' || DEPTNO" }]`,
      ) +
      step(
        "Query",
        "dynamic_sql",
        ["Build SQL"],
        `sql_column = "SQL"\ntemplate = "SELECT DNAME, LOC FROM DEPT"`,
      ) +
      step("Result", "select", ["Query"], `keep = ["DNAME", "LOC"]`),
    // Each of these rows is a statement to run.
    sql: "SELECT 'SELECT DNAME, LOC FROM dept WHERE DEPTNO = ' || DEPTNO FROM asked",
  },
  star: {
    title: "Staging, a type 2 dimension and facts, from the file",
    goal: 0.5,
    files: ["sales"],
    isLoaded: false,
    pipeline: star,
    result: { Table: { database: "main", table: "Fact" } },
    sql: `${readCsv("sales", "source")}
      CREATE OR REPLACE TABLE versions AS
      SELECT row_number() OVER (ORDER BY SALE) AS SK, CUSTOMER, CITY, SOLD AS SINCE,
        lead(SOLD) OVER (PARTITION BY CUSTOMER ORDER BY SOLD) AS UNTIL
      FROM (
        SELECT SALE, CUSTOMER, CITY, SOLD FROM source
        QUALIFY CITY IS DISTINCT FROM lag(CITY) OVER (PARTITION BY CUSTOMER ORDER BY SOLD)
      );
      CREATE TABLE result AS
      SELECT SALE, SK, SOLD, AMOUNT FROM source s JOIN versions v
      ON v.CUSTOMER = s.CUSTOMER AND SOLD >= SINCE AND SOLD < coalesce(UNTIL, DATE '9999-12-31')`,
  },
  whole: {
    title: "Read, filter and group",
    goal: 0.5,
    files: ["emp"],
    isLoaded: false,
    pipeline:
      inputs(["emp"]) +
      WELL_PAID +
      step("Result", "aggregate", ["Well paid"], TOTALS),
    sql: `CREATE TABLE result AS
      SELECT ${TOTALS_SQL} FROM read_csv('emp.csv') WHERE SAL > 2000 GROUP BY ALL`,
  },
} satisfies Record<string, Work>;

export type WorkName = keyof typeof PIPELINES | ShapeName;

export const WORK: Record<WorkName, Work> = { ...PIPELINES, ...SHAPES };
