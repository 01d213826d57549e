import { readCsv, type Work } from "../work.ts";
import type { Contender, Files } from "./contender.ts";
import { openDuckDb } from "./open-duckdb.ts";

export async function start(
  name: string,
  work: Work,
  files: Files,
): Promise<Contender> {
  const database = await openDuckDb();
  const connection = await database.connect();
  await connection.query("SET autoload_known_extensions = false");
  for (const [file, blob] of files) {
    const bytes = new Uint8Array(await blob.arrayBuffer());
    await database.registerFileBuffer(`${file}.csv`, bytes);
  }
  const loading =
    work.loading?.sql ?? work.files.map((it) => readCsv(it)).join("");
  if (work.isLoaded) await connection.query(loading);

  if (name === "scenario-3") {
    let lines: string[] = [];
    return {
      async reset() {
        lines = ["DNAME,LOC"];
      },
      async run() {
        for (const sql of (await connection.query(work.sql)).getChildAt(0)!) {
          for (const row of await connection.query(sql)) {
            lines.push(`${row.DNAME},${row.LOC}`);
          }
        }
      },
      csv: async () => lines.join("\n"),
    };
  }
  return {
    async reset() {
      await connection.query("DROP TABLE IF EXISTS result");
      if (!work.isLoaded) await connection.query("DROP TABLE IF EXISTS source");
      if (work.changed) await connection.query(loading);
    },
    async run() {
      await connection.query(work.sql);
    },
    async csv() {
      await connection.query(
        `COPY ${work.changed ?? "result"} TO 'result.csv'`,
      );
      return new TextDecoder().decode(
        await database.copyFileToBuffer("result.csv"),
      );
    },
  };
}
