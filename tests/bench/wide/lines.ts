// Reads lines/*.toml, and says each line as a pipeline and as DuckDB's statements.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { parse, stringify } from "smol-toml";
import { FILES } from "./files.ts";

type Step = { name?: string; from?: string[]; [option: string]: unknown };

/** A table of those files. It has `steps`, `values`, `sql` or tasks in its `pipeline`. */
interface Entry {
  /** Each reads the one before, or the orders. A CSV file is named without its ending. */
  steps?: Step[];
  /** Expressions on the orders, each as Rowplay and DuckDB say it. */
  values?: [string, string][];
  /** A query, for both engines. */
  sql?: string;
  /** Statements before it, for both engines. */
  script?: string;
  /** More of the pipeline file. */
  pipeline?: Record<string, unknown>;
  /** The database table that is the result, in place of the last step. */
  table?: string;
  /** The file that the pipeline writes and DuckDB must write too, in place of that. */
  writes?: string;
  /** Other arguments for the command than `run`'s. What it prints is then not compared. */
  command?: string[];
  /** DuckDB's query. */
  duckdb?: string;
  /** Its statements before that. */
  duckdb_script?: string;
  /** Where DuckDB cannot do the work: the line whose time Rowplay's is held to. */
  beside?: string;
  /** Whether the order of the rows is compared. */
  ordered?: boolean;
  /** Whether it is timed in the page's worker too. */
  page?: boolean;
}

export interface Line extends Entry {
  name: string;
  files: string[];
  /** The pipeline file. Its last step is named Result. */
  toml: string;
  /** What DuckDB runs before `query`. */
  statements: string;
  query?: string;
}

const FOLDER = "wide/lines";
const TABLES = FILES.flatMap((it) => /^(\w+)\.csv$/.exec(it)?.[1] ?? []);

function tablesIn(sql: string): string[] {
  return TABLES.filter((it) => new RegExp(`\\b${it}\\b(?!\\.\\w+')`).test(sql));
}

function stepsOf({ steps = [], values, sql }: Entry): Step[] {
  if (sql) return [{ kind: "table_input", from: [], sql }];
  if (!values) return steps;
  const ports = values.map(([value], at) => ({ name: `V${at}`, value }));
  return [
    { kind: "expression", ports },
    { kind: "select", keep: ["ID", ...ports.map((it) => it.name)] },
  ];
}

/** Names and wires the steps, and puts a file input before them for each file that they read. */
function wired(steps: Step[]): Step[] {
  const named = steps.map((step, at) => ({
    name: at === steps.length - 1 ? "Result" : `Step ${at + 1}`,
    ...step,
  }));
  const all = named.map((step, at) => ({
    from: [named[at - 1]?.name ?? "orders"],
    ...step,
  }));
  const read = TABLES.filter((it) => all.some(({ from }) => from.includes(it)));
  return [
    ...read.map((name) => ({ name, kind: "file_input", file: `${name}.csv` })),
    ...all,
  ];
}

function line(name: string, entry: Entry): Line {
  const { sql = "", script = "", values } = entry;
  const load = tablesIn(`${script} ${sql}`).map((it) => [it, `${it}.csv`]);
  const main = { load: Object.fromEntries(load), before: script || undefined };
  const toml = stringify({
    format: 1,
    databases: sql || script ? { main } : undefined,
    ...entry.pipeline,
    steps: wired(stepsOf(entry)),
  });

  const ports = values?.map(([, value], at) => `${value} AS V${at}`);
  const query =
    entry.duckdb ??
    (ports ? `SELECT ID, ${ports.join(", ")} FROM orders` : sql);
  const before = entry.duckdb_script ?? script;
  // DuckDB is quickest when a query reads the file itself, so only a script gets tables.
  const stored = tablesIn(before);
  const read = tablesIn(query).filter((it) => !stored.includes(it));
  const sources = read.map((it) => `${it} AS (FROM '${it}.csv')`).join(", ");
  const tables = stored.map((it) => `CREATE TABLE ${it} AS FROM '${it}.csv';`);
  return {
    ...entry,
    name,
    files: FILES.filter(
      (it) =>
        toml.includes(`"${it}"`) ||
        toml.includes(`"${it}/`) ||
        `${tables} ${sources} ${before} ${query}`.includes(`'${it}'`),
    ),
    toml,
    statements: [...tables, before].join("\n").trim(),
    query: sources
      ? `WITH ${sources} FROM (${query})`
      : query || (entry.table && `FROM ${entry.table}`),
  };
}

/** A line is named after its file and its table: `[sort]` in step.toml is `step-sort`. */
export function lines(): Line[] {
  return readdirSync(FOLDER).flatMap((file) => {
    const entries = parse(readFileSync(path.join(FOLDER, file), "utf8"));
    return Object.entries(entries).map(([key, entry]) =>
      line(`${path.parse(file).name}-${key}`, entry as Entry),
    );
  });
}
