// The statements of shapes.sql, as work for both engines.

import text from "./shapes.sql";
import type { Work } from "./work.ts";

export type ShapeName = `sql-${string}`;

/** The goals for Rowplay's time over DuckDB's. */
export const SHAPE_GOALS = { median: 0.7, worst: 2 };
/** It has no file. */
const EMPTY_TABLE = "customer";

const [setup, ...sections] = text.split(/^-- (?=sql-)/m);
const DECLARATIONS = [...setup.matchAll(/^CREATE TABLE (\w+).*/gm)];

function shape(section: string): [ShapeName, Work] {
  const [, name, title, sql] = /(.+?): (.+?)\r?\n(.+);/s.exec(section)!;
  const used = DECLARATIONS.filter(([, table]) =>
    new RegExp(`\\b${table}\\b`).test(sql),
  );
  const tables = used.map(([, table]) => table);
  const files = tables.filter((it) => it !== EMPTY_TABLE);
  const create = used.map(([declaration]) => declaration).join("\n");
  const loading = {
    pipeline: `[databases.main]
      setup = ${JSON.stringify(create)}
      load = { ${files.map((it) => `${it} = "${it}.csv"`).join(", ")} }\n`,
    sql: [
      ...tables.map((it) => `DROP TABLE IF EXISTS ${it};`),
      create,
      ...files.map((it) => `INSERT INTO ${it} FROM read_csv('${it}.csv');`),
    ].join("\n"),
  };
  const quoted = JSON.stringify(sql);
  const changed = /^(?:UPDATE|\w+ INTO|DELETE FROM) (\w+)/.exec(sql)?.[1];
  const statement = changed
    ? {
        pipeline: `${loading.pipeline}before = ${quoted}`,
        result: { Table: { database: "main", table: changed } },
        sql,
        changed,
      }
    : {
        pipeline: `${loading.pipeline}[[steps]]\nname = "Result"\nkind = "table_input"\nsql = ${quoted}`,
        sql: `CREATE TABLE result AS ${sql}`,
        isOrdered: /ORDER BY [^)]*$/.test(sql),
      };
  return [
    name as ShapeName,
    { title, files, isLoaded: true, loading, ...statement },
  ];
}

export const SHAPES: Record<ShapeName, Work> = Object.fromEntries(
  sections.map(shape),
);
